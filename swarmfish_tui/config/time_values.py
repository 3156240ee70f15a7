"""Parsing the values of `simulation.start_time` and `simulation.horizon`.

Config validation adds the key and the value to each error message.
"""

import re
from datetime import UTC, date, datetime, time, timedelta

DEFAULT_START_TIME = time(hour=9)
"""The time of day of an announcement that has only a date."""
_YEAR_RANGE = range(1900, 3000)
_MIN_HORIZON = timedelta(hours=1)
_MAX_HORIZON = timedelta(days=730)
_DURATIONS_BY_UNIT = {
    **dict.fromkeys(("h", "hour", "hours"), timedelta(hours=1)),
    **dict.fromkeys(("d", "day", "days"), timedelta(days=1)),
    **dict.fromkeys(("w", "week", "weeks"), timedelta(weeks=1)),
    **dict.fromkeys(("month", "months"), timedelta(days=30)),
    **dict.fromkeys(("year", "years"), timedelta(days=365)),
}
_HORIZON_PATTERN = re.compile(r"(\d{1,5}(?:\.\d+)?) *([a-z]+)")


def parse_start_time(text: str) -> datetime:
    """Parse an ISO date, or date and time. A time without an offset is labelled UTC."""
    try:
        start_time = _parse_iso_time(text.strip())
    except ValueError:
        raise ValueError(
            "must be an ISO date, or date and time, such as 2027-03-01 or 2027-03-01 14:30"
        ) from None
    if start_time.year not in _YEAR_RANGE:
        raise ValueError(f"must have a year from {_YEAR_RANGE[0]} to {_YEAR_RANGE[-1]}")
    return start_time.replace(tzinfo=start_time.tzinfo or UTC, microsecond=0)


def parse_horizon(text: str) -> timedelta:
    """Parse a number and a unit, such as "3 days" or "48h"."""
    match = _HORIZON_PATTERN.fullmatch(text.strip().lower())
    if not match or match[2] not in _DURATIONS_BY_UNIT:
        raise ValueError("must be a number of hours, days, weeks, months or years, such as 3 days")
    horizon = float(match[1]) * _DURATIONS_BY_UNIT[match[2]]
    if not _MIN_HORIZON <= horizon <= _MAX_HORIZON:
        raise ValueError("must be from 1 hour to 2 years")
    return horizon


def _parse_iso_time(text: str) -> datetime:
    try:
        return datetime.combine(date.fromisoformat(text), DEFAULT_START_TIME)
    except ValueError:
        return datetime.fromisoformat(text)
