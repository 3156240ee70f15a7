"""The conversion of a call into a request that its route accepts."""

import copy
import json
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from swarmfish_tui.domain.errors import PromptTooLongError
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.degradation import RequestFeature
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.route import ProviderRequest, Route
from swarmfish_tui.llm.schema import add_item_numbers, build_reply_schema
from swarmfish_tui.llm.spec import get_model_family
from swarmfish_tui.llm.strategies import get_schema_strategy

_ESTIMATE_MARGIN_TOKENS = 100


def build_request(
    route: Route,
    profile: ModelProfile,
    call: ModelCall[Any],
    *,
    repair_note: str,
    max_tokens: int,
    timeout: float,
    dropped_features: set[RequestFeature],
    is_english: bool,
) -> ProviderRequest:
    """Return a request that fits the context of `profile`, or raise PromptTooLongError."""
    prompt = call.prompt
    if not isinstance(prompt, Prompt):
        prompt = prompt(profile.get_prompt_budget(call.max_tokens))
    request = ProviderRequest(
        prompt=_append_text(prompt, repair_note),
        schema=None,
        max_tokens=max_tokens,
        is_creative=call.is_creative,
        timeout=timeout,
        max_searches=call.max_searches,
        skips_thinking=call.role == "simulation",
        dropped_features=dropped_features,
    )
    if issubclass(call.reply_type, BaseModel):
        _attach_schema(request, route=route, profile=profile, call=call, is_english=is_english)
    prompt_tokens = request.prompt.token_count
    available_tokens = profile.context_tokens - prompt_tokens
    min_tokens = min(call.max_tokens, profile.context_tokens // 2) // 2
    if available_tokens < min_tokens:
        raise PromptTooLongError(
            f"{call.step} does not fit the {profile.context_tokens:,}-token context of "
            f"{profile.name}. Serve a larger context (OLLAMA_CONTEXT_LENGTH for Ollama, "
            "context_tokens for the embedded model), or lower simulation.agents_per_call."
        )
    # Some servers reject a prompt and `max_tokens` that together exceed the context, and
    # `prompt_tokens` is only an estimate.
    safe_tokens = available_tokens - prompt_tokens // 10 - _ESTIMATE_MARGIN_TOKENS
    request.max_tokens = min(max_tokens, max(min_tokens, safe_tokens))
    return request


def _attach_schema(
    request: ProviderRequest,
    *,
    route: Route,
    profile: ModelProfile,
    call: ModelCall[Any],
    is_english: bool,
) -> None:
    """Set `request.schema`, or put the schema in the prompt if the server rejects schemas."""
    reply_type: Any = call.reply_type
    schema = build_reply_schema(reply_type)
    if not request.use_feature(RequestFeature.RESPONSE_SCHEMA):
        instruction = f"Reply with only JSON of this schema: {json.dumps(schema)}"
        request.prompt = _append_text(request.prompt, instruction)
        return
    if (
        call.constrain_schema
        and route.supports_schema_constraints
        and request.use_feature(RequestFeature.SCHEMA_BOUNDS)
    ):
        schema = copy.deepcopy(schema)
        apply_constraints = get_schema_strategy(profile)
        apply_constraints(
            schema,
            call.constrain_schema,
            supports_grammar=route.supports_grammar,
            is_english=is_english,
        )
    is_claude = get_model_family(route.spec.name) == "claude"
    request.schema = add_item_numbers(schema) if is_claude else schema


def _append_text(prompt: Prompt, text: str) -> Prompt:
    return replace(prompt, user=f"{prompt.user}\n\n{text}") if text else prompt
