"""The rules and response formats of Ollama, vLLM and LM Studio, which ignore unknown fields."""

from tests.fakes.dialect import ProviderDialect, Violation, get_reasoning_effort
from tests.fakes.streams import build_chunk

_THINKING_TOKENS = 1_500
_CHAT_TEMPLATE_TOKENS = 12
_OLLAMA_KEPT_TOKENS = 4


class LocalDialect(ProviderDialect):
    def __init__(self, model, context_tokens=4_096):
        super().__init__(model)
        self.context_tokens = context_tokens

    @property
    def can_think(self):
        return "qwen3" in self.model.lower()

    def count_prompt_tokens(self, request):
        """About 3% above the client's estimate, as measured with SmolLM2's tokenizer.

        The schema is compiled to a grammar, and uses no tokens.
        """
        return int(len(request.prompt.encode()) / 3.6) + _CHAT_TEMPLATE_TOKENS

    def count_input_tokens(self, request):
        return self.count_prompt_tokens(request)

    def build_opening_chunks(self, completion):
        chunks = super().build_opening_chunks(completion)
        if completion.thinking_tokens:
            chunks.append(build_chunk({"content": "", "reasoning": "Okay, the user asks {this}."}))
        return chunks


class OllamaDialect(LocalDialect):
    provider = "ollama"
    base_path = ""

    def __init__(self, model, parameter_size, context_tokens=4_096):
        super().__init__(model, context_tokens)
        self._details = {"parameter_size": parameter_size}
        self._tag = model if ":" in model else f"{model}:latest"
        self._is_loaded = False

    def find_request_violations(self, request):
        # ollama openai/openai.go and server/routes.go
        effort = get_reasoning_effort(request)
        if effort not in (None, "none", "low", "medium", "high", "max"):
            yield Violation(f"invalid reasoning value: '{effort}'")
        elif effort not in (None, "none") and not self.can_think:
            yield Violation(f'"{self.model}" does not support thinking')
        prompt_tokens = self.count_prompt_tokens(request)
        if prompt_tokens >= self.context_tokens:
            message = f"{prompt_tokens} prompt tokens truncated at num_ctx={self.context_tokens}"
            yield Violation(message, None)

    def count_thinking_tokens(self, request):
        return _THINKING_TOKENS if self.can_think and get_reasoning_effort(request) != "none" else 0

    def count_input_tokens(self, request):
        prompt_tokens = self.count_prompt_tokens(request)
        if prompt_tokens < self.context_tokens:
            return prompt_tokens
        # `contextShiftPromptLimit` in ollama llm/llama_server.go
        return self.context_tokens - (self.context_tokens - _OLLAMA_KEPT_TOKENS) // 2

    def serve_metadata(self, path, body):
        match path:
            case "/v1/models":
                return 200, {"data": [{"id": self._tag, "owned_by": "library"}]}
            case "/api/generate":
                self._is_loaded = True
                return 200, {"model": self.model, "done": True, "done_reason": "load"}
            case "/api/show":
                capabilities = ["completion", "thinking"] if self.can_think else ["completion"]
                return 200, {"details": self._details, "capabilities": capabilities}
            case "/api/ps":
                entry = {"name": self._tag, "model": self._tag, "details": self._details}
                loaded = [{**entry, "context_length": self.context_tokens}]
                return 200, {"models": loaded if self._is_loaded else []}
        return 404, b"404 page not found"


class VllmDialect(LocalDialect):
    def find_request_violations(self, request):
        # vllm-project/vllm#20409
        prompt_tokens = self.count_prompt_tokens(request)
        output_tokens = request.max_tokens or 1
        if prompt_tokens + output_tokens > self.context_tokens:
            yield Violation(
                f"This model's maximum context length is {self.context_tokens} tokens. However, "
                f"you requested {prompt_tokens + output_tokens} tokens ({prompt_tokens} in the "
                f"messages, {output_tokens} in the completion). Please reduce the length of the "
                "messages or completion."
            )

    def count_thinking_tokens(self, request):
        # Qwen3's chat template thinks unless `enable_thinking` is false.
        is_enabled = request.body.get("chat_template_kwargs", {}).get("enable_thinking", True)
        return _THINKING_TOKENS if self.can_think and is_enabled else 0

    def serve_metadata(self, path, body):
        if path != "/v1/models":
            return 404, {"detail": "Not Found"}
        entry = {"id": self.model, "owned_by": "vllm", "max_model_len": self.context_tokens}
        return 200, {"data": [entry]}

    def build_error(self, status, message, error_type):
        error = {"message": message, "type": "BadRequestError", "param": None, "code": status}
        return {"error": error}


class LmStudioDialect(LocalDialect):
    """Serves a model that does not think: no source confirms a parameter that disables it."""

    def find_request_violations(self, request):
        # Quoted by public clients.
        prompt_tokens = self.count_prompt_tokens(request)
        if prompt_tokens >= self.context_tokens:
            sizes = f"n_keep ({prompt_tokens}) >= n_ctx ({self.context_tokens})"
            yield Violation(f"Cannot truncate prompt with {sizes}")

    def count_thinking_tokens(self, request):
        return 0

    def serve_metadata(self, path, body):
        if path == "/v1/models":
            names = (self.model, "text-embedding-nomic-embed-text-v1.5")
            return 200, {"data": [{"id": name, "owned_by": "organization_owner"} for name in names]}
        if path == "/api/v1/models":
            # Only the native API states the context, and `max_context_length` is not in effect.
            instance = {"id": self.model, "config": {"context_length": self.context_tokens}}
            entry = {"type": "llm", "key": self.model, "max_context_length": 131_072}
            return 200, {"models": [{**entry, "loaded_instances": [instance]}]}
        return 200, {"error": f"Unexpected endpoint or method. (GET {path})"}

    def build_error(self, status, message, error_type):
        return {"error": message}
