"""The server-sent events of one streamed reply, in Anthropic's and OpenAI's formats."""

import json
from dataclasses import dataclass

REFUSAL_EXPLANATION = "This request was declined under the usage policy."


@dataclass
class Completion:
    """What the model generated for one request, and the usage that the provider bills."""

    text: str
    end: str
    input_tokens: int
    """Includes the cached tokens."""
    text_tokens: int
    thinking_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def output_tokens(self):
        return self.text_tokens + self.thinking_tokens


def encode_event(event):
    """Leave U+2028, U+2029 and U+0085 unescaped, as RFC 8259 allows."""
    if event == "[DONE]":
        return b"data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    # UTF-8 cannot encode a lone surrogate; `backslashreplace` writes its JSON escape.
    text = f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n"
    return text.encode(errors="backslashreplace")


def build_message_events(completion):
    """Return the opening events, a builder of text events, and the closing events."""
    cached_tokens = completion.cache_read_tokens + completion.cache_write_tokens
    usage = {
        "input_tokens": completion.input_tokens - cached_tokens,
        "cache_read_input_tokens": completion.cache_read_tokens,
        "cache_creation_input_tokens": completion.cache_write_tokens,
        "output_tokens": 1,
    }
    message = {"id": "msg", "role": "assistant", "content": [], "usage": usage}
    reasons = {"length": "max_tokens", "refusal": "refusal"}
    stop = {"stop_reason": reasons.get(completion.end, "end_turn")}
    if completion.end == "refusal":
        # anthropic/types/refusal_stop_details.py
        details = {"type": "refusal", "category": "cyber", "explanation": REFUSAL_EXPLANATION}
        stop["stop_details"] = details

    def build_start(index, kind):
        block = {"type": kind, kind: ""}
        return {"type": "content_block_start", "index": index, "content_block": block}

    def build_delta(text, index=1, kind="text"):
        delta = {"type": f"{kind}_delta", kind: text}
        return {"type": "content_block_delta", "index": index, "delta": delta}

    opening = [
        {"type": "message_start", "message": message},
        build_start(0, "thinking"),
        build_delta("{hm}", 0, "thinking"),
        build_start(1, "text"),
    ]
    final_usage = {"output_tokens": completion.output_tokens}
    closing = [
        {"type": "message_delta", "delta": stop, "usage": final_usage},
        {"type": "message_stop"},
    ]
    return opening, build_delta, closing


def build_chunk(delta, finish_reason=None, **choice_fields):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason, **choice_fields}
    return {
        "id": "chat",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "fake",
        "choices": [choice],
    }
