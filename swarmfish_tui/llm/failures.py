"""The classification of provider errors."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from http import HTTPStatus

from swarmfish_tui.util.text import collapse_whitespace, strip_controls, truncate_text

_MAX_DETAIL_LENGTH = 500
_NO_CREDIT_PATTERN = re.compile(
    r"credit balance|insufficient.(quota|credits|funds)|billing_error|spend.limit|usage limits"
    r"|PerDay|limit: 0\b",
    re.I,
)
_OVERFLOW_PATTERN = re.compile(
    r"prompt is too long|context.(length|size|window)|maximum context|too many tokens"
    r"|input token count|\bn_ctx\b",
    re.I,
)
_CONTEXT_SIZE_PATTERN = re.compile(
    r"(?:context (?:length|size)(?: is| of only| of)? \(?|> |n_ctx:? \(?)(\d{4,})"
)
_INVALID_KEY_PATTERN = re.compile(r"authentication_error|api.key.(not.valid|invalid)", re.I)
_CONTENT_FILTER_PATTERN = re.compile(
    r"content.(filter|policy|management)|flagged|PROHIBITED_CONTENT|(cyber|bio)_policy", re.I
)
_RETRY_DELAY_PATTERN = re.compile(r'(?:retry in |"retryDelay": ?")(\d+(?:\.\d+)?)s')
_SECONDS_PER_UNIT_BY_HEADER = {"retry-after-ms": 0.001, "retry-after": 1.0}
# An error event inside a stream has status 200.
_TRANSIENT_STATUSES = (HTTPStatus.OK, HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT)


class FailureKind(Enum):
    """The category of a provider error. A value follows the model's name in messages."""

    TRANSIENT = "could not be reached or broke off"
    RATE_LIMIT = "is limiting the rate of requests"
    TIMEOUT = "did not answer"
    CONTEXT_OVERFLOW = "cannot hold the prompt in its context"
    INVALID_KEY = "refused the API key"
    NO_CREDIT = "has no credit or quota left on this account"
    REJECTED = "rejected the request"
    EMPTY_REPLY = "gave an empty answer"
    REFUSED = "declined the request"
    SCHEMA_VIOLATION = "could not keep its reply to the schema"


class ProviderCallError(Exception):
    """A failed request. A `Route` raises it, and `kind` decides whether it is retried."""

    def __init__(
        self, kind: FailureKind, detail: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(detail)
        self.kind = kind
        self.retry_after = retry_after
        """The delay in seconds that the provider asked for."""
        self.status = 0
        """The HTTP status, or 0 if there was no response."""
        self.detail = truncate_text(collapse_whitespace(strip_controls(detail)), _MAX_DETAIL_LENGTH)

    @property
    def reported_context_tokens(self) -> int | None:
        """The context size in an overflow message."""
        match = _CONTEXT_SIZE_PATTERN.search(self.detail)
        return int(match[1]) if match else None


def classify_http_error(status: int, body: object, headers: Mapping[str, str]) -> ProviderCallError:
    """Return the error that `body` describes. `status` is 200 inside a stream."""
    text = body if isinstance(body, str) else json.dumps(body, default=str, ensure_ascii=False)
    kind = _get_failure_kind(status, text)
    detail = _extract_message(body) or f"HTTP {status}"
    if kind is FailureKind.INVALID_KEY:
        detail = ""  # The message may quote the key.
    elif kind is FailureKind.REJECTED:
        detail = f"HTTP {status}: {detail}"
    error = ProviderCallError(kind, detail, retry_after=_get_retry_delay(headers, text))
    error.status = status
    return error


def _get_failure_kind(status: int, text: str) -> FailureKind:
    if status == HTTPStatus.PAYMENT_REQUIRED or _NO_CREDIT_PATTERN.search(text):
        return FailureKind.NO_CREDIT
    if status == HTTPStatus.UNAUTHORIZED or _INVALID_KEY_PATTERN.search(text):
        return FailureKind.INVALID_KEY
    if status == HTTPStatus.TOO_MANY_REQUESTS or "rate_limit" in text:
        return FailureKind.RATE_LIMIT
    if _CONTENT_FILTER_PATTERN.search(text):
        return FailureKind.REFUSED
    if status == HTTPStatus.CONTENT_TOO_LARGE or _OVERFLOW_PATTERN.search(text):
        return FailureKind.CONTEXT_OVERFLOW
    if status in _TRANSIENT_STATUSES or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return FailureKind.TRANSIENT
    return FailureKind.REJECTED


def _extract_message(body: object) -> str:
    """Unwrap Google's list, and the upstream error that OpenRouter puts in `metadata.raw`."""
    match body:
        case [inner, *_] | {"error": dict() | str() as inner}:
            return _extract_message(inner)
        case {"message": message, "metadata": {"raw": raw}}:
            return f"{message}: {_extract_message(raw)}"
        case {"message": message}:
            return str(message)
        case str() if body.lstrip().startswith(("{", "[")):
            with suppress(ValueError):
                return _extract_message(json.loads(body))
        case dict():
            return json.dumps(body, default=str, ensure_ascii=False)
    return str(body or "")


def _get_retry_delay(headers: Mapping[str, str], text: str) -> float | None:
    for header, seconds_per_unit in _SECONDS_PER_UNIT_BY_HEADER.items():
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[header]) * seconds_per_unit)
    match = _RETRY_DELAY_PATTERN.search(text)
    return float(match[1]) if match else None
