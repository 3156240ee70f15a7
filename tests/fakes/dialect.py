"""The base of every provider's fake: its request rules, endpoints and response formats."""

from dataclasses import dataclass

from tests.fakes.schema_rules import find_claude_schema_errors
from tests.fakes.streams import Completion, build_chunk, build_message_events


@dataclass(frozen=True)
class Violation:
    """A broken rule. With `status` None the provider answers anyway, with a degraded reply."""

    message: str
    status: int | None = 400


class Dialect:
    """A generic server. Only the Anthropic path has rules, which are Claude's schema rules."""

    def find_violations(self, request):
        if request.is_anthropic and request.schema:
            yield from map(Violation, find_claude_schema_errors(request.schema))

    def serve_metadata(self, path, body):
        """Return (status, body) for a request that generates nothing, or None for the default."""

    def build_error(self, status, message, error_type):
        return {"type": "error", "error": {"type": error_type, "message": message}}

    def generate_completion(self, request, response, cached_share):
        text = response.text or ""
        input_tokens = response.input_tokens or request.input_tokens
        completion = Completion(text, response.end, input_tokens, len(text) // 4 + 1)
        if request.is_anthropic:
            completion.cache_read_tokens = int(input_tokens * cached_share)
        return completion

    def build_events(self, request, completion):
        """Return the opening events, a builder of text events, and the closing events."""
        if request.is_anthropic:
            return build_message_events(completion)
        if completion.end == "refusal":
            closing = self.build_refusal_chunks()
        else:
            closing = [build_chunk({}, "length" if completion.end == "length" else "stop")]
        if self.reports_usage(request):
            closing.append(
                {**build_chunk({}), "choices": [], "usage": self.build_usage(completion)}
            )
        opening = self.build_opening_chunks(completion)
        return opening, lambda text: build_chunk({"content": text}), [*closing, "[DONE]"]

    def build_opening_chunks(self, completion):
        return [build_chunk({"role": "assistant", "content": None})]

    def build_refusal_chunks(self):
        return [build_chunk({}, "content_filter")]

    def reports_usage(self, request):
        return True

    def build_usage(self, completion):
        return {
            "prompt_tokens": completion.input_tokens,
            "completion_tokens": completion.output_tokens,
        }


class ProviderDialect(Dialect):
    """One model at a real provider. Its thinking tokens count against the output limit."""

    provider = "openai"
    base_path = "/v1"
    has_web_search = False
    min_cached_tokens = 1_024

    def __init__(self, model):
        self.model = model
        self._cached_prefixes = set()

    def find_request_violations(self, request):
        raise NotImplementedError

    def count_thinking_tokens(self, request):
        raise NotImplementedError

    def count_input_tokens(self, request):
        return request.input_tokens

    def get_cache_prefix(self, request):
        """Return the leading text that the request marks for caching."""
        return ""

    def find_violations(self, request):
        if request.body.get("model") != self.model:
            yield Violation(f"The model {request.body.get('model')!r} does not exist", 404)
        yield from self.find_request_violations(request)
        thinking_tokens = self.count_thinking_tokens(request)
        if request.max_tokens is not None and thinking_tokens >= request.max_tokens:
            message = f"{thinking_tokens} thinking tokens exhaust max_tokens={request.max_tokens}"
            yield Violation(message, None)

    def generate_completion(self, request, response, cached_share):
        completion = super().generate_completion(request, response, 0)
        completion.input_tokens = response.input_tokens or self.count_input_tokens(request)
        completion.thinking_tokens = self.count_thinking_tokens(request)
        limit = request.max_tokens
        if completion.thinking_tokens and limit and completion.output_tokens > limit:
            completion.thinking_tokens = min(completion.thinking_tokens, limit)
            completion.text_tokens = limit - completion.thinking_tokens
            completion.text = completion.text[: 4 * completion.text_tokens]
            completion.end = "length"
        self.apply_cache(request, completion)
        return completion

    def apply_cache(self, request, completion):
        prefix = self.get_cache_prefix(request)
        prefix_tokens = len(prefix) // 4
        if prefix in self._cached_prefixes:
            completion.cache_read_tokens = prefix_tokens
        elif prefix_tokens >= self.min_cached_tokens:
            completion.cache_write_tokens = prefix_tokens
            self._cached_prefixes.add(prefix)

    def build_error(self, status, message, error_type):
        return {"error": {"message": message, "type": error_type, "param": None, "code": None}}

    def reports_usage(self, request):
        # openai/types/chat/chat_completion_stream_options_param.py
        return request.body.get("stream_options", {}).get("include_usage", False)

    def build_usage(self, completion):
        total_tokens = completion.input_tokens + completion.output_tokens
        return {**super().build_usage(completion), "total_tokens": total_tokens}


def get_reasoning_effort(request):
    return request.body.get("reasoning_effort") or request.body.get("reasoning", {}).get("effort")


def get_marked_prefix(request, marker):
    """Return the prompt up to the end of the last content block that has the key `marker`."""
    blocks = request.content_blocks
    end = max((index + 1 for index, block in enumerate(blocks) if marker in block), default=0)
    return "".join(block["text"] for block in blocks[:end])


def find_unknown_keys(request, parameters, block_keys):
    """Return the request's keys outside `parameters`, and its blocks' outside `block_keys`."""
    unknown_keys = request.body.keys() - parameters
    for block in request.content_blocks:
        unknown_keys |= block.keys() - block_keys
    return sorted(unknown_keys)
