"""The directories in which backtests keep their simulations."""

from collections.abc import Iterator
from contextlib import contextmanager

from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.events import Event
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.storage.files import write_atomically
from swarmfish_tui.storage.repository import SimulationRepository
from swarmfish_tui.storage.simulation_store import SimulationStore


@contextmanager
def open_backtest_project(
    workspace: WorkspaceContext, resume_key: str
) -> Iterator[SimulationRepository]:
    """Yield the repository of the backtest with `resume_key`, and hold its run lock."""
    directory = workspace.project_directory / "backtests"
    repository = SimulationRepository(directory / resume_key)
    write_atomically(directory / ".gitignore", "*\n")
    repository.ensure_directory()
    with SimulationStore(repository.path).acquire_run_lock():
        yield repository


def create_backtest_client(
    workspace: WorkspaceContext, config: Config, store: SimulationStore
) -> LlmClient:
    def emit_event(event: Event) -> None:
        event.sim_id = store.path.name
        workspace.events.emit(event)

    return workspace.create_llm_client(config, store.journal, emit=emit_event)
