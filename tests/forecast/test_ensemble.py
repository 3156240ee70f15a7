import json
import random
from collections import Counter

import pytest

from swarmfish_tui.domain.errors import CostCapReached
from swarmfish_tui.forecast.ensemble import compute_measure_range
from swarmfish_tui.forecast.measures import RunMeasure
from tests.conftest import TOPIC
from tests.fakes.forecast_replies import ForecastReplyGenerator
from tests.fakes.server import StreamResponse
from tests.forecast.helpers import get_listed_model_spec, parse_json_output
from tests.helpers import assert_no_step_billed_twice


async def test_ensemble_runs_one_cast_concurrently(create_simulation, server):
    server.reply_generator = ForecastReplyGenerator(noise=3)
    parent = await create_simulation(rounds=2)
    server.latency = 0.05
    server.max_active_count = 0
    result = await parent.ensemble(4)
    headline = result.ensemble.rows[0]
    assert headline.low < headline.least < headline.mean < headline.most < headline.high
    assert [point.round for point in result.ensemble.fan] == [0, 1, 2]
    assert len(server.get_requests("persona")) == 4
    assert len(server.get_requests("answers")) == 4
    assert server.max_active_count >= 4
    assert all(mark in result.path.read_text() for mark in "━▒░")


@pytest.mark.parametrize("runs", [2, 5, 20])
def test_range_contains_the_next_run_in_ninety_percent_of_trials(runs):
    rng = random.Random(runs)
    measure = RunMeasure("For", lambda value, at: value)
    hit_count = 0
    for _ in range(1_000):
        true_mean = rng.uniform(40, 60)
        *samples, next_sample = (rng.gauss(true_mean, 2) for _ in range(runs + 1))
        value_range = compute_measure_range(measure, samples, 0)
        hit_count += value_range.low <= next_sample <= value_range.high
    assert 875 <= hit_count <= 925


async def test_objections_are_counted_by_run(create_simulation, server, workspace):
    parent = await create_simulation(rounds=1)
    labels = iter(
        [["Nobody was asked", "The rise is too steep"], ["Nobody was asked"], ["Made up"]]
    )

    def reply_with_labels(request, text):
        if request.kind == "raised":
            raised = [
                {"post": post, "objection": name} for name in next(labels) for post in (1, 99)
            ]
            return StreamResponse(json.dumps({"raised": raised}))
        return None

    server.script = reply_with_labels
    objections = (await parent.ensemble(3)).ensemble.objections
    assert [(objection.text, len(objection.runs)) for objection in objections] == [
        ("Nobody was asked", 2),
        ("The rise is too steep", 1),
    ]
    sim_id, post = next(iter(objections[0].runs.items()))
    assert workspace.open(sim_id).world.actions[post].content == objections[0].example


async def test_ensemble_resumes_after_the_shared_cost_cap(create_simulation, server, workspace):
    parent = await create_simulation(rounds=3)
    cap = workspace.spent.cost + 0.12
    workspace.configure({"limits.max_cost": cap})
    with pytest.raises(CostCapReached):
        await parent.ensemble(4)
    assert server.get_requests("round")
    assert workspace.spent.cost <= cap
    workspace.configure({"limits.max_cost": 5})
    run_ids = (await parent.ensemble(4)).ensemble.runs
    assert (await parent.ensemble(5)).ensemble.runs[:4] == run_ids
    assert len(server.get_requests("round")) == 15
    assert len(workspace.simulations()) == 6
    for sim_id in run_ids:
        assert_no_step_billed_twice(workspace.open(sim_id).path)


def test_runs_are_distributed_over_the_model_pool(run_cli, server):
    run_cli("init", TOPIC, "--rounds", 2, "--agents", 4, "--model", server.spec)
    pool = f"{get_listed_model_spec(server)},{get_listed_model_spec(server, 'gpt-4.1')}"
    output = parse_json_output(run_cli("ensemble", "--runs", 4, "--model", pool, "--json"))
    assert output["models"] == {"gpt-5": 2, "gpt-4.1": 2}
    assert Counter(request.body["model"] for request in server.get_requests("round")) == {
        "gpt-5": 4,
        "gpt-4.1": 4,
    }
    request_count = len(server.requests)
    assert parse_json_output(run_cli("ensemble", "--runs", 4, "--json")) == output
    assert len(server.requests) == request_count


def test_single_run_has_no_range(run_cli, server):
    run_cli("init", TOPIC, "--rounds", 1, "--model", get_listed_model_spec(server))
    output = run_cli("ensemble", "--runs", 1).stdout
    assert "One run, on gpt-5" in output
    assert "| unknown |" in output


def test_simulation_role_pool_is_split_without_changing_other_roles(run_cli, server):
    run_cli("init", TOPIC, "--rounds", 2, "--agents", 4, "--model", server.spec)
    pool = f"{get_listed_model_spec(server)},{get_listed_model_spec(server, 'gpt-4.1')}"
    server.requests.clear()
    output = parse_json_output(
        run_cli("ensemble", "--runs", 2, "--set", f"models.simulation={pool}", "--json")
    )
    assert output["models"] == {"gpt-5": 1, "gpt-4.1": 1}
    assert Counter(request.body["model"] for request in server.get_requests("round")) == {
        "gpt-5": 2,
        "gpt-4.1": 2,
    }
    assert {request.body["model"] for request in server.requests if request.kind != "round"} == {
        "fake"
    }
