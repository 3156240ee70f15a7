"""Server-sent events, and the life cycle of routes."""

import asyncio
import json

import httpx2
import pytest

from swarmfish_tui import Scenario
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError
from swarmfish_tui.llm.providers.transport import read_server_events
from tests.conftest import TOPIC
from tests.fakes.server import StreamResponse
from tests.helpers import override_first_replies


async def collect_events(chunks, *, interval=0, timeout=60):
    """Return the events of a response without a content type that streams `chunks`."""

    async def generate_chunks():
        for chunk in chunks:
            yield chunk
            await asyncio.sleep(interval)

    request = httpx2.Request("POST", "http://unused.invalid")
    response = httpx2.Response(200, content=generate_chunks(), request=request)
    events = []
    await read_server_events(response, events.append, timeout=timeout)
    return events


@pytest.mark.parametrize(
    "chunk",
    [
        b" ",
        b": keep-alive\n",
        b'data: {"type": "ping"}\n\n',
        b'data: {"choices": [{"delta": {"content": " "}}]}\n\n',
        b'data: {"delta": {"type": "text_delta", "text": "\\n"}}\n\n',
    ],
)
async def test_a_stream_without_content_times_out(chunk):
    with pytest.raises(ProviderCallError, match="whitespace"):
        await collect_events([chunk] * 2_000, interval=0.001, timeout=0.005)


async def test_content_extends_the_idle_timeout():
    chunks = [b'data: {"delta": "a"}\n\n'] * 50
    assert len(await collect_events(chunks, interval=0.02, timeout=0.2)) == 50


async def test_unicode_line_separators_do_not_end_an_event():
    event = {"delta": "a\u2028b\u2029c\x85é"}
    data = f"data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n".encode()
    assert await collect_events(bytes([byte]) for byte in data) == [event]


async def test_an_event_can_have_several_data_lines():
    chunks = [b'data: {"delta":\ndata: "a"}\n\ndata: [DONE]\n\n']
    assert await collect_events(chunks) == [{"delta": "a"}]


async def test_invalid_json_is_a_transient_failure():
    with pytest.raises(ProviderCallError) as raised:
        await collect_events([b"data: {\n\n"])
    assert raised.value.kind is FailureKind.TRANSIENT


async def test_a_truncated_interview_is_marked(create_simulation, server):
    simulation = await create_simulation()
    server.script = override_first_replies("text", StreamResponse("I think that", end="length"))
    answer = await simulation.interviews.ask("agent-001", "Why?")
    assert answer == "I think that… [cut off at the token limit]"


async def test_a_route_with_a_replaced_key_is_closed(create_simulation, workspace, server):
    simulation = await create_simulation()
    route = await (await simulation.prepare_engine()).llm.get_primary_route("simulation")
    workspace.use_key("new", server.spec)
    await simulation.run()
    await workspace.close()
    assert route._client.is_closed()


@pytest.mark.parametrize(
    ("parameter_size", "expected_agent_count"), [("3.2B", 5), ("494.03M", 5), ("8.0B", 15)]
)
async def test_the_size_that_ollama_reports_selects_the_default_cast_size(
    create_simulation, workspace, server, parameter_size, expected_agent_count
):
    loaded_model = {
        "name": "llama:latest",
        "context_length": 32_768,
        "details": {"parameter_size": parameter_size},
    }
    server.pages["/api/ps"] = (200, {}, {"models": [loaded_model]})
    workspace.configure({"model": f"ollama:llama@{server.url}"})
    simulation = await create_simulation(agents=None)
    assert len(simulation.world.personas) == expected_agent_count


async def test_predict_compares_scenario_variants(workspace):
    scenario = Scenario(variants={"Plain": TOPIC, "Sorry": f"Sorry. {TOPIC}"})
    result = await workspace.predict(scenario, agents=3, rounds=1)
    assert "Sorry" in result.comparison
    assert result.input_tokens == workspace.spent.input_tokens
