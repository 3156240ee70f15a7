"""The base classes of stored and user-written models, and lenient validation."""

import copy
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

_MAX_COERCION_PASSES = 6

Name = Annotated[str, Field(min_length=1, max_length=200)]


class Record(BaseModel):
    """Stored data. Unknown keys are preserved."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class StrictModel(BaseModel):
    """Data that a user writes. Unknown keys are rejected, and values are coerced."""

    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
        defer_build=True,
    )


def get_timestamp() -> str:
    """Return the current UTC time in ISO 8601 format."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def validate_leniently[M: BaseModel](model: type[M], data: Any) -> M:
    """Validate `data`, coercing values of the wrong type or replacing them with defaults.

    Raises ValidationError if a required value is missing or cannot be coerced.
    """
    for attempt in range(_MAX_COERCION_PASSES):
        try:
            return model.model_validate(data)
        except ValidationError as error:
            problems = error.errors()
            if not isinstance(data, dict) or not all(map(_is_coercible, problems)):
                raise
            if attempt == 0:
                data = copy.deepcopy(data)
            # In reverse, so that deleting a list item leaves the earlier indexes valid.
            for problem in reversed(problems):
                _coerce_invalid_field(data, problem)
    return model.model_validate(data)


def _is_coercible(problem: ErrorDetails) -> bool:
    return problem["type"] != "missing" and bool(problem["loc"])


def _coerce_invalid_field(data: Any, problem: ErrorDetails) -> None:
    *parent_keys, field_key = problem["loc"]
    try:
        for key in parent_keys:
            data = data[key]
        value = data[field_key]
    except LookupError, TypeError:
        return
    if value is not None and problem["type"] == "string_type":
        data[field_key] = _flatten_to_text(value)
    elif value and problem["type"] == "list_type":
        data[field_key] = [value]
    else:
        del data[field_key]


def _flatten_to_text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_flatten_to_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "; ".join(map(_flatten_to_text, value))
    return str(value)


def format_validation_error(error: ValidationError, max_count: int = 4) -> str:
    """Return the first `max_count` problems on one line, each with its field."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'the whole value'}: {problem['msg']}"
        for problem in error.errors()[:max_count]
    )
