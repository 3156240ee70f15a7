"""Starting and stopping the casting, rounds and replay of the open simulation."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from swarmfish_tui.domain import events
from swarmfish_tui.domain.metadata import SimulationStatus
from swarmfish_tui.tui.state.replay import ReplayPlayer
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession

type JobRunner = Callable[[str, Callable[[], Awaitable[object]]], Awaitable[bool]]

_CLOSE_TIMEOUT_SECONDS = 2


class RunController:
    """Runs one job at a time. Call `run_*` and `watch_run` from a worker.

    Each of them returns whether its job finished.
    """

    def __init__(self, session: SimulationSession, run_job: JobRunner) -> None:
        self.session = session
        self.replay = ReplayPlayer(session)
        self.is_watching = False
        self.is_next_round_blocked = False
        self.is_between_rounds = False
        """Whether a paused or blocked run has reached the end of its round."""
        self.is_listing = False
        """Whether the job builds only the list of objections."""
        self.is_rehearsal_queued = False
        """Whether the cast review opens when the casting ends."""
        self._idle_event = asyncio.Event()
        self._idle_event.set()
        self._simulation = session.simulation
        self._run_job = run_job
        self._task: asyncio.Task[object] | None = None

    @property
    def is_working(self) -> bool:
        return self._task is not None

    @property
    def is_casting(self) -> bool:
        is_uncast = self._simulation.meta.status == SimulationStatus.CASTING
        return is_uncast and self.is_working and not (self.is_listing or self.is_watching)

    @property
    def is_paused(self) -> bool:
        if self.session.is_replaying:
            return self.replay.is_paused
        return self.is_working and self._simulation.controller.paused

    @property
    def has_rounds_left(self) -> bool:
        meta = self._simulation.meta
        return meta.status != SimulationStatus.COMPLETED or meta.rounds_completed < meta.max_rounds

    def handle_event(self, event: events.Event) -> None:
        if isinstance(event, events.Paused | events.RoundStarted | events.StatusChanged):
            self.is_between_rounds = isinstance(event, events.Paused)
        self.session.handle_event(event)

    async def wait_until_idle(self) -> None:
        await self._idle_event.wait()

    async def run_listing(self) -> bool:
        """Build the list of objections, without casting."""
        if self.is_working:
            return False
        self.is_listing = True
        try:
            return await self._run_exclusively("Listing", self._simulation.objections.build)
        finally:
            self.is_listing = False

    async def run_casting(self) -> bool:
        return await self._run_exclusively("Casting", self._simulation.cast)

    async def run_rounds(self, additional_rounds: int | None = None) -> bool:
        """Run the remaining rounds, or else `additional_rounds` more."""
        # A total, so that a retry after a failure does not add the rounds again.
        total_rounds = None
        if additional_rounds:
            total_rounds = self._simulation.world.last_round + additional_rounds
        return await self._run_exclusively(
            "Playing", lambda: self._simulation.run(total_rounds, attended=True)
        )

    async def watch_run(self) -> bool:
        """Follow a run that another process owns."""
        self.is_watching = True
        try:
            return await self._run_exclusively("Watching", self._simulation.watch)
        finally:
            self.is_watching = False

    @contextmanager
    def block_next_round(self) -> Iterator[None]:
        """Prevent a new round from starting for the duration of the block."""
        self.is_next_round_blocked = True
        try:
            with self._simulation.controller.block_next_round():
                yield
        finally:
            self.is_next_round_blocked = False
            self.session.publish_change(SessionChange.STATUS)

    def stop_run(self) -> None:
        """Cancel the job or replay. Finished rounds and model calls are already stored."""
        self.replay.stop()
        if self._task:
            self._task.cancel()

    async def close(self) -> None:
        """Cancel the job, and wait for it to store its state."""
        task = self._task
        if task is None or not task.cancelling():
            self.stop_run()
        if task:
            await asyncio.wait([task], timeout=_CLOSE_TIMEOUT_SECONDS)

    async def _run_exclusively(self, label: str, job: Callable[[], Awaitable[object]]) -> bool:
        if self.is_working:
            return False
        self.replay.stop()
        self.session.select_round(None)
        self._task = asyncio.current_task()
        self._idle_event.clear()
        try:
            return await self._run_job(label, job)
        finally:
            self._task = None
            self._idle_event.set()
            self.is_between_rounds = False
            self.session.live_round = None
            self.session.publish_change(SessionChange.WORLD)
