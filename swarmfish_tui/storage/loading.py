"""Loading a `SimulationState` from a simulation's committed files."""

from swarmfish_tui.domain.actions import clamp_stance
from swarmfish_tui.domain.graph import Ontology
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.storage.files import build_corruption_error, read_json, reject_symlink
from swarmfish_tui.storage.integrity import check_stored_files
from swarmfish_tui.storage.legacy import normalize_cast, normalize_round, normalize_summary
from swarmfish_tui.storage.public import load_public
from swarmfish_tui.storage.record_files import parse_record
from swarmfish_tui.storage.simulation_store import SimulationStore


def load_state(store: SimulationStore) -> SimulationState:
    state = SimulationState(store.read_metadata())
    refresh_state(store, state)
    return state


def refresh_state(store: SimulationStore, state: SimulationState) -> None:
    """Update `state` from the files, reading only the rounds that it lacks."""
    for child in store.path.iterdir():
        reject_symlink(child)
    state.meta = store.read_metadata()
    store.mark_partial_if_unlocked(state.meta)
    state.missing_rounds_error = check_stored_files(store, state.meta)
    if not state.rounds:
        _load_cast(store, state)
    _load_new_rounds(store, state)
    load_public(store, state)
    state.objections = store.objections.read_list()
    last_round = state.last_round
    state.meta.rounds_completed = last_round
    state.summaries = {
        summary.round: normalize_summary(summary)
        for summary in store.summaries.read_records()
        if summary.round <= last_round
    }
    state.memory = {
        update.round: update
        for update in store.memory_updates.read_records()
        if update.round <= last_round
    }


def _load_cast(store: SimulationStore, state: SimulationState) -> None:
    state.ontology = parse_record(Ontology, read_json(store.ontology_path, {}), store.ontology_path)
    state.entities = store.entities.read_records()
    state.relationships = store.relationships.read_records()
    state.personas = {persona.agent_id: persona for persona in store.read_personas().values()}
    for persona in state.personas.values():
        persona.behavior.sentiment_baseline = clamp_stance(persona.behavior.sentiment_baseline)
    if state.meta.is_legacy:
        normalize_cast(state)


def _load_new_rounds(store: SimulationStore, state: SimulationState) -> None:
    paths = store.rounds.list_paths()
    if deleted_rounds := state.rounds.keys() - paths.keys():
        raise build_corruption_error(
            store.rounds.get_path(min(deleted_rounds)),
            "it is missing",
            "Restore it, or open the simulation again.",
        )
    is_legacy = state.meta.is_legacy
    interventions = store.interventions.read_all(max(paths, default=0)) if is_legacy else []
    for round_number, path in paths.items():
        if round_number not in state.rounds:
            round_record = store.rounds.read_round(round_number, path)
            if is_legacy:
                normalize_round(state, round_record, interventions)
            state.add_round(round_record)
