"""A loopback server that speaks Anthropic's and OpenAI's streaming protocols."""

import json
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.fakes.dialect import Dialect
from tests.fakes.forecast_replies import ForecastReplyGenerator
from tests.fakes.replies import get_call_kind
from tests.fakes.streams import Completion, encode_event


@dataclass(eq=False)
class RecordedRequest:
    """One chat request that the server received."""

    path: str
    body: dict
    headers: dict
    received_at: float = field(default_factory=time.monotonic)
    finished: bool = False
    reply: str = ""
    completion: Completion | None = None

    @property
    def is_anthropic(self):
        return self.path.endswith("/messages")

    @property
    def schema(self):
        if self.is_anthropic:
            return self.body.get("output_config", {}).get("format", {}).get("schema")
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def content_blocks(self):
        """The system and message content, with each plain string as a text block."""
        messages = self.body.get("messages") or self.body["input"]
        system = self.body.get("system") or self.body.get("instructions") or []
        blocks = []
        for content in (system, *(message["content"] for message in messages)):
            blocks += [{"type": "text", "text": content}] if isinstance(content, str) else content
        return blocks

    @property
    def prompt(self):
        return "\n\n".join(block["text"] for block in self.content_blocks)

    @property
    def max_tokens(self):
        keys = ("max_completion_tokens", "max_output_tokens", "max_tokens")
        return next((self.body[key] for key in keys if key in self.body), None)

    @property
    def kind(self):
        """framing, reading, stakeholders, persona, round, summary, memory, text, ..."""
        return get_call_kind(self.schema)

    @property
    def input_tokens(self):
        return (len(self.prompt) + len(json.dumps(self.schema or ""))) // 4


@dataclass
class StreamResponse:
    """Stream `text`. `end` is stop, length, refusal, early (a clean close), error or drop."""

    text: str | None
    end: str = "stop"
    input_tokens: int | None = None


@dataclass
class ErrorResponse:
    status: int
    message: str = "no"
    headers: dict = field(default_factory=dict)
    type: str = "api_error"


@dataclass
class NoResponse:
    """Accept the request, and never answer."""


class FakeServer(ThreadingHTTPServer):
    """`script(request, text)` may return a response object that replaces the generated text.

    A request that breaks a rule of `dialect` is answered as the provider would, and recorded.
    Leaving the `with` block fails on any violation that `take_violations` has not returned.
    """

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, reply_generator=None, port=0, dialect=None):
        super().__init__(("127.0.0.1", port), RequestHandler)
        self.reply_generator = reply_generator or ForecastReplyGenerator()
        self.dialect = dialect or Dialect()
        self.violations = []
        self.script = lambda request, text: None
        self.requests = []
        self.pages = {}
        """GET path to (status, headers, body), for anything but the model list."""
        self.models = []
        self.key = None
        self.latency = 0.0
        self.tokens_per_second = 0.0
        self.chunk_size = 24
        self.cached_share = 0.5
        self.active_count = self.max_active_count = 0
        self.closing = threading.Event()
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, exception_type, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
        if exception_type is None:
            assert not self.violations, f"Requests violated provider rules: {self.violations}"

    def take_violations(self):
        """Return the distinct violations, and clear the record."""
        with self.lock:
            violations = list(dict.fromkeys(self.violations))
            self.violations.clear()
        return violations

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}"

    @property
    def spec(self):
        """A model of unknown price on the OpenAI route."""
        return f"openai:fake@{self.url}/v1"

    @property
    def anthropic_spec(self):
        """Haiku, at its list price, on the Anthropic route."""
        return f"anthropic:haiku@{self.url}"

    def get_requests(self, kind):
        return [request for request in self.requests if request.kind == kind]


class RequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _send_body(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def _send_error(self, error):
        body = self.server.dialect.build_error(error.status, error.message, error.type)
        self._send_body(error.status, body, error.headers)

    def _enforce_rules(self, request):
        """Record the request's violations, and return whether it was rejected."""
        violations = list(self.server.dialect.find_violations(request))
        with self.server.lock:
            self.server.violations += [f"{request.kind}: {item.message}" for item in violations]
        rejection = next((item for item in violations if item.status), None)
        if rejection:
            self._send_error(
                ErrorResponse(rejection.status, rejection.message, type="invalid_request_error")
            )
        return rejection is not None

    def _reject_invalid_key(self):
        is_invalid = (
            self.server.key and self.headers["authorization"] != f"Bearer {self.server.key}"
        )
        if is_invalid:
            authorization = self.headers["authorization"]
            self._send_error(
                ErrorResponse(401, f"Incorrect key: {authorization}", type="authentication_error")
            )
        return is_invalid

    def do_GET(self):
        path = self.path.partition("?")[0]
        if path in self.server.pages:
            status, headers, body = self.server.pages[path]
            self._send_body(status, body, headers)
        elif self._reject_invalid_key():
            return
        elif response := self.server.dialect.serve_metadata(path, None):
            self._send_body(*response)
        elif path == "/v1/models":
            self._send_body(200, {"data": self.server.models})
        elif path.startswith("/v1/models/"):
            self._send_body(200, {"id": path.rpartition("/")[2], "max_input_tokens": 1_000_000})
        else:
            self._send_error(ErrorResponse(404))

    do_HEAD = do_GET

    def do_POST(self):
        server = self.server
        data = self.rfile.read(size := int(self.headers["content-length"]))
        if len(data) < size:
            return
        body = json.loads(data)
        if "messages" not in body:
            self._send_body(*server.dialect.serve_metadata(self.path, body) or (200, {}))
            return
        if self._reject_invalid_key():
            return
        request = RecordedRequest(
            self.path, body, {name.lower(): value for name, value in self.headers.items()}
        )
        with server.lock:
            server.requests.append(request)
            server.active_count += 1
            server.max_active_count = max(server.max_active_count, server.active_count)
        try:
            if self._enforce_rules(request):
                return
            text = server.reply_generator.generate_reply(request)
            response = server.script(request, text) or StreamResponse(text)
            if isinstance(response, NoResponse):
                server.closing.wait(60)
                self.close_connection = True
            elif isinstance(response, ErrorResponse):
                self._send_error(response)
            else:
                self._stream_response(request, response)
        finally:
            with server.lock:
                server.active_count -= 1

    def _stream_response(self, request, response):
        server = self.server
        with server.lock:
            request.completion = server.dialect.generate_completion(
                request, response, server.cached_share
            )
        text = request.completion.text
        time.sleep(server.latency)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        opening, delta, closing = server.dialect.build_events(request, request.completion)
        self._send_events(opening)
        started = time.monotonic()
        for start in range(0, len(text), server.chunk_size):
            chunk = text[start : start + server.chunk_size]
            if server.tokens_per_second:
                due = started + (start + len(chunk)) / 4 / server.tokens_per_second
                time.sleep(max(0, due - time.monotonic()))
            self._send_events([delta(chunk)])
        if response.end == "drop":
            self.close_connection = True
            return
        if response.end == "error":
            self._send_events(
                [{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}]
            )
        elif response.end != "early":
            request.finished = True
            request.reply = text
            self._send_events(closing)
        self.wfile.write(b"0\r\n\r\n")

    def _send_events(self, events):
        for data in map(encode_event, events):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
