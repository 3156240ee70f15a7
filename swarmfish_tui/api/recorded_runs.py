"""The recorded runs that ship with the package. They are opened in place, read-only."""

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.api.workspace import Workspace
from swarmfish_tui.config import paths
from swarmfish_tui.domain.metadata import SimulationMetadata
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.storage.files import write_atomically
from swarmfish_tui.storage.simulation_store import SimulationStore


def list_recorded_runs() -> list[SimulationMetadata]:
    metadata_paths = sorted((paths.SCENARIOS_DIRECTORY / "recorded").glob("sim-*/meta.json"))
    return [SimulationStore(path.parent).read_metadata() for path in metadata_paths]


def open_recorded_run(workspace: Workspace, sim_id: str) -> Simulation:
    store = SimulationStore(paths.SCENARIOS_DIRECTORY / "recorded" / sim_id)
    return Simulation(SimulationContext(workspace.runtime, store))


def copy_recorded_run(simulation: Simulation) -> Simulation:
    """Copy a recorded run into the workspace, and return the writable copy."""
    repository = simulation.runtime.workspace.repository
    sim_id = repository.generate_id()
    with repository.create_draft(sim_id) as draft:
        # File by file, since copying a tree would copy a read-only install's permissions.
        for source in simulation.path.rglob("[!.]*"):
            if source.is_file():
                write_atomically(
                    draft.path / source.relative_to(simulation.path), source.read_bytes()
                )
        draft.update_metadata(draft.read_metadata(), sim_id=sim_id)
    return Simulation(simulation.runtime.workspace.open_simulation(sim_id))
