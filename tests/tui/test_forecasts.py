import pytest

from swarmfish_tui import Scenario
from tests.conftest import TOPIC
from tests.forecast.helpers import create_keyword_sensitive_generator, get_listed_model_spec
from tests.tui.app_driver import ReplyGate, snapshot_directory


@pytest.fixture
def calibrated_model(workspace, server):
    workspace.configure({"model": get_listed_model_spec(server), "forecast.crowd_size": 2_000})


async def submit_form(driver, *values):
    """Fill the form's fields in order and submit it. A value of None keeps the default."""
    await driver.wait_for_screen("FormDialog")
    for value in values:
        if value is not None:
            await driver.press("ctrl+shift+a")
            await driver.paste_text(value)
        await driver.press("tab")
    await driver.press("enter")


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_public_screen_shows_engagement_and_opinion_for_any_round(
    launch_app, create_simulation, calibrated_model, size
):
    async with launch_app(await create_simulation(play=True), size) as driver:
        await driver.wait_for_text(
            "♥", *(["crowd ♥", "Crowd, not backtested", "% for"] if size[0] > 80 else [])
        )
        await driver.press("5")
        await driver.wait_for_text(
            "What is loud", "What is held", "Students (30%)", "Not backtested"
        )
        await driver.press("[", "[", "[")
        await driver.wait_for_no_text("What is loud")
        await driver.wait_for_text("round 0/3", "30%  30%  40%")


async def test_uncalibrated_model_shows_no_percentages(launch_app, create_simulation):
    async with launch_app(await create_simulation(play=True), (160, 45)) as driver:
        await driver.wait_for_text("Crowd, illustrative")
        await driver.press("5")
        await driver.wait_for_text("Illustrative only", "backtest")
        assert "%" not in driver.screen_text


async def test_poll_result_is_rendered_as_bars(launch_app, create_simulation, calibrated_model):
    async with launch_app(await create_simulation(play=True), (80, 24)) as driver:
        await driver.press("[", "p")
        await submit_form(driver, "Will you [b]stay?", "Stay")
        await driver.wait_for_text("2 to 12 options")
        await submit_form(driver, None, "Stay; Leave")
        await driver.wait_for_text("Will you [b]stay?", "as of round 2", "The public", "■■■", "44%")
        await driver.press("G")
        await driver.wait_for_text("It suits me.")
        await driver.press("p")
        await driver.wait_for_screen("FormDialog")
        await driver.press("escape")
        await driver.wait_for_screen("PollScreen")
        await driver.press("escape")
        await driver.wait_for_screen("SimulationScreen")


async def test_escape_cancels_a_running_poll(launch_app, create_simulation, server):
    gate = ReplyGate(server, "ballots")
    async with launch_app(await create_simulation(play=True)) as driver:
        await driver.press("p")
        await submit_form(driver, "Stay?")
        await gate.wait_until_reached(driver)
        await driver.press("escape")
        await driver.wait_for_screen("SimulationScreen")
        await driver.wait_until(lambda: driver.is_idle)


async def test_single_run_fork_opens_live_and_compares_with_its_parent(
    launch_app, create_simulation, calibrated_model
):
    parent = await create_simulation(play=True)
    before = snapshot_directory(parent.path)
    async with launch_app(parent) as driver:
        await driver.press("d")
        await driver.wait_for_text("Nothing to compare")
        await driver.press("f")
        await submit_form(driver, "A scandal breaks", "9")
        await driver.wait_for_text("rounds 0 to 3")
        await submit_form(driver, None, None, None, "1")
        await driver.wait_until(lambda: driver.session.simulation.meta.parent == parent.id)
        await driver.wait_for_text("finished", "round 3/3")
        await driver.press("d")
        await driver.wait_for_text(
            "cannot tell", "The original", "A scandal breaks", "Students: for"
        )
    assert snapshot_directory(parent.path) == before


async def test_multi_run_fork_reports_a_significant_difference(
    launch_app, create_simulation, server, calibrated_model
):
    server.reply_generator = create_keyword_sensitive_generator("scandal", noise=0.5)
    async with launch_app(await create_simulation(play=True, rounds=2), (80, 24)) as driver:
        await driver.press("f")
        await submit_form(driver, "A scandal breaks", None, "3")
        await driver.wait_for_text("Beyond run-to-run noise", "3 runs")


async def test_scenario_variants_are_compared(launch_app, create_simulation):
    scenario = Scenario(variants={"Gentle": TOPIC, "Blunt": "Pay up."})
    async with launch_app(await create_simulation(scenario, play=True, rounds=1)) as driver:
        await driver.press("d")
        await driver.answer_prompt("1")
        await driver.wait_for_text("Gentle", "Blunt", "cannot tell")


async def test_ensemble_is_rendered_as_a_fan_chart(
    launch_app, create_simulation, server, calibrated_model
):
    server.reply_generator.noise = 3
    async with launch_app(await create_simulation(rounds=2), (160, 45)) as driver:
        await driver.press("E")
        await driver.answer_prompt("3")
        await driver.wait_for_text(
            "3 runs of one cast", "░", "▒", "90% range", "3/3 The rise is too steep"
        )


async def test_segments_are_edited_before_the_first_round(
    launch_app, create_simulation, project, workspace
):
    (project / "who.csv").write_text("name,share\nOwls,1\nLarks,3\n")
    async with launch_app(await create_simulation(), (80, 24)) as driver:
        await driver.press("space")
        await driver.wait_for_screen("ReviewScreen")
        await driver.press("s")
        await driver.wait_for_text("a model's guess", "Casual buyers")
        await driver.press("e")
        await submit_form(driver, "Devotees", "60")
        await driver.wait_for_text("60%  Devotees", "25%  Casual buyers")
        await driver.press("o")
        await driver.answer_prompt("who.csv")
        await driver.wait_for_text("75%  Larks")
        await driver.press("a")
        await submit_form(driver, "Bats", "50")
        await driver.wait_for_text("50%  Bats")
        await driver.press("d")
        await driver.wait_for_screen("ChoiceDialog")
        await driver.press("enter")
        await driver.wait_for_no_text("Owls")
    assert [segment.name for segment in workspace.open().public.segments] == ["Larks", "Bats"]


async def test_recording_an_outcome_updates_the_brier_score(
    launch_app, create_simulation, calibrated_model
):
    simulation = await create_simulation(play=True)
    await simulation.reports.write()
    async with launch_app(simulation) as driver:
        await driver.press("O")
        await driver.wait_for_text("pred-1", "chance 80%")
        await driver.press("n")
        await driver.wait_for_text("did not happen", "Brier score 0.640")
