"""Configuration as a stack of layers, each of which records its source."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from swarmfish_tui.config.models import ROLES, Config
from swarmfish_tui.config.yaml_files import (
    describe_unknown_key,
    parse_yaml,
    read_yaml,
    validate_model,
)
from swarmfish_tui.domain.errors import InputError, InvalidFile
from swarmfish_tui.util.containers import merge_nested

# The SwarmFish plugin's sections and keys that are accepted and have no effect.
_IGNORED_KEYS = {
    "version": [],
    "output": [
        "format",
        "save_actions",
        "save_round_summaries",
        "save_entity_graph",
        "verbose_logging",
    ],
}
_KEY_BINDINGS_PREFIX = "tui.keys."


@dataclass(frozen=True)
class ConfigLayer:
    """The values from one source. A trusted layer is the user's own; others can be anyone's."""

    source: str
    values: dict[str, Any]
    is_trusted: bool = True
    ignored_keys: list[str] = field(default_factory=list)

    @classmethod
    def from_values(
        cls, source: str, values: Mapping[str, Any], *, is_trusted: bool = True, prefix: str = ""
    ) -> ConfigLayer:
        """Validate `values`. `prefix` precedes each key in an error message."""
        values = dict(values)
        ignored_keys = _remove_ignored_keys(values, source, prefix)
        models = values.get("models", {})
        if isinstance(models, dict):
            _reject_unknown_keys(
                models, valid_keys=[*ROLES], source=source, section=f"{prefix}models"
            )
            if "model" in values:
                values["models"] = {**dict.fromkeys(ROLES, values.pop("model")), **models}
        config = validate_model(Config, values, source=source, prefix=prefix)
        return cls(
            source=source,
            values=config.model_dump(mode="json", exclude_unset=True),
            is_trusted=is_trusted,
            ignored_keys=ignored_keys,
        )

    @classmethod
    def from_file(cls, path: Path, *, is_trusted: bool) -> ConfigLayer:
        """Read and validate `path`. A missing file is an empty layer."""
        values = read_yaml(path) if path.exists() else {}
        return cls.from_values(str(path), values, is_trusted=is_trusted)

    def get_value(self, dotted_key: str) -> Any:
        """Return the value of `dotted_key`, or None if this layer does not set it."""
        value: Any = self.values
        for key in dotted_key.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value


class LayeredConfig:
    """A stack of layers, in increasing order of precedence."""

    def __init__(self, *layers: ConfigLayer) -> None:
        self.layers = layers

    @cached_property
    def config(self) -> Config:
        values: dict[str, Any] = {}
        for layer in self.layers:
            values = merge_nested(values, layer.values)
            _resolve_agent_bounds(values, layer)
        sources = " + ".join(layer.source for layer in self.layers if layer.values)
        return validate_model(Config, values, sources)

    @cached_property
    def trusted_config(self) -> Config:
        """The config from the trusted layers alone."""
        return LayeredConfig(*(layer for layer in self.layers if layer.is_trusted)).config

    def find_origin(self, dotted_key: str) -> ConfigLayer | None:
        """Return the layer that determines `dotted_key`, or None if it has its default."""
        for layer in reversed(self.layers):
            if layer.get_value(dotted_key) is not None:
                return layer
        return None


def build_environment_layer() -> ConfigLayer:
    model = os.environ.get("SWARMFISH_MODEL")
    return ConfigLayer.from_values("SWARMFISH_MODEL", {"model": model} if model else {})


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Parse the arguments of `--set dotted.key=value` into a mapping of dotted keys."""
    values = {}
    for assignment in assignments:
        key, _, value = assignment.partition("=")
        if not key.strip() or not value.strip():
            raise InputError(f"--set {assignment}: expected dotted.key=value")
        is_collection = value.lstrip().startswith(("[", "{"))
        values[key.strip()] = parse_yaml(value, f"--set {key}") if is_collection else value
    return values


def expand_dotted_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    """Convert dotted keys to nested dictionaries, omitting values that are None."""
    nested: dict[str, Any] = {}
    for key, value in values.items():
        if value is None:
            continue
        # A binding id contains dots of its own.
        max_splits = _KEY_BINDINGS_PREFIX.count(".") if key.startswith(_KEY_BINDINGS_PREFIX) else -1
        for part in reversed(key.split(".", max_splits)):
            value = {part: value}
        nested = merge_nested(nested, value)
    return nested


def _remove_ignored_keys(values: dict[str, Any], source: str, prefix: str) -> list[str]:
    """Remove the sections of `_IGNORED_KEYS` from `values`, and return their dotted keys."""
    removed_keys = []
    for section, valid_keys in _IGNORED_KEYS.items():
        if section not in values:
            continue
        value = values.pop(section)
        if valid_keys and value and isinstance(value, dict):
            _reject_unknown_keys(
                value, valid_keys=valid_keys, source=source, section=prefix + section
            )
            removed_keys += [f"{section}.{key}" for key in value]
        else:
            removed_keys.append(section)
    return removed_keys


def _reject_unknown_keys(
    keys: Iterable[str], *, valid_keys: list[str], source: str, section: str
) -> None:
    for key in keys:
        if key not in valid_keys:
            raise InvalidFile(source, [(f"{section}.{key}", describe_unknown_key(key, valid_keys))])


def _resolve_agent_bounds(values: dict[str, Any], layer: ConfigLayer) -> None:
    """Set both bounds on the cast size to that of `layer` if it conflicts with a lower layer's."""
    section = values.get("simulation", {})
    if section.get("min_agents", 0) > section.get("max_agents", float("inf")):
        size = layer.get_value("simulation.max_agents") or layer.get_value("simulation.min_agents")
        values["simulation"] = {**section, "min_agents": size, "max_agents": size}
