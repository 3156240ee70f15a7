import pytest
from rich.cells import cell_len

from swarmfish_tui.domain.actions import Action, ActionPayload, Intervention, RoundRecord
from swarmfish_tui.domain.graph import FactChange, GraphChanges, MemoryUpdate, RelationshipChange
from swarmfish_tui.tui.state.feed_rows import PostRow
from tests.fakes.synthetic import write_simulation


def build_action(action_id, kind, content, *, parent=None, agent=1, platform="forum", target=None):
    payload = ActionPayload(
        kind=kind, content=content, in_reply_to=parent, platform=platform, target=target
    )
    payload.sentiment = (-0.8, 0.6, 0.0)[agent - 1]
    return Action(
        id=action_id,
        round=int(action_id.split("-")[1]),
        agent_id=f"agent-{agent:03}",
        agent_name=("Ana", "Bo", "陈静")[agent - 1],
        thinking=f"secretly {action_id}",
        action=payload,
    )


@pytest.fixture
def debate(finished_simulation):
    """A simulation of three agents whose two rounds have fixed content."""
    world = finished_simulation.world
    for collection in (
        world.rounds,
        world.actions,
        world.responses,
        world.turns,
        world.relationships,
    ):
        collection.clear()
    world.personas = dict(list(world.personas.items())[:3])
    for persona, entity, name in zip(
        world.personas.values(), world.entities, ("Ana", "Bo", "陈静"), strict=False
    ):
        persona.name = name
        entity.name = name
    first_actions = [
        build_action("act-1-1", "post", "Too dear."),
        build_action("act-1-2", "post", "Worth it.", agent=2),
    ]
    second_actions = [
        build_action("act-2-1", "reply", "It pays the staff.", parent="act-1-1", agent=2),
        build_action("act-2-2", "react", "agree", parent="act-1-1", agent=3),
        build_action("act-2-3", "reply", "Which staff?", parent="act-2-1"),
        build_action("act-2-4", "dm", "Between us.", agent=2, target="agent-003"),
        build_action(
            "act-2-5",
            "share",
            "涨价太快了，" * 12 + "🙂👩‍👩‍👧",
            parent="act-1-2",
            agent=3,
            platform="chat",
        ),
    ]
    world.add_round(RoundRecord(round=1, actions=first_actions))
    world.add_round(
        RoundRecord(round=2, actions=second_actions, interventions=[Intervention(event="A leak.")])
    )
    edge = {"source": "entity-001", "target": "entity-002"}
    first_changes = GraphChanges(
        new_relationships=[RelationshipChange(**edge, type="SUPPORTS", evidence="act-1-2")]
    )
    second_changes = GraphChanges(
        updated_relationships=[
            RelationshipChange(**edge, type="OPPOSES", change="reversed", evidence="act-2-3")
        ],
        new_facts=[FactChange(entity_id="entity-001", fact="Ana will leave.", source="act-1-1")],
    )
    world.memory = {
        1: MemoryUpdate(round=1, updates=first_changes),
        2: MemoryUpdate(round=2, updates=second_changes),
    }
    return finished_simulation


def list_post_ids(driver):
    return [r.action.id for r in driver.feed.rows if isinstance(r, PostRow) and not r.is_context]


async def test_the_feed_shows_threads_reactions_and_direct_messages(launch_app, debate):
    async with launch_app(debate, size=(140, 50)) as driver:
        headline = debate.world.summaries[2].headline[:20]
        await driver.wait_for_text(
            headline, "⚡ A leak.", "✓ agree: 陈静", "↻ shared", within="Feed"
        )
        await driver.wait_for_text("╰ Bo", "  ╰ Ana", "→ 陈静", "private", within="Feed")
        assert "secretly" not in driver.screen_text
        assert {cell_len(line) for line in driver.screen_text.splitlines()} == {140}
        await driver.press("t")
        await driver.wait_for_text("thinks: secretly act-2-3")
        await driver.press("t", "g", "enter")
        assert list_post_ids(driver) == ["act-1-1", "act-2-1", "act-2-3", "act-2-2"]
        await driver.press("y")
        await driver.wait_until(lambda: driver.app.clipboard == "Ana (simulated): Too dear.")
        await driver.press("escape")
        assert driver.feed.current_action.id == "act-1-1"
        assert len(list_post_ids(driver)) == 6


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["/", *"STAFF", "enter"], ["act-2-1", "act-2-3"]),
        (["/", "涨", "enter"], ["act-2-5"]),
        (["g", "a"], ["act-1-1", "act-2-3"]),
        (["v", "v"], ["act-2-1", "act-2-3"]),
        (["P"], ["act-2-5"]),
    ],
)
async def test_the_feed_is_searched_and_filtered(launch_app, debate, keys, expected):
    async with launch_app(debate) as driver:
        await driver.press(*keys)
        await driver.wait_until(lambda: list_post_ids(driver) == expected)
        await driver.press("escape")
        await driver.wait_until(lambda: len(list_post_ids(driver)) == 6)


async def test_a_long_feed_loads_older_rounds_without_moving_the_cursor(
    launch_app, workspace, project
):
    write_simulation(project, agents=200, rounds=40)
    simulation = workspace.open()
    async with launch_app(simulation) as driver:
        await driver.press("t", "k", "k")
        selected_post = driver.feed.current_action
        await driver.wait_until(lambda: len(list_post_ids(driver)) == 8_000)
        assert driver.feed.current_action is selected_post
        await driver.wait_for_text(selected_post.agent_name, within="Feed")
        await driver.press("G", "t", "g")
        assert driver.feed.current_action.round == 1
        oldest = next(a for a in simulation.world.rounds[1].actions if a.is_post)
        driver.feed.set_search_text(oldest.content)
        await driver.wait_until(lambda: list_post_ids(driver) == [oldest.id])


