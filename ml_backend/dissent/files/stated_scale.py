"""A question's scale, as the options or a folder's `scale.json` state it."""

import json
from dataclasses import replace
from pathlib import Path

from dissent.choices import Level
from dissent.domain import Scale, as_number
from dissent.errors import DissentError
from dissent.files.formats import as_text, decode, read_bytes
from dissent.files.options import Need, ReadOptions


def _with_stated_scale(folder: Path | None, options: ReadOptions, question: str) -> ReadOptions:
    """Fill in what the user did not say from the folder's `scale.json`: its own entry, or all."""
    level, labels = options.level, options.labels
    path = folder / "scale.json" if folder else None
    if path and path.is_file():
        try:
            stated = json.loads(decode(read_bytes(path), str(path))[0])
            stated = stated[question] if isinstance(stated.get(question), dict) else stated
            if not isinstance(stated.get("labels", []), list):
                raise TypeError('"labels" is not a list')
            if not any(isinstance(each, dict) for each in stated.values()):
                level = level or Level(stated.get("level", "nominal").strip().lower())
            labels = labels or tuple(as_text(label) for label in stated.get("labels", []))
        except (ValueError, TypeError, AttributeError) as error:
            raise DissentError(
                f'{path} must look like {{"level": "ordinal", "labels": ["1", "2"]}}, with the '
                f"level one of {', '.join(Level)} ({error})."
            ) from None
    return replace(options, level=level, labels=labels)


def declared_scale(options: ReadOptions) -> Scale | None:
    """Return the scale, unless it has to be found from the votes."""
    level, labels = options.level, options.labels
    if options.kind:
        return Scale(Level.NOMINAL, labels * options.kind.has_regions, structure=options.kind)
    if not labels:
        return Scale(level) if level in (Level.INTERVAL, Level.RATIO) else None
    numbers = len(labels) > 2 and all(as_number(label) is not None for label in labels)
    return Scale(level or (Level.ORDINAL if numbers else Level.NOMINAL), labels)


def for_question(
    folder: Path | None, options: ReadOptions, name: str, need: Need, own: Level | None = None
) -> ReadOptions:
    """Return the options to read a question with. Its `own` level is what its cells suggest."""
    options = _with_stated_scale(folder, options, name)
    return replace(
        options, level=options.level or own or (None if need is Need.TEXTS else Level.NOMINAL)
    )
