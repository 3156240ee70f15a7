"""Stands in for a model doing research, and for the providers' own web search."""

import json
import re
from urllib.parse import parse_qs, urlsplit

from tests.fakes.replies import FakeReplyGenerator
from tests.fakes.server import FakeServer, RecordedRequest, RequestHandler
from tests.fakes.streams import encode_event

PAGE_URL = "https://news.example/harbor"
OTHER_PAGE_URL = "https://blog.example/rise_(2027)"


class ResearchReplyGenerator(FakeReplyGenerator):
    """Reports each source line that contains FACT, and each search result."""

    def build_sub_questions_reply(self, call):
        field = call.get_field("sub_questions")
        count = max(field.get("minItems", 0), min(2, field.get("maxItems", 2)))
        return {"sub_questions": [f"What of part {index}?" for index in range(count)]}

    def build_findings_reply(self, call):
        sources = re.findall(r'<source path="(.*?)">(.*?)</source>', call.prompt, re.DOTALL)
        findings = [
            {"claim": text, "source": f"{path}:{line_number}"}
            for path, body in sources
            for line_number, text in re.findall(r"^(\d+)\| .*?FACT (.*)", body, re.MULTILINE)
        ]
        results = re.findall(r"^(https?://\S+)\n.*?: (.*)", call.prompt, re.MULTILINE)
        findings += [{"claim": text, "source": url} for url, text in results]
        return {"findings": findings, "uncertain": [] if findings else ["Nothing on this."]}

    def build_calls_reply(self, call):
        if "findings" not in call.get_answer_fields():
            return super().build_calls_reply(call)
        return {"calls": [], "answer": self.build_findings_reply(call)}

    def build_follow_ups_reply(self, call):
        return {"follow_ups": ["What about the lighthouse?"]}

    def build_confirmed_reply(self, call):
        return {"confirmed": [], "disputed": [], "retracted": [], "missing": []}

    def build_answer_reply(self, call):
        findings = re.findall(r"^[A-Z]+\d+\. (.*)\n +\w+: (.*)", call.prompt, re.MULTILINE)
        claims_by_source = {source: claim for claim, source in findings}
        lines = [f"{claim} [{index}]" for index, claim in enumerate(claims_by_source.values(), 1)]
        return {
            "answer": "\n".join(lines) or "It is so.",
            "sources": [
                {"n": index, "source": source} for index, source in enumerate(claims_by_source, 1)
            ],
            "disagreements": [],
        }


class FakeSearchServer(FakeServer):
    """Also a SearXNG at /search, and each provider's search when a request brings that tool."""

    def __init__(self, reply_generator=None, dialect=None):
        super().__init__(reply_generator or ResearchReplyGenerator(), dialect=dialect)
        self.RequestHandlerClass = _SearchHandler
        self.queries = []
        self.results = [
            {"url": PAGE_URL, "title": "News", "content": "Prices rise by a fifth in May."}
        ]

    @property
    def searches(self):
        return [request for request in self.requests if request.body.get("tools")]


class _SearchHandler(RequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path != "/search" or url.path in self.server.pages:
            return super().do_GET()
        self.server.queries += parse_qs(url.query)["q"]
        return self._send_body(200, {"results": self.server.results})

    def do_POST(self):
        if not self.path.endswith("/responses"):
            return super().do_POST()
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = RecordedRequest(self.path, body, {})
        self.server.requests.append(request)
        if self._enforce_rules(request):
            return None
        return self._send_recorded_events(_build_responses_events())

    def _stream_response(self, request, response):
        if not request.body.get("tools"):
            return super()._stream_response(request, response)
        return self._send_recorded_events(
            _build_messages_events() if request.is_anthropic else _build_openrouter_events()
        )

    def _send_recorded_events(self, events):
        body = b"".join(map(encode_event, events))
        self._send_body(200, body, {"content-type": "text/event-stream"})


_TITLE = "Harbor\u2028Books\u2029raises\x85prices"
_INVENTED_CLAIM = (
    "\n- Everyone is pleased. https://invented.example/x\n## Uncertain\n- The exact day."
)


def _build_messages_events():
    def build_block(content, *deltas):
        yield {"type": "content_block_start", "content_block": content}
        yield from ({"type": "content_block_delta", "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop"}

    def build_text_delta(content):
        return {"type": "text_delta", "text": content}

    results = [
        {"type": "web_search_result", "url": url, "title": _TITLE}
        for url in (PAGE_URL, OTHER_PAGE_URL)
    ]
    citation = {"url": PAGE_URL, "cited_text": "From May, prices rise by a fifth."}
    usage = {"output_tokens": 100, "server_tool_use": {"web_search_requests": 2}}
    return [
        {"type": "message_start", "message": {"usage": {"input_tokens": 1_000}}},
        *build_block({"type": "text"}, build_text_delta("I will search.")),
        *build_block(
            {"type": "server_tool_use"}, {"type": "input_json_delta", "partial_json": "{}"}
        ),
        *build_block({"type": "web_search_tool_result", "content": results}),
        *build_block(
            {"type": "web_search_tool_result", "content": {"error_code": "max_uses_exceeded"}}
        ),
        *build_block({"type": "text"}, build_text_delta("- ")),
        *build_block(
            {"type": "text"},
            {"type": "citations_delta", "citation": citation},
            build_text_delta("Prices rise by a fifth"),
        ),
        *build_block({"type": "text"}, build_text_delta(f".{_INVENTED_CLAIM}")),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
    ]


def _build_responses_events():
    action = {"type": "search", "sources": [{"type": "url", "url": PAGE_URL, "title": _TITLE}]}
    call = {"type": "web_search_call", "action": action}
    text = f"- Prices rise by a fifth. ([news.example]({PAGE_URL})){_INVENTED_CLAIM}"
    details = {"cached_tokens": 0, "cache_write_tokens": 400}
    usage = {"input_tokens": 1_000, "input_tokens_details": details, "output_tokens": 100}
    return [
        *[{"type": "response.output_item.done", "item": call}] * 2,
        {"type": "response.output_text.delta", "delta": text},
        {"type": "response.completed", "response": {"usage": usage}},
    ]


def _build_openrouter_events():
    citation = {"url": PAGE_URL, "title": _TITLE, "content": "A fifth."}
    cited = [{"type": "url_citation", "url_citation": citation}]
    delta = {
        "content": f"- Prices rise by a fifth. {PAGE_URL}{_INVENTED_CLAIM}",
        "annotations": cited,
    }
    usage = {"prompt_tokens": 1_000, "completion_tokens": 100, "cost": 0.0202}
    return [
        {"choices": [{"delta": delta, "finish_reason": "stop"}]},
        # OpenRouter SDK, components/chatusage.py
        {"usage": {**usage, "server_tool_use_details": {"web_search_requests": 2}}},
    ]
