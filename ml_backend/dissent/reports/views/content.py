"""A task's content as the pages show it."""

from collections.abc import Mapping, Sequence
from typing import Any

from dissent.domain import Form, Medium, Question
from dissent.domain.content import look_up
from dissent.domain.encoding import briefly, with_media
from dissent.domain.parts import Part
from dissent.reports.views.figures import Document
from dissent.training.addresses import addresses

EXCERPT, LONGEST_SHOWN, MOST_ROWS = 240, 20_000, 300


def excerpt(
    fields: Sequence[str], texts: Sequence[str], media: Sequence[Medium], shown: Sequence[Part] = ()
) -> str:
    """Return a task's content in a line, in the order in which it was `shown`."""
    each, values = EXCERPT // max(len(fields), 1), (briefly(*x) for x in with_media(texts, media))
    cut = [text if len(text) <= each else f"{text[:each]}…" for text in values]
    order = [*(part.field for part in shown), *fields]
    named = sorted(zip(fields, cut, strict=False), key=lambda pair: order.index(pair[0]))
    return " | ".join(f"{name}: {x}" if len(cut) > 1 else x for name, x in named)


def first_image(media: Sequence[Medium]) -> int | None:
    """Return the place of the field that a list shows in small."""
    return media.index(Medium.IMAGE) if Medium.IMAGE in media else None


def content_of(
    form: Form, question: Question, texts: Sequence[str], data: Mapping[str, Any]
) -> list[Document]:
    """Return each field. Annotators saw them in the order of `shown_at`."""
    parts, found = {part.field: part for part in form.parts}, []
    for place, (field, text) in enumerate(zip(question.fields, texts, strict=False)):
        part = parts.get(field, Part(field))
        is_text = part.medium is Medium.TEXT
        rows = part.rows(look_up(data, field)) if is_text and len(text) <= LONGEST_SHOWN else None
        found.append(
            {
                "field": field,
                "text": text[:LONGEST_SHOWN] if is_text else briefly(part.medium, text)[:EXCERPT],
                "cut": is_text and len(text) > LONGEST_SHOWN,
                "medium": part.medium,
                "shape": part.shape,
                "rows": rows if rows and len(rows) <= MOST_ROWS else None,
                "files": 0 if is_text else len(addresses(text)),
                "place": place,
                "shown_at": [*parts, field].index(field),
            }
        )
    return found
