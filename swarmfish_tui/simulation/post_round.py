"""Summaries, objection matches and graph-memory updates, which run during later rounds."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from swarmfish_tui.domain.events import MemoryUpdated, SummaryReady
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.objections.rounds import match_round, needs_matching
from swarmfish_tui.simulation.graph_memory import MemoryUpdater, needs_memory_update
from swarmfish_tui.simulation.summaries import compute_summary, generate_summary_text


class _RoundTaskQueue:
    """One task for each round, run in sequence. A failure also fails all later tasks."""

    def __init__(self, process_round: Callable[[int], Awaitable[None]]) -> None:
        self._process_round = process_round
        self.tasks: dict[int, asyncio.Task[None]] = {}

    def add_round(self, round_number: int) -> None:
        previous_task = next(reversed(self.tasks.values()), None)

        async def run_after_previous() -> None:
            if previous_task:
                await previous_task
            await self._process_round(round_number)

        self.tasks[round_number] = asyncio.create_task(run_after_previous())

    async def wait_for_round(self, last_round: int) -> None:
        for round_number, task in list(self.tasks.items()):
            if round_number <= last_round or task.done():
                await task
                del self.tasks[round_number]


class PostRoundProcessor:
    """The scheduler of the background work on committed rounds."""

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self._state = context.state
        self._summary_queue = _RoundTaskQueue(self._complete_summary)
        self._memory_queue = _RoundTaskQueue(self._update_memory)
        self._objection_queue = _RoundTaskQueue(partial(match_round, context))
        self._queues = (self._summary_queue, self._objection_queue, self._memory_queue)
        self._graph = context.state.build_graph(as_of=0)
        self._last_applied_round = 0

    def schedule_round(self, round_number: int) -> None:
        """Start whatever background work a committed round still lacks."""
        state = self._state
        if round_number not in state.summaries:
            state.summaries[round_number] = compute_summary(state, state.rounds[round_number])
            self._context.store.summaries.save_record(round_number, state.summaries[round_number])
        if state.summaries[round_number].pending:
            self._summary_queue.add_round(round_number)
        if needs_matching(state, round_number):
            self._objection_queue.add_round(round_number)
        is_memory_enabled = self._context.config.graph.update_after_each_round
        if is_memory_enabled and needs_memory_update(state, round_number):
            self._memory_queue.add_round(round_number)

    async def wait_for_round(self, last_round: int) -> None:
        """Wait for the tasks of all rounds up to `last_round`, and raise any failure so far."""
        for queue in self._queues:
            await queue.wait_for_round(last_round)

    async def wait_for_tasks(self, *, cancel: bool) -> None:
        """Wait for all tasks and ignore their errors, cancelling them first if `cancel` is true."""
        tasks = [task for queue in self._queues for task in queue.tasks.values()]
        if cancel:
            for task in tasks:
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _complete_summary(self, round_number: int) -> None:
        summary = await generate_summary_text(self._context, self._state.summaries[round_number])
        self._context.store.summaries.save_record(round_number, summary)
        self._state.summaries[round_number] = summary
        if not summary.pending:
            self._context.emit_event(SummaryReady(summary))

    async def _update_memory(self, round_number: int) -> None:
        state = self._state
        for earlier_round in range(self._last_applied_round + 1, round_number):
            if earlier_round in state.memory:
                self._graph.apply_update(state.memory[earlier_round])
        self._last_applied_round = round_number - 1
        updater = MemoryUpdater(self._context, self._graph, state.rounds[round_number])
        update = await updater.build_update()
        self._context.store.memory_updates.save_record(round_number, update)
        state.memory[round_number] = update
        self._context.emit_event(MemoryUpdated(update))
