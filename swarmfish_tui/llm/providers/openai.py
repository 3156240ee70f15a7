"""The route to OpenAI and to every server with its chat protocol, through OpenAI's SDK."""

import re
from contextlib import suppress
from http import HTTPStatus
from typing import Any, override

import httpx2
import openai
import openai.resources.chat.chat  # Otherwise the first call imports it, on the event loop.

from swarmfish_tui.llm.degradation import RequestFeature
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError, classify_http_error
from swarmfish_tui.llm.providers.openai_search import build_search_body, read_search_event
from swarmfish_tui.llm.providers.transport import read_server_events, translate_sdk_errors
from swarmfish_tui.llm.registry import PROVIDERS
from swarmfish_tui.llm.route import THINKING_TOKENS, ProviderRequest, ResponseAccumulator, Route
from swarmfish_tui.llm.spec import ModelSpec, get_model_family

_CACHE_BREAKPOINT_MODEL_PATTERN = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_NO_EFFORT_MODEL_PATTERN = re.compile(r"gpt-.*-luna|claude-haiku")
# A smaller model gets a thinking allowance only after a reply has shown that it needs one.
_MIN_THINKING_PARAMETER_COUNT = 4.5e9
_MAX_LISTED_MODELS = 8


class OpenAIRoute(Route):
    def __init__(self, spec: ModelSpec, key: str) -> None:
        super().__init__(spec, key)
        self._set_parameter_count(spec.parameter_count)
        self._is_official = spec.address == PROVIDERS["openai"].url
        family = get_model_family(spec.model)
        self._is_claude = family == "claude"
        is_gemini = spec.provider == "google" or family == "gemini"
        # Claude rejects array bounds. Gemini rejects empty enum values and large bounded arrays.
        self.supports_schema_constraints = not (self._is_claude or is_gemini)
        self._catalog_entry: dict[str, Any] = {}
        if base_url := self._get_base_url():
            self._create_client(base_url)

    @override
    async def list_models(self, timeout: float) -> list[str]:
        return sorted(await self._fetch_catalog(timeout))

    @override
    async def check(self, timeout: float) -> None:
        if self.spec.provider == "openrouter":  # Its model list does not check the key.
            await self._fetch_json("/key", timeout)
        entry = self._find_catalog_entry(await self._fetch_catalog(timeout))
        self._catalog_entry = entry
        metadata = entry.get("meta") or {}  # Only llama-server reports it.
        if parameter_count := metadata.get("n_params"):
            self._set_parameter_count(parameter_count)
            self.supports_grammar = True
        context_tokens = (
            metadata.get("n_ctx") or entry.get("max_model_len") or entry.get("context_length")
        )
        if not context_tokens and self.spec.provider == "openai" and not self._is_official:
            context_tokens = await self._fetch_lm_studio_context(timeout)
        self.context_tokens = int(context_tokens or self.context_tokens)

    @override
    async def stream(self, request: ProviderRequest, response: ResponseAccumulator) -> None:
        resource: Any
        if request.max_searches and self.spec.provider == "openai":
            resource = self._client.responses
            body = build_search_body(self.spec.model, request)
            read_event = read_search_event
        else:
            resource = self._client.chat.completions
            body = self._build_body(request)
            read_event = _read_chat_event
        with translate_sdk_errors(openai):
            async with resource.with_streaming_response.create(
                **body, stream=True, timeout=request.timeout
            ) as sdk_response:
                response.accepted = True
                await read_server_events(
                    sdk_response.http_response,
                    lambda event: read_event(event, response),
                    timeout=request.timeout,
                )

    @override
    async def close(self) -> None:
        await self._client.close()

    def _get_base_url(self) -> str:
        """Return the URL of the API, or an empty string if it is not yet known."""
        return self.spec.address

    def _set_parameter_count(self, parameter_count: float | None) -> None:
        self.parameter_count = parameter_count
        may_think = parameter_count is None or parameter_count >= _MIN_THINKING_PARAMETER_COUNT
        self.thinking_allowance = THINKING_TOKENS if may_think else 0

    def _create_client(self, base_url: str, http_client: httpx2.AsyncClient | None = None) -> None:
        # The SDK would otherwise send the ids of the OpenAI account to any other server.
        omitted_headers: dict[str, Any] = {
            "OpenAI-Organization": openai.omit,
            "OpenAI-Project": openai.omit,
        }
        self._client = openai.AsyncOpenAI(
            api_key=self.key or "none",
            base_url=base_url,
            max_retries=0,
            default_headers=None if self._is_official else omitted_headers,
            http_client=http_client,
        )

    async def _fetch_json(self, path: str, timeout: float) -> dict[str, Any]:
        """Return the JSON object at `path`, or an empty dict if the server has none there."""
        try:
            with translate_sdk_errors(openai):
                response = await self._client.get(
                    path, cast_to=httpx2.Response, options={"timeout": timeout}
                )
            body = response.json()
        except ValueError:
            return {}
        except ProviderCallError as failure:
            if failure.kind is FailureKind.REJECTED or failure.status == HTTPStatus.NOT_IMPLEMENTED:
                return {}
            raise
        return body if isinstance(body, dict) else {}

    async def _fetch_catalog(self, timeout: float) -> dict[str, dict[str, Any]]:
        entries = (await self._fetch_json("/models", timeout)).get("data") or []
        return {str(entry.get("id")).removeprefix("models/"): entry for entry in entries}

    def _find_catalog_entry(self, catalog: dict[str, dict[str, Any]]) -> dict[str, Any]:
        """Return the model's entry, which is empty if the server lists no models."""
        if not catalog:
            return {}
        model = self.spec.model
        for name in (model, f"{model}:latest", model.partition(":")[0]):
            if name in catalog:
                return catalog[name]
        if len(catalog) == 1 and self.spec.provider == "openai":
            return next(iter(catalog.values()))  # A server with one model accepts any name.
        model_names = ", ".join(sorted(catalog)[:_MAX_LISTED_MODELS])
        raise ProviderCallError(
            FailureKind.REJECTED, f"it has no such model. It offers: {model_names}"
        )

    async def _fetch_lm_studio_context(self, timeout: float) -> int | None:
        url = f"{self.spec.address.removesuffix('/v1')}/api/v1/models"
        with suppress(ProviderCallError, LookupError, TypeError):
            for model in (await self._fetch_json(url, timeout))["models"]:
                for instance in model["loaded_instances"]:
                    if self.spec.model in (instance.get("id"), model.get("key")):
                        return int(instance["config"]["context_length"])
        return None

    def _build_body(self, request: ProviderRequest) -> dict[str, Any]:
        max_tokens_key = "max_completion_tokens"
        if not self._is_official and request.use_feature(RequestFeature.MAX_TOKENS_NAME):
            max_tokens_key = "max_tokens"
        extra_body = self._build_tuning_options(request)
        body: dict[str, Any] = {
            "model": self.spec.model,
            "messages": self._build_system_messages(request) + request.prompt.messages,
            max_tokens_key: request.max_tokens,
            "extra_body": extra_body,
        }
        if request.use_feature(RequestFeature.STREAM_USAGE):
            body["stream_options"] = {"include_usage": True}
        if request.schema:
            json_schema = {"name": "reply", "schema": request.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        if self.spec.provider == "openrouter":
            extra_body["provider"] = {"require_parameters": True}
            if request.max_searches:
                parameters = {"max_uses": request.max_searches}
                body["tools"] = [{"type": "openrouter:web_search", "parameters": parameters}]
        return body

    def _build_system_messages(self, request: ProviderRequest) -> list[dict[str, Any]]:
        """Mark the end of each fixed prefix, for the providers that cache only up to a marker."""
        blocks = request.prompt.system
        if not blocks:
            return []
        marker: dict[str, Any] = {}
        if self._is_official and _CACHE_BREAKPOINT_MODEL_PATTERN.match(self.spec.model):
            marker = {"prompt_cache_breakpoint": {"mode": "explicit"}}
        elif self.spec.provider == "openrouter" and self._is_claude:
            marker = {"cache_control": {"type": "ephemeral"}}
        if marker and request.use_feature(RequestFeature.CACHE_MARKERS):
            parts = [{"type": "text", "text": block, **marker} for block in blocks]
            return [{"role": "system", "content": parts}]
        return [{"role": "system", "content": "\n\n".join(blocks)}]

    def _build_tuning_options(self, request: ProviderRequest) -> dict[str, Any]:
        """Return the options that limit thinking, which delays a reply and is billed."""
        entry = self._catalog_entry
        if "max_model_len" in entry or "meta" in entry:  # vLLM or llama-server.
            if request.use_feature(RequestFeature.THINKING_OFF):
                return {"chat_template_kwargs": {"enable_thinking": False}}
            return {}
        # OpenRouter has no endpoint for a parameter that the model does not list.
        parameters = entry.get("supported_parameters") or ()
        lists_reasoning = "reasoning_effort" in parameters or "reasoning" in parameters
        is_legacy_gpt = self.spec.model.startswith(("gpt-3", "gpt-4"))
        is_openai_reasoning_model = self._is_official and not is_legacy_gpt
        if not (lists_reasoning or is_openai_reasoning_model or self.spec.provider == "google"):
            return {}
        can_skip = request.skips_thinking and _NO_EFFORT_MODEL_PATTERN.search(self.spec.model)
        if can_skip and request.use_feature(RequestFeature.THINKING_OFF):
            effort = "none"
        elif request.use_feature(RequestFeature.EFFORT):
            effort = "low"
        else:
            return {}
        if lists_reasoning and "reasoning_effort" not in parameters:
            return {"reasoning": {"effort": effort}}
        return {"reasoning_effort": effort}


def _read_chat_event(event: dict[str, Any], response: ResponseAccumulator) -> None:
    if event.get("error"):
        raise classify_http_error(HTTPStatus.OK, event, {})
    for choice in event.get("choices") or ():
        delta = choice.get("delta") or {}
        if text := delta.get("content"):
            response.add(text)
        for annotation in delta.get("annotations") or ():
            citation = annotation.get("url_citation") or {}
            response.add_page(citation.get("url"), citation.get("content"))
        response.refusal += delta.get("refusal") or ""
        if reason := choice.get("finish_reason"):
            response.finished = True
            response.truncated = reason == "length"
            if reason.startswith("content_filter") and not response.refusal:
                response.refusal = choice.get("native_finish_reason") or reason
    if counts := event.get("usage"):
        _read_usage(counts, response)


def _read_usage(counts: dict[str, Any], response: ResponseAccumulator) -> None:
    usage = response.usage
    usage.input_tokens = counts.get("prompt_tokens") or 0
    # Google counts thinking only in the total.
    implied_output_tokens = (counts.get("total_tokens") or 0) - usage.input_tokens
    usage.output_tokens = max(counts.get("completion_tokens") or 0, implied_output_tokens)
    details = counts.get("prompt_tokens_details") or {}
    usage.cache_read_tokens = details.get("cached_tokens") or 0
    usage.cache_write_tokens = details.get("cache_write_tokens") or 0
    tool_use = counts.get("server_tool_use_details") or counts.get("server_tool_use") or {}
    usage.web_searches = tool_use.get("web_search_requests") or 0
    response.reported_cost = _read_cost(counts)


def _read_cost(counts: dict[str, Any]) -> float | None:
    cost: float | None = counts.get("cost")
    if not counts.get("is_byok"):
        return cost
    # With the user's own upstream key, `cost` is only OpenRouter's fee.
    upstream_cost: float | None = (counts.get("cost_details") or {}).get("upstream_inference_cost")
    return None if upstream_cost is None else upstream_cost + (cost or 0)
