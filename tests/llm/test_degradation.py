"""Requests that a provider rejects, refuses or truncates."""

import json
import re
from pathlib import Path

import pytest

from swarmfish_tui.domain.errors import (
    ContentRefusedError,
    InvalidReplyError,
    ProviderUnavailableError,
)
from swarmfish_tui.llm.degradation import RequestFeature, choose_features_to_drop
from swarmfish_tui.llm.failures import FailureKind, classify_http_error
from swarmfish_tui.llm.spec import parse_spec
from tests.conftest import TOPIC
from tests.fakes.server import ErrorResponse, StreamResponse
from tests.helpers import override_first_replies, patch_replies, remove_objection_list


@pytest.fixture
def create_listed_simulation(workspace):
    """Lists the objections before casting, so that no other call overlaps with the first."""

    async def list_and_cast(settings=None):
        workspace.configure(settings or {})
        simulation = await workspace.create(workspace.draft(TOPIC, agents=4, rounds=3, seed=7))
        await simulation.objections.build()
        await simulation.cast()
        return simulation

    return list_and_cast


async def test_a_rejected_constrained_schema_is_replaced_by_the_base_schema(
    create_listed_simulation, server
):
    rejected_requests = []

    def reject_bounds(request, text):
        if "maxItems" in json.dumps(request.schema):
            rejected_requests.append(request)
            return ErrorResponse(400, "Provider returned error")
        return None

    server.script = reject_bounds
    simulation = await create_listed_simulation()
    await simulation.run()
    assert simulation.meta.status == "completed"
    assert len(rejected_requests) == 1
    assert server.get_requests("round")[-1].schema


async def test_a_server_without_schemas_gets_the_schema_in_the_prompt(create_simulation, server):
    simulation = await create_simulation()

    def reject_schemas(request, text):
        if request.schema:
            return ErrorResponse(422, "response_format is not supported")
        assert '"events"' in request.prompt.rpartition("of this schema:")[2]
        return StreamResponse('{"events": ["A strike."]}')

    server.script = reject_schemas
    assert await simulation.interventions.suggest() == ["A strike."]
    request_count = len(server.requests)
    await simulation.interventions.suggest()
    assert len(server.requests) == request_count + 1


async def test_a_rejected_parameter_is_dropped_and_the_schema_kept(
    create_listed_simulation, workspace, server
):
    workspace.configure({"model": f"ollama:big@{server.url}"})
    server.script = lambda request, text: (
        ErrorResponse(400, "invalid think value") if "reasoning_effort" in request.body else None
    )
    await create_listed_simulation()
    assert sum("reasoning_effort" in request.body for request in server.requests) == 1
    assert "maxItems" in json.dumps(server.get_requests("stakeholders")[0].schema)


async def test_a_rejection_is_reported_without_dropping_a_feature(create_simulation, server):
    simulation = await create_simulation()
    server.script = lambda request, text: ErrorResponse(400, "Your organization must be verified")
    with pytest.raises(
        ProviderUnavailableError, match=r"must be verified.*The step was twists/"
    ) as raised:
        await simulation.interventions.suggest()
    assert "model's name" not in str(raised.value)
    assert (
        await (await simulation.prepare_engine()).llm.get_primary_route("interaction")
    ).dropped_feature_names == []


@pytest.mark.parametrize("spec_attribute", ["spec", "anthropic_spec"])
@pytest.mark.parametrize(
    "refusal",
    [
        StreamResponse("", "refusal"),
        ErrorResponse(400, "Your prompt was flagged by our usage policy"),
    ],
)
async def test_a_refusal_is_not_sent_again(
    create_simulation, workspace, server, spec_attribute, refusal
):
    workspace.configure({"model": getattr(server, spec_attribute)})
    simulation = await create_simulation()
    server.script = override_first_replies("round", refusal)
    with pytest.raises(ContentRefusedError, match="The step was round-1/play") as raised:
        await simulation.run()
    assert len(server.get_requests("round")) == 1
    refused_path = Path(re.search(r"is in (\S+\.txt)", str(raised.value))[1])
    assert simulation.meta.announcement in refused_path.read_text()
    await simulation.run()
    assert simulation.meta.status == "completed"


