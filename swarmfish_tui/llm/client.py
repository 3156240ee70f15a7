"""The client for typed, streamed and journalled model calls."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.errors import InvalidReplyError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.spend import JournalEntry
from swarmfish_tui.llm.attempt import CallAttempt, CallServices
from swarmfish_tui.llm.call import CallResult, ModelCall
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.retry import describe_failure
from swarmfish_tui.llm.route import Route
from swarmfish_tui.llm.spec import ModelSpec, parse_spec


@dataclass(kw_only=True)
class LlmClient(CallServices):
    """A client that calls models by role and records each reply in one journal.

    `config.models` must name every role.
    """

    pool_index: int | None = None
    """The index of the pool member to call. If it is None, a hash of the step selects one."""
    on_result: Callable[[CallResult[Any]], None] = lambda _: None

    def get_spec(self, role: Role) -> ModelSpec:
        return parse_spec(self.config.models[role], self.gateway.keys)

    def bind_pool_member(self, pool_index: int) -> LlmClient:
        """Return a copy that calls member `pool_index`, modulo the pool's size."""
        return replace(self, pool_index=pool_index)

    async def check_models(self, roles: Iterable[Role]) -> None:
        """Open the routes of `roles`, so that an unusable model fails before any spend."""
        for spec in dict.fromkeys(map(self.get_spec, roles)):
            await self.gateway.get_routes(spec, self.config, self.emit)

    async def get_profile(self, role: Role) -> ModelProfile:
        """Return the profile of `role`. For a pool it suits every member."""
        return await self.gateway.get_profile(self.get_spec(role), self.config, self.emit)

    async def get_primary_route(self, role: Role, step: str = "") -> Route:
        """Return the route that receives the first request of `step`."""
        primary_route, _ = await self._select_routes(role, step)
        return primary_route

    async def request_reply[T](self, call: ModelCall[T]) -> T:
        """Return only the value of `request_result`."""
        return (await self.request_result(call)).value

    async def request_result[T](self, call: ModelCall[T]) -> CallResult[T]:
        """Return the journalled reply to `call`, or call the model, with at most one repair."""
        entry, value = await self._load_or_request_reply(call)
        result = CallResult(
            value=value,
            model=entry.model,
            retried_from=entry.retried_from,
            pages=entry.pages,
            truncated=entry.truncated,
        )
        self.on_result(result)
        return result

    async def _select_routes(self, role: Role, step: str) -> tuple[Route, Route | None]:
        """Return the primary route and, for a pool, the fallback route."""
        routes = await self.gateway.get_routes(self.get_spec(role), self.config, self.emit)
        index = int(compute_fingerprint(step), 16) if self.pool_index is None else self.pool_index
        index %= len(routes)
        primary_route, *other_routes = routes[index:] + routes[:index]
        # Models at one address tend to fail together, so another address is preferred.
        other_routes.sort(key=lambda route: route.spec.address == primary_route.spec.address)
        return primary_route, next(iter(other_routes), None)

    async def _load_or_request_reply[T](self, call: ModelCall[T]) -> tuple[JournalEntry, T]:
        entry = self.journal.get_latest_entry(call.step)
        if entry and entry.outcome == "ok":
            # The reply fails to parse if the step's requirements have changed since.
            with suppress(ValueError):
                return entry, call.parse_reply(entry.text)
        invalid_entry = entry if entry and entry.outcome == "invalid" else None
        route, fallback_route = await self._select_routes(call.role, call.step)
        retried_from = ""
        while True:
            attempt = CallAttempt(
                services=self,
                call=call,
                route=route,
                has_fallback=fallback_route is not None,
                retried_from=retried_from,
                invalid_entry=invalid_entry,
            )
            try:
                entry, value = await attempt.fetch_reply()
            except ProviderCallError as failure:
                assert fallback_route is not None
                await self._prepare_failover(route, fallback_route, failure)
                retried_from = route.spec.name
                route = fallback_route
                fallback_route = None
                continue
            if value is not None:
                return entry, value
            if invalid_entry:
                raise InvalidReplyError(
                    f"{entry.model} gave no usable reply for {call.step}: {entry.problem}"
                )
            self.emit(Notice(f"Asking {entry.model} again for {call.step}: {entry.problem}"))
            invalid_entry = entry

    async def _prepare_failover(
        self, route: Route, fallback_route: Route, failure: ProviderCallError
    ) -> None:
        message = f"{describe_failure(route, failure)} Trying {fallback_route.spec.name}."
        self.emit(Notice(message, "warning"))
        if failure.kind in (FailureKind.TIMEOUT, FailureKind.NO_CREDIT):
            self.gateway.start_cooldown(route.spec)
        elif failure.kind is FailureKind.RATE_LIMIT:
            await asyncio.sleep(self.config.limits.backoff_seconds)
