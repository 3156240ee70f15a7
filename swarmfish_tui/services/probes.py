"""One minimal structured, streamed call, which verifies a model's whole route."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import override

from swarmfish_tui.config.models import ROLES
from swarmfish_tui.domain.errors import DownloadRequiredError, InputError, SwarmfishError
from swarmfish_tui.domain.spend import JournalEntry, format_dollars
from swarmfish_tui.llm.call import ModelCall, StreamListener
from swarmfish_tui.llm.pricing import compute_reservation
from swarmfish_tui.llm.profile import resolve_model_profile
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.route import ProviderRequest, Route
from swarmfish_tui.llm.schema import ModelReply, build_reply_schema
from swarmfish_tui.llm.spec import ModelSpec, parse_spec
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.services.diagnosis import Diagnosis, redact_secrets
from swarmfish_tui.storage.journal import Journal

_MAX_OUTPUT_TOKENS = 64
# The first request, and a repair with up to twice its tokens.
_RESERVATIONS_PER_PROBE = 3
_MIN_STATED_COST = 0.0001


class _Greeting(ModelReply):
    greeting: str


class _NullJournal(Journal):
    """A journal that stores nothing, so that every probe sends a request."""

    @override
    def append_entry(self, entry: JournalEntry) -> None: ...

    @override
    def get_latest_entry(self, step: str) -> None:
        return None


class _FirstTokenTimer(StreamListener):
    seconds: float | None = None

    @override
    def start_reply(self) -> None:
        self._start_time = time.monotonic()

    @override
    def receive_text(self, chunk: str) -> None:
        if chunk and self.seconds is None:
            self.seconds = time.monotonic() - self._start_time


@dataclass(frozen=True)
class ProbeCost:
    is_free: bool
    description: str


class ProbeService:
    """Test calls. Each method takes the spec of one model, not of a pool."""

    def __init__(self, workspace: WorkspaceContext) -> None:
        self._workspace = workspace

    async def estimate_cost(self, model: str) -> ProbeCost:
        """Check `model` free of charge, and return an upper bound on the cost of `run`."""
        spec = self._parse_spec(model)
        route = await self._open_route(spec)
        subject = f"A test call to {spec.name}"
        if spec.is_free:
            return ProbeCost(is_free=True, description=f"{subject} is free.")
        max_tokens = _MAX_OUTPUT_TOKENS + route.thinking_allowance
        request = ProviderRequest(
            prompt=self._render_prompt(),
            schema=build_reply_schema(_Greeting),
            max_tokens=max_tokens,
            is_creative=False,
            timeout=0,
        )
        reservation = compute_reservation(spec, request, route.context_tokens)
        bound = _RESERVATIONS_PER_PROBE * reservation.maximum
        if reservation.is_priced:
            cost = format_dollars(max(bound, _MIN_STATED_COST))
            return ProbeCost(is_free=False, description=f"{subject} costs at most {cost}.")
        description = f"{subject} uses at most {bound:,.0f} tokens, at an unknown price."
        return ProbeCost(is_free=False, description=description)

    async def run(self, model: str) -> Diagnosis:
        """Make the call. Return any failure but a missing download in `Diagnosis.error`."""
        spec = self._parse_spec(model)
        timer = _FirstTokenTimer()
        route = None
        failure = ""
        try:
            route = await self._open_route(spec)
            await self._ask_model(spec, timer)
        except DownloadRequiredError:
            raise
        except SwarmfishError as error:
            failure = str(error)
        diagnosis = self._describe_route(spec, route, failure)
        diagnosis.was_called = route is not None
        diagnosis.first_token_seconds = timer.seconds
        return diagnosis

    async def describe_model(self, model: str, error: str = "") -> Diagnosis:
        """Return the diagnosis without a call. With `error`, the provider is not contacted."""
        spec = self._parse_spec(model)
        return self._describe_route(spec, None if error else await self._open_route(spec), error)

    def _describe_route(self, spec: ModelSpec, route: Route | None, error: str) -> Diagnosis:
        key = self._workspace.gateway.keys.get_key(spec)
        diagnosis = Diagnosis(
            provider=spec.provider,
            model=spec.name,
            address=redact_secrets(spec.address, key) or "embedded",
            error=redact_secrets(error, key),
        )
        if route:
            profile = resolve_model_profile(spec, self._workspace.config, [route])
            diagnosis.context_tokens = profile.context_tokens
            diagnosis.adaptations = [
                redact_secrets(text, key) for text in route.dropped_feature_names
            ]
        return diagnosis

    def _parse_spec(self, model: str) -> ModelSpec:
        spec = parse_spec(model, self._workspace.gateway.keys)
        if len(spec.members) > 1:
            raise InputError(f"{model} is a pool. Test each of its members.")
        return spec

    async def _open_route(self, spec: ModelSpec) -> Route:
        workspace = self._workspace
        return await workspace.gateway.get_weakest_route(
            spec, workspace.config, workspace.events.emit
        )

    def _render_prompt(self) -> Prompt:
        return self._workspace.templates.render_prompt("probe.md")

    async def _ask_model(self, spec: ModelSpec, listener: StreamListener) -> None:
        workspace = self._workspace
        # A retried request can be billed again, which would exceed the stated cost.
        limits = workspace.config.limits.model_copy(update={"retries": 0})
        roles = dict.fromkeys(ROLES, str(spec))
        config = workspace.config.model_copy(update={"models": roles, "limits": limits})
        client = workspace.create_llm_client(config, _NullJournal(Path(os.devnull)))
        await client.request_reply(
            ModelCall(
                step="probe",
                role="simulation",
                reply_type=_Greeting,
                prompt=self._render_prompt(),
                max_tokens=_MAX_OUTPUT_TOKENS,
                listener=listener,
            )
        )
