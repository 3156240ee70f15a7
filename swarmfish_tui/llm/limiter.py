"""Concurrency limits for model calls, with priorities and adaptive backoff."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from enum import IntEnum


class CallPriority(IntEnum):
    """The queue order of a call. Lower values are admitted first."""

    USER_WAITING = 0
    FOREGROUND = 1
    BACKGROUND = 2


class ProviderConcurrencyLimit:
    """One provider's limit. It halves on a backoff, and grows additively with each success."""

    def __init__(self, max_limit: int) -> None:
        self.max_limit = max_limit
        self.current_limit = float(max_limit)
        self.active_count = 0
        self.blocked_until = 0.0
        self.last_success_time = 0.0

    @property
    def has_capacity(self) -> bool:
        return self.active_count < min(int(self.current_limit), self.max_limit)

    def record_success(self) -> None:
        self.current_limit = min(self.max_limit, self.current_limit + 1 / self.current_limit)
        self.last_success_time = time.monotonic()

    def apply_backoff(self, seconds: float) -> None:
        """Halve the limit, and block new requests for `seconds`."""
        self.current_limit = max(1.0, self.current_limit / 2)
        self.blocked_until = max(self.blocked_until, time.monotonic() + seconds)


@dataclass(frozen=True)
class _Waiter:
    provider_limit: ProviderConcurrencyLimit
    total_limit: int
    admitted: asyncio.Future[None]


class ConcurrencyLimiter:
    """A queue that admits calls by priority, then by arrival."""

    def __init__(self) -> None:
        self._active_count = 0
        self._waiters: dict[tuple[CallPriority, int], _Waiter] = {}
        self._arrival_counter = itertools.count()

    @asynccontextmanager
    async def acquire_slot(
        self, provider_limit: ProviderConcurrencyLimit, priority: CallPriority, total_limit: int
    ) -> AsyncIterator[None]:
        """Wait until both `provider_limit` and `total_limit` have capacity, and hold a slot."""
        loop = asyncio.get_running_loop()
        waiter = _Waiter(provider_limit, total_limit, loop.create_future())
        queue_key = (priority, next(self._arrival_counter))
        self._waiters[queue_key] = waiter
        self._admit_waiters()
        try:
            await waiter.admitted
            while (delay := provider_limit.blocked_until - time.monotonic()) > 0:
                await asyncio.sleep(delay)
            yield
        finally:
            was_admitted = self._waiters.pop(queue_key, None) is None
            if was_admitted:
                self._active_count -= 1
                provider_limit.active_count -= 1
                # Deferred, so that the caller's next call can join the queue first.
                loop.call_soon(self._admit_waiters)

    def _admit_waiters(self) -> None:
        for queue_key in sorted(self._waiters):
            waiter = self._waiters[queue_key]
            if (
                self._active_count < waiter.total_limit
                and waiter.provider_limit.has_capacity
                and not waiter.admitted.done()
            ):
                del self._waiters[queue_key]
                self._active_count += 1
                waiter.provider_limit.active_count += 1
                waiter.admitted.set_result(None)
