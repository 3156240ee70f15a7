"""The state that all model calls of a process share: routes, keys, the limiter and the budget."""

import asyncio
import pkgutil
import time
from collections import defaultdict
from collections.abc import Callable

from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.errors import (
    DownloadRequiredError,
    InputError,
    MissingApiKeyError,
    ModelUnusableError,
    ProviderUnavailableError,
)
from swarmfish_tui.domain.events import EventCallback, Notice, Progress
from swarmfish_tui.domain.spend import TokenUsage
from swarmfish_tui.llm.budget import CostBudget
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError
from swarmfish_tui.llm.limiter import ConcurrencyLimiter, ProviderConcurrencyLimit
from swarmfish_tui.llm.pricing import compute_cost
from swarmfish_tui.llm.profile import ModelProfile, find_weakest_route, resolve_model_profile
from swarmfish_tui.llm.providers.local import weights
from swarmfish_tui.llm.retry import RetryState, describe_failure
from swarmfish_tui.llm.route import Route
from swarmfish_tui.llm.spec import ApiKeyStore, ModelSpec
from swarmfish_tui.util.concurrency import gather_with_limit

_CHECK_TIMEOUT_SECONDS = 15
_MAX_CHECK_RETRIES = 2
_COOLDOWN_SECONDS = 60


