import asyncio

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.domain.errors import DownloadRequiredError
from swarmfish_tui.domain.events import Progress
from swarmfish_tui.history.readers import HistoryReader
from tests.conftest import TOPIC
from tests.tui.app_driver import ReplyGate


async def fill_fields(driver, **fields):
    for name, text in fields.items():
        driver.app.screen.query_one(f"#{name}").focus()
        await driver.wait_until(lambda name=name: driver.app.focused.id == name)
        await driver.press("end", "ctrl+u")
        await driver.paste_text(text)


async def open_form(driver, **fields):
    await driver.press("n")
    await driver.wait_for_screen("NewSimulationScreen")
    await fill_fields(driver, **fields)


async def test_pasted_draft_runs_after_cast_review(launch_app, server):
    gate = ReplyGate(server, "persona")
    async with launch_app() as driver:
        await open_form(driver, draft=TOPIC, question="Will they pay?", agents="3", rounds="2")
        await driver.wait_for_text("3 agents, 2 rounds on fake")
        assert not server.requests
        await driver.press("ctrl+s")
        await driver.wait_for_text("casting", "Writing personas", "Mara Quill", "25 objections")
        await driver.press("space")
        await driver.wait_for_text("then the cast review")
        gate.release()
        await driver.wait_for_screen("ReviewScreen")
        assert not server.get_requests("round")
        await driver.press("space")
        await driver.wait_for_text("finished", "round 2/2")
        meta = driver.session.world.meta
        assert meta.announcement == TOPIC
        assert meta.prediction_question == "Will they pay?"


async def test_form_shows_the_input_summary_and_extracted_text(launch_app, project, server):
    (project / "draft.md").write_text(f"{TOPIC}\n<!-- Ask legal. -->")
    (project / "memo.txt").write_text("A tenth will leave.")
    async with launch_app(size=(80, 24)) as driver:
        await open_form(driver, draft="draft.md", background="memo.txt")
        await driver.wait_for_text("draft.md: public, word for word, 17 words; left out: 1 comment")
        await driver.wait_for_text("memo.txt: background, 4 words")
        await driver.press("ctrl+o")
        await driver.wait_for_text(
            "What was read", "Harbor Books will raise", "A tenth will leave."
        )
        assert "Ask legal" not in driver.screen_text
        assert not server.requests


async def test_example_keeps_its_scheduled_event(launch_app):
    async with launch_app(size=(80, 24)) as driver:
        await driver.press("G", "enter")
        await driver.wait_for_text("Quillbox", "4 agents, 3 rounds", "Find objections")
        await driver.pilot.click("#start")
        await driver.wait_for_text("● ready")
        assert "Notewren" in driver.session.simulation.interventions.pending()[0].event


async def test_completed_path_is_the_announcement_and_background_is_private(launch_app, project):
    (project / "drafts").mkdir()
    (project / "drafts" / "launch.md").write_text(TOPIC)
    (project / "memo.txt").write_text("The board expects a tenth of readers to leave.")
    async with launch_app() as driver:
        await open_form(driver, agents="2", background="memo.txt", files="dra")
        for suggestion in ("drafts/", "drafts/launch.md"):
            await driver.wait_for_text(suggestion, within="#files")
            await driver.press("tab")
        await driver.wait_for_text("2 agents")
        await driver.press("ctrl+s")
        await driver.wait_for_text("● ready")
        simulation = driver.session.simulation
        assert simulation.meta.announcement == TOPIC
        assert "a tenth" in (simulation.path / "private" / "background.json").read_text()


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({}, "Give a topic"),
        ({"files": "missing.pdf"}, "missing.pdf: no such file"),
        ({"draft": TOPIC, "model": "[/oops]"}, "Unknown model '[/oops]'"),
        ({"draft": TOPIC, "agents": "0"}, "agents"),
    ],
)
async def test_invalid_input_shows_an_error_without_creating_a_simulation(
    launch_app, workspace, fields, problem
):
    async with launch_app() as driver:
        await open_form(driver, **fields)
        await driver.press("ctrl+s")
        await driver.wait_for_screen("ChoiceDialog")
        assert problem in driver.app.screen.text
    assert workspace.simulations() == []