async def test_one_selection_and_one_round_drive_every_pane(launch_app, debate):
    async with launch_app(debate) as driver:
        await driver.press("1", "g", "j")
        await driver.wait_for_text("Bo", "●+0.6", within="Sentiment")
        await driver.wait_for_text("← Ana opposes", within="GraphInspector")
        await driver.wait_until(lambda: driver.feed.current_action.id == "act-2-4")
        await driver.press("[")
        await driver.wait_for_text("looking back", "round 1/5", "← Ana supports")
        assert not any(
            text in driver.screen_text for text in ("Round 2", "A leak", "opposes", "✓ agree")
        )
        await driver.press("{")
        await driver.wait_for_text("round 0/5", "The price rises by a fifth.")
        await driver.press("]", "]")
        await driver.wait_for_text("Round 2", "2⚡")


async def test_a_replay_follows_its_stream_and_hides_later_posts(launch_app, debate):
    async with launch_app(debate) as driver:
        await driver.press("[", "g", "R", "-")
        await driver.wait_for_text("replay ×0.5", "A leak.", "following")
        await driver.press("space")
        assert driver.feed.is_following
        assert "act-2-5" not in list_post_ids(driver)
        await driver.press("}")
        await driver.wait_for_text("finished", "↻ shared")


async def test_the_roster_sorts_filters_and_shows_a_card(launch_app, debate):
    async with launch_app(debate, size=(80, 24)) as driver:
        roster = driver.app.screen.query_one("Roster")
        await driver.press("1", "s")
        assert [persona.name for persona in roster.rows] == ["Bo", "陈静", "Ana"]
        await driver.wait_for_text("▲+0.6", "◆ 0.0", "▼-0.8", within="Roster")
        await driver.press("v")
        assert [persona.name for persona in roster.rows] == ["Bo"]
        await driver.press("escape", "/", "n", "a", "enter")
        await driver.wait_until(
            lambda: roster.search_text == "na" and "Bo" not in driver.get_widget_text("Roster")
        )
        await driver.press("G", "enter")
        await driver.wait_for_text("Persona", "strongly opposed", "Story")


async def test_the_graph_navigates_between_entities_and_to_evidence(launch_app, debate):
    async with launch_app(debate) as driver:
        await driver.press("g", "4")
        await driver.wait_for_text(
            "→ opposes Bo", "changed", "new", "expired r2", within="GraphInspector"
        )
        await driver.press("enter")
        await driver.wait_for_text("from Ana", within="GraphInspector")
        assert driver.session.agent_id == "agent-002"
        await driver.press("backspace", "z")
        await driver.wait_for_text("│ Ana ├", "━▶ Bo")
        assert "2 Feed" not in driver.screen_text
        await driver.press("o")
        await driver.wait_for_text("2 Feed")
        assert driver.feed.current_action.id == "act-2-3"
        await driver.press("escape", "4", "e")
        await driver.wait_for_text("7 entities", "The price rise", within="GraphInspector")


async def test_the_mouse_selects_scrolls_and_changes_round(launch_app, finished_simulation):
    async with launch_app(finished_simulation) as driver:
        await driver.pilot.click("Roster", offset=(5, 5))
        assert driver.session.agent_id == "agent-003"
        await driver.press("2", "G")
        before = driver.get_widget_text("Feed")
        await driver.scroll_up("Feed")
        await driver.wait_until(lambda: driver.get_widget_text("Feed") != before)
        assert not driver.feed.is_following
        await driver.pilot.click("Sentiment", offset=(5, 6))
        await driver.wait_for_text("round 0/5")
        await driver.wait_for_text("later")
        await driver.click_text("later")
        await driver.wait_for_text("round 1/5")


async def test_a_post_taller_than_the_pane_can_be_read_to_its_end(launch_app, debate):
    debate.world.actions["act-1-1"].action.content = "word " * 200 + "FINIS"
    async with launch_app(debate, size=(80, 24)) as driver:
        await driver.press("g")
        await driver.wait_for_no_text("FINIS")
        while "FINIS" not in driver.screen_text:
            assert driver.feed.current_action.id == "act-1-1"
            await driver.press("j")
            await driver.pilot.pause(0.05)


async def test_the_scrollbar_follows_and_moves_the_feed(launch_app, finished_simulation):
    async with launch_app(finished_simulation) as driver:
        feed = driver.feed
        track_top = (feed.size.width, 1)
        track_bottom = (feed.size.width, feed.size.height)
        await driver.drag_mouse(feed, start=track_bottom, end=track_top)
        await driver.wait_for_text("Round 1 ", within="Feed")
        assert not feed.is_following
        await driver.pilot.click(feed, offset=track_bottom)
        await driver.wait_for_no_text("Round 1 ", within="Feed")
        await driver.pilot.click(feed, offset=track_top)
        await driver.wait_for_text("Round 1 ", within="Feed")
        await driver.drag_mouse(feed, start=track_top, end=track_bottom)
        await driver.wait_until(lambda: feed.is_following)


async def test_the_footer_follows_the_focus_and_runs_a_clicked_key(launch_app, finished_simulation):
    async with launch_app(finished_simulation, size=(200, 45)) as driver:
        await driver.press("3")
        await driver.wait_for_text("factions", within="KeyFooter")
        await driver.press("2")
        await driver.wait_for_no_text("factions", within="KeyFooter")
        await driver.click_text("? help")
        await driver.wait_until(lambda: driver.app.screen.is_modal)
