"""The redactor that reports and exports apply to a stored simulation."""

from swarmfish_tui.analysis.history_redaction import HistoryRedactor
from swarmfish_tui.storage.simulation_store import SimulationStore


def load_history_redactor(store: SimulationStore) -> HistoryRedactor:
    """Return a redactor for the past comments that were retrieved for this simulation."""
    comments = [comment.text for comment in store.history.read_records()]
    return HistoryRedactor(comments, draft=store.read_seed().text if comments else "")
