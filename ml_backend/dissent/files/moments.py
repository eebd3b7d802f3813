"""Reading a column of dates and times."""

import math
import re
from collections.abc import Callable, Iterable

from dissent.domain import as_number
from dissent.errors import DissentError

_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})([./-])(\d{1,2})\2\d{2,4}\b")
_ZONE_NAME = re.compile(r"(?<=\s)[A-Z]{2,4}T\b(?![+-])")
"""Such as PST. These names are ambiguous, so a time that has one is taken for UTC."""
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
    moments = {cell: _counted(cell.strip()) for cell in distinct}
    if written := [cell for cell, moment in moments.items() if moment is None]:
        import pandas as pd

        how = {"format": "mixed", "dayfirst": bool(dates and day_first), "errors": "coerce"}
        read = pd.to_datetime([_ZONE_NAME.sub("", cell) for cell in written], utc=True, **how)
        if read.hasnans:
            raise fault(written[read.isna().argmax()], "is not a date or a time.")
        moments |= zip(written, (read.as_unit("us").asi8 / 1e6).tolist(), strict=True)
    return {cell: moment for cell, moment in moments.items() if moment is not None}


def _counted(cell: str) -> float | None:
    """Read a number of seconds or milliseconds since 1970, or of a spreadsheet's days."""
    if not cell:
        return math.nan
    if re.fullmatch(r"(19|20)\d{6}", cell) or (number := as_number(cell.replace(",", "."))) is None:
        return None
    if int(number) in _SERIAL_DAYS:
        return (number - _SERIAL_OF_1970) * 86400
    return number / 1000 if number > _MILLISECONDS_FROM else number
