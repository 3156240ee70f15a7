"""Checking a simulation's files against the counts in its `meta.json`."""

from swarmfish_tui.domain.metadata import SimulationMetadata, SimulationStatus
from swarmfish_tui.storage.files import build_corruption_error
from swarmfish_tui.storage.simulation_store import SimulationStore


def check_stored_files(store: SimulationStore, metadata: SimulationMetadata) -> str:
    """Raise CorruptFileError for a missing file, unless `run` can rebuild it.

    `run` can rebuild the last rounds. If those are missing, mark `metadata` as partial and return
    the reason. Otherwise return an empty string.
    """
    if metadata.is_legacy or metadata.status == SimulationStatus.CASTING:
        return ""
    _require_personas(store, metadata.counts.get("agents", 0))
    if metadata.counts.get("entities"):
        graph_files = (store.entities, store.relationships, store.episodes)
        for path in (store.ontology_path, *(file.path for file in graph_files)):
            if not path.exists():
                raise build_corruption_error(path, "it is missing", "Restore it.")
    round_numbers = list(store.rounds.list_paths())
    store.rounds.require_no_gap(round_numbers)
    round_count = len(round_numbers)
    if round_count >= metadata.rounds_completed:
        return ""
    metadata.status = SimulationStatus.PARTIAL
    metadata.stop_reason = (
        f"rounds/round-{round_count + 1}.json is missing, of {metadata.rounds_completed} rounds "
        "played. Restore it, or run the simulation again to rebuild it from the journal."
    )
    metadata.rounds_completed = round_count
    return metadata.stop_reason


def _require_personas(store: SimulationStore, expected_count: int) -> None:
    stored_ids = {path.stem for path in store.personas_directory.glob("*.json")}
    if len(stored_ids) >= expected_count:
        return
    missing_id = _find_missing_agent(store, stored_ids)
    missing_files = f"{missing_id}.json" if missing_id else "the missing files"
    raise build_corruption_error(
        store.personas_directory,
        f"it holds {len(stored_ids)} of {expected_count} agents",
        f"Restore {missing_files}, or set counts.agents to {len(stored_ids)} in meta.json to "
        "continue with a smaller cast.",
    )


def _find_missing_agent(store: SimulationStore, stored_ids: set[str]) -> str | None:
    """Return an agent that acted but has no file. Cast review leaves valid gaps in the ids."""
    for round_number, path in store.rounds.list_paths().items():
        for action in store.rounds.read_round(round_number, path).actions:
            if action.agent_id not in stored_ids:
                return action.agent_id
    return None
