"""Schedules, written as an interval (`30m`) or as a cron line (`0 3 * * *`, in local time)."""

import re
from datetime import datetime

from croniter import CroniterError, croniter

from dissent.errors import DissentError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def next_time(schedule: str, after: float) -> float | None:
    """Return the first time on the schedule after a Unix time, or None if it is `off`."""
    text = schedule.strip().lower()
    if text == "off":
        return None
    if interval := re.fullmatch(r"([1-9]\d{0,8})\s*([smhd])", text):
        return after + int(interval[1]) * _SECONDS[interval[2]]
    try:
        return float(croniter(text, datetime.fromtimestamp(after).astimezone()).get_next(float))
    except CroniterError:
        raise DissentError(
            f"{schedule!r} is not a schedule. Use an interval such as 30m, 6h or 1d, "
            "a cron line such as '0 3 * * *', or off."
        ) from None
