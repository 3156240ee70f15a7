from tests.fakes.server import StreamResponse
from tests.tui.app_driver import ReplyGate, snapshot_directory


async def test_interview_is_stored_during_a_run(launch_app, create_simulation, server):
    simulation = await create_simulation(rounds=2)
    gate = ReplyGate(server, "round", after=1)
    async with launch_app(simulation) as driver:
        await driver.accept_cast()
        await gate.wait_until_reached(driver)
        await driver.press("1", "g", "c")
        await driver.wait_for_screen("InterviewScreen")
        await driver.paste_text("Why so cross?")
        await driver.press("enter")
        await driver.wait_until(lambda: simulation.interviews.history("agent-001"))
        answer = simulation.interviews.history()[-1].content
        await driver.wait_for_text("› Why so cross?", answer[:30], "running", "next agent")
        await driver.press("down")
        await driver.wait_for_text("Nothing has been asked yet")
        gate.release()
        await driver.wait_for_text("finished")
        await driver.press("up", "escape", "c")
        await driver.wait_for_text(answer[:30])


async def test_answer_streams_and_can_be_cancelled(launch_app, create_simulation, server):
    simulation = await create_simulation(rounds=1, play=True)
    server.script = lambda request, text: StreamResponse("Frankly " * 400)
    server.tokens_per_second = 30
    async with launch_app(simulation) as driver:
        await driver.press("c")
        await driver.wait_for_screen("InterviewScreen")
        await driver.paste_text("Well?")
        await driver.press("enter")
        await driver.wait_for_text("Frankly Frankly", "esc cancel")
        await driver.press("escape")
        await driver.wait_for_text("Nothing has been asked yet", "Well?")
    assert simulation.interviews.history() == []


async def test_cast_interview_renders_columns_without_changing_rounds(
    launch_app, create_simulation
):
    simulation = await create_simulation(rounds=1, play=True, agents=3)
    rounds = snapshot_directory(simulation.path / "rounds")
    names = [persona.name for persona in simulation.world.personas.values()]
    async with launch_app(simulation) as driver:
        await driver.press("C")
        await driver.wait_for_screen("InterviewScreen")
        await driver.paste_text("Will you pay?")
        await driver.press("enter")
        await driver.wait_until(
            lambda: len(simulation.interviews.history()) == 6 and driver.is_idle
        )
        await driver.wait_until(
            lambda: any(
                all(name in line for name in names) for line in driver.screen_text.splitlines()
            )
        )
        assert driver.screen_text.count("Will you pay?") == 1
    assert snapshot_directory(simulation.path / "rounds") == rounds


async def test_report_screen_writes_the_report_and_answers_a_question(
    launch_app, create_simulation
):
    simulation = await create_simulation(rounds=2, play=True)
    async with launch_app(simulation) as driver:
        await driver.press("r")
        await driver.wait_for_text("No report yet")
        assert simulation.reports.read() is None
        await driver.press("w")
        await driver.wait_for_text("Cited posts", "a ask")
        assert simulation.reports.read()
        await driver.press("a")
        await driver.answer_prompt("Who is *loudest*?")
        await driver.wait_until(lambda: driver.session.follow_up_answers and driver.is_idle)
        await driver.wait_for_text("Who is *loudest*?")


async def test_every_block_of_the_report_is_shown(launch_app, finished_simulation):
    blocks = ["# Title", "Opening.", "## First", "- one\n- two", "## Second", "> Said", "Closing."]
    finished_simulation.store.report_path.write_text("\n\n".join(blocks))
    async with launch_app(finished_simulation) as driver:
        await driver.press("r")
        await driver.wait_for_text(
            "Title", "Opening.", "First", "one", "two", "Second", "Said", "Closing."
        )


async def test_citation_jumps_to_its_post(launch_app, finished_simulation):
    first, second = [a for a in finished_simulation.world.actions.values() if a.is_post][2:4]
    finished_simulation.store.report_path.write_text(
        f"# No\n\nSo [{first.id}], [{second.id}], [act-9-9] [fig-1]."
        "\n\n- [fig-1] Mean stance: +0.25"
    )
    async with launch_app(finished_simulation) as driver:
        await driver.press("r")
        await driver.wait_for_text(f"↗{first.id}", "[act-9-9]")
        await driver.click_text("fig-1")
        await driver.wait_for_screen("ViewerDialog")
        await driver.wait_for_text("Mean stance: +0.25", within="PageView")
        await driver.press("escape")
        await driver.wait_for_screen("ReportScreen")
        await driver.click_text(f"↗{first.id}")
        await driver.wait_for_screen("SimulationScreen")
        await driver.wait_until(lambda: driver.feed.current_action is first)
        await driver.press("{", "r")
        await driver.wait_for_text("Cited posts")
        await driver.press("c", "j", "enter")
        await driver.wait_for_screen("SimulationScreen")
        await driver.wait_for_text(second.content[:20], within="Feed")
        assert driver.feed.current_action is second


async def test_queries_and_exports_are_in_the_palette(launch_app, finished_simulation, project):
    async with launch_app(finished_simulation) as driver:
        titles = [entry.title for entry in driver.app.get_system_commands(driver.app.screen)]
        assert sum(title.startswith(("Query:", "Graph:", "Metrics:")) for title in titles) == len(
            finished_simulation.explore.views()
        )
        assert sum(title.startswith("Export") for title in titles) == 10

        await driver.run_command("Query: top-posts")
        await driver.wait_for_screen("TableScreen")
        top = finished_simulation.explore.table("query top-posts").records()[0]["id"]
        await driver.press("y")
        await driver.wait_until(lambda: top in driver.app.clipboard)
        await driver.press("enter")
        await driver.wait_for_screen("SimulationScreen")
        await driver.wait_until(lambda: driver.feed.current_action.id == top)

        await driver.run_command("Export the actions as CSV")
        await driver.answer_prompt("out.csv")
        await driver.wait_for_text("Wrote")
        assert top in (project / "out.csv").read_text(encoding="utf-8-sig")


async def test_round_query_is_prefilled_with_the_shown_round(launch_app, finished_simulation):
    async with launch_app(finished_simulation) as driver:
        await driver.run_command("Query: round")
        await driver.wait_for_screen("InputDialog")
        assert driver.app.screen.query_one("Input").value == str(
            finished_simulation.world.last_round
        )


async def test_private_export_is_a_separate_command(launch_app, finished_simulation, project):
    await finished_simulation.interviews.ask("agent-001", "What if we fire the CFO?")
    async with launch_app(finished_simulation) as driver:
        for title, name in (
            ("Export the actions as CSV", "default.csv"),
            ("Export with private interviews: the CSV", "private.csv"),
        ):
            await driver.run_command(title)
            await driver.answer_prompt(name)
            await driver.wait_until((project / name).exists)
    assert "CFO" not in (project / "default.csv").read_text("utf-8")
    assert "CFO" in (project / "private.csv").read_text("utf-8")
