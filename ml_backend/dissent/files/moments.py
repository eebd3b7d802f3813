"""Reading a column of dates and times."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from dissent.domain import as_number
from dissent.errors import DissentError

_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})([./-])(\d{1,2})\2\d{2,4}\b")
_MILLISECONDS_FROM = 1e11
_SERIAL_DAYS = range(20_000, 80_000)
"""A spreadsheet counts days from 1900. These are the years 1954 to 2119."""
_SERIAL_OF_1970 = 25_569


def read_moments(
    cells: Iterable[str], day_first: bool | None, fault: Callable[[str, str], DissentError]
) -> dict[str, float]:
    """Return each distinct cell as a Unix time, or NaN if it is empty. No zone means UTC."""
    distinct = dict.fromkeys(cells)
    dates = [(c, m) for c in distinct if (m := _DAY_AND_MONTH.match(c))]
    if day_first is None and dates:
        if any(int(m[1]) > 12 or m[2] == "." for _, m in dates):
            day_first = True
        elif any(int(m[3]) > 12 for _, m in dates):
            day_first = False
        elif len({m[0] for _, m in dates}) > 1:
            raise fault(dates[0][0], "can be read two ways. Pass --day-first or --month-first.")
    moments = {}
    for cell in distinct:
        try:
            moments[cell] = _moment(cell.strip(), bool(day_first))
        except (ValueError, OverflowError):
            raise fault(cell, "is not a date or a time.") from None
    return moments


def _moment(cell: str, day_first: bool) -> float:
    if not cell:
        return math.nan
    if (
        re.fullmatch(r"(19|20)\d{6}", cell) is None
        and (number := as_number(cell.replace(",", "."))) is not None
    ):
        if int(number) in _SERIAL_DAYS:
            return (number - _SERIAL_OF_1970) * 86400
        return number / 1000 if number > _MILLISECONDS_FROM else number
    moment = None
    with suppress(ValueError):
        moment = datetime.fromisoformat(cell)
    if moment is None:
        year_first = bool(re.match(r"\d{4}", cell))
        moment = parser.parse(
            cell, dayfirst=day_first and not year_first, tzinfos=lambda _, offset: offset or 0
        )
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
