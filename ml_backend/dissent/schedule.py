"""Schedules, written as an interval (`30m`) or as a cron line (`0 3 * * *`, in local time)."""

import re
from datetime import datetime

from croniter import CroniterError, croniter

from dissent.errors import DissentError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _interval(text: str) -> int | None:
    found = re.fullmatch(r"([1-9]\d{0,8})\s*([smhd])", text.strip().lower())
    return int(found[1]) * _SECONDS[found[2]] if found else None


def seconds_in(interval: str) -> int:
    """Return the length of an interval."""
    if seconds := _interval(interval):
        return seconds
    raise DissentError(f"{interval!r} is not an interval such as 30m, 6h or 1d.")


def next_time(schedule: str, after: float) -> float | None:
    """Return the first time on the schedule after a Unix time, or None if it is `off`."""
    text = schedule.strip().lower()
    if text == "off":
        return None
    if seconds := _interval(text):
        return after + seconds
    try:
        return float(croniter(text, datetime.fromtimestamp(after).astimezone()).get_next(float))
    except CroniterError:
        raise DissentError(
            f"{schedule!r} is not a schedule. Use an interval such as 30m, 6h or 1d, "
            "a cron line such as '0 3 * * *', or off."
        ) from None
