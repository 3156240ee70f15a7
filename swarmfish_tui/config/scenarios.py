"""Loading the user's scenario files and the bundled examples."""

from pathlib import Path
from typing import Any

from swarmfish_tui.config.layers import ConfigLayer
from swarmfish_tui.config.paths import SCENARIOS_DIRECTORY
from swarmfish_tui.config.yaml_files import read_yaml, validate_model
from swarmfish_tui.domain.scenario import Scenario

SCENARIO_SUFFIXES = (".yaml", ".yml")


class LoadedScenario(Scenario):
    """A scenario with its source path. Unlike one built in code, it is not trusted."""

    _path: Path

    @classmethod
    def from_scenario(cls, scenario: Scenario, path: Path) -> LoadedScenario:
        loaded = cls.model_construct(**dict(scenario))
        loaded._path = path
        return loaded

    @property
    def path(self) -> Path:
        return self._path


def validate_scenario(data: Any, source: str) -> Scenario:
    """Validate a scenario and its `overrides`, or raise InvalidFile."""
    scenario = validate_model(Scenario, data, source)
    build_overrides_layer(scenario, source, is_trusted=False)
    return scenario


def load_scenario(path: Path) -> Scenario:
    return validate_scenario(read_yaml(path, has_prose=True), str(path))


def build_overrides_layer(scenario: Scenario, source: str, *, is_trusted: bool) -> ConfigLayer:
    return ConfigLayer.from_values(
        source, scenario.overrides, is_trusted=is_trusted, prefix="overrides."
    )


def find_example_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SCENARIOS_DIRECTORY.glob("*.yaml"))}
