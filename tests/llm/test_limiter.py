"""The concurrency limiter."""

import asyncio
import time

import pytest

from swarmfish_tui.llm.limiter import CallPriority, ConcurrencyLimiter, ProviderConcurrencyLimit


def acquire_slot(limiter, provider_limit, priority=CallPriority.FOREGROUND):
    return limiter.acquire_slot(provider_limit, priority, total_limit=3)


@pytest.mark.parametrize(
    ("max_limits", "expected_peak"), [([1], 1), ([2], 2), ([8], 3), ([1, 1], 2), ([2, 2], 3)]
)
async def test_active_calls_respect_the_provider_and_total_limits(max_limits, expected_peak):
    limiter = ConcurrencyLimiter()
    provider_limits = [ProviderConcurrencyLimit(max_limit) for max_limit in max_limits]
    active_counts = []

    async def run_call(provider_limit):
        async with acquire_slot(limiter, provider_limit):
            await asyncio.sleep(0)
            active_counts.append(sum(limit.active_count for limit in provider_limits))

    await asyncio.gather(*map(run_call, provider_limits * 6))
    assert max(active_counts) == expected_peak


async def test_waiters_are_admitted_by_priority_then_arrival():
    limiter = ConcurrencyLimiter()
    provider_limit = ProviderConcurrencyLimit(1)
    admitted_names = []

    async def run_call(name, priority):
        async with acquire_slot(limiter, provider_limit, priority):
            admitted_names.append(name)
            await asyncio.sleep(0)

    await asyncio.gather(
        run_call("running", CallPriority.BACKGROUND),
        run_call("summary", CallPriority.BACKGROUND),
        run_call("cohort-1", CallPriority.FOREGROUND),
        run_call("cohort-2", CallPriority.FOREGROUND),
        run_call("interview", CallPriority.USER_WAITING),
    )
    assert admitted_names == ["running", "interview", "cohort-1", "cohort-2", "summary"]


async def test_a_cancelled_waiter_does_not_release_a_slot():
    limiter = ConcurrencyLimiter()
    provider_limit = ProviderConcurrencyLimit(1)
    async with acquire_slot(limiter, provider_limit):
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0), acquire_slot(limiter, provider_limit):
                pytest.fail("The second call was admitted")
        assert provider_limit.active_count == 1
    assert provider_limit.active_count == 0


async def test_a_backoff_delays_the_next_call():
    provider_limit = ProviderConcurrencyLimit(4)
    start_time = time.monotonic()
    provider_limit.apply_backoff(0.02)
    async with acquire_slot(ConcurrencyLimiter(), provider_limit):
        assert time.monotonic() >= start_time + 0.02


@pytest.mark.parametrize(
    ("backoff_count", "success_count", "expected_limit"),
    [(1, 0, 4), (2, 0, 2), (9, 0, 1), (9, 1, 2), (1, 1, 4.25), (1, 100, 8)],
)
def test_the_limit_halves_on_backoff_and_recovers(backoff_count, success_count, expected_limit):
    provider_limit = ProviderConcurrencyLimit(8)
    for _ in range(backoff_count):
        provider_limit.apply_backoff(0)
    for _ in range(success_count):
        provider_limit.record_success()
    assert provider_limit.current_limit == expected_limit