async def test_a_model_that_only_thinks_gets_more_output_tokens(create_listed_simulation, server):
    server.script = lambda request, text: (
        StreamResponse("", "length") if request.body["max_tokens"] < 4_000 else None
    )
    await create_listed_simulation(
        settings={"model": f"ollama:tiny:3b@{server.url}", "context_tokens": 32_000}
    )
    assert sum(request.body["max_tokens"] < 4_000 for request in server.requests) == 1


async def test_missing_ballots_are_requested_again(create_simulation, server):
    simulation = await create_simulation(play=True, agents=5, rounds=1)
    server.script = patch_replies(
        "ballots", lambda reply, request: reply.update(ballots=reply["ballots"][:2])
    )
    assert len((await simulation.public.poll("Stay?", ["Yes", "No"])).agent_answers) == 5


async def test_an_outline_of_one_section_is_rejected(create_simulation, server):
    simulation = await create_simulation(play=True)
    remove_objection_list(simulation)
    server.script = patch_replies(
        "sections", lambda reply, request: reply.update(sections=reply["sections"][:1])
    )
    with pytest.raises(InvalidReplyError, match="stops after one"):
        await simulation.reports.write()
    assert not simulation.reports.path.exists()


async def test_a_single_objection_is_confirmed_once(create_simulation, server):
    simulation = await create_simulation(play=True, agents=8)
    remove_objection_list(simulation)
    server.script = patch_replies(
        "lead", lambda reply, request: reply.update(objections=reply["objections"][:1])
    )
    await simulation.reports.write()
    assert len(server.get_requests("lead")) == 2


async def test_claude_list_items_end_in_a_short_field(create_simulation, workspace, server):
    workspace.configure({"model": server.anthropic_spec})
    await (await create_simulation(play=True)).reports.write()
    item = server.get_requests("sections")[0].schema["properties"]["sections"]["items"]
    assert item["required"] == ["title", "focus", "item_number"]


@pytest.mark.parametrize(
    ("status", "detail", "expected"),
    [
        (400, "Unsupported value: 'reasoning_effort'", {RequestFeature.EFFORT}),
        (400, "enum[0]: cannot be empty", {RequestFeature.SCHEMA_BOUNDS}),
        (400, "Use 'max_completion_tokens' instead", {RequestFeature.MAX_TOKENS_NAME}),
        (
            404,
            "No endpoints found that can handle the requested parameters",
            {RequestFeature.SCHEMA_BOUNDS},
        ),
        (500, "failed to parse grammar", {RequestFeature.SCHEMA_BOUNDS}),
        (500, "internal error", set()),
        (404, "no such model", set()),
    ],
)
def test_the_feature_that_an_error_names_is_dropped(status, detail, expected):
    used = set(RequestFeature) - {RequestFeature.THINKING_OFF}
    assert choose_features_to_drop(status, detail, used) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ([{"error": {"code": 400, "message": "Bad enum"}}], "Bad enum"),
        (
            {"message": "Provider error", "metadata": {"raw": '{"error": {"message": "No"}}'}},
            "Provider error: No",
        ),
        ({"error": "Plain"}, "Plain"),
    ],
)
def test_the_provider_message_is_extracted(body, expected):
    assert classify_http_error(400, body, {}).detail == f"HTTP 400: {expected}"


def test_google_quota_errors_are_distinguished():
    assert classify_http_error(429, "Please retry in 45.2s.", {}).retry_after == 45.2
    assert (
        classify_http_error(429, "GenerateRequestsPerDayPerProject", {}).kind
        is FailureKind.NO_CREDIT
    )


def test_an_lm_studio_overflow_reports_the_context_size():
    failure = classify_http_error(
        400, "Cannot truncate prompt with n_keep (6022) >= n_ctx (4096)", {}
    )
    assert failure.reported_context_tokens == 4096


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("localhost", "http://localhost:11434"),
        ("::", "http://[::1]:11434"),
        ("https://gpu.example/ollama/", "https://gpu.example/ollama"),
    ],
)
def test_ollama_host_is_resolved_as_ollama_resolves_it(monkeypatch, host, expected):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert parse_spec("ollama:llama").address == expected
