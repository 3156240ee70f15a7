"""JSON Schemas of the files that users write, for completion in editors."""

from typing import Any

from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.scenario import Scenario
from swarmfish_tui.study.models import Study
from swarmfish_tui.team.definition import TeamDefinition

JsonSchema = dict[str, Any]
_STRING_SCHEMA = {"type": "string"}


def _build_config_schema() -> JsonSchema:
    schema = Config.model_json_schema()
    # The loader also accepts one model for every role, and the legacy plugin's keys.
    schema["properties"] |= {"model": _STRING_SCHEMA, "version": {}, "output": {"type": "object"}}
    return schema


def _build_scenario_schema() -> JsonSchema:
    schema = Scenario.model_json_schema()
    config = _build_config_schema()
    schema["$defs"] |= config.pop("$defs")
    source = {"anyOf": [_STRING_SCHEMA, {"$ref": "#/$defs/Source"}]}
    one_or_more = {"anyOf": [source, {"type": "array", "items": source}]}
    schema["properties"] |= {"overrides": config, "seed": one_or_more, "background": one_or_more}
    for key in ("history", "history_column"):
        schema["properties"][key] = {"anyOf": [_STRING_SCHEMA, schema["properties"][key]]}
    return schema


def _build_team_schema() -> JsonSchema:
    schema = TeamDefinition.model_json_schema()
    agents = schema["properties"]["agents"]
    agents["additionalProperties"] = {"anyOf": [_STRING_SCHEMA, agents["additionalProperties"]]}
    return schema


_BUILDERS = {
    "config": _build_config_schema,
    "scenario": _build_scenario_schema,
    "team": _build_team_schema,
    "study": Study.model_json_schema,
}
SCHEMA_NAMES = tuple(_BUILDERS)


def build_json_schema(name: str) -> JsonSchema:
    if name not in _BUILDERS:
        raise InputError(f"Unknown schema {name!r}. The schemas are: {', '.join(SCHEMA_NAMES)}.")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_BUILDERS[name]()}
