"""The retry policy, on a simulated clock."""

from types import SimpleNamespace

import pytest

from swarmfish_tui.config.models import LimitSettings
from swarmfish_tui.domain.errors import ApiKeyRejectedError, ProviderUnavailableError
from swarmfish_tui.llm import retry
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError, classify_http_error
from swarmfish_tui.llm.limiter import ProviderConcurrencyLimit
from swarmfish_tui.llm.spec import parse_spec

ROUTE = SimpleNamespace(spec=parse_spec("haiku"), key="made-up-key")


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    """The delays slept so far. Their sum is the current time."""
    recorded_delays = []

    async def record_delay(seconds):
        recorded_delays.append(seconds)

    monkeypatch.setattr(retry, "asyncio", SimpleNamespace(sleep=record_delay))
    monkeypatch.setattr(retry, "time", SimpleNamespace(monotonic=lambda: sum(recorded_delays)))
    return recorded_delays


def create_state(**limits):
    return retry.RetryState(
        route=ROUTE,
        provider_limit=ProviderConcurrencyLimit(8),
        limits=LimitSettings(**limits),
        emit=lambda event: None,
    )


async def exhaust_retries(state, failure):
    """Report `failure` until no retry is allowed, and return the error."""
    with pytest.raises(ProviderUnavailableError) as raised:
        for _ in range(1_000):
            await state.wait_for_retry(failure)
    return raised.value


@pytest.mark.parametrize(
    ("kind", "retries", "expected_count"),
    [
        (FailureKind.TRANSIENT, 5, 5),
        (FailureKind.TRANSIENT, 0, 0),
        (FailureKind.TIMEOUT, 5, 1),
        (FailureKind.TIMEOUT, 0, 0),
        (FailureKind.RATE_LIMIT, 0, 100),
        (FailureKind.NO_CREDIT, 5, 0),
        (FailureKind.REJECTED, 5, 0),
    ],
)
async def test_the_retry_count_depends_on_the_failure_kind(delays, kind, retries, expected_count):
    await exhaust_retries(create_state(retries=retries), ProviderCallError(kind, retry_after=1))
    assert len(delays) == expected_count


async def test_the_backoff_doubles_up_to_a_minute(delays):
    state = create_state(retries=4, backoff_seconds=10)
    await exhaust_retries(state, ProviderCallError(FailureKind.TRANSIENT))
    for delay, min_delay in zip(delays, [10, 20, 40, 60], strict=True):
        assert min_delay <= delay <= min(60, 1.25 * min_delay)


async def test_rate_limit_retries_end_after_the_stall_timeout(delays):
    failure = ProviderCallError(FailureKind.RATE_LIMIT, retry_after=40)
    await exhaust_retries(create_state(rate_limit_patience_seconds=100), failure)
    assert delays == [40, 40]


async def test_another_successful_call_restarts_the_stall_timeout(delays):
    state = create_state(rate_limit_patience_seconds=100)
    state.provider_limit.last_success_time = 80
    await exhaust_retries(state, ProviderCallError(FailureKind.RATE_LIMIT, retry_after=40))
    assert len(delays) == 4


@pytest.mark.parametrize(("status", "expected_limit"), [(429, 4), (503, 4), (529, 4), (500, 8)])
async def test_an_overload_halves_the_provider_limit(status, expected_limit):
    state = create_state()
    await state.wait_for_retry(classify_http_error(status, "error", {}))
    assert state.provider_limit.current_limit == expected_limit


async def test_an_invalid_key_raises_its_own_error_type():
    error = await exhaust_retries(create_state(), ProviderCallError(FailureKind.INVALID_KEY))
    assert isinstance(error, ApiKeyRejectedError)


def test_the_description_redacts_the_key():
    failure = ProviderCallError(FailureKind.REJECTED, f"bad header {ROUTE.key}")
    assert retry.describe_failure(ROUTE, failure).endswith("(bad header [key]).")
