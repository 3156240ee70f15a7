"""The rules and response formats of Anthropic, OpenAI, Google and OpenRouter.

Thinking token counts and OpenRouter's prices are arbitrary. Some error wording is paraphrased.
"""

import json
from dataclasses import dataclass

from anthropic.types import TextBlockParam, WebSearchTool20260318Param
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types.chat import ChatCompletionContentPartTextParam
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from tests.fakes.dialect import (
    ProviderDialect,
    Violation,
    find_unknown_keys,
    get_marked_prefix,
    get_reasoning_effort,
)
from tests.fakes.schema_rules import (
    find_claude_schema_errors,
    find_gemini_schema_errors,
    find_openai_schema_errors,
)
from tests.fakes.streams import REFUSAL_EXPLANATION, build_chunk

_MAX_CACHE_BREAKPOINTS = 4
_CLAUDE_EFFORTS = ("low", "medium", "high", "xhigh", "max")


def _get_keys(typed_dict):
    return typed_dict.__required_keys__ | typed_dict.__optional_keys__


def _count_thinking_tokens(effort):
    return {"none": 0, "minimal": 20, "low": 200}.get(effort, 1_500)


def _find_cache_control_errors(request):
    # anthropic/types/cache_control_ephemeral_param.py
    marked = [
        block for block in (request.body, *request.content_blocks) if "cache_control" in block
    ]
    if len(marked) > _MAX_CACHE_BREAKPOINTS:
        yield f"A maximum of 4 blocks with cache_control may be provided. Found {len(marked)}."
    for control in (block["cache_control"] for block in marked):
        if control.get("type") != "ephemeral" or control.get("ttl", "5m") not in ("5m", "1h"):
            yield f"cache_control: {control} is invalid"
    if not all(block["text"].strip() for block in request.content_blocks):
        yield "text content blocks must be non-empty"


def _build_token_details(completion):
    # openai/types/completion_usage.py
    return {
        "prompt_tokens_details": {
            "cached_tokens": completion.cache_read_tokens,
            "cache_write_tokens": completion.cache_write_tokens,
        },
        "completion_tokens_details": {"reasoning_tokens": completion.thinking_tokens},
    }


@dataclass(frozen=True)
class _ClaudeModel:
    thinking_types: tuple[str, ...]
    """The first is the default."""
    efforts: tuple[str, ...]
    max_tokens: int = 128_000


# pydantic-ai profiles/anthropic.py
_CLAUDE_MODELS = {
    "claude-haiku-4-5": _ClaudeModel(("disabled", "enabled"), (), 64_000),
    "claude-haiku-5-5": _ClaudeModel(("adaptive", "disabled"), _CLAUDE_EFFORTS),
    "claude-sonnet-5-6": _ClaudeModel(("adaptive",), _CLAUDE_EFFORTS),
    "claude-opus-5-6": _ClaudeModel(("adaptive",), _CLAUDE_EFFORTS),
}


