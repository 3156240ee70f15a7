"""The route to Ollama, which silently truncates a prompt that is too long."""

from typing import Any, override

import httpx2
import openai

from swarmfish_tui.llm.degradation import RequestFeature
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.providers.openai import OpenAIRoute
from swarmfish_tui.llm.providers.transport import translate_sdk_errors
from swarmfish_tui.llm.route import ProviderRequest, ResponseAccumulator
from swarmfish_tui.llm.spec import ModelSpec, parse_parameter_count

_LOAD_TIMEOUT_SECONDS = 600
# It serves one request at a time, often on a CPU.
_TIMEOUT_MULTIPLIER = 5
# No tokenizer encodes ordinary text more densely than this.
_MAX_CHARACTERS_PER_TOKEN = 7
_MIN_CONTEXT_TOKENS = 1_024
_COMMON_CONTEXT_SIZES = tuple(2**exponent for exponent in range(10, 18))
_FULL_CONTEXT_TOLERANCE_TOKENS = 8
_CREATIVE_TEMPERATURE = 0.7
_FACTUAL_TEMPERATURE = 0.3


class OllamaRoute(OpenAIRoute):
    max_concurrency = 2

    def __init__(self, spec: ModelSpec, key: str) -> None:
        self._root_url = spec.address.removesuffix("/v1")
        super().__init__(spec, key)
        if spec.model.endswith("cloud"):  # Its cloud models accept no schema.
            self.dropped_features.add(RequestFeature.RESPONSE_SCHEMA)

    @override
    async def check(self, timeout: float) -> None:
        await super().check(timeout)
        status_url = f"{self._root_url}/api/ps"
        if not await self._fetch_json(status_url, timeout):
            return
        # The context size is reported only for a loaded model, and an empty request loads it.
        with translate_sdk_errors(openai):
            await self._client.post(
                f"{self._root_url}/api/generate",
                cast_to=httpx2.Response,
                body={"model": self.spec.model},
                options={"timeout": _LOAD_TIMEOUT_SECONDS},
            )
        for model in (await self._fetch_json(status_url, timeout)).get("models") or []:
            if model.get("name") in (self.spec.model, f"{self.spec.model}:latest"):
                self.context_tokens = model.get("context_length") or self.context_tokens
                if parameter_size := (model.get("details") or {}).get("parameter_size"):
                    self.parameter_count = parse_parameter_count(parameter_size)

    @override
    async def stream(self, request: ProviderRequest, response: ResponseAccumulator) -> None:
        request.timeout *= _TIMEOUT_MULTIPLIER
        await super().stream(request, response)
        input_tokens = response.usage.input_tokens
        if context_tokens := _infer_truncating_context(request.prompt, input_tokens):
            raise ProviderCallError(
                FailureKind.CONTEXT_OVERFLOW,
                f"only {input_tokens} tokens were read; context length {context_tokens}; "
                "raise OLLAMA_CONTEXT_LENGTH",
            )

    @override
    def _get_base_url(self) -> str:
        return f"{self._root_url}/v1"

    @override
    def _build_tuning_options(self, request: ProviderRequest) -> dict[str, Any]:
        """Disable thinking, and set the temperature, which Ollama would default to 1."""
        options: dict[str, Any] = {}
        if request.use_feature(RequestFeature.THINKING_OFF):
            options["reasoning_effort"] = "none"
        if request.use_feature(RequestFeature.TEMPERATURE):
            options["temperature"] = (
                _CREATIVE_TEMPERATURE if request.is_creative else _FACTUAL_TEMPERATURE
            )
        return options


def _infer_truncating_context(prompt: Prompt, input_tokens: int) -> int | None:
    """Return the server's context size if `input_tokens` shows that it truncated `prompt`."""
    if not input_tokens:
        return None
    estimated_tokens = prompt.token_count
    # Recent releases truncate to half of the context plus two tokens.
    doubled_tokens = 2 * (input_tokens - 2)
    is_context_size = doubled_tokens > 0 and doubled_tokens % _MIN_CONTEXT_TOKENS == 0
    if is_context_size and estimated_tokens > 1.5 * input_tokens:
        return doubled_tokens
    is_implausibly_low = input_tokens * _MAX_CHARACTERS_PER_TOKEN < len(prompt.text)
    fills_context = any(
        0 <= size - input_tokens <= _FULL_CONTEXT_TOLERANCE_TOKENS for size in _COMMON_CONTEXT_SIZES
    )
    if is_implausibly_low or (fills_context and estimated_tokens > input_tokens):
        return max(input_tokens, _MIN_CONTEXT_TOKENS)
    return None
