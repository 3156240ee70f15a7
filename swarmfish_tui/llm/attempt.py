"""The requests that obtain one reply from one route: retries, adaptation and journalling."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.errors import ContentRefusedError, PromptTooLongError
from swarmfish_tui.domain.events import CallFinished, CallStarted, EventCallback, Notice, Waiting
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.spend import CallOutcome, JournalEntry
from swarmfish_tui.llm.budget import BudgetAccount
from swarmfish_tui.llm.call import ModelCall, StreamListener
from swarmfish_tui.llm.degradation import RequestFeature, choose_features_to_drop
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError
from swarmfish_tui.llm.gateway import ProviderGateway
from swarmfish_tui.llm.limiter import CallPriority, ProviderConcurrencyLimit
from swarmfish_tui.llm.parsing import strip_thinking
from swarmfish_tui.llm.pricing import compute_cost, compute_reservation
from swarmfish_tui.llm.profile import ModelProfile, resolve_model_profile
from swarmfish_tui.llm.prompts import PromptTemplates
from swarmfish_tui.llm.request_builder import build_request
from swarmfish_tui.llm.retry import RetryState, describe_failure
from swarmfish_tui.llm.route import THINKING_TOKENS, ProviderRequest, ResponseAccumulator, Route
from swarmfish_tui.storage.files import write_atomically
from swarmfish_tui.storage.journal import Journal
from swarmfish_tui.util.text import count_tokens

_MIN_CONTEXT_TOKENS = 1_024
_MAX_CHARACTERS_PER_TOKEN = 128
_MAX_THINKING_TOKENS = 4 * THINKING_TOKENS
_MAX_SCHEMA_VIOLATIONS = 2
_FAILOVER_KINDS = (
    FailureKind.NO_CREDIT,
    FailureKind.RATE_LIMIT,
    FailureKind.TRANSIENT,
    FailureKind.TIMEOUT,
    FailureKind.EMPTY_REPLY,
)


@dataclass(kw_only=True)
class CallServices:
    """The dependencies that all calls of one client share."""

    gateway: ProviderGateway
    config: Config
    templates: PromptTemplates
    journal: Journal
    emit: EventCallback
    account: BudgetAccount | None = None
    """Caps that apply in addition to those of the process."""
    is_english: Callable[[], bool] = lambda: False


@dataclass(kw_only=True)
class CallAttempt[T]:
    """One attempt at a complete reply to `call` from `route`."""

    services: CallServices
    call: ModelCall[T]
    route: Route
    has_fallback: bool
    retried_from: str
    """The name of the pool member that failed before this attempt, if any."""
    invalid_entry: JournalEntry | None
    """The reply that this attempt repairs, if any."""
    _rejected_features: set[RequestFeature] = field(init=False, default_factory=set)
    _schema_violation_count: int = field(init=False, default=0)

    async def fetch_reply(self) -> tuple[JournalEntry, T | None]:
        """Return the journal entry of a complete reply, and its value if it is valid.

        Raise ProviderCallError only if the fallback route should take over.
        """
        services = self.services
        provider_limit = services.gateway.get_concurrency_limit(self.route, services.config)
        retry_state = RetryState(
            route=self.route,
            provider_limit=provider_limit,
            limits=services.config.limits,
            emit=services.emit,
            step=self.call.step,
        )
        while True:
            request = self._build_request()
            try:
                entry, value = await self._send_within_limits(request, provider_limit)
            except ProviderCallError as failure:
                if failure.kind is FailureKind.REFUSED:
                    raise self._save_refusal(request, failure) from None
                if self._adapt_to_failure(request, failure):
                    continue
                if self.has_fallback and failure.kind in _FAILOVER_KINDS:
                    raise
                await retry_state.wait_for_retry(failure)
            else:
                provider_limit.record_success()
                self._update_route(entry)
                return entry, value

    def _get_profile(self) -> ModelProfile:
        return resolve_model_profile(self.route.spec, self.services.config, [self.route])

    def _build_request(self) -> ProviderRequest:
        dropped_features = self.route.dropped_features | self._rejected_features
        if self._schema_violation_count >= _MAX_SCHEMA_VIOLATIONS:
            dropped_features.add(RequestFeature.RESPONSE_SCHEMA)  # For this attempt only.
        thinking_tokens = self.route.thinking_allowance
        if RequestFeature.THINKING_OFF in dropped_features:
            thinking_tokens = max(thinking_tokens, THINKING_TOKENS)
        max_tokens = self.call.max_tokens + thinking_tokens
        repair_note = ""
        if self.invalid_entry:
            repair_note = self.services.templates.render_text(
                "repair.md", flawed=self.invalid_entry, structured=self.call.reply_type is not str
            )
            if self.invalid_entry.truncated:
                max_tokens *= 2
        return build_request(
            self.route,
            self._get_profile(),
            self.call,
            repair_note=repair_note,
            max_tokens=max_tokens,
            timeout=self.services.config.limits.timeout_seconds,
            dropped_features=dropped_features,
            is_english=self.services.is_english(),
        )

    def _adapt_to_failure(self, request: ProviderRequest, failure: ProviderCallError) -> bool:
        """Change the next request so that it avoids `failure`. Return False if that cannot be."""
        match failure.kind:
            case FailureKind.CONTEXT_OVERFLOW:
                self._reduce_context(request, failure)
                return True
            case FailureKind.SCHEMA_VIOLATION:
                self._schema_violation_count += 1
                return self._schema_violation_count <= _MAX_SCHEMA_VIOLATIONS
            case FailureKind.REJECTED | FailureKind.TRANSIENT:
                features = choose_features_to_drop(
                    failure.status, failure.detail, request.used_features
                )
                self._rejected_features |= features
                return bool(features)
        return False

    def _reduce_context(self, request: ProviderRequest, failure: ProviderCallError) -> None:
        """Lower the route's context size after an overflow, for this and all later calls."""
        description = describe_failure(self.route, failure)
        context_tokens = self._get_profile().context_tokens
        request_tokens = request.prompt.token_count + request.max_tokens
        # A larger request predates a reduction by a concurrent call.
        if request_tokens <= context_tokens:
            if context_tokens <= _MIN_CONTEXT_TOKENS:
                raise PromptTooLongError(description)
            reported_tokens = failure.reported_context_tokens
            if reported_tokens is None:
                reduced_tokens = request_tokens * 3 // 4
            elif reported_tokens < context_tokens:
                reduced_tokens = reported_tokens
            else:  # The context size was right, and the token estimate was too low.
                reduced_tokens = context_tokens * 7 // 8
            self.route.observed_context_tokens = max(_MIN_CONTEXT_TOKENS, reduced_tokens)
        message = f"Fitting prompts to {self._get_profile().context_tokens:,} tokens."
        self.services.emit(Notice(f"{description} {message}", "warning"))

    def _update_route(self, entry: JournalEntry) -> None:
        """Store on the route the adaptations that later calls also need."""
        route = self.route
        if new_features := self._rejected_features - route.dropped_features:
            route.dropped_features |= new_features
            feature_names = ", ".join(sorted(new_features))
            self.services.emit(Notice(f"{route.spec.name} works without: {feature_names}."))
        has_only_thinking = entry.truncated and not strip_thinking(entry.text).strip()
        if has_only_thinking:
            allowance = max(THINKING_TOKENS, 2 * route.thinking_allowance)
            route.thinking_allowance = min(allowance, _MAX_THINKING_TOKENS)

    def _save_refusal(
        self, request: ProviderRequest, failure: ProviderCallError
    ) -> ContentRefusedError:
        """Write the refused prompt beside the journal, and return the error that names it."""
        step = self.call.step
        path = self.services.journal.path.with_name(f"refused-{compute_fingerprint(step)[:6]}.txt")
        write_atomically(path, request.prompt.text)
        return ContentRefusedError(
            f"{describe_failure(self.route, failure)} The step was {step}, and the text that it "
            f"declined is in {path}. It was not sent again, and finished work is saved. Reword the "
            "text, or choose another model.",
            cli_hint="--model chooses one.",
        )

    async def _send_within_limits(
        self, request: ProviderRequest, provider_limit: ProviderConcurrencyLimit
    ) -> tuple[JournalEntry, T | None]:
        """Send `request` once it has a concurrency slot and a budget reservation."""
        services = self.services
        limits = services.config.limits
        priority = self.call.priority
        reservation = compute_reservation(self.route.spec, request, self.route.context_tokens)
        if priority is CallPriority.USER_WAITING and not provider_limit.has_capacity:
            services.emit(Waiting(f"{self.route.spec.name} is finishing another call.", 0))
        async with (
            services.gateway.limiter.acquire_slot(provider_limit, priority, limits.concurrency),
            services.gateway.budget.hold_reservation(
                reservation, limits=limits, account=services.account, emit=services.emit
            ),
        ):
            return await self._send_request(request)

    async def _send_request(self, request: ProviderRequest) -> tuple[JournalEntry, T | None]:
        call = self.call
        model_name = self.route.spec.name
        listener = call.listener or StreamListener()
        listener.model = model_name
        listener.start_reply()
        logged_prompt = request.prompt.text if self.services.config.log_bodies else None
        self.services.emit(
            CallStarted(step=call.step, role=call.role, model=model_name, prompt=logged_prompt)
        )
        response = ResponseAccumulator(
            listener.receive_text, request.max_tokens * _MAX_CHARACTERS_PER_TOKEN
        )
        start_time = time.monotonic()

        def record_outcome(outcome: CallOutcome, problem: str = "") -> JournalEntry:
            seconds = round(time.monotonic() - start_time, 3)
            return self._record_response(
                request, response, seconds=seconds, outcome=outcome, problem=problem
            )

        try:
            await self.route.stream(request, response)
            self._validate_response(response)
        except BaseException as error:
            if response.accepted:  # An interrupted or cancelled request is still billed.
                problem = error.kind.value if isinstance(error, ProviderCallError) else "stopped"
                record_outcome("failed", problem)
            raise
        is_repair = self.invalid_entry is not None
        try:
            value = call.parse_reply(response.text)
            if call.validate_completeness and not is_repair:
                call.validate_completeness(value)
        except ValueError as error:
            return record_outcome("rejected" if is_repair else "invalid", str(error)), None
        return record_outcome("ok"), value

    def _validate_response(self, response: ResponseAccumulator) -> None:
        if response.refusal:
            raise ProviderCallError(FailureKind.REFUSED, response.refusal)
        if not response.finished:
            raise ProviderCallError(FailureKind.TRANSIENT, "the reply ended early")
        if self.has_fallback and not response.text.strip():
            raise ProviderCallError(FailureKind.EMPTY_REPLY)

    def _record_response(
        self,
        request: ProviderRequest,
        response: ResponseAccumulator,
        *,
        seconds: float,
        outcome: CallOutcome,
        problem: str,
    ) -> JournalEntry:
        """Charge and journal `response`, estimating the token counts that it lacks."""
        spec = self.route.spec
        usage = response.usage
        text = response.text
        usage.input_tokens = usage.input_tokens or request.prompt.token_count
        if not response.finished or not usage.output_tokens:
            usage.output_tokens = max(usage.output_tokens, count_tokens(text))
        cost = response.reported_cost
        if cost is None:
            cost = compute_cost(spec, usage)
        entry = JournalEntry(
            **usage.to_json(),
            step=self.call.step,
            role=self.call.role,
            model=spec.name,
            outcome=outcome,
            seconds=seconds,
            cost=cost,
            truncated=response.truncated,
            problem=problem,
            text="" if outcome == "failed" else text,
            retried_from=self.retried_from,
            pages=response.pages,
        )
        self.services.gateway.budget.record_charge(entry)
        self.services.journal.append_entry(entry)
        self.services.emit(
            CallFinished(
                step=self.call.step,
                role=self.call.role,
                model=spec.name,
                outcome=outcome,
                usage=usage,
                seconds=seconds,
                cost=entry.cost,
                reply=text if self.services.config.log_bodies else None,
            )
        )
        return entry