async def test_typed_api_key_is_used_without_being_displayed_or_stored(
    launch_app, server, tmp_path
):
    server.key = "sk-very-secret"
    async with launch_app(workspace=Workspace()) as driver:
        await open_form(driver, draft=TOPIC, agents="2", model=server.spec, key=server.key)
        await driver.wait_for_text("•" * len(server.key), "on fake")
        assert server.key not in driver.screen_text
        await driver.press("ctrl+s")
        await driver.wait_for_text("● ready")
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and b"very-secret" in p.read_bytes()]


async def test_download_waits_for_consent_and_shows_progress(launch_app, workspace, monkeypatch):
    create = workspace.create
    downloaded = asyncio.Event()

    async def create_after_download(draft):
        if not workspace.gateway.allow_download:
            raise DownloadRequiredError("SmolLM2", 3_400_000_000)
        workspace.events.emit(Progress("download", "Downloading", 850_000_000, 3_400_000_000))
        await downloaded.wait()
        return await create(draft)

    monkeypatch.setattr(workspace, "create", create_after_download)
    async with launch_app() as driver:
        await open_form(driver, draft=TOPIC, agents="2")
        for answer in ("escape", "enter"):
            await driver.wait_for_screen("NewSimulationScreen")
            assert not workspace.gateway.allow_download
            await driver.press("ctrl+s")
            await driver.wait_for_screen("ChoiceDialog")
            await driver.wait_for_text("3.4 GB")
            await driver.press(answer)
            if answer == "escape":
                await driver.wait_for_text("Change model")
                await driver.wait_for_screen("ChoiceDialog")
                await driver.press("escape")
        await driver.wait_for_text("850 of 3,400 MB")
        downloaded.set()
        await driver.wait_for_text("● ready")


async def test_project_configured_endpoint_requires_approval(launch_app, server, project):
    (project / ".swarmfish").mkdir()
    (project / ".swarmfish" / "config.yaml").write_text(f"models: {{simulation: '{server.spec}'}}")
    async with launch_app(workspace=Workspace()) as driver:
        await open_form(driver, draft=TOPIC, agents="2")
        await driver.press("ctrl+s")
        await driver.wait_for_screen("ChoiceDialog")
        assert f"send your text to fake at {server.url}" in driver.app.screen.text
        assert not server.requests
        await driver.press("left", "enter")
        await driver.wait_for_text("● ready")


async def test_cast_review_stores_edits_before_the_first_round(
    launch_app, create_simulation, server, workspace
):
    simulation = await create_simulation(agents=3, rounds=1)
    async with launch_app(simulation) as driver:
        await driver.press("space")
        await driver.wait_for_screen("ReviewScreen")
        await driver.press("e")
        await driver.wait_for_screen("PersonaDialog")
        await fill_fields(driver, name="Nadia Frost", stance="7")
        await driver.press("enter")
        await driver.wait_for_text("a stance from -1")
        await fill_fields(driver, stance="-0.9")
        await driver.press("enter")
        await driver.wait_for_text("Nadia Frost", "strongly opposed")

        await driver.press("j", "d")
        await driver.wait_for_screen("ChoiceDialog")
        await driver.press("enter")
        await driver.wait_until(lambda: len(simulation.world.personas) == 2 and driver.is_idle)
        await driver.press("a")
        await driver.answer_prompt("a night-shift nurse")
        await driver.wait_until(lambda: len(simulation.world.personas) == 3 and driver.is_idle)
        await driver.press("o")
        await driver.answer_prompt("Books should cost more.")
        await driver.wait_for_text("Books should cost more.", within="#proposition")
        assert not server.get_requests("round")

    stored = workspace.open().world
    assert stored.meta.proposition == "Books should cost more."
    assert stored.get_stance("agent-001") == -0.9
    assert "a night-shift nurse" in [entity.description for entity in stored.entities]


