"""The running jobs, their progress, and any wait before a retry."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from swarmfish_tui.domain import events

_MIN_SECONDS_SHOWN_AS_MINUTES = 90


def format_duration(seconds: float) -> str:
    if seconds < _MIN_SECONDS_SHOWN_AS_MINUTES:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min"


class ActivityTracker:
    def __init__(self) -> None:
        self.jobs: list[str] = []
        """The labels of the running jobs, oldest first."""
        self.progress: events.Progress | None = None
        self._retry_reason = ""
        self._retry_time = 0.0

    @property
    def retry_message(self) -> str:
        """The countdown to the next retry, or "" if none is pending."""
        seconds = self._retry_time - time.monotonic()
        if seconds <= 0:
            return ""
        return f"Trying again in {format_duration(seconds)}: {self._retry_reason}"

    @contextmanager
    def track_job(self, label: str) -> Iterator[None]:
        self.jobs.append(label)
        try:
            yield
        finally:
            self.jobs.remove(label)
            self.progress = None
            if not self.jobs:
                self._retry_time = 0

    def handle_event(self, event: events.Event) -> None:
        match event:
            case events.Progress():
                self.progress = event
            case events.Waiting():
                self._retry_reason = event.reason
                self._retry_time = time.monotonic() + event.seconds
            case events.RoundStarted() | events.Paused() | events.StatusChanged():
                self.progress = None