class AnthropicDialect(ProviderDialect):
    provider = "anthropic"
    base_path = ""
    has_web_search = True
    min_cached_tokens = 512

    def __init__(self, model):
        super().__init__(model)
        self._limits = _CLAUDE_MODELS[model]

    def _get_thinking_type(self, request):
        return request.body.get("thinking", {}).get("type", self._limits.thinking_types[0])

    def find_request_violations(self, request):
        return map(Violation, self._find_errors(request))

    def _find_errors(self, request):
        parameters = _get_keys(MessageCreateParamsStreaming)
        for key in find_unknown_keys(request, parameters, _get_keys(TextBlockParam)):
            yield f"{key}: Extra inputs are not permitted"
        if not 0 < request.body.get("max_tokens", 0) <= self._limits.max_tokens:
            yield f"max_tokens: must be between 1 and {self._limits.max_tokens}"
        if request.body["messages"][-1]["role"] != "user":
            yield "The conversation must end with a user message."
        thinking_type = self._get_thinking_type(request)
        if thinking_type not in self._limits.thinking_types:
            yield f'"thinking.type.{thinking_type}" is not supported for this model.'
        effort = request.body.get("output_config", {}).get("effort")
        if effort and effort not in self._limits.efforts:
            yield f"output_config.effort: {effort!r} is not supported for this model."
        if thinking_type == "disabled" and effort in ("xhigh", "max"):
            yield f"output_config.effort: {effort!r} requires thinking."
        for tool in request.body.get("tools", ()):
            for key in sorted(tool.keys() - _get_keys(WebSearchTool20260318Param)):
                yield f"tools.{key}: Extra inputs are not permitted"
        yield from _find_cache_control_errors(request)
        if request.schema:
            yield from find_claude_schema_errors(request.schema)

    def count_thinking_tokens(self, request):
        if self._get_thinking_type(request) == "disabled":
            return 0
        return _count_thinking_tokens(request.body.get("output_config", {}).get("effort"))

    def get_cache_prefix(self, request):
        return get_marked_prefix(request, "cache_control")

    def build_error(self, status, message, error_type):
        return {"type": "error", "error": {"type": error_type, "message": message}}

    def serve_metadata(self, path, body):
        if path != f"/v1/models/{self.model}":
            return 404, self.build_error(404, path, "not_found_error")

        def build_support(names, supported_names):
            return {name: {"supported": name in supported_names} for name in names}

        # anthropic/types/model_info.py
        limits = self._limits
        thinking_types = ("adaptive", "between_tools", "disabled", "enabled")
        types = build_support(thinking_types, limits.thinking_types)
        efforts = build_support(_CLAUDE_EFFORTS, limits.efforts)
        return 200, {
            "type": "model",
            "id": self.model,
            "lifecycle": "active",
            "max_input_tokens": 1_000_000 if limits.efforts else 200_000,
            "max_tokens": limits.max_tokens,
            "capabilities": {
                "structured_outputs": {"supported": True},
                "thinking": {"supported": True, "types": types},
                "effort": {"supported": bool(limits.efforts), **efforts},
            },
        }


# pydantic-ai profiles/openai.py. A model without efforts does not reason.
_OPENAI_EFFORTS = {
    "gpt-6-luna": ("none", "low", "medium", "high", "xhigh"),
    "gpt-6-astra": ("low", "medium", "high", "xhigh"),
    "gpt-5": ("minimal", "low", "medium", "high"),
    "gpt-4.1": (),
}


class OpenAIDialect(ProviderDialect):
    has_web_search = True

    @property
    def _has_explicit_cache(self):
        # `prompt_cache_options` in openai/types/chat/completion_create_params.py: GPT-5.6 on.
        return self.model.startswith("gpt-6")

    def find_request_violations(self, request):
        return map(Violation, self._find_errors(request))

    def _find_errors(self, request):
        is_chat = request.path.endswith("/chat/completions")
        request_type = CompletionCreateParamsStreaming if is_chat else ResponseCreateParamsStreaming
        parameters = _get_keys(request_type)
        block_keys = _get_keys(ChatCompletionContentPartTextParam)
        if not self._has_explicit_cache:
            parameters -= {"prompt_cache_options"}
            block_keys -= {"prompt_cache_breakpoint"}
        for key in find_unknown_keys(request, parameters, block_keys):
            yield f"Unknown parameter: '{key}'."
        for block in request.content_blocks:
            if block.get("prompt_cache_breakpoint", {"mode": "explicit"}).get("mode") != "explicit":
                yield "Invalid value: 'prompt_cache_breakpoint.mode' must be 'explicit'."
        efforts = _OPENAI_EFFORTS[self.model]
        effort = get_reasoning_effort(request)
        if effort and effort not in efforts:
            yield f"Unsupported value: 'reasoning_effort' does not support '{effort}'."
        if efforts and "max_tokens" in request.body:
            yield "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        if efforts and effort != "none":
            for key in sorted(request.body.keys() & {"temperature", "top_p"}):
                yield f"Unsupported parameter: '{key}' is not supported with this model."
        if request.schema:
            yield from find_openai_schema_errors(request.schema)

    def count_thinking_tokens(self, request):
        if not _OPENAI_EFFORTS[self.model]:
            return 0
        return _count_thinking_tokens(get_reasoning_effort(request))

    def get_cache_prefix(self, request):
        if not self._has_explicit_cache:
            return ""
        # The implicit breakpoint is at the end of the prompt.
        return get_marked_prefix(request, "prompt_cache_breakpoint") or request.prompt

    def serve_metadata(self, path, body):
        if path == "/v1/models":
            return 200, {"data": [{"id": name, "owned_by": "system"} for name in _OPENAI_EFFORTS]}
        return 404, self.build_error(404, f"Invalid URL ({path})", "invalid_request_error")

    def build_refusal_chunks(self):
        # `ChoiceDelta.refusal` in openai/types/chat/chat_completion_chunk.py
        return [build_chunk({"refusal": REFUSAL_EXPLANATION}), build_chunk({}, "stop")]

    def build_usage(self, completion):
        return {**super().build_usage(completion), **_build_token_details(completion)}


