"""`public.json`, which exists only in a simulation that has a public."""

from pydantic import ValidationError

from swarmfish_tui.domain.public import CrowdRoundResult, PublicPopulation
from swarmfish_tui.domain.record import format_validation_error
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.storage.files import build_corruption_error, read_json, write_json
from swarmfish_tui.storage.simulation_store import SimulationStore

_FILE_NAME = "public.json"


def load_public(store: SimulationStore, state: SimulationState) -> None:
    """Read the file into `state.public`, and check it against the rounds of `state`."""
    path = store.path / _FILE_NAME
    stored = read_json(path)
    if stored is None:
        state.public = None
        return
    try:
        state.public = PublicPopulation.model_validate(stored)
    except ValidationError as error:
        raise build_corruption_error(path, format_validation_error(error)) from error
    for round_number, round_record in state.rounds.items():
        if not _is_consistent(state.public, round_record.crowd):
            raise build_corruption_error(
                path,
                f"it does not agree with round {round_number}",
                "Restore it, or move it away to continue without a public.",
            )


def save_public(store: SimulationStore, public: PublicPopulation | None) -> None:
    write_json(store.path / _FILE_NAME, public)


def _is_consistent(public: PublicPopulation, crowd: CrowdRoundResult | None) -> bool:
    """Return whether a round's `crowd` has one row for each segment of `public`."""
    if not public.opening or not crowd:
        return False
    if crowd.stated and len(crowd.stated.opinions) != len(public.segments):
        return False
    return len(crowd.sides) == len(public.segments)
