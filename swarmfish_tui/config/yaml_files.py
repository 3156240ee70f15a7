"""Reading YAML and validating it against a model, with errors that name the file and field."""

import difflib
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from swarmfish_tui.config.user_files import read_text_file
from swarmfish_tui.domain.errors import InvalidFile
from swarmfish_tui.domain.limits import MAX_YAML_BYTES

_MIN_SUGGESTION_SIMILARITY = 0.5


def read_yaml(path: Path, *, has_prose: bool = False) -> dict[str, Any]:
    return parse_mapping(read_text_file(path, MAX_YAML_BYTES), str(path), has_prose=has_prose)


def parse_mapping(text: str, source: str, *, has_prose: bool = False) -> dict[str, Any]:
    """Parse a YAML document that is a mapping, or is empty."""
    data = parse_yaml(text, source, has_prose=has_prose)
    if data is not None and not isinstance(data, dict):
        raise InvalidFile(source, [("", "expected `key: value` lines at the top level")])
    return data or {}


def parse_yaml(text: str, source: str, *, has_prose: bool = False) -> Any:
    """Parse YAML. With `has_prose`, reject a value that a comma or a `#` has truncated."""
    from swarmfish_tui.config.yaml_parser import parse_document  # PyYAML is slow to import.

    return parse_document(text, source, has_prose=has_prose)


def validate_model[M: BaseModel](model: type[M], data: Any, source: str, prefix: str = "") -> M:
    """Validate `data`, or raise an InvalidFile that lists each invalid field after `prefix`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        messages: dict[str, str] = {}
        for problem in error.errors():
            path = _get_field_path(problem)
            field = prefix + ".".join(path)
            message = _describe_problem(model, path, problem)
            if field in messages:
                message = f"{messages[field]}, or: {message}"
            messages[field] = message
        raise InvalidFile(source, list(messages.items())) from error


def describe_unknown_key(key: str, valid_keys: list[str]) -> str:
    if nearest := difflib.get_close_matches(key, valid_keys, cutoff=_MIN_SUGGESTION_SIMILARITY):
        return f"unknown key; did you mean {nearest[0]}?"
    return f"unknown key; the keys here are {', '.join(valid_keys)}"


def _get_field_path(problem: ErrorDetails) -> list[str]:
    # Pydantic adds the member of a union, such as "constrained-int", to the location.
    parts = map(str, problem["loc"])
    return [part for part in parts if "[" not in part and part != "constrained-int"]


def _describe_problem(model: type[BaseModel], path: list[str], problem: ErrorDetails) -> str:
    if problem["type"] == "extra_forbidden":
        return describe_unknown_key(path[-1], _get_valid_keys(model, path[:-1]))
    if problem["type"] == "missing":
        return "is required"
    message = problem["msg"].removeprefix("Value error, ")
    value = problem["input"]
    return f"{message} (got {value!r:.60})" if isinstance(value, str | int | float) else message


def _get_valid_keys(model: type[BaseModel], path: list[str]) -> list[str]:
    """Return the field names of the model that is nested in `model` at `path`."""
    for part in path:
        if part in model.model_fields:
            annotation = model.model_fields[part].annotation
            for candidate in (annotation, *get_args(annotation)):
                if isinstance(candidate, type) and issubclass(candidate, BaseModel):
                    model = candidate
    return list(model.model_fields)
