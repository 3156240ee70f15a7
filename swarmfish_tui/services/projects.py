"""A project's simulations and scenario files. No function here calls a model."""

from dataclasses import dataclass
from pathlib import Path

from swarmfish_tui.config import paths, scenarios
from swarmfish_tui.config.yaml_files import parse_mapping
from swarmfish_tui.domain.metadata import SimulationMetadata
from swarmfish_tui.domain.scenario import Scenario
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.runtime.validation import validate_user_line
from swarmfish_tui.storage.files import write_atomically
from swarmfish_tui.storage.simulation_store import SimulationStore

_STARTER_EXAMPLE = "price-change"


@dataclass(frozen=True)
class ExampleScenario:
    name: str
    path: Path
    scenario: Scenario


def list_examples() -> list[ExampleScenario]:
    return [
        ExampleScenario(name, path, scenarios.load_scenario(path))
        for name, path in scenarios.find_example_paths().items()
    ]


def load_untrusted_scenario(workspace: WorkspaceContext, source: Path | str) -> Scenario:
    """Load a file or YAML text as a scenario whose requests need approval."""
    if isinstance(source, Path):
        path = workspace.root / source
        scenario = scenarios.load_scenario(path)
    else:
        path = workspace.root / "scenario text"
        values = parse_mapping(source, path.name, has_prose=True)
        scenario = scenarios.validate_scenario(values, path.name)
    return scenarios.LoadedScenario.from_scenario(scenario, path)


def list_simulations(workspace: WorkspaceContext) -> list[SimulationMetadata]:
    repository = workspace.repository
    simulations = repository.list_metadata()
    for metadata in simulations:
        SimulationStore(repository.path / metadata.sim_id).mark_partial_if_unlocked(metadata)
    return simulations


def rename_simulation(workspace: WorkspaceContext, reference: str, name: str) -> None:
    store = workspace.repository.find_simulation(reference)
    store.update_metadata(store.read_metadata(), scenario_name=validate_user_line(name, "name"))


def write_starter_files(workspace: WorkspaceContext) -> dict[Path, bool]:
    workspace.repository.ensure_directory()
    config_path = paths.find_config_file(workspace.project_directory)
    example_path = workspace.project_directory / "scenarios" / "example.yaml"
    sources = {
        config_path: paths.TEMPLATES_DIRECTORY / "default-config.yaml",
        example_path: scenarios.find_example_paths()[_STARTER_EXAMPLE],
    }
    is_new_by_path = {path: not path.exists() for path in sources}
    for path, source in sources.items():
        if is_new_by_path[path]:
            write_atomically(path, source.read_bytes())
    return is_new_by_path
