"""The HTTP code that both SDKs share: error translation and server-sent events."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import httpx2

from swarmfish_tui.llm.failures import FailureKind, ProviderCallError, classify_http_error

_MAX_EVENT_BYTES = 20_000_000
_IDLE_TIMEOUT_MULTIPLIER = 4


@contextmanager
def translate_sdk_errors(sdk: ModuleType) -> Iterator[None]:
    """Convert the exceptions of `sdk`, `anthropic` or `openai`, to ProviderCallError."""
    try:
        yield
    except sdk.APIStatusError as error:
        raise classify_http_error(error.status_code, error.body, error.response.headers) from None
    except sdk.APITimeoutError, httpx2.TimeoutException:
        raise ProviderCallError(FailureKind.TIMEOUT, "the request timed out") from None
    except (sdk.APIConnectionError, httpx2.RequestError) as error:
        cause = error.__cause__ or error
        raise ProviderCallError(FailureKind.TRANSIENT, str(cause) or type(cause).__name__) from None


async def read_server_events(
    response: httpx2.Response, handle_event: Callable[[dict[str, Any]], None], *, timeout: float
) -> None:
    """Call `handle_event` with the JSON object of each server-sent event in `response`.

    Keep-alives and whitespace reset the HTTP read `timeout`, so they have a longer one of their
    own. The SDKs' typed stream events are not used, because they take many times more CPU.
    """
    # Some compatible servers mislabel the stream, which EventSource would reject.
    response.headers["content-type"] = "text/event-stream"
    loop = asyncio.get_running_loop()
    idle_timeout = _IDLE_TIMEOUT_MULTIPLIER * timeout
    resolution = idle_timeout / 100
    progress_time = loop.time()
    try:
        async with asyncio.timeout(idle_timeout) as deadline:
            async for message in httpx2.EventSource(response, _MAX_EVENT_BYTES):
                event = _parse_event(message.data)
                if event is None:
                    continue
                # A new timer for every event would cost as much CPU as parsing it.
                now = loop.time()
                if now - progress_time > resolution and not _is_blank_delta(event):
                    progress_time = now
                    deadline.reschedule(now + idle_timeout)
                handle_event(event)
    except TimeoutError:
        raise ProviderCallError(
            FailureKind.TIMEOUT, "only keep-alive signals or whitespace arrived"
        ) from None


def _parse_event(data: str) -> dict[str, Any] | None:
    """Return the JSON object in `data`, or None for a ping or an end marker."""
    if data.strip() in ("[DONE]", ""):
        return None
    try:
        event = json.loads(data)
    except ValueError:
        raise ProviderCallError(FailureKind.TRANSIENT, "an event is not valid JSON") from None
    return event if isinstance(event, dict) and event.get("type") != "ping" else None


def _is_blank_delta(event: dict[str, Any]) -> bool:
    delta = (event.get("choices") or [event])[0].get("delta")
    if isinstance(delta, dict):
        values = (value for key, value in delta.items() if key not in ("type", "role"))
        return not any(str(value or "").strip() for value in values)
    return isinstance(delta, str) and not delta.strip()
