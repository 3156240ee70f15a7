"""The cost caps and the estimate, through commands and the API."""

import json

import pytest

from swarmfish_tui.domain.errors import CostCapReached
from tests.conftest import TOPIC
from tests.fakes.server import FakeServer, StreamResponse
from tests.helpers import (
    assert_files_consistent,
    assert_no_step_billed_twice,
    get_simulation_directory,
    read_json_lines,
)


def get_journal_cost(project):
    return sum(
        entry["cost"]
        for entry in read_json_lines(get_simulation_directory(project) / "journal.jsonl")
    )


@pytest.mark.parametrize("cap", [0.003, 0.008, 0.015])
def test_a_run_stops_under_the_cap_resumably(run_cli, server, project, cap):
    server.latency = 0.01
    # Each reply is padded to max_tokens, so that each call in flight has its maximum cost.
    server.script = lambda request, text: StreamResponse(
        text.ljust(request.body["max_tokens"] * 4 - 4)
    )
    server.chunk_size = 2_000
    options = ("--agents", 12, "--rounds", 5, "--set", "simulation.agents_per_call=3")
    result = run_cli(
        "predict", TOPIC, *options, "--model", server.anthropic_spec, "--max-cost", cap, code=3
    )
    assert "cost cap" in result.stderr
    assert "--max-cost USD`" in result.stderr
    assert cap / 3 < get_journal_cost(project) <= cap
    assert "in total" in run_cli("run", code=3).stderr
    assert get_journal_cost(project) <= cap
    run_cli("run", "--max-cost", 5)
    assert_files_consistent(get_simulation_directory(project), rounds=5, agents=12)
    assert_no_step_billed_twice(get_simulation_directory(project))


def test_an_unpriced_model_is_capped_by_tokens(run_cli, server, project):
    result = run_cli(
        "predict",
        TOPIC,
        "--model",
        server.spec,
        "--set",
        "limits.max_unpriced_tokens=20000",
        code=3,
    )
    journal = read_json_lines(get_simulation_directory(project) / "journal.jsonl")
    assert "price is unknown" in result.stderr
    assert 0 < sum(entry["input_tokens"] + entry["output_tokens"] for entry in journal) <= 20_000


async def test_the_cap_applies_to_the_whole_process(create_simulation, workspace, server):
    workspace.configure({"model": server.anthropic_spec})
    await create_simulation(play=True)
    second_simulation = await create_simulation()
    workspace.configure({"limits.max_cost": workspace.spent.cost})
    with pytest.raises(CostCapReached):
        await second_simulation.run()
    workspace.configure({"limits.max_cost": 1})
    await second_simulation.run()
    assert second_simulation.meta.status == "completed"


@pytest.mark.parametrize(("agents", "rounds"), [(3, 2), (12, 8), (40, 5)])
def test_the_estimate_range_contains_the_actual_cost(run_cli, server, project, agents, rounds):
    server.reply_generator.post_words = 40
    server.reply_generator.background_words = 90
    server.chunk_size = 400
    options = (TOPIC, "--agents", agents, "--rounds", rounds, "--model", server.anthropic_spec)
    low, high = json.loads(run_cli("estimate", *options, "--json").stdout)["cost"]
    assert not server.requests
    run_cli("predict", *options)
    assert low <= get_journal_cost(project) <= high < 5 * low


def test_the_estimate_counts_a_paid_role_beside_a_small_model(run_cli, server):
    roles = ("--set", "model=local", "--set", f"models.memory_update={server.anthropic_spec}")
    assert json.loads(run_cli("estimate", TOPIC, *roles, "--json").stdout)["cost"][0] > 0


def test_a_cap_passed_to_run_persists_until_it_is_raised(run_cli, server, project):
    run_cli("init", TOPIC, "--agents", 6, "--rounds", 40, "--model", server.anthropic_spec)
    cap = round(get_journal_cost(project) * 4, 4)
    for flags in (("--max-cost", cap), (), ("--max-cost", cap), ()):
        run_cli("run", *flags, code=3)
    assert get_journal_cost(project) <= cap
    run_cli("run", "--max-cost", cap * 2, code=3)
    assert cap < get_journal_cost(project) <= cap * 2


def test_a_simulation_without_a_stored_cap_gets_its_spend_plus_the_default(
    run_cli, server, project
):
    run_cli("init", TOPIC, "--agents", 3, "--rounds", 1, "--model", server.anthropic_spec)
    meta_path = get_simulation_directory(project) / "meta.json"
    meta = json.loads(meta_path.read_text())
    del meta["caps"]
    meta_path.write_text(json.dumps(meta))
    previous_cost = get_journal_cost(project)
    run_cli("run")
    assert json.loads(meta_path.read_text())["caps"]["max_cost"] == pytest.approx(previous_cost + 5)


async def test_a_lower_cap_for_an_interview_limits_only_the_process(
    create_simulation, workspace, server
):
    workspace.configure({"model": server.anthropic_spec})
    simulation = await create_simulation(play=True)
    workspace.configure({"limits.max_cost": 1})
    await simulation.interviews.ask("agent-001", "Why?")
    assert simulation.meta.caps.max_cost == 5


def test_the_estimate_covers_research(run_cli, server, project):
    (project / "notes.txt").write_text("A fact about prices. " * 20_000)
    base_estimate, web_estimate, files_estimate = (
        json.loads(
            run_cli("estimate", TOPIC, "--model", server.anthropic_spec, "--json", *flags).stdout
        )
        for flags in ((), ("--research",), ("--research", "--path", "notes.txt"))
    )
    assert web_estimate["cost"][0] > base_estimate["cost"][0] + 0.1
    assert web_estimate["max_search_cost"] > 0
    assert files_estimate["input_tokens"][1] > base_estimate["input_tokens"][1] + 100_000


def test_a_finished_simulation_switches_to_the_model_passed_to_run(run_cli, server):
    run_cli("predict", TOPIC, "--agents", 3, "--rounds", 1, "--model", server.spec)
    with FakeServer() as second_server:
        run_cli("run", "--model", second_server.spec)
        run_cli("chat", "agent-001", "-m", "Why?")
    assert len(second_server.get_requests("text")) == 1
    assert not server.get_requests("text")
