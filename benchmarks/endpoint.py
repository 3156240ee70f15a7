"""The modelled endpoint that every system is measured on, with the same replies for all."""

import json
import random
import re
import time

from tests.fakes.forecast_replies import ForecastReplyGenerator
from tests.fakes.replies import generate_sentence
from tests.fakes.server import FakeServer, RecordedRequest, RequestHandler

LATENCY = 0.5
TOKENS_PER_SECOND = 100
CHUNK_CHARACTERS = 16
MOVES = {"post": 20, "reply": 40, "react": 40}
POST_WORDS = 50
THOUGHT_WORDS = 15
PERSONA_CHARACTERS = 2_000


class BenchmarkReplyGenerator(ForecastReplyGenerator):
    post_words = POST_WORDS
    motive_words = THOUGHT_WORDS
    # With the persona's other fields, this comes to about PERSONA_CHARACTERS.
    background_words = 170

    def choose_move(self, suggested, rng):
        return rng.choices(list(MOVES), list(MOVES.values()))[0]

    def generate_reply(self, request):
        reply = super().generate_reply(request)
        # As structured output comes: with no spaces between its parts.
        return json.dumps(json.loads(reply), separators=(",", ":")) if request.schema else reply


class _ToolCallHandler(RequestHandler):
    """OASIS asks for one tool call, unstreamed."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server = self.server
        text = json.dumps([body["messages"], body.get("tools")], ensure_ascii=False)
        request = RecordedRequest(self.path, {"messages": [{"content": text}]}, {})
        with server.lock:
            server.requests.append(request)
            rng = random.Random(len(server.requests))
        posts = [
            int(n) for n in re.findall(r'"post_id": (\d+)', body["messages"][-1]["content"])
        ] or [1]
        arguments = generate_sentence(rng, POST_WORDS)
        post = rng.choice(posts)
        name, arguments = {
            "post": ("create_post", {"content": arguments}),
            "reply": ("create_comment", {"post_id": post, "content": arguments}),
            "react": ("like_post", {"post_id": post}),
        }[server.reply_generator.choose_move("", rng)]
        thought = generate_sentence(rng, THOUGHT_WORDS)
        call = {"name": name, "arguments": json.dumps(arguments)}
        written = (len(thought) + len(name) + len(call["arguments"])) // 4
        if server.tokens_per_second:
            time.sleep(server.latency + written / server.tokens_per_second)
        calls = [{"id": f"call_{rng.randrange(10**9)}", "type": "function", "function": call}]
        message = {"role": "assistant", "content": thought, "tool_calls": calls}
        read = request.input_tokens
        usage = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        }
        choices = [{"index": 0, "finish_reason": "tool_calls", "message": message}]
        self._send_body(
            200,
            {
                "id": "chat",
                "object": "chat.completion",
                "created": 1,
                "model": "fake",
                "choices": choices,
                "usage": usage,
            },
        )


def create_endpoint(tool_calls=False):
    server = FakeServer(BenchmarkReplyGenerator())
    server.chunk_size = CHUNK_CHARACTERS
    server.cached_share = 0
    if tool_calls:
        server.RequestHandlerClass = _ToolCallHandler
    return server


def set_latency(server, has_latency):
    server.latency, server.tokens_per_second = (
        (LATENCY, TOKENS_PER_SECOND) if has_latency else (0, 0)
    )


def compute_generation_seconds(reply):
    return LATENCY + len(reply) / 4 / TOKENS_PER_SECOND
