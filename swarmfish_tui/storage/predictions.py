"""A simulation's `predictions.json`, and the project's `outcomes.json`, which outlives it."""

from contextlib import suppress
from pathlib import Path

from swarmfish_tui.domain.errors import FileWriteError
from swarmfish_tui.domain.lessons import Prediction
from swarmfish_tui.storage.files import acquire_file_lock, wrap_write_errors
from swarmfish_tui.storage.record_files import RecordListFile
from swarmfish_tui.storage.repository import SimulationRepository
from swarmfish_tui.storage.simulation_store import SimulationStore


def get_predictions_file(store: SimulationStore) -> RecordListFile[Prediction]:
    return RecordListFile(store.path / "predictions.json", Prediction, "predictions")


def save_predictions(store: SimulationStore, predictions: list[Prediction]) -> list[Prediction]:
    """Store `predictions`, and return them with their ids.

    One that is already stored keeps its id, its date and its probability.
    """
    file = get_predictions_file(store)
    saved = []
    with wrap_write_errors(store.path), store.write_lock:
        stored = file.read_records()
        for prediction in predictions:
            record = _find_same_prediction(stored, prediction)
            if record is None:
                record = prediction.model_copy(update={"id": f"pred-{len(stored) + 1}"})
                stored.append(record)
            saved.append(record)
        file.write_records(stored)
    return saved


def _find_same_prediction(stored: list[Prediction], prediction: Prediction) -> Prediction | None:
    for candidate in stored:
        if candidate.statement == prediction.statement and candidate.horizon == prediction.horizon:
            return candidate
    return None


def ensure_ignored(path: Path) -> None:
    """Update the project's `.gitignore` if `path` exists in it. A read-only project still opens."""
    if path.exists():
        with suppress(FileWriteError):
            SimulationRepository(path.parent).ensure_directory()


class OutcomeStore:
    """The resolved predictions of all of a project's simulations."""

    def __init__(self, project_directory: Path) -> None:
        self._repository = SimulationRepository(project_directory)
        self._file = RecordListFile(project_directory / "outcomes.json", Prediction, "outcomes")
        self._lock_path = project_directory / ".outcomes.lock"
        ensure_ignored(self._file.path)

    def read_outcomes(self) -> list[Prediction]:
        return self._file.read_records()

    def record_outcome(self, prediction: Prediction) -> Prediction | None:
        """Store a resolved `prediction`, and return its previous outcome, if any."""
        self._repository.ensure_directory()
        key = (prediction.sim_id, prediction.id)
        with acquire_file_lock(self._lock_path):
            outcomes = {(item.sim_id, item.id): item for item in self.read_outcomes()}
            previous = outcomes.get(key)
            if not previous or previous.happened != prediction.happened:
                outcomes[key] = prediction
                self._file.write_records(list(outcomes.values()))
        return previous
