"""Provider failures and request formats, through both SDKs."""

import json
import random
import threading
import time

import pytest

from swarmfish_tui.domain import events
from swarmfish_tui.domain.errors import InputError, ProviderUnavailableError, StoppedEarly
from tests.conftest import TOPIC
from tests.fakes.server import ErrorResponse, FakeServer, NoResponse, StreamResponse
from tests.helpers import (
    assert_files_consistent,
    assert_no_step_billed_twice,
    get_events,
    get_simulation_directory,
    is_round_request,
    override_first_replies,
    read_json_lines,
)

LONG_SEED = "Prices rise by a fifth. " * 2_000 + "Zed Quarry objects."


@pytest.fixture(params=["spec", "anthropic_spec"])
def both_sdks(request, workspace, server):
    workspace.configure({"model": getattr(server, request.param)})


def truncate_reply(end):
    """Return a response function that streams two thirds of the reply, and ends with `end`."""
    return lambda text: StreamResponse(text[: len(text) * 2 // 3], end)


@pytest.mark.usefixtures("both_sdks")
@pytest.mark.parametrize(
    "failure",
    [
        ErrorResponse(429, headers={"retry-after-ms": "30"}),
        ErrorResponse(429),
        ErrorResponse(529, type="overloaded_error"),
        ErrorResponse(500),
        truncate_reply("error"),
        truncate_reply("early"),
        truncate_reply("drop"),
    ],
)
async def test_a_transient_failure_is_retried_with_a_waiting_event(
    create_simulation, workspace, server, failure
):
    server.script = override_first_replies("round", failure, times=2)
    simulation = await create_simulation(play=True, rounds=1)
    assert_files_consistent(simulation.path, rounds=1, agents=4)
    assert len(get_events(workspace, events.Waiting)) == 2
    visible_ids = set()
    for event in workspace.emitted_events:
        if isinstance(event, events.ActionStreamed):
            assert event.action.id not in visible_ids
            visible_ids.add(event.action.id)
        elif isinstance(event, events.ActionsWithdrawn):
            visible_ids -= set(event.action_ids)
    assert visible_ids == set(simulation.world.actions)


@pytest.mark.usefixtures("both_sdks")
@pytest.mark.parametrize(
    ("response", "expected_outcomes"),
    [
        (lambda text: StreamResponse(f'<think>try {{"actions": [{{}}]}}</think>{text}'), ["ok"]),
        (lambda text: StreamResponse(f"```json\n{text}\n```"), ["ok"]),
        (lambda text: StreamResponse(f"Sure {{thing}}! {text} Hope that helps {{}}."), ["ok"]),
        (StreamResponse(None), ["invalid", "ok"]),
        (StreamResponse('{"actions": [{"who": "Ma'), ["invalid", "ok"]),
        (StreamResponse('{"actions": "none"}'), ["invalid", "ok"]),
    ],
)
async def test_a_malformed_reply_is_extracted_or_repaired_once(
    create_simulation, server, response, expected_outcomes
):
    server.script = override_first_replies("round", response)
    simulation = await create_simulation(play=True, rounds=1)
    assert_files_consistent(simulation.path, rounds=1, agents=4)
    requests = server.get_requests("round")
    assert len(requests) == len(expected_outcomes)
    journal = read_json_lines(simulation.path / "journal.jsonl")
    entries = [entry for entry in journal if entry["role"] == "simulation"]
    assert [entry["outcome"] for entry in entries] == expected_outcomes
    if "invalid" in expected_outcomes:
        assert entries[0]["problem"] in requests[1].prompt


@pytest.mark.usefixtures("both_sdks")
async def test_a_truncated_round_keeps_its_complete_actions(create_simulation, server):
    server.script = override_first_replies("round", truncate_reply("length"))
    simulation = await create_simulation(play=True, rounds=1, agents=6)
    truncated_request, second_request = server.get_requests("round")
    recovered_actions = [
        action
        for action in simulation.world.actions.values()
        if f'{action.content}", "mo' in truncated_request.reply
    ]
    assert len(recovered_actions) >= 3
    missing_count = 6 - truncated_request.reply.count("}")
    assert len(json.loads(second_request.reply)["actions"]) == missing_count
    assert_files_consistent(simulation.path, rounds=1, agents=6)


@pytest.mark.usefixtures("both_sdks")
async def test_thirty_rounds_complete_when_a_fifth_of_requests_fail(create_simulation, server):
    rng = random.Random(1)
    failures = [
        ErrorResponse(500),
        ErrorResponse(429),
        truncate_reply("drop"),
        truncate_reply("early"),
        truncate_reply("error"),
    ]

    def fail_randomly(request, text):
        failure = rng.choice(failures) if rng.random() < 0.2 else None
        return failure(text) if callable(failure) else failure

    server.script = fail_randomly
    simulation = await create_simulation(play=True, rounds=30)
    assert_files_consistent(simulation.path, rounds=30, agents=4)
    assert_no_step_billed_twice(simulation.path)


@pytest.mark.usefixtures("both_sdks")
@pytest.mark.parametrize(
    ("failure", "expected_message", "expected_request_count"),
    [
        (ErrorResponse(500, "disk failure"), "disk failure", 6),
        (NoResponse(), "did not answer", 2),
        (ErrorResponse(401, type="authentication_error"), "refused the API key", 1),
        (ErrorResponse(400, "Your credit balance is too low"), "no credit", 1),
        (ErrorResponse(429, "quota", type="insufficient_quota"), "no credit", 1),
        (ErrorResponse(429, "enforced_spend_limit_reached"), "no credit", 1),
        (ErrorResponse(429, headers={"retry-after": "86400"}), "limiting the rate", 1),
    ],
)
async def test_a_persistent_failure_stops_the_run_with_its_reason(
    create_simulation, workspace, server, failure, expected_message, expected_request_count
):
    simulation = await create_simulation()
    if isinstance(failure, NoResponse):
        workspace.configure({"limits.timeout_seconds": 0.5})
    server.script = lambda request, text: failure
    with pytest.raises(ProviderUnavailableError, match=expected_message):
        await simulation.run()
    assert len(server.get_requests("round")) == expected_request_count
    assert simulation.meta.status == "partial"
    assert simulation.world.rounds == {}
    assert expected_message in workspace.simulations()[0].stop_reason


def test_a_run_without_credit_resumes_on_another_model(run_cli, server, project):
    no_credit = ErrorResponse(400, "Your credit balance is too low")
    server.script = lambda request, text: no_credit if len(server.requests) >= 40 else None
    options = ("--agents", 4, "--rounds", 15, "--model", server.anthropic_spec)
    assert "no credit" in run_cli("predict", TOPIC, *options, code=3).stderr
    # One failure each for the round, the summary, the objection matches and the memory update.
    assert len(server.requests) <= 39 + 4
    with FakeServer() as second_server:
        run_cli("run", "--model", second_server.spec)
        run_cli("report")
        assert second_server.get_requests("lead")
    assert_files_consistent(get_simulation_directory(project), rounds=15, agents=4)
    assert_no_step_billed_twice(get_simulation_directory(project))


async def test_a_rate_limited_run_completes(create_simulation, workspace, server):
    accepted_times = []
    lock = threading.Lock()

    def allow_ten_per_second(request, text):
        with lock:
            now = time.monotonic()
            if sum(accepted_time > now - 1 for accepted_time in accepted_times) >= 10:
                return ErrorResponse(429, headers={"retry-after-ms": "300"})
            accepted_times.append(now)
            return None

    server.script = allow_ten_per_second
    simulation = await create_simulation(
        play=True, agents=12, rounds=2, settings={"simulation.agents_per_call": 2}
    )
    assert_files_consistent(simulation.path, rounds=2, agents=12)
    for event in get_events(workspace, events.Waiting):
        assert "limiting the rate" in event.reason
    assert len(server.requests) < 2 * len(accepted_times)


@pytest.mark.parametrize(
    "setting", ["limits.concurrency", "limits.provider_concurrency", "simulation.parallel_agents"]
)
async def test_concurrency_is_limited(create_simulation, server, setting):
    server.latency = 0.05
    await create_simulation(agents=9, settings={setting: 3})
    assert 2 <= server.max_active_count <= 3


async def test_three_failed_attempts_at_a_round_stop_the_run_resumably(
    create_simulation, workspace, server
):
    simulation = await create_simulation()
    server.script = lambda request, text: (
        StreamResponse("no") if is_round_request(request, 2) else None
    )
    with pytest.raises(StoppedEarly, match="Round 2 failed 3 times"):
        await simulation.run()
    assert sum(is_round_request(request, 2) for request in server.requests) == 6
    failure_events = get_events(workspace, events.RoundFailed)
    assert [event.failures_in_a_row for event in failure_events] == [1, 2, 3]
    assert simulation.meta.status == "partial"
    assert list(simulation.world.rounds) == [1]
    server.script = lambda request, text: None
    await simulation.run()
    assert_files_consistent(simulation.path, rounds=3, agents=4)


async def test_only_the_failed_cohort_is_retried(create_simulation, server):
    simulation = await create_simulation(rounds=1, settings={"simulation.agents_per_call": 2})
    fail_twice = override_first_replies("round", StreamResponse("no"), times=2)
    server.script = lambda request, text: (
        fail_twice(request, text) if "- Mara Quill " in request.prompt else None
    )
    await simulation.run()
    assert len(server.get_requests("round")) == 4
    assert_files_consistent(simulation.path, rounds=1, agents=4)


@pytest.mark.usefixtures("both_sdks")
@pytest.mark.parametrize("message", ["maximum context length is 4096 tokens", "prompt is too long"])
async def test_a_context_overflow_shortens_the_prompts(create_simulation, server, message):
    server.script = lambda request, text: (
        ErrorResponse(400, message) if request.input_tokens > 3_200 else None
    )
    simulation = await create_simulation(LONG_SEED, play=True, agents=6, rounds=4)
    assert_files_consistent(simulation.path, rounds=4, agents=6)
    assert "Zed Quarry" in [entity.name for entity in simulation.world.entities]


async def test_prompts_fit_the_context_that_ollama_reports(create_simulation, workspace, server):
    server.models = [{"id": "big:latest"}]
    loaded_model = {"name": "big:latest", "context_length": 4096}
    server.pages["/api/ps"] = (200, {}, {"models": [loaded_model]})
    workspace.configure({"model": f"ollama:big@{server.url}"})
    simulation = await create_simulation(LONG_SEED, play=True, agents=12)
    for request in server.requests:
        assert len(request.prompt) // 4 + request.body["max_tokens"] <= 4096
    assert simulation.get_spend().label == "$0.00"


async def test_silent_prompt_truncation_by_ollama_is_detected(create_simulation, workspace, server):
    def truncate_prompt(request, text):
        input_tokens = len(request.prompt) // 4
        if input_tokens > 2048:
            return StreamResponse(text.replace("Zed", "Lost"), input_tokens=2048)
        return StreamResponse(text, input_tokens=input_tokens)

    server.script = truncate_prompt
    workspace.configure({"model": f"ollama:big@{server.url}"})
    simulation = await create_simulation(LONG_SEED, play=True, rounds=2)
    assert "Zed Quarry" in [entity.name for entity in simulation.world.entities]
    notices = get_events(workspace, events.Notice)
    assert any("OLLAMA_CONTEXT_LENGTH" in notice.message for notice in notices)


async def test_every_model_is_checked_before_the_first_call(create_simulation, workspace, server):
    server.models = [{"id": "fake"}, {"id": "other"}]
    workspace.configure({"models.report": f"openai:absent@{server.url}/v1"})
    with pytest.raises(InputError, match=r"no such model\. It offers: fake, other"):
        await create_simulation()
    assert server.requests == []
    assert workspace.simulations() == []


@pytest.fixture
async def anthropic_simulation(server, monkeypatch, create_simulation, workspace):
    """A completed simulation that used the default models for an Anthropic key."""
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-test-key")
    workspace.configure({"model": None})
    return await create_simulation(play=True)


@pytest.mark.usefixtures("anthropic_simulation")
async def test_each_role_has_its_default_claude_model(server):
    def get_models(kind):
        return {request.body["model"] for request in server.get_requests(kind)}

    assert get_models("round") == {"claude-haiku-5-5"}
    assert get_models("persona") == {"claude-sonnet-5-6"}


async def test_anthropic_rounds_share_a_cached_prefix(anthropic_simulation, server):
    bodies = [request.body for request in server.get_requests("round")]
    assert len({json.dumps([body["system"], body["output_config"]]) for body in bodies}) == 1
    assert bodies[0]["system"][-1]["cache_control"] == {"type": "ephemeral"}
    schemas = json.dumps([request.schema for request in server.requests])
    assert "maxItems" not in schemas
    assert "$ref" not in schemas
    journal = read_json_lines(anthropic_simulation.path / "journal.jsonl")
    entry = next(entry for entry in journal if entry["role"] == "simulation")
    uncached_tokens = entry["input_tokens"] - entry["cache_read_tokens"]
    assert entry["cache_read_tokens"] > 0
    assert entry["cost"] * 1e6 == pytest.approx(
        uncached_tokens * 0.1 + entry["cache_read_tokens"] * 0.01 + entry["output_tokens"] * 0.5
    )


async def test_the_openai_round_schema_is_constrained(create_simulation, server):
    simulation = await create_simulation(play=True, rounds=2)
    actions_schema = server.get_requests("round")[1].schema["properties"]["actions"]
    fields = actions_schema["items"]["properties"]
    assert actions_schema["minItems"] == 4
    assert actions_schema["maxItems"] == 4
    assert set(fields["who"]["enum"]) == set(simulation.world.build_handles().values())
    posts = [action for action in simulation.world.rounds[1].actions if action.is_post]
    assert {post.id.removeprefix("act-") for post in posts} <= set(fields["to"]["enum"])