# Unconfirmed as a complete list. Public clients quote the HTTP 400 for `chat_template_kwargs`.
_GOOGLE_PARAMETERS = {
    *("model", "messages", "stream", "stream_options", "max_tokens", "max_completion_tokens"),
    *("temperature", "top_p", "n", "stop", "response_format", "reasoning_effort", "extra_body"),
    *("tools", "tool_choice"),
}
# Google's "OpenAI compatibility", as quoted by public clients: Gemini 3 cannot stop reasoning.
_GOOGLE_EFFORTS = {
    "gemini-3.5-flash-lite": ("minimal", "low", "medium", "high"),
    "gemini-3.8-flash": ("low", "medium", "high"),
}


class GoogleDialect(ProviderDialect):
    provider = "google"
    base_path = "/v1beta/openai"

    def find_request_violations(self, request):
        for key in find_unknown_keys(request, _GOOGLE_PARAMETERS, {"type", "text"}):
            yield Violation(
                f'Invalid JSON payload received. Unknown name "{key}": Cannot find field.'
            )
        effort = get_reasoning_effort(request)
        if effort and effort not in _GOOGLE_EFFORTS[self.model]:
            yield Violation(f"Thinking level {effort.upper()} is not supported for this model.")
        if request.schema:
            yield from map(Violation, find_gemini_schema_errors(request.schema))

    def count_thinking_tokens(self, request):
        return _count_thinking_tokens(get_reasoning_effort(request))

    def serve_metadata(self, path, body):
        if path == f"{self.base_path}/models":
            models = [{"id": f"models/{name}", "owned_by": "google"} for name in _GOOGLE_EFFORTS]
            return 200, {"data": models}
        return 404, self.build_error(404, f"{path} is not found", "")

    def build_error(self, status, message, error_type):
        # The compatible endpoint wraps its error in a list.
        names = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        error = {"code": status, "message": message, "status": names.get(status, "UNAVAILABLE")}
        return [{"error": error}]

    def build_refusal_chunks(self):
        # Undocumented; quoted by public clients.
        return [build_chunk({}, "content_filter: PROHIBITED_CONTENT")]

    def build_usage(self, completion):
        # Undocumented; public clients derive the thinking tokens from `total_tokens`.
        return {**super().build_usage(completion), "completion_tokens": completion.text_tokens}


# OpenRouter SDK, components/chatrequest.py: the fields that OpenRouter itself consumes.
_ROUTER_PARAMETERS = {
    *("model", "models", "messages", "stream", "stream_options", "provider", "plugins", "user"),
    *("cache_control", "metadata", "session_id", "prompt_cache_key", "prompt_cache_options"),
}
_ENDPOINT_PARAMETERS = ("max_tokens", "response_format", "structured_outputs", "tools", "stop")
# Unconfirmed: the live `supported_parameters` of these models.
_OPENROUTER_MODELS = {
    "anthropic/claude-haiku-5.5": (*_ENDPOINT_PARAMETERS, "reasoning"),
    "anthropic/claude-sonnet-5.6": (*_ENDPOINT_PARAMETERS, "reasoning"),
    "google/gemini-3.5-flash-lite": (*_ENDPOINT_PARAMETERS, "reasoning", "temperature"),
    "openai/gpt-4.1": (*_ENDPOINT_PARAMETERS, "temperature"),
}
_MANDATORY_REASONING_MODELS = ("anthropic/claude-sonnet-5.6", "google/gemini-3.5-flash-lite")
_SCHEMA_RULES = {
    "anthropic": find_claude_schema_errors,
    "google": find_gemini_schema_errors,
    "openai": find_openai_schema_errors,
}