class ProviderGateway:
    """The owner of a process's routes. It opens and checks each route on first use."""

    def __init__(self) -> None:
        self.keys = ApiKeyStore()
        self.budget = CostBudget()
        self.limiter = ConcurrencyLimiter()
        self.allow_download = False
        self.serves_remote_callers = False
        self._cooldown_end_times: dict[ModelSpec, float] = {}
        self._routes: dict[ModelSpec, Route] = {}
        self._replaced_routes: list[Route] = []
        """Routes with an outdated key. Calls may still be using them, so they close last."""
        self._open_locks: dict[ModelSpec, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._provider_limits: dict[str, ProviderConcurrencyLimit] = {}

    def get_concurrency_limit(self, route: Route, config: Config) -> ProviderConcurrencyLimit:
        """Return the limit that all routes with the address of `route` share."""
        max_limit = route.max_concurrency or config.limits.provider_concurrency
        address = route.spec.address or route.spec.model
        limit = self._provider_limits.setdefault(address, ProviderConcurrencyLimit(max_limit))
        limit.max_limit = max_limit
        return limit

    async def get_profile(
        self, spec: ModelSpec, config: Config, emit: EventCallback
    ) -> ModelProfile:
        """Return the profile that suits every available member of `spec`."""
        return resolve_model_profile(spec, config, await self.get_routes(spec, config, emit))

    async def get_weakest_route(
        self, spec: ModelSpec, config: Config, emit: EventCallback
    ) -> Route:
        """Return the route of `spec`, or for a pool that of its weakest member."""
        return find_weakest_route(await self.get_routes(spec, config, emit))

    async def get_routes(self, spec: ModelSpec, config: Config, emit: EventCallback) -> list[Route]:
        """Return a route for each available member of `spec`. Raise if there is none."""
        members = self.filter_permitted_members(spec).members
        if len(members) == 1:
            return [await self._get_route(members[0], config, emit)]
        now = time.monotonic()
        ready_members = [
            member for member in members if self._cooldown_end_times.get(member, 0) <= now
        ]
        candidates = ready_members or members
        errors: dict[ModelSpec, ProviderUnavailableError] = {}

        async def try_get_route(member: ModelSpec) -> Route | None:
            try:
                return await self._get_route(member, config, emit)
            except ProviderUnavailableError as error:
                errors[member] = error
                return None

        results = await gather_with_limit(map(try_get_route, candidates))
        routes = [route for route in results if route]
        if not routes:
            raise errors[candidates[0]]
        for member, error in errors.items():
            self.start_cooldown(member)
            emit(Notice(f"The pool continues without {member}. {error}", "warning"))
        return routes

    def start_cooldown(self, member: ModelSpec) -> None:
        """Exclude `member` from pools temporarily, so that calls do not wait for its timeout."""
        self._cooldown_end_times[member] = time.monotonic() + _COOLDOWN_SECONDS

    def filter_permitted_members(self, spec: ModelSpec) -> ModelSpec:
        """Remove the members that can read local files, if remote callers are served."""
        if not self.serves_remote_callers:
            return spec
        if permitted := spec.filter_members(lambda member: not member.provider_info.reads_files):
            return permitted
        raise InputError(
            f"{spec.name} can read this machine's files, so it never serves callers over HTTP. "
            "Start the server with claude-cli, an API provider or the embedded model."
        )

    async def list_models(self, spec: ModelSpec) -> list[str]:
        """Return the model ids that the server of `spec` offers, or raise ModelUnusableError."""
        route_class = await asyncio.to_thread(_import_route_class, spec)
        route = route_class(spec, self.keys.get_key(spec))
        try:
            return await route.list_models(_CHECK_TIMEOUT_SECONDS)
        except ProviderCallError as failure:
            raise self._build_check_error(route, failure) from None
        finally:
            await route.close()

    async def close(self) -> None:
        while self._routes:
            _, route = self._routes.popitem()
            await route.close()
        while self._replaced_routes:
            await self._replaced_routes.pop().close()

    async def _get_route(self, spec: ModelSpec, config: Config, emit: EventCallback) -> Route:
        """Return the route of one model. Open it on first use, and after its key has changed."""
        async with self._open_locks[spec]:
            route = self._routes.get(spec)
            if route and (spec.is_local or route.key == self.keys.get_key(spec)):
                return route
            self._routes[spec] = await self._open_route(spec, config, emit)
            if route:
                self._replaced_routes.append(route)
            return self._routes[spec]

    async def _open_route(self, spec: ModelSpec, config: Config, emit: EventCallback) -> Route:
        if spec.is_local:
            await self._ensure_weights(spec, emit)
        elif _requires_key(spec) and not self.keys.get_key(spec):
            raise MissingApiKeyError(
                f"{spec.name} needs an API key.",
                model=str(spec),
                cli_hint=f"Set {self.keys.get_variable_names(spec)[0]}, or pass --model local to "
                "use the embedded model.",
            )
        emit(Progress("model", f"{'Loading' if spec.is_local else 'Checking'} {spec.name}"))
        # Importing an SDK takes about a second, which must not block the event loop.
        route_class = await asyncio.to_thread(_import_route_class, spec)
        if spec.is_local:
            route = route_class(spec, config.context_tokens)
        else:
            route = route_class(spec, self.keys.get_key(spec))
        try:
            await self._check_route(route, config, emit)
        except BaseException:
            await route.close()
            raise
        return route

    async def _check_route(self, route: Route, config: Config, emit: EventCallback) -> None:
        retries = min(config.limits.retries, _MAX_CHECK_RETRIES)
        retry_state = RetryState(
            route=route,
            provider_limit=self.get_concurrency_limit(route, config),
            limits=config.limits.model_copy(update={"retries": retries}),
            emit=emit,
        )
        while True:
            try:
                return await route.check(min(config.limits.timeout_seconds, _CHECK_TIMEOUT_SECONDS))
            except ProviderCallError as failure:
                if failure.kind in (FailureKind.INVALID_KEY, FailureKind.REJECTED):
                    raise self._build_check_error(route, failure) from None
                await retry_state.wait_for_retry(failure)

    def _build_check_error(self, route: Route, failure: ProviderCallError) -> ModelUnusableError:
        message = describe_failure(route, failure)
        if failure.kind is not FailureKind.INVALID_KEY:
            return ModelUnusableError(message)
        variable_names = self.keys.get_variable_names(route.spec)
        cli_hint = f"Check {variable_names[0]}." if variable_names else ""
        return MissingApiKeyError(message, model=str(route.spec), cli_hint=cli_hint)

    async def _ensure_weights(self, spec: ModelSpec, emit: EventCallback) -> None:
        weights.get_engine_version()  # Raises before a download that the engine could not use.
        if weights.get_weights_path(spec).exists():
            return
        plan = await weights.plan_download(spec)
        if not self.allow_download:
            raise DownloadRequiredError(spec.name, plan.size)
        await weights.download_weights(spec, plan, emit)


def _requires_key(spec: ModelSpec) -> bool:
    return bool(spec.provider_info.key_variables) and spec.address == spec.provider_info.url


def _import_route_class(spec: ModelSpec) -> Callable[..., Route]:
    compute_cost(spec, TokenUsage())  # Also loads the price list, while off the event loop.
    route_class: Callable[..., Route] = pkgutil.resolve_name(spec.provider_info.route)
    return route_class
