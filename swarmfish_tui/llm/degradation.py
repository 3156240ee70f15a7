"""The optional features of a request, and which to drop when a server rejects it."""

import re
from enum import StrEnum
from http import HTTPStatus


class RequestFeature(StrEnum):
    """An optional part of a request. Every reply is validated, with or without them."""

    SCHEMA_BOUNDS = "schema bounds"
    RESPONSE_SCHEMA = "response schema"
    THINKING_OFF = "turning thinking off"
    EFFORT = "reasoning effort"
    CACHE_MARKERS = "cache markers"
    TEMPERATURE = "temperature"
    MAX_TOKENS_NAME = "max_tokens (max_completion_tokens is sent)"
    STREAM_USAGE = "stream_options"


_SCHEMA_PATTERN = (
    r"schema|response_format|output_config\.format|grammar|enum\b|(min|max|prefix)Items"
)
_THINKING_PATTERN = r"reasoning|think|effort|chat_template_kwargs"
# If an error matches several patterns, the first feature is dropped.
_ERROR_PATTERNS = {
    RequestFeature.MAX_TOKENS_NAME: r"max_completion_tokens",
    RequestFeature.STREAM_USAGE: r"stream_options|include_usage",
    RequestFeature.CACHE_MARKERS: r"cache_control|cache_breakpoint|content.{0,30}string",
    RequestFeature.TEMPERATURE: r"temperature",
    RequestFeature.THINKING_OFF: _THINKING_PATTERN,
    RequestFeature.EFFORT: _THINKING_PATTERN,
    RequestFeature.SCHEMA_BOUNDS: _SCHEMA_PATTERN,
    RequestFeature.RESPONSE_SCHEMA: _SCHEMA_PATTERN,
}
# If an error matches no pattern, these groups are dropped one after another.
_FALLBACK_GROUPS = (
    {RequestFeature.SCHEMA_BOUNDS},
    {
        RequestFeature.THINKING_OFF,
        RequestFeature.EFFORT,
        RequestFeature.CACHE_MARKERS,
        RequestFeature.TEMPERATURE,
    },
    {RequestFeature.RESPONSE_SCHEMA},
)


def choose_features_to_drop(
    status: int, detail: str, used_features: set[RequestFeature]
) -> set[RequestFeature]:
    """Return those of `used_features` that probably caused this error, or an empty set."""
    if not _is_feature_error(status, detail):
        return set()
    for feature, pattern in _ERROR_PATTERNS.items():
        if feature in used_features and re.search(pattern, detail, re.IGNORECASE):
            return {feature}
    for group in _FALLBACK_GROUPS:
        if features := group & used_features:
            return features
    return set()


def _is_feature_error(status: int, detail: str) -> bool:
    match status:
        case HTTPStatus.BAD_REQUEST | HTTPStatus.UNPROCESSABLE_CONTENT:
            return True
        case HTTPStatus.NOT_FOUND:  # OpenRouter's status when no endpoint supports a parameter.
            return "requested parameters" in detail
        case HTTPStatus.INTERNAL_SERVER_ERROR:
            return bool(re.search(_SCHEMA_PATTERN, detail, re.IGNORECASE))
    return False
