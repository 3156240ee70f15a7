"""Copying a simulation up to a round. The source is only read."""

from collections.abc import Callable, Mapping
from typing import Any

from swarmfish_tui.domain.actions import Intervention
from swarmfish_tui.domain.metadata import SimulationStatus
from swarmfish_tui.domain.record import get_timestamp
from swarmfish_tui.domain.spend import Spend
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.storage.files import read_json, read_text, write_atomically, write_json
from swarmfish_tui.storage.private import PrivateStore
from swarmfish_tui.storage.public import save_public
from swarmfish_tui.storage.repository import SimulationRepository
from swarmfish_tui.storage.simulation_store import SimulationStore


def get_inherited_events(
    source: SimulationStore, state: SimulationState, last_round: int
) -> list[Intervention]:
    """Return every event of `source`, with those after `last_round` reset to pending."""
    events = source.interventions.read_all(state.last_round)
    for event in events:
        if event.played_in is not None and event.played_in > last_round:
            event.round = event.played_in
            event.played_in = None
    return events


def copy_simulation(
    repository: SimulationRepository,
    source: SimulationStore,
    state: SimulationState,
    last_round: int,
    metadata_changes: Mapping[str, Any],
    edit_draft: Callable[[SimulationStore], None] | None = None,
) -> SimulationStore:
    """Copy `source`, whose state is `state`, up to `last_round`.

    `metadata_changes` must include the new `sim_id`. `edit_draft` can change the copy before it
    becomes visible to other processes.
    """
    sim_id = metadata_changes["sim_id"]
    copied_state = state.copy_until(last_round)
    with repository.create_draft(sim_id) as draft:
        _copy_unchanged_files(source, draft, last_round)
        PrivateStore(source).copy_to(draft)
        draft.summaries.write_records(list(copied_state.summaries.values()))
        draft.memory_updates.write_records(list(copied_state.memory.values()))
        if copied_state.objections.is_complete:
            draft.objections.write_list(copied_state.objections)
        messages = source.chat.read_records()
        draft.chat.write_records([item for item in messages if (item.round or 0) <= last_round])
        write_atomically(draft.rounds.action_log_path, "")
        draft.rounds.rebuild_action_log(copied_state.rounds)
        write_json(draft.interventions_path, get_inherited_events(source, state, last_round))
        if state.public:
            save_public(draft, state.public)
        stored = read_json(source.metadata_path, verbatim=True)
        branch_fields = _build_branch_fields(copied_state, last_round)
        write_json(draft.metadata_path, {**stored, **branch_fields, **metadata_changes})
        if edit_draft:
            edit_draft(draft)
    return SimulationStore(repository.path / sim_id)


def _copy_unchanged_files(
    source: SimulationStore, target: SimulationStore, last_round: int
) -> None:
    round_paths = source.rounds.list_paths()
    paths = [
        source.seed_path,
        source.history.path,
        source.ontology_path,
        source.episodes.path,
        source.entities.path,
        source.relationships.path,
        *source.personas_directory.glob("*.json"),
        *(path for round_number, path in round_paths.items() if round_number <= last_round),
    ]
    for path in paths:
        if path.exists():
            write_atomically(target.path / path.relative_to(source.path), read_text(path))


def _build_branch_fields(copied_state: SimulationState, last_round: int) -> dict[str, Any]:
    """Return the metadata that a branch does not inherit."""
    parent = copied_state.meta
    timestamp = get_timestamp()
    return {
        "parent": parent.sim_id,
        "status": SimulationStatus.PARTIAL if last_round else SimulationStatus.INITIALIZED,
        "stop_reason": "",
        "created_at": timestamp,
        "updated_at": timestamp,
        "story_began": parent.story_began or parent.created_at,
        "rounds_completed": last_round,
        "counts": {**parent.counts, "actions": len(copied_state.actions)},
        "spend": Spend(),
    }