async def test_wide_terminal_shows_the_full_example_text(launch_app, workspace):
    example = next(e for e in workspace.list_examples() if "Quillbox" in e.scenario.name)
    async with launch_app() as driver:
        driver.app.screen.action_create_simulation(example)
        await driver.wait_for_text("rounds on", "will be limited to 50 notes")


async def test_history_options_and_saved_cast_reach_the_next_simulation(
    launch_app, create_simulation, project, workspace
):
    rows = [
        f"The prices at Harbor Books rose {index} times,Please pay back Reader Pro order {index}"
        for index in range(6)
    ]
    (project / "survey.csv").write_text("\n".join(["first,second", *rows]))
    async with launch_app(await create_simulation(agents=2), size=(80, 24)) as driver:
        await driver.press("space")
        await driver.wait_for_text("Reaction to this draft")
        await driver.press("S")
        await driver.answer_prompt("my readers")
        await driver.wait_for_text("Saved the cast as my-readers")
        driver.app.clear_notifications()
        driver.app.show_home()
        await driver.wait_for_screen("HomeScreen")

        await open_form(driver, draft=TOPIC, history="survey.csv")
        assert "use the project's" not in driver.screen_text
        await driver.press("ctrl+t")
        await driver.wait_for_screen("FormDialog")
        for text in ("subscribers", "2027-03-01", "soon", "a refund; a delay", "my-readers"):
            await driver.paste_text(text)
            await driver.press("tab")
        await driver.press("enter")
        await driver.wait_for_text("Horizon 'soon' is invalid")
        driver.app.screen.query("Input")[2].value = "2 weeks"
        await driver.press("enter")
        await driver.wait_for_text("over 2 weeks · cast my-readers")
        await driver.press("ctrl+s")
        await driver.wait_for_screen("PickerDialog")
        await driver.press("enter")
        await driver.wait_for_text("● ready", "Said before")
        simulation = driver.session.simulation

        driver.app.clear_notifications()
        await driver.press("A")
        await driver.answer_prompt("survey.csv")
        await driver.wait_for_screen("PickerDialog")
        await driver.press("enter")
        await driver.wait_for_text("in 6 real reactions", "Missed 1")

        driver.app.show_home()
        await driver.wait_for_screen("HomeScreen")
        await open_form(driver, draft=TOPIC)
        await driver.wait_for_text("use the project's 6 comments", "remembered by the project")
        await driver.pilot.click("#project-history")
        await driver.wait_for_no_text("remembered by the project")
    assert simulation.meta.scenario.cast == "my-readers"
    assert simulation.meta.scenario.population == "subscribers"
    assert simulation.config.simulation.horizon == "2 weeks"
    assert simulation.config.simulation.concessions == ["a refund", "a delay"]


async def test_estimate_reads_history_again_only_after_the_file_changes(
    launch_app, project, monkeypatch
):
    read_paths = []
    read_sources = HistoryReader.read_sources

    def record_paths(reader, paths):
        read_paths.extend(paths)
        return read_sources(reader, paths)

    monkeypatch.setattr(HistoryReader, "read_sources", record_paths)
    history_path = project / "tickets.csv"
    history_path.write_text("comment\nThe prices at Harbor Books are too high\n")
    async with launch_app() as driver:
        await open_form(driver, draft=TOPIC, history="tickets.csv")
        await driver.wait_for_text("history, 1 comment")
        rounds_input = driver.app.screen.query_one("#rounds")
        rounds_input.value = "7"
        await driver.wait_for_text("7 rounds")
        assert len(read_paths) == 1

        history_path.write_text(f"{history_path.read_text()}Reader Pro crashes every day\n")
        rounds_input.value = "8"
        await driver.wait_for_text("history, 2 comments")
