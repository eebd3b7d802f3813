"""Which columns of a table are the tasks' content, and what medium each holds."""

import re

import numpy as np

from dissent.domain import Medium
from dissent.files import columns, studio_export
from dissent.files.columns import column_key
from dissent.files.layout import is_export
from dissent.files.options import ReadOptions
from dissent.files.table import Table

_WORDS_IN_A_TEXT, _LOOKED_AT = 2, 200
_ADDRESS = r"(?:https?|s3|gs|azure-blob)://\S+|/data/\S+"
_FILES = {
    Medium.IMAGE: r"data:image/.*|.+\.(jpe?g|png|webp|gif|bmp|tiff?|avif)([?#].*)?",
    Medium.AUDIO: r"data:audio/.*|.+\.(wav|mp3|flac|ogg|oga|opus|m4a|aac|aiff?)([?#].*)?",
    Medium.OTHER: r".+\.(mp4|mov|webm|avi|mkv|pdf|svg|dcm)([?#].*)?",
    Medium.TEXT_FILE: rf"({_ADDRESS})\.(txt|md)([?#].*)?",
}
_NAMES = {Medium.IMAGE: ("image", "img", "photo", "picture"), Medium.AUDIO: ("audio", "recording")}


def _sample(table: Table, name: str) -> list[str]:
    return [value.strip() for value in table.column(name).values[:_LOOKED_AT] if value.strip()]


def medium_of(table: Table, name: str) -> Medium:
    """Tell what a column holds by most of its cells, or for bare addresses by its name."""
    cells = [cell[:2000] for cell in _sample(table, name)]

    def are_mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.fullmatch(pattern, cell, re.I)) for cell in cells) > len(cells)

    named = (m for m, words in _NAMES.items() if column_key(name).startswith(words))
    by_name = next(named, Medium.TEXT) if are_mostly(_ADDRESS) else Medium.TEXT
    return next((medium for medium, pattern in _FILES.items() if are_mostly(pattern)), by_name)


def _is_prose(table: Table, name: str) -> bool:
    return bool(np.mean([len(x.split()) for x in _sample(table, name)] or 0) >= _WORDS_IN_A_TEXT)


def _candidates(table: Table, used: tuple[str | None, ...]) -> list[str]:
    names = studio_export.data_columns(table) if is_export(table) else table.header
    return [name for name in dict.fromkeys(names) if name and name not in used[1:]]


def content_fields(
    table: Table, options: ReadOptions, used: tuple[str | None, ...] = ()
) -> tuple[str, ...]:
    """Return the columns that hold the content: the texts, and then any files."""
    if options.text_columns:
        return tuple(table.resolve(name) for name in options.text_columns)
    names = _candidates(table, used)
    files = [name for name in names if medium_of(table, name) is not Medium.TEXT]
    text = table.find(columns.TEXT)
    usual = [text, table.find(columns.CONTEXT)] if text or files else []
    if is_export(table) and text not in names:
        usual = [name for name in names if _is_prose(table, name)]
    if not (found := tuple(name for name in dict.fromkeys([*usual, *files]) if name)):
        raise table.problem("has no column of texts that Dissent knows: pass --text-column.")
    return found


def content_notices(
    table: Table, fields: tuple[str, ...], options: ReadOptions, used: tuple[str | None, ...]
) -> list[str]:
    """Say what is read, and what looks like content but is not."""
    media, found = {name: medium_of(table, name) for name in fields}, []
    if unread := [name for name in fields if media[name] is Medium.OTHER]:
        found.append(f"Not read, as Dissent has no encoder for such files: {', '.join(unread)}.")
    if options.text_columns:
        return found
    read = [x if m is Medium.TEXT else f"{x} ({m})" for x, m in media.items() if x not in unread]
    others = (name for name in _candidates(table, used) if name not in (*fields, *used))
    prose = [x for x in others if column_key(x) not in columns.TIME and _is_prose(table, x)]
    if read and (read != ["text"] or prose):
        what = "text" if set(media.values()) == {Medium.TEXT} else "content"
        left = f", and not from {', '.join(prose)}" * bool(prose)
        found.append(f"Read the {what} from {', '.join(read)}{left}. Choose with --text-column.")
    return found
