"""The cost caps: one for the process, and one for each simulation over all its resumes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from swarmfish_tui.config.models import LimitSettings
from swarmfish_tui.domain.errors import CostCapReached
from swarmfish_tui.domain.events import EventCallback, Notice
from swarmfish_tui.domain.spend import JournalEntry, Spend, SpendCaps, format_dollars


@dataclass(frozen=True, kw_only=True)
class BudgetAccount:
    """A total and its caps. `sim_id` is empty for the process, and for research."""

    get_caps: Callable[[], SpendCaps]
    get_spend: Callable[[], Spend]
    sim_id: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class BudgetReservation:
    """What a call may use: US dollars, or tokens if the model's price is unknown."""

    is_priced: bool
    required: float
    """The amount that must fit under the cap for the call to start."""
    maximum: float
    """The amount reserved while the call runs. It exceeds `required` only for a web search."""


class CostBudget:
    """The process's spend, and the reservations of its calls in flight.

    A call starts only if no cap is exceeded when all calls in flight use their maximum.
    """

    def __init__(self) -> None:
        self.spent = Spend()
        self._sim_ids_by_reservation: dict[BudgetReservation, str] = {}
        self._reservation_released = asyncio.Event()

    def record_charge(self, entry: JournalEntry) -> None:
        self.spent.add_entry(entry)

    @asynccontextmanager
    async def hold_reservation(
        self,
        reservation: BudgetReservation,
        *,
        limits: LimitSettings,
        account: BudgetAccount | None,
        emit: EventCallback,
    ) -> AsyncIterator[None]:
        """Wait until `reservation` fits the caps of the process and of `account`, and hold it."""
        caps = SpendCaps(max_cost=limits.max_cost, max_unpriced_tokens=limits.max_unpriced_tokens)
        accounts = [BudgetAccount(get_caps=lambda: caps, get_spend=lambda: self.spent)]
        if account:
            accounts.insert(0, account)
        if reservation.required:
            available = await self._wait_until_available(reservation, accounts)
            if reservation.is_priced and available < reservation.maximum:
                excess = format_dollars(reservation.maximum - available)
                emit(Notice(f"One web search call could pass the cost cap, by at most {excess}."))
        self._sim_ids_by_reservation[reservation] = account.sim_id if account else ""
        try:
            yield
        finally:
            del self._sim_ids_by_reservation[reservation]
            self._reservation_released.set()

    async def _wait_until_available(
        self, reservation: BudgetReservation, accounts: list[BudgetAccount]
    ) -> float:
        """Return the available amount once it is at least `reservation.required`."""
        while True:
            available = min(self._get_available(account, reservation) for account in accounts)
            if available >= reservation.required:
                return available
            self._reservation_released.clear()
            await self._reservation_released.wait()

    def _get_available(self, account: BudgetAccount, reservation: BudgetReservation) -> float:
        """Return what is neither spent nor reserved. Raise if waiting cannot free enough."""
        spend = account.get_spend()
        caps = account.get_caps()
        limit = caps.max_cost if reservation.is_priced else caps.max_unpriced_tokens
        spent = spend.cost if reservation.is_priced else spend.unpriced_tokens
        if spent + reservation.required > limit:
            raise _build_cap_error(reservation, sim_id=account.sim_id, limit=limit, spent=spent)
        reserved = sum(
            other.maximum
            for other, sim_id in self._sim_ids_by_reservation.items()
            if other.is_priced == reservation.is_priced and account.sim_id in ("", sim_id)
        )
        return limit - spent - reserved


def _build_cap_error(
    reservation: BudgetReservation, *, sim_id: str, limit: float, spent: float
) -> CostCapReached:
    scope = f"on {sim_id} in total" if sim_id else "by this process"
    if reservation.is_priced:
        summary = (
            f"The cost cap of {format_dollars(limit)} is reached: {format_dollars(spent)} is spent "
            f"{scope}, and the next call could cost {format_dollars(reservation.required)}."
        )
        return CostCapReached(summary, setting="max_cost", limit=limit, sim_id=sim_id)
    summary = (
        f"This model's price is unknown, so it is capped at {limit:,} tokens, and {spent:,} are "
        f"used {scope}."
    )
    return CostCapReached(summary, setting="max_unpriced_tokens", limit=limit, sim_id=sim_id)
