"""The simulated clock: when each round starts, and how long it lasts."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from swarmfish_tui.config.models import SimulationSettings
from swarmfish_tui.config.time_values import DEFAULT_START_TIME, parse_horizon, parse_start_time
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.util.text import format_count

_DEFAULT_HORIZON = timedelta(days=3)
_LEGACY_ROUND_MINUTES = 30
_FALLBACK_START_DATE = date(2000, 1, 3)
_WAKING_HOURS = range(7, 22)
_MORNING_HOUR = 8
_MINUTE = timedelta(minutes=1)
_HOUR = timedelta(hours=1)
_DAY = timedelta(days=1)
_MIN_DAYS_SHOWN_AS_WEEKS = 21


@dataclass(frozen=True, kw_only=True)
class RoundTime:
    """One round's interval on the simulated clock."""

    start_time: datetime
    duration: timedelta
    """The interval over which its actions are spread."""
    announcement_time: datetime

    def format_elapsed_time(self) -> str:
        """Describe `start_time` relative to the announcement, as in "3 days after"."""
        elapsed = self.start_time - self.announcement_time
        day_count = (self.start_time.date() - self.announcement_time.date()).days
        if not elapsed:
            return "the first hour after"
        if elapsed < _HOUR:
            return f"{format_count(elapsed // _MINUTE, 'minute')} after"
        if day_count == 0 or elapsed < _DAY:
            return f"{format_count(round(elapsed / _HOUR), 'hour')} after"
        if day_count < _MIN_DAYS_SHOWN_AS_WEEKS:
            return f"{format_count(day_count, 'day')} after"
        return f"{format_count(round(day_count / 7), 'week')} after"


def compute_round_time(
    state: SimulationState, settings: SimulationSettings, round_number: int
) -> RoundTime:
    """Return the time of `round_number`. Committed rounds keep theirs, whatever `settings` says."""
    fixed_duration = _get_fixed_duration(state, settings)
    horizon = parse_horizon(settings.horizon) if settings.horizon else _DEFAULT_HORIZON
    start_times = [_read_committed_time(state, 1) or _get_announcement_time(state, settings)]
    for next_round in range(2, round_number + 2):
        if committed_time := _read_committed_time(state, next_round):
            start_times.append(committed_time)
        elif fixed_duration:
            start_times.append(start_times[-1] + fixed_duration)
        else:
            start_times.append(schedule_next_round(start_times, horizon, settings.max_rounds))
    return RoundTime(
        start_time=start_times[-2],
        duration=fixed_duration or min(_HOUR, start_times[-1] - start_times[-2]),
        announcement_time=start_times[0],
    )


def schedule_next_round(
    start_times: list[datetime], horizon: timedelta, max_rounds: int
) -> datetime:
    """Return the start of the round after `start_times`, so that round `max_rounds` ends `horizon`.

    Elapsed time is quadratic in the round number. Past the horizon, the last interval repeats.
    """
    first_time = start_times[0]
    previous_time = start_times[-1]
    end_time = _get_end_time(first_time, horizon)
    remaining_count = max_rounds - len(start_times)
    if remaining_count < 1 or previous_time >= end_time:
        interval = previous_time - start_times[-2] if len(start_times) > 1 else horizon
        return _skip_night(previous_time + max(interval, _MINUTE))
    if remaining_count == 1:
        return end_time
    previous_root = math.sqrt(max(0, (previous_time - first_time) / _MINUTE))
    end_root = math.sqrt((end_time - first_time) / _MINUTE)
    next_root = previous_root + (end_root - previous_root) / remaining_count
    next_time = max(first_time + round(next_root**2) * _MINUTE, previous_time + _MINUTE)
    if next_time - previous_time >= 2 * _HOUR:
        next_time = next_time.replace(minute=0, second=0)
    if len(start_times) == 1:
        next_time = min(next_time, _get_morning(first_time + _DAY))
    for candidate in (_skip_night(next_time), _get_latest_waking_time(next_time)):
        if previous_time < candidate < end_time:
            return candidate
    return next_time


def _get_fixed_duration(state: SimulationState, settings: SimulationSettings) -> timedelta | None:
    """Return the length of every round, or None if the rounds are spread over a horizon."""
    if settings.horizon:
        return None
    if settings.round_duration_minutes:
        return settings.round_duration_minutes * _MINUTE
    return _LEGACY_ROUND_MINUTES * _MINUTE if state.meta.is_legacy else None


def _get_announcement_time(state: SimulationState, settings: SimulationSettings) -> datetime:
    if settings.start_time:
        return parse_start_time(settings.start_time)
    try:
        day = datetime.fromisoformat(state.meta.story_began or state.meta.created_at).date()
    except ValueError:
        day = _FALLBACK_START_DATE
    return datetime.combine(day, DEFAULT_START_TIME, UTC)


def _read_committed_time(state: SimulationState, round_number: int) -> datetime | None:
    """Return a committed round's start. A legacy round's timestamp is not simulated time."""
    if state.meta.is_legacy or round_number not in state.rounds:
        return None
    try:
        start_time = datetime.fromisoformat(state.rounds[round_number].timestamp)
    except ValueError:
        return None
    return start_time if start_time.tzinfo else start_time.replace(tzinfo=UTC)


def _get_end_time(first_time: datetime, horizon: timedelta) -> datetime:
    """Return the start of the last round: the latest waking time within `horizon`, if any."""
    end_time = _get_latest_waking_time(first_time + horizon)
    return end_time if end_time - first_time >= horizon / 2 else first_time + horizon


def _get_morning(time: datetime) -> datetime:
    return time.replace(hour=_MORNING_HOUR, minute=0, second=0)


def _skip_night(time: datetime) -> datetime:
    """Return `time` if it is in a waking hour, or else the morning that follows it."""
    if time.hour in _WAKING_HOURS:
        return time
    return _get_morning(time if time.hour < _WAKING_HOURS.start else time + _DAY)


def _get_latest_waking_time(time: datetime) -> datetime:
    """Return `time` if it is in a waking hour, or else the evening that precedes it."""
    if time.hour in _WAKING_HOURS:
        return time
    day = time - _DAY if time.hour < _WAKING_HOURS.start else time
    return day.replace(hour=_WAKING_HOURS[-1], minute=0, second=0)
