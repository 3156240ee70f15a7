"""Reservations against the cost caps."""

import asyncio

import pytest

from swarmfish_tui.config.models import LimitSettings
from swarmfish_tui.domain.errors import CostCapReached
from swarmfish_tui.domain.spend import JournalEntry, Spend, SpendCaps
from swarmfish_tui.llm.budget import BudgetAccount, BudgetReservation, CostBudget

LIMITS = LimitSettings(max_cost=5, max_unpriced_tokens=10_000)


def reserve_amount(budget, amount, *, is_priced=True, account=None):
    reservation = BudgetReservation(is_priced=is_priced, required=amount, maximum=amount)
    return budget.hold_reservation(reservation, limits=LIMITS, account=account, emit=pytest.fail)


def charge_cost(budget, cost):
    budget.record_charge(JournalEntry(step="", role="", model="", outcome="ok", cost=cost))


def build_account(sim_id, max_cost):
    caps = SpendCaps(max_cost=max_cost, max_unpriced_tokens=10_000)
    return BudgetAccount(get_caps=lambda: caps, get_spend=Spend, sim_id=sim_id)


async def is_admitted(reservation_context):
    """Return whether a reservation is granted without waiting."""
    try:
        async with asyncio.timeout(0), reservation_context:
            return True
    except TimeoutError:
        return False


@pytest.mark.parametrize(
    ("amount", "is_priced", "expected_setting"),
    [(1.5, True, "max_cost"), (10_001, False, "max_unpriced_tokens")],
)
async def test_a_reservation_over_the_cap_raises(amount, is_priced, expected_setting):
    budget = CostBudget()
    charge_cost(budget, 4)
    with pytest.raises(CostCapReached) as raised:
        await is_admitted(reserve_amount(budget, amount, is_priced=is_priced))
    assert raised.value.setting == expected_setting


async def test_a_free_call_is_admitted_over_the_cap():
    budget = CostBudget()
    charge_cost(budget, 6)
    assert await is_admitted(reserve_amount(budget, 0))


@pytest.mark.parametrize(
    ("amount", "is_priced", "expected"), [(2, True, True), (3, True, False), (10_000, False, True)]
)
async def test_a_call_in_flight_reduces_only_its_own_cap(amount, is_priced, expected):
    budget = CostBudget()
    async with reserve_amount(budget, 3):
        assert await is_admitted(reserve_amount(budget, amount, is_priced=is_priced)) is expected


async def test_a_waiting_call_starts_when_a_reservation_is_released():
    budget = CostBudget()
    log = []

    async def run_call(name):
        async with reserve_amount(budget, 3):
            log.append(f"start {name}")
            await asyncio.sleep(0)
            log.append(f"end {name}")

    await asyncio.gather(run_call("a"), run_call("b"))
    assert log == ["start a", "end a", "start b", "end b"]


@pytest.mark.parametrize(("sim_id", "expected"), [("sim-a", False), ("sim-b", True)])
async def test_a_simulation_cap_counts_only_its_own_reservations(sim_id, expected):
    budget = CostBudget()
    async with reserve_amount(budget, 1, account=build_account("sim-a", 1)):
        second_reservation = reserve_amount(budget, 1, account=build_account(sim_id, 1))
        assert await is_admitted(second_reservation) is expected


async def test_the_error_names_the_simulation_whose_cap_is_reached():
    with pytest.raises(CostCapReached) as raised:
        await is_admitted(reserve_amount(CostBudget(), 2, account=build_account("sim-a", 1)))
    assert raised.value.sim_id == "sim-a"


async def test_web_searches_exceed_the_cap_by_at_most_one_announced_call():
    budget = CostBudget()
    notices = []

    async def run_search():
        reservation = BudgetReservation(is_priced=True, required=0.1, maximum=2.0)
        async with budget.hold_reservation(
            reservation, limits=LIMITS, account=None, emit=notices.append
        ):
            await asyncio.sleep(0)
            charge_cost(budget, 2.0)

    results = await asyncio.gather(*(run_search() for _ in range(8)), return_exceptions=True)
    assert budget.spent.cost == 6.0
    assert sum(isinstance(result, CostCapReached) for result in results) == 5
    (notice,) = notices
    assert notice.message.endswith("at most $1.00.")
