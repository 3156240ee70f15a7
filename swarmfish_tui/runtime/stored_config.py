"""The settings that are stored with a simulation, and the config layers built from them."""

from contextlib import suppress
from typing import Any

from swarmfish_tui.config.layers import ConfigLayer, LayeredConfig
from swarmfish_tui.domain.errors import InvalidFile
from swarmfish_tui.domain.metadata import SimulationMetadata
from swarmfish_tui.util.containers import merge_nested

STORED_SECTIONS = {
    "activity",
    "entity_types",
    "graph",
    "language",
    "models",
    "persona",
    "platforms",
    "relationship_types",
    "simulation",
}
"""The sections that define a simulation. The others follow the current config and the scenario."""
_CONCURRENCY_KEYS = ("concurrency", "provider_concurrency")


def select_stored_values(layer: ConfigLayer) -> dict[str, Any]:
    """Return the values of `layer` that are stored with a simulation."""
    return _select_stored_sections(layer.values) | _select_concurrency(layer)


def build_stored_config(settings: LayeredConfig) -> dict[str, Any]:
    """Return the `config` of a new simulation's metadata."""
    sections = settings.config.model_dump(mode="json", include=STORED_SECTIONS, exclude_none=True)
    if cohort_size_layer := settings.find_origin("simulation.agents_per_call"):
        return select_stored_values(cohort_size_layer) | sections
    return sections


def get_approval_source(meta: SimulationMetadata) -> str:
    """Return the name under which this simulation's requests are approved."""
    return f"{meta.sim_id} (made {meta.created_at})"


def build_concurrency_layer(meta: SimulationMetadata) -> ConfigLayer:
    """Return the stored concurrency. It is the lowest layer, so that a config can reduce it."""
    values = {} if meta.is_legacy else _select_concurrency(ConfigLayer("", meta.config.to_json()))
    return ConfigLayer.from_values(get_approval_source(meta), values, is_trusted=False)


def build_stored_layer(meta: SimulationMetadata) -> ConfigLayer:
    """Return the scenario's overrides and the stored sections, as an untrusted layer."""
    values = merge_nested(meta.scenario.overrides, _select_stored_sections(meta.config.to_json()))
    if meta.is_legacy:  # A model wrote this config, so any setting in it can be invalid.
        values = _drop_invalid_settings(values)
    return ConfigLayer.from_values(get_approval_source(meta), values, is_trusted=False)


def _select_stored_sections(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in STORED_SECTIONS}


def _select_concurrency(layer: ConfigLayer) -> dict[str, Any]:
    """Return the concurrency set together with a cohort size: small cohorts are slow without it."""
    limits = {
        key: value for key in _CONCURRENCY_KEYS if (value := layer.get_value(f"limits.{key}"))
    }
    return {"limits": limits} if limits and layer.get_value("simulation.agents_per_call") else {}


def _drop_invalid_settings(values: dict[str, Any]) -> dict[str, Any]:
    settings: list[dict[str, Any]] = []
    for section, content in values.items():
        if isinstance(content, dict):
            settings += [{section: {key: value}} for key, value in content.items()]
        else:
            settings.append({section: content})
    valid_values: dict[str, Any] = {}
    for setting in settings:
        candidate = merge_nested(valid_values, setting)
        with suppress(InvalidFile):
            ConfigLayer.from_values("", candidate)
            valid_values = candidate
    return valid_values
