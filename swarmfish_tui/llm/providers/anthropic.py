"""The route to Claude, through Anthropic's SDK."""

import asyncio
from contextlib import suppress
from http import HTTPStatus
from itertools import accumulate
from typing import Any, override

import anthropic

from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.llm.degradation import RequestFeature
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError, classify_http_error
from swarmfish_tui.llm.providers.anthropic_usage import read_anthropic_usage
from swarmfish_tui.llm.providers.transport import read_server_events, translate_sdk_errors
from swarmfish_tui.llm.route import THINKING_TOKENS, ProviderRequest, ResponseAccumulator, Route
from swarmfish_tui.llm.spec import ModelSpec
from swarmfish_tui.util.text import count_tokens

_MIN_CACHED_TOKENS = 512
_DEFAULT_MAX_OUTPUT_TOKENS = 64_000
_TRUNCATION_REASONS = ("max_tokens", "model_context_window_exceeded", "pause_turn")


class AnthropicRoute(Route):
    # A changed schema invalidates the prompt cache, and must be compiled again.
    supports_schema_constraints = False

    def __init__(self, spec: ModelSpec, key: str) -> None:
        super().__init__(spec, key)
        self._client = anthropic.AsyncAnthropic(
            api_key=key or "none", base_url=spec.address, max_retries=0
        )
        self._cache_written_events: dict[str, asyncio.Event] = {}
        # The model's name decides its capabilities until the models API reports them.
        self._disables_thinking = spec.model.startswith("claude-haiku-5")
        self._supports_effort = "haiku-4" not in spec.model
        self._max_output_tokens = _DEFAULT_MAX_OUTPUT_TOKENS
        self._update_thinking_allowance()

    @override
    async def check(self, timeout: float) -> None:
        try:
            with translate_sdk_errors(anthropic):
                info = await self._client.models.retrieve(self.spec.model, timeout=timeout)
        except ProviderCallError as failure:
            lacks_models_api = (
                self.spec.address != self.spec.provider_info.url
                and failure.kind is FailureKind.REJECTED
                and self.spec.model not in failure.detail
            )
            if not lacks_models_api:  # A gateway need not offer it.
                raise
        else:
            self._read_model_info(info.to_dict(warnings=False))

    @override
    async def stream(self, request: ProviderRequest, response: ResponseAccumulator) -> None:
        cache_written = await self._wait_for_cache(request)

        def handle_event(event: dict[str, Any]) -> None:
            cache_written.set()
            _read_event(event, response)

        try:
            with translate_sdk_errors(anthropic):
                async with self._client.messages.with_streaming_response.create(
                    **self._build_body(request), stream=True, timeout=request.timeout
                ) as sdk_response:
                    response.accepted = True
                    await read_server_events(
                        sdk_response.http_response, handle_event, timeout=request.timeout
                    )
        finally:
            cache_written.set()

    @override
    async def close(self) -> None:
        await self._client.close()

    def _update_thinking_allowance(self) -> None:
        can_think = self._supports_effort and not self._disables_thinking
        self.thinking_allowance = THINKING_TOKENS if can_think else 0

    def _read_model_info(self, info: dict[str, Any]) -> None:
        if info.get("lifecycle") == "retired":
            raise ProviderCallError(FailureKind.REJECTED, "the model is retired")
        self.context_tokens = info.get("max_input_tokens") or self.context_tokens
        self._max_output_tokens = info.get("max_tokens") or self._max_output_tokens
        with suppress(KeyError, TypeError):
            capabilities = info["capabilities"]
            self._supports_effort = capabilities["effort"]["low"]["supported"]
            self._disables_thinking &= capabilities["thinking"]["types"]["disabled"]["supported"]
        self._update_thinking_allowance()

    async def _wait_for_cache(self, request: ProviderRequest) -> asyncio.Event:
        """Wait until the first call with the same cacheable prefix has begun its reply.

        Return the event that the caller sets when its own reply begins.
        """
        prefixes = accumulate(request.prompt.system)
        prefix = next((text for text in prefixes if count_tokens(text) >= _MIN_CACHED_TOKENS), "")
        if not prefix:
            return asyncio.Event()
        key = compute_fingerprint(prefix, request.schema)
        if key in self._cache_written_events:
            await self._cache_written_events[key].wait()
        return self._cache_written_events.setdefault(key, asyncio.Event())

    def _build_body(self, request: ProviderRequest) -> dict[str, Any]:
        prompt = request.prompt
        body: dict[str, Any] = {
            "model": self.spec.model,
            "max_tokens": min(request.max_tokens, self._max_output_tokens),
            "messages": prompt.messages,
        }
        output_config: dict[str, Any] = {}
        if self._disables_thinking and request.use_feature(RequestFeature.THINKING_OFF):
            body["thinking"] = {"type": "disabled"}
        elif self._supports_effort and request.use_feature(RequestFeature.EFFORT):
            output_config["effort"] = "low"
        if prompt.system:
            is_cached = request.use_feature(RequestFeature.CACHE_MARKERS)
            marker = {"cache_control": {"type": "ephemeral"}} if is_cached else {}
            body["system"] = [{"type": "text", "text": block, **marker} for block in prompt.system]
        if request.max_searches:
            search_tool = {
                "type": "web_search_20260318",
                "name": "web_search",
                "max_uses": request.max_searches,
                # By default the tool runs through code execution, which hides its results.
                "allowed_callers": ["direct"],
            }
            body["tools"] = [search_tool]
        if request.schema:
            output_config["format"] = {"type": "json_schema", "schema": request.schema}
        if output_config:
            body["output_config"] = output_config
        return body


def _read_event(event: dict[str, Any], response: ResponseAccumulator) -> None:
    match event.get("type"):
        case "content_block_delta":
            if text := event["delta"].get("text"):
                response.add(text)
            elif (citation := event["delta"].get("citation")) and citation.get("url"):
                response.add_page(citation["url"], citation.get("cited_text"))
                response.pending_citations.append(citation["url"])
        case "content_block_start":
            _read_search_results(event["content_block"], response)
        case "content_block_stop":
            # Citations arrive separately. Other providers put them in the text.
            for url in dict.fromkeys(response.pending_citations):
                response.add(f" <{url}> ")
            response.pending_citations.clear()
        case "message_start":
            read_anthropic_usage(event["message"].get("usage") or {}, response.usage)
        case "message_delta":
            read_anthropic_usage(event.get("usage") or {}, response.usage)
            _read_stop_reason(event["delta"], response)
        case "error":
            raise classify_http_error(HTTPStatus.OK, event, {})


def _read_stop_reason(delta: dict[str, Any], response: ResponseAccumulator) -> None:
    reason = delta.get("stop_reason")
    if reason == "schema_enforcement_failed":
        raise ProviderCallError(FailureKind.SCHEMA_VIOLATION)
    response.finished = reason is not None
    response.truncated = reason in _TRUNCATION_REASONS
    if reason == "refusal":
        details = delta.get("stop_details") or {}
        parts = (details.get("category"), details.get("explanation"))
        response.refusal = ": ".join(filter(None, parts)) or "refusal"


def _read_search_results(block: dict[str, Any], response: ResponseAccumulator) -> None:
    # A failed search has an error as its content, and is not billed.
    if block.get("type") == "web_search_tool_result" and isinstance(block.get("content"), list):
        response.usage.web_searches += 1
        response.add("\n")
        for result in block["content"]:
            response.add_page(result.get("url"))
