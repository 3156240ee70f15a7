import asyncio

from swarmfish_tui import Workspace
from tests.fakes.server import ErrorResponse, StreamResponse
from tests.tui.app_driver import ReplyGate


async def test_pause_step_and_resume(launch_app, create_simulation, server):
    simulation = await create_simulation(rounds=4)
    gate = ReplyGate(server, "round")
    async with launch_app(simulation) as driver:
        await driver.accept_cast()
        await driver.wait_for_text("running", "round 1/4", "The model is reading")
        await driver.press("space")
        await driver.wait_for_text("pausing", "Finishing this round")
        gate.release()
        await driver.wait_for_text("paused", "round 1/4", "space resume")
        await driver.press("n")
        await driver.wait_for_text("paused", "round 2/4")
        assert len(server.get_requests("round")) == 2
        await driver.press("space")
        await driver.wait_for_text("finished", "round 4/4", "Round 4")


async def test_streamed_posts_of_a_failed_round_are_withdrawn(
    launch_app, create_simulation, server
):
    simulation = await create_simulation(rounds=1)
    server.script = lambda request, text: (
        StreamResponse(text[: len(text) * 3 // 4], "drop")
        if len(server.get_requests("round")) == 1
        else None
    )
    server.tokens_per_second = 400
    async with launch_app(simulation) as driver:
        await driver.accept_cast()
        await driver.wait_for_text("is writing", "in play", "left")
        await driver.wait_for_text("finished")
        displayed_ids = [row.action.id for row in driver.feed.rows if hasattr(row, "action")]
    assert sorted(displayed_ids) == sorted(
        a.id for a in simulation.world.actions.values() if a.action
    )


async def test_stop_withdraws_the_unfinished_round(launch_app, create_simulation, server):
    simulation = await create_simulation(rounds=1, agents=6)
    server.tokens_per_second = 120
    async with launch_app(simulation) as driver:
        await driver.accept_cast()
        await driver.wait_until(
            lambda: driver.session.live_round and driver.session.live_round.actions
        )
        await driver.press("x")
        await driver.wait_for_text("stopped", "taken back", "round 0/1")
        await driver.wait_until(lambda: not driver.feed.rows)


async def test_no_round_starts_while_an_event_is_typed(launch_app, create_simulation, server):
    simulation = await create_simulation(rounds=2)
    gate = ReplyGate(server, "round")
    async with launch_app(simulation) as driver:
        await driver.accept_cast()
        await gate.wait_until_reached(driver)
        await driver.press("i")
        await driver.wait_for_screen("InjectDialog")
        gate.release()
        await driver.wait_until(lambda: driver.app.state.run_controller.is_between_rounds)
        assert len(server.get_requests("round")) == 1
        await driver.paste_text("The warehouse floods.")
        await driver.press("enter")
        await driver.wait_for_text("finished")
        await driver.wait_for_text("⚡ The warehouse floods.", within="Feed")
    assert "The warehouse floods." in server.get_requests("round")[1].prompt


async def test_pending_events_are_scheduled_edited_and_cancelled(launch_app, create_simulation):
    simulation = await create_simulation(rounds=3)
    read_pending = simulation.interventions.pending
    async with launch_app(simulation) as driver:
        await driver.press("i")
        await driver.wait_for_screen("InjectDialog")
        await driver.press("enter")
        await driver.wait_for_text("The event is empty.")
        await driver.paste_text("A strike")
        await driver.press("tab", "3", "enter")
        await driver.wait_for_text("Scheduled for round 3")

        await driver.press("i")
        await driver.wait_for_screen("InjectDialog")
        await driver.press("shift+tab", "enter")
        await driver.wait_for_text("Edit the pending event")
        await driver.press("end")
        await driver.paste_text(" ends")
        await driver.press("enter")
        await driver.wait_for_text("A strike ends", within="EventList")
        assert [(event.round, event.event) for event in read_pending()] == [(3, "A strike ends")]
        await driver.press("shift+tab", "d")
        await driver.wait_for_text("No event is pending")

        await driver.press("ctrl+t")
        await driver.wait_until(lambda: driver.get_widget_text("EventList").count("twist  ") == 3)
        twist = driver.app.screen.query_one("EventList").highlighted_item
        await driver.press("down", "enter", "enter")
        await driver.wait_for_screen("SimulationScreen")
        assert [event.event for event in read_pending()] == [twist]


async def test_speaking_on_a_finished_run_offers_more_rounds(launch_app, create_simulation):
    simulation = await create_simulation(rounds=1, play=True)
    async with launch_app(simulation) as driver:
        await driver.press("g")
        post = driver.feed.current_action
        await driver.press("I")
        await driver.wait_for_text("in reply to")
        await driver.paste_text("We hear you.")
        await driver.press("enter")
        await driver.answer_prompt("1")
        await driver.wait_for_text("finished", "round 2/2")
        await driver.press("/")
        await driver.paste_text("we hear you")
        await driver.wait_for_text("We hear you.", "your words", within="Feed")
    injected_post = next(a for a in simulation.world.actions.values() if a.model == "user")
    assert injected_post.agent_id == post.agent_id
    assert injected_post.parent_id == post.id


async def test_the_feed_stops_following_and_counts_unread_posts(launch_app, create_simulation):
    simulation = await create_simulation(rounds=2, agents=6)
    async with launch_app(simulation, size=(80, 24)) as driver:
        await driver.press("n")
        await driver.wait_for_screen("ReviewScreen")
        await driver.press("space")
        await driver.wait_for_text("paused", "round 1/2")
        await driver.press("g")
        selected_post = driver.feed.current_action
        await driver.press("space")
        await driver.wait_for_text("finished")
        new_posts = [a for a in simulation.world.rounds[2].actions if a.kind not in (None, "react")]
        await driver.wait_for_text(f"↓ {len(new_posts)} new post", "Round 1", within="Feed")
        await driver.wait_for_text("Finished. r opens")
        assert "Finished" not in driver.get_widget_text("Feed")
        assert driver.feed.current_action is selected_post
        await driver.press("G")
        await driver.wait_for_no_text("new post")


async def test_the_cost_cap_can_be_raised(launch_app, create_simulation, server, workspace):
    workspace.configure({"model": server.anthropic_spec})
    simulation = await create_simulation(rounds=1)
    workspace.configure({"limits.max_cost": workspace.spent.cost})
    async with launch_app(simulation) as driver:
        await driver.accept_cast()
        await driver.wait_for_text("Raise the cap?")
        await driver.answer_prompt("lots")
        await driver.wait_for_text("Give a number of US dollars")
        await driver.answer_prompt("0")
        await driver.wait_for_text("must be above the current cap")
        await driver.answer_prompt("2")
        await driver.wait_for_text("finished", "of $2.00")


async def test_retry_delay_and_provider_error_show_their_reasons(
    launch_app, create_simulation, server
):
    simulation = await create_simulation(rounds=1)
    refusals = [ErrorResponse(429, "slow down", {"retry-after": "1"})]
    server.script = lambda request, text: (
        refusals.pop() if refusals else ErrorResponse(402, "no credit")
    )
    async with launch_app(simulation) as driver:
        await driver.accept_cast()
        await driver.wait_for_text("Trying again in")
        await driver.wait_for_screen("ChoiceDialog")
        assert "no credit" in driver.app.screen.text
        server.script = lambda request, text: None
        await driver.pilot.click("#retry")
        await driver.wait_for_text("finished")


async def test_a_rejected_api_key_can_be_replaced(launch_app, create_simulation, server):
    simulation = await create_simulation(rounds=1)
    server.key = "sk-new"
    async with launch_app(simulation) as driver:
        await driver.accept_cast()
        await driver.wait_for_screen("ChoiceDialog")
        await driver.wait_for_text("Enter a key")
        await driver.press("enter")
        await driver.answer_prompt(server.key)
        await driver.wait_for_text("finished")


async def test_quitting_mid_round_preserves_committed_rounds(
    launch_app, create_simulation, server, workspace
):
    simulation = await create_simulation(rounds=3)
    gate = ReplyGate(server, "round", after=1)
    async with launch_app(simulation) as driver:
        await driver.accept_cast()
        await gate.wait_until_reached(driver)
        await driver.press("q")
    stored = workspace.open()
    assert stored.meta.status == "partial"
    assert stored.world.last_round == 1
    assert not stored.store.is_running


async def test_a_run_in_another_process_is_watched(launch_app, create_simulation, server):
    running_simulation = await create_simulation(rounds=2)
    gate = ReplyGate(server, "round", after=1)
    run_task = asyncio.create_task(running_simulation.run())
    while not running_simulation.world.rounds:
        await asyncio.sleep(0.01)
    watcher = Workspace(model=server.spec)
    async with launch_app(watcher.open(), workspace=watcher) as driver:
        await driver.wait_for_text("watching", "Another process")
        gate.release()
        await run_task
        await driver.wait_for_text("finished", "Round 2")
