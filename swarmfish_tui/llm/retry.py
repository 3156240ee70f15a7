"""The retry policy: which failures are retried, after what delay, and how often."""

import asyncio
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from http import HTTPStatus

from swarmfish_tui.config.models import LimitSettings
from swarmfish_tui.domain.errors import ApiKeyRejectedError, ProviderUnavailableError
from swarmfish_tui.domain.events import EventCallback, Waiting
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError
from swarmfish_tui.llm.limiter import ProviderConcurrencyLimit
from swarmfish_tui.llm.route import Route

_MAX_BACKOFF_SECONDS = 60
_MAX_BACKOFF_EXPONENT = 16
_MAX_JITTER_FACTOR = 1.25
_MAX_RATE_LIMIT_RETRIES = 100
# A shorter key is a placeholder, and could match ordinary words.
_MIN_REDACTED_KEY_LENGTH = 8
_OVERLOADED_STATUSES = (HTTPStatus.SERVICE_UNAVAILABLE, 529)  # 529 is Anthropic's.
_PROGRAM_SETUP_KINDS = (FailureKind.REJECTED, FailureKind.TRANSIENT, FailureKind.INVALID_KEY)
_REMEDIES = {
    FailureKind.INVALID_KEY: "Check the key",
    FailureKind.NO_CREDIT: "Add credit, or raise the account's limit",
    FailureKind.RATE_LIMIT: "Wait, or lower limits.provider_concurrency",
    FailureKind.TIMEOUT: "Check the server, or raise limits.timeout_seconds",
    FailureKind.TRANSIENT: "Check the server and the connection",
    FailureKind.REJECTED: "Correct what it names",
    FailureKind.CONTEXT_OVERFLOW: "Lower context_tokens",
}


def describe_failure(route: Route, failure: ProviderCallError) -> str:
    """Return a sentence that names the model, its address and the cause, without the key."""
    detail = failure.detail
    if len(route.key) >= _MIN_REDACTED_KEY_LENGTH:
        detail = detail.replace(route.key, "[key]")
    location = f" at {route.spec.address}" if route.spec.provider_info.url else ""
    cause = f" ({detail})" if detail else ""
    return f"{route.spec.name}{location} {failure.kind.value}{cause}."


@dataclass(kw_only=True)
class RetryState:
    """The failure counts of one call on one route."""

    route: Route
    provider_limit: ProviderConcurrencyLimit
    limits: LimitSettings
    emit: EventCallback
    step: str = ""
    _failure_counts: Counter[FailureKind] = field(init=False, default_factory=Counter)
    _first_failure_time: float | None = field(init=False, default=None)

    async def wait_for_retry(self, failure: ProviderCallError) -> None:
        """Sleep until the next retry, or raise ProviderUnavailableError if none is allowed."""
        self._failure_counts[failure.kind] += 1
        if self._first_failure_time is None:
            self._first_failure_time = time.monotonic()
        delay = failure.retry_after or self._compute_backoff(failure.kind)
        # While the provider serves other calls it is only busy, so the stall time restarts.
        stall_start = max(self._first_failure_time, self.provider_limit.last_success_time)
        if not self._can_retry(failure.kind, time.monotonic() + delay - stall_start):
            raise self._build_error(failure)
        if failure.kind is FailureKind.RATE_LIMIT or failure.status in _OVERLOADED_STATUSES:
            self.provider_limit.apply_backoff(delay)
        self.emit(Waiting(describe_failure(self.route, failure), round(delay, 2)))
        await asyncio.sleep(delay)

    def _compute_backoff(self, kind: FailureKind) -> float:
        exponent = min(self._failure_counts[kind] - 1, _MAX_BACKOFF_EXPONENT)
        backoff = self.limits.backoff_seconds * 2.0**exponent
        return min(_MAX_BACKOFF_SECONDS, backoff * random.uniform(1, _MAX_JITTER_FACTOR))

    def _can_retry(self, kind: FailureKind, stall_seconds: float) -> bool:
        is_stalled = stall_seconds > self.limits.rate_limit_patience_seconds
        if is_stalled and kind is not FailureKind.TIMEOUT:
            return False
        max_retries = {
            FailureKind.RATE_LIMIT: _MAX_RATE_LIMIT_RETRIES,
            FailureKind.TRANSIENT: self.limits.retries,
            FailureKind.TIMEOUT: min(1, self.limits.retries),
        }
        return self._failure_counts[kind] <= max_retries.get(kind, 0)

    def _build_error(self, failure: ProviderCallError) -> ProviderUnavailableError:
        spec = self.route.spec
        is_program = bool(spec.provider_info.program)
        remedy = _REMEDIES.get(failure.kind, "Wait")
        if failure.status == HTTPStatus.NOT_FOUND:
            remedy = "Check the model's name"
        elif is_program and failure.kind in _PROGRAM_SETUP_KINDS:
            remedy = f"Check that {spec.address} is up to date and signed in"
        step_note = f" The step was {self.step}." if self.step else ""
        message = (
            f"{describe_failure(self.route, failure)}{step_note} {remedy}, then try again; "
            "or choose another model."
        )
        cli_hint = "--model chooses one."
        if failure.kind is FailureKind.INVALID_KEY and not is_program:
            return ApiKeyRejectedError(message, model=str(spec), cli_hint=cli_hint)
        return ProviderUnavailableError(message, cli_hint=cli_hint)
