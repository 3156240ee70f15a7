"""Pools: several models for one role."""

import json
from collections import Counter

import pytest

from swarmfish_tui.domain.errors import ProviderUnavailableError
from tests.conftest import TOPIC
from tests.fakes.server import ErrorResponse, FakeServer, NoResponse, StreamResponse
from tests.helpers import (
    assert_files_consistent,
    get_simulation_directory,
    override_first_replies,
    patch_replies,
    read_json_lines,
)


@pytest.fixture
def second_server():
    with FakeServer() as server:
        yield server


@pytest.fixture
def pool_spec(server, second_server):
    return f"{server.spec},{second_server.anthropic_spec}"


def count_actions_by_model(simulation):
    return Counter(action.model for action in simulation.world.actions.values())


@pytest.mark.parametrize("agents_per_call", [1, 4])
async def test_cohorts_are_distributed_evenly(create_simulation, pool_spec, agents_per_call):
    settings = {"model": pool_spec, "simulation.agents_per_call": agents_per_call}
    simulation = await create_simulation(play=True, rounds=2, settings=settings)
    assert count_actions_by_model(simulation) == {"fake": 4, "claude-haiku-5-5": 4}
    assert simulation.meta.model_label == "fake + claude-haiku-5-5"


@pytest.mark.parametrize(
    "failure",
    [
        ErrorResponse(402),
        ErrorResponse(429),
        ErrorResponse(503),
        StreamResponse(" "),
        StreamResponse("{", "drop"),
        NoResponse(),
    ],
)
async def test_a_failed_call_fails_over_to_another_member(
    create_simulation, workspace, server, pool_spec, failure
):
    simulation = await create_simulation(rounds=1, settings={"model": pool_spec})
    if isinstance(failure, NoResponse):
        workspace.configure({"limits.timeout_seconds": 2})
    server.script = override_first_replies("round", failure)
    await simulation.run()
    assert_files_consistent(simulation.path, rounds=1, agents=4)
    assert len(server.get_requests("round")) == 1
    assert count_actions_by_model(simulation) == {"claude-haiku-5-5": 4}
    journal = read_json_lines(simulation.path / "journal.jsonl")
    assert "fake" in [entry["retried_from"] for entry in journal]


@pytest.mark.parametrize(("status", "expected_request_count"), [(400, 0), (402, 1)])
async def test_failover_happens_at_most_once_and_not_for_a_rejection(
    create_simulation, server, second_server, pool_spec, status, expected_request_count
):
    simulation = await create_simulation(rounds=1, settings={"model": pool_spec})
    for member_server in (server, second_server):
        member_server.script = lambda request, text: ErrorResponse(status)
    with pytest.raises(ProviderUnavailableError):
        await simulation.run()
    assert len(second_server.get_requests("round")) == expected_request_count


async def test_the_profile_has_the_smallest_context(create_simulation, server, pool_spec):
    server.models = [{"id": "fake", "max_model_len": 6_000}]
    simulation = await create_simulation(settings={"model": pool_spec})
    context = await simulation.prepare_engine("simulation")
    assert (await context.llm.get_profile("simulation")).context_tokens == 6_000


def test_a_stored_pool_skips_an_unreachable_member(run_cli, server, second_server, project):
    with FakeServer() as stopped_server:
        urls = [server.url, stopped_server.url, second_server.url]
    spec = ",".join(f"openai:meta-llama/Llama-3.3-70B-Instruct-FP8@{url}/v1" for url in urls)
    result = run_cli("init", TOPIC, "--agents", 3, "--rounds", 2, "--model", spec)
    assert "The pool continues without" in result.stderr
    run_cli("run")
    assert_files_consistent(get_simulation_directory(project), rounds=2, agents=3)
    assert len(server.get_requests("round")) == 1
    assert len(second_server.get_requests("round")) == 1


def test_each_member_of_a_project_pool_needs_approval(
    run_cli, server, second_server, pool_spec, project, tmp_path
):
    (tmp_path / "home" / "config.yaml").write_text(f"model: {server.spec}")
    (project / ".swarmfish").mkdir()
    (project / ".swarmfish" / "config.yaml").write_text(f"model: {pool_spec}")
    assert second_server.url in run_cli("init", TOPIC, code=2).stderr
    assert not server.requests
    assert not second_server.requests


@pytest.fixture
def claude_on_path(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "claude").touch(0o755)


@pytest.fixture
def google_and_openrouter_keys(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "made-up-key")
    monkeypatch.setenv("OPENROUTER_API_KEY", "made-up-key")


@pytest.mark.usefixtures("claude_on_path")
def test_mixed_never_selects_a_program(run_cli):
    assert "none has" in run_cli("config", "--model", "mixed", code=2).stderr


@pytest.mark.usefixtures("claude_on_path", "google_and_openrouter_keys")
@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("auto", "google:gemini-3.5-flash-lite"),
        ("mixed", "google:gemini-3.5-flash-lite,openrouter:deepseek/deepseek-v4.1-flash"),
    ],
)
def test_auto_and_mixed_select_providers_with_keys(run_cli, spec, expected):
    config = json.loads(run_cli("config", "--json", "--model", spec).stdout)["config"]
    assert config["models"]["report"] == expected


@pytest.mark.usefixtures("claude_on_path", "google_and_openrouter_keys")
def test_the_provider_list_reports_which_are_usable(run_cli):
    output = run_cli("providers", "--json").stdout
    statuses = {status["provider"]: status for status in json.loads(output)}
    usable_names = [name for name, status in statuses.items() if status["state"] == "usable"]
    assert usable_names == ["google", "openrouter", "claude-cli"]
    assert "`codex` on PATH" in statuses["codex-cli"]["detail"]
    assert "made-up-key" not in output


def test_an_ensemble_reports_disagreement_between_model_families(
    run_cli, server, second_server, pool_spec
):
    def build_script(stance):
        def set_stances(reply, request):
            for turn in reply["actions"]:
                turn["stance"] = stance

        return patch_replies("round", set_stances)

    server.script = build_script(0.9)
    second_server.script = build_script(-0.9)
    run_cli("init", TOPIC, "--agents", 3, "--rounds", 1, "--model", pool_spec)
    output = run_cli("ensemble", "--runs", 4).stdout
    assert "2 on fake, 2 on claude-haiku-5-5" in output
    assert "Where model families disagree" in output
    (row,) = json.loads(run_cli("ensemble", "--runs", 4, "--json").stdout)["families"]
    assert row["disagree"]
    assert row["means"]["fake"] > row["means"]["claude"]