class OpenRouterDialect(ProviderDialect):
    """Passes schemas on unchanged, so the upstream vendor's rules apply."""

    provider = "openrouter"
    base_path = "/api/v1"
    has_web_search = True
    min_cached_tokens = 512
    upstream_cost = 0.002
    byok_fee = 0.0001

    def __init__(self, model, is_byok=False):
        super().__init__(model)
        self.is_byok = is_byok
        self._vendor = model.partition("/")[0]

    def _get_effort(self, request):
        is_disabled = request.body.get("reasoning", {}).get("enabled") is False
        return "none" if is_disabled else get_reasoning_effort(request)

    def find_request_violations(self, request):
        requested = {
            key.removesuffix("_effort") for key in request.body.keys() - _ROUTER_PARAMETERS
        }
        unsupported = sorted(requested.difference(_OPENROUTER_MODELS[self.model]))
        is_required = request.body.get("provider", {}).get("require_parameters")
        if unsupported and is_required:
            # Quoted by public clients, for `temperature` and `max_completion_tokens`.
            message = f"No endpoints found that can handle the requested parameters: {unsupported}"
            yield Violation(message, 404)
        if request.schema and not is_required:
            yield Violation("Without require_parameters, response_format can be ignored", None)
        if self._get_effort(request) == "none" and self.model in _MANDATORY_REASONING_MODELS:
            yield Violation("Reasoning is mandatory for this endpoint and cannot be disabled.")
        if self._vendor == "anthropic":
            yield from map(Violation, _find_cache_control_errors(request))
        if request.schema:
            yield from map(Violation, _SCHEMA_RULES[self._vendor](request.schema))

    def count_thinking_tokens(self, request):
        if "reasoning" not in _OPENROUTER_MODELS[self.model]:
            return 0
        return _count_thinking_tokens(self._get_effort(request))

    def get_cache_prefix(self, request):
        return get_marked_prefix(request, "cache_control")

    def serve_metadata(self, path, body):
        if path == "/api/v1/key":
            return 200, {"data": {"limit": None, "is_free_tier": False}}
        if path != "/api/v1/models":
            return 404, self.build_error(404, "Not Found", "")
        models = []
        for name, parameters in _OPENROUTER_MODELS.items():
            entry = {"id": name, "context_length": 1_000_000, "supported_parameters": parameters}
            if "reasoning" in parameters:
                # OpenRouter SDK, components/modelreasoning.py
                entry["reasoning"] = {"mandatory": name in _MANDATORY_REASONING_MODELS}
            models.append(entry)
        return 200, {"data": models}

    def build_error(self, status, message, error_type):
        if status in (401, 402, 404):
            return {"error": {"code": status, "message": message}}
        # An upstream error is a JSON string in `metadata.raw`.
        raw = json.dumps({"type": "error", "error": {"type": error_type, "message": message}})
        metadata = {"raw": raw, "provider_name": self._vendor.title()}
        return {
            "error": {"code": status, "message": "Provider returned error", "metadata": metadata}
        }

    def build_refusal_chunks(self):
        return [build_chunk({}, "content_filter", native_finish_reason="refusal")]

    def reports_usage(self, request):
        return True

    def build_usage(self, completion):
        # OpenRouter SDK, components/chatusage.py. With BYOK, `cost` is only OpenRouter's fee.
        return {
            **super().build_usage(completion),
            **_build_token_details(completion),
            "cost": self.byok_fee if self.is_byok else self.upstream_cost,
            "is_byok": self.is_byok,
            "cost_details": {"upstream_inference_cost": self.upstream_cost},
        }
