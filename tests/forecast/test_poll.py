import re

import pytest

from swarmfish_tui import Scenario
from swarmfish_tui.forecast.calibration import load_calibration
from tests.conftest import TOPIC
from tests.fakes.forecast_replies import parse_list_items
from tests.fakes.synthetic import write_simulation
from tests.forecast.helpers import get_listed_model_spec, parse_json_output

POLL_COMMAND = ("poll", "Will you stay?", "--option", "Stay", "--option", "Leave")


async def test_overall_is_the_segments_weighted_by_population(create_simulation, server):
    simulation = await create_simulation(play=True)
    stay_percentages = {"Loyal readers": 90, "Casual buyers": 40, "Students": 10}
    server.reply_generator.belief = lambda segment, option, _: abs(
        100 * (option == "Leave") - stay_percentages[segment]
    )
    poll = await simulation.public.poll("Will you stay?", ["Stay", "Leave"])
    assert [row[0] for row in poll.by_segment] == pytest.approx([0.9, 0.4, 0.1])
    assert poll.overall == pytest.approx([0.41, 0.59])


@pytest.mark.parametrize(
    ("orders", "expected"),
    [(1, [1 / 2, 1 / 3, 1 / 6]), (2, [1 / 3] * 3), (6, [1 / 3] * 3)],
)
async def test_averaging_over_orders_cancels_position_bias(
    create_simulation, server, orders, expected
):
    simulation = await create_simulation(settings={"forecast.option_orders": orders})
    server.reply_generator.belief = lambda _, option, prompt: (
        3 - parse_list_items("options", prompt).index(option)
    )
    poll = await simulation.public.poll("Which?", ["Red", "Green", "Blue"])
    assert poll.overall == pytest.approx(expected, abs=0.001)
    assert len(server.get_requests("answers")) == orders


async def test_poll_prompt_has_only_public_posts_up_to_its_round(create_simulation, server):
    scenario = Scenario(seed=TOPIC, interventions=[{"round": 3, "event": "A late scandal"}])
    simulation = await create_simulation(scenario, play=True, agents=10)
    before = len(server.requests)
    await simulation.public.poll("Stay?", ["Yes", "No"], as_of=2)
    prompts = "".join(request.prompt for request in server.requests[before:])
    quoted_actions = [
        a for a in simulation.world.actions.values() if len(a.content) > 20 and a.content in prompts
    ]
    assert {(action.round, action.is_post) for action in quoted_actions} == {(1, True), (2, True)}
    assert "scandal" not in prompts
    request_count = len(server.requests)
    await simulation.public.poll("Stay?", ["Yes", "No"], as_of=2)
    assert len(server.requests) == request_count
    await simulation.public.poll("Stay?", ["Yes", "No"])
    assert "scandal" in server.requests[-1].prompt


def test_listed_model_shares_are_marked_not_backtested(run_cli, server):
    run_cli("predict", TOPIC, "--rounds", 1, "--model", get_listed_model_spec(server))
    output = run_cli(*POLL_COMMAND).stdout
    assert re.search(r"The public\n  Stay +■{22}·{28} +44%\n  Leave +■{28}·{22} +56%", output)
    assert all(text in output for text in ("Not backtested", "One run", "Students, 30%"))
    report = parse_json_output(run_cli("report", "--json"))["markdown"]
    assert all(
        text in report for text in ("What is loud", "What the public holds", "Probability: 80%")
    )
    assert "not model agents" in report


@pytest.mark.parametrize("name", ["gpt-5-nano", "claude-sonnet-distill-7b", "gemini-3-flash-lite"])
def test_small_variant_of_listed_model_is_untested(name):
    assert load_calibration([name]).verdict == "untested"


def test_untested_model_shares_are_withheld_in_every_output(run_cli, server):
    run_cli("predict", TOPIC, "--rounds", 2, "--agents", 4, "--model", server.spec)
    estimate_count = len(server.get_requests("answers"))
    poll = parse_json_output(run_cli(*POLL_COMMAND, "--json"))
    assert poll["withheld"]
    assert poll["overall"] is None
    assert len(poll["cast"]) == 4
    assert len(server.get_requests("answers")) == estimate_count
    assert parse_json_output(run_cli("public", "--json"))["overall"] is None
    assert "Illustrative only" in run_cli("public").stdout
    assert {
        item["probability"]
        for item in parse_json_output(run_cli("resolve", "--json"))["predictions"]
    } == {None}
    for output in (
        *(
            run_cli(*arguments).stdout
            for arguments in (POLL_COMMAND, ["public"], ("fork", "--at", 1))
        ),
        re.sub("90% range", "", run_cli("ensemble", "--runs", 2).stdout),
        parse_json_output(run_cli("report", "--json"))["markdown"],
    ):
        assert "%" not in output
        assert re.search("swarmfish-tui backtest|A backtest can score it", output)


def test_pool_uses_its_weakest_calibration(run_cli, server):
    run_cli("init", TOPIC, "--model", f"{get_listed_model_spec(server)},{server.spec}")
    assert parse_json_output(run_cli(*POLL_COMMAND, "--json"))["record"] == "untested"


def test_run_without_public_is_polled_as_one_segment(run_cli, server, project):
    write_simulation(project, agents=20, rounds=2)
    poll = parse_json_output(
        run_cli(*POLL_COMMAND, "--json", "--model", get_listed_model_spec(server))
    )
    assert [segment["name"] for segment in poll["segments"]] == ["Everyone"]
    assert len(poll["overall"]) == 2
    assert len(poll["cast"]) == 15


def test_markup_in_options_is_printed_literally(run_cli, server):
    run_cli("init", TOPIC, "--model", get_listed_model_spec(server))
    output = run_cli("poll", "[red]Q\x1b[2J", "-o", "[bold]A[/]", "-o", "{{ 7*7 }}").stdout
    assert all(text in output for text in ("[red]Q", "[bold]A[/]", "{{ 7*7 }}"))
    assert "\x1b" not in output


def test_invalid_poll_makes_no_request(run_cli, server):
    run_cli("init", TOPIC, "--model", server.spec)
    request_count = len(server.requests)
    for arguments, expected_error in {
        ("Q", "-o", "Yes"): "2 to 12 options",
        ("Q", "-o", "Yes", "-o", "yes"): "the same",
        ("Q", "-o", "Yes", "-o", " "): "option is empty",
        ("-o", "Yes", "-o", "No"): "QUESTION is missing",
        ("Q", "-o", "Yes", "-o", "No", "--as-of", 4): "rounds 0 to 0",
    }.items():
        assert expected_error in run_cli("poll", *arguments, code=2).stderr
    assert len(server.requests) == request_count
