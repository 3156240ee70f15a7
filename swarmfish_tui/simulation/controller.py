"""Pause, step, stop, and the callbacks around a round. All take effect between rounds."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

type RoundCallback = Callable[[int], Awaitable[None]]


async def _ignore_round(round_number: int) -> None: ...


class SimulationController:
    """The commands that a front end can give a running simulation."""

    def __init__(self) -> None:
        self.before_round: RoundCallback = _ignore_round
        self.after_round: RoundCallback = _ignore_round
        self.paused = False
        self.stopping = False
        self._is_step_requested = False
        self._block_count = 0
        self._state_changed: asyncio.Event | None = None

    def pause(self) -> None:
        self.paused = True
        self._is_step_requested = False

    def resume(self) -> None:
        self.paused = False
        self._notify_runner()

    def step(self) -> None:
        """Start one more round, then pause."""
        self.paused = True
        self._is_step_requested = True
        self._notify_runner()

    def stop(self) -> None:
        """End the run after the current round. Cancel the run's task to stop immediately."""
        self.stopping = True
        self._notify_runner()

    @contextmanager
    def block_next_round(self) -> Iterator[None]:
        """Keep the next round from starting, without changing `paused`."""
        self._block_count += 1
        try:
            yield
        finally:
            self._block_count -= 1
            self._notify_runner()

    async def wait_for_next_round(self, on_wait: Callable[[], None]) -> bool:
        """Wait while paused or blocked, calling `on_wait` once. Return False if stopping."""
        is_first_wait = True
        while self._should_wait():
            # The event is created here, because each run may use a different event loop.
            self._state_changed = asyncio.Event()
            if is_first_wait:
                is_first_wait = False
                on_wait()
            await self._state_changed.wait()
        self._is_step_requested = False
        return not self.stopping

    def _should_wait(self) -> bool:
        if self.stopping:
            return False
        return self._block_count > 0 or (self.paused and not self._is_step_requested)

    def _notify_runner(self) -> None:
        if self._state_changed:
            self._state_changed.set()
