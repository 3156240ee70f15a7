"""OpenAI's web search, through the Responses API, which alone can limit its uses."""

from http import HTTPStatus
from typing import Any

from swarmfish_tui.llm.degradation import RequestFeature
from swarmfish_tui.llm.failures import classify_http_error
from swarmfish_tui.llm.route import ProviderRequest, ResponseAccumulator


def build_search_body(model: str, request: ProviderRequest) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": model,
        "instructions": "\n\n".join(request.prompt.system),
        "input": request.prompt.messages,
        "tools": [{"type": "web_search"}],
        "max_tool_calls": request.max_searches,
        "max_output_tokens": request.max_tokens,
        "include": ["web_search_call.action.sources"],
        "store": False,
    }
    if request.use_feature(RequestFeature.EFFORT):
        body["reasoning"] = {"effort": "low"}
    return body


def read_search_event(event: dict[str, Any], response: ResponseAccumulator) -> None:
    match event.get("type"):
        case "response.output_text.delta":
            response.add(event["delta"])
        case "response.refusal.delta":
            response.refusal += event["delta"]
        case "response.output_text.annotation.added":
            response.add_page(event["annotation"].get("url"))
        case "response.output_item.done" if event["item"]["type"] == "web_search_call":
            _read_search_action(event["item"].get("action") or {}, response)
        case "response.completed" | "response.incomplete" as event_type:
            response.finished = True
            response.truncated = event_type == "response.incomplete"
            _read_final_response(event["response"], response)
        case "error" | "response.failed":
            raise classify_http_error(HTTPStatus.OK, event.get("response") or event, {})


def _read_search_action(action: dict[str, Any], response: ResponseAccumulator) -> None:
    if action.get("type", "search") == "search":
        response.usage.web_searches += 1
    response.add_page(action.get("url"))
    for source in action.get("sources") or ():
        response.add_page(source.get("url"))


def _read_final_response(body: dict[str, Any], response: ResponseAccumulator) -> None:
    usage = response.usage
    counts = body.get("usage") or {}
    usage.input_tokens = counts.get("input_tokens") or 0
    usage.output_tokens = counts.get("output_tokens") or 0
    details = counts.get("input_tokens_details") or {}
    usage.cache_read_tokens = details.get("cached_tokens") or 0
    usage.cache_write_tokens = details.get("cache_write_tokens") or 0
    if (body.get("incomplete_details") or {}).get("reason") == "content_filter":
        response.refusal = "content_filter"
