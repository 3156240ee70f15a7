"""Following a run in another process by polling its files."""

import asyncio

from swarmfish_tui.domain import events
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.storage.loading import refresh_state

_POLL_INTERVAL_SECONDS = 0.4


async def watch_simulation(simulation: SimulationContext) -> None:
    """Emit an event for each change on disk, until no process holds the run lock."""
    store = simulation.store
    paths = (
        store.metadata_path,
        store.objections.path,
        store.summaries.path,
        store.memory_updates.path,
        store.path / "personas",
    )
    previous_mtimes = None
    while store.is_running:
        mtimes = [path.stat().st_mtime_ns for path in paths if path.exists()]
        if mtimes != previous_mtimes:
            previous_mtimes = mtimes
            _emit_changes(simulation)
        await asyncio.sleep(_POLL_INTERVAL_SECONDS)
    _emit_changes(simulation)


def _emit_changes(simulation: SimulationContext) -> None:
    """Reload the state, and emit an event for each difference from the previous state."""
    state = simulation.world
    previous_status = state.meta.status
    previous_last_round = state.last_round
    previous_agent_ids = set(state.personas)
    previous_entity_count = len(state.entities)
    previous_memory_rounds = set(state.memory)
    summarized_rounds = {key for key, summary in state.summaries.items() if not summary.pending}
    previous_objections = state.objections
    refresh_state(simulation.store, state)
    if state.objections != previous_objections:
        for objection in state.objections.objections:
            if previous_objections.find_objection(objection.id) is None:
                simulation.emit(events.ObjectionAdded(objection))
        simulation.emit(events.ObjectionsChanged())
    if len(state.entities) != previous_entity_count:
        simulation.emit(events.GraphGrew(len(state.entities), len(state.relationships)))
    for agent_id, persona in state.personas.items():
        if agent_id not in previous_agent_ids:
            simulation.emit(events.AgentCast(persona))
    for round_number, round_record in state.rounds.items():
        if round_number > previous_last_round:
            event = events.RoundCommitted(
                round=round_number,
                of=state.meta.max_rounds,
                actions=len(round_record.actions),
                mean_stance=round(state.get_mean_stance(round_number), 3),
            )
            simulation.emit(event)
    for round_number, summary in state.summaries.items():
        if not summary.pending and round_number not in summarized_rounds:
            simulation.emit(events.SummaryReady(summary))
    for round_number in sorted(state.memory.keys() - previous_memory_rounds):
        simulation.emit(events.MemoryUpdated(state.memory[round_number]))
    if state.meta.status != previous_status:
        simulation.emit(
            events.StatusChanged(state.meta.status, state.last_round, state.meta.stop_reason)
        )
