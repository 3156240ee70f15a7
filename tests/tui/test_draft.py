import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from swarmfish_tui.tui.state.draft_markup import Annotation, DraftMarkup
from tests.conftest import TOPIC
from tests.fakes.server import ErrorResponse
from tests.helpers import patch_replies
from tests.tui.app_driver import ReplyGate

UNTRUSTED_TEXT = "[/oops][link=x]\x1b[31m$x"
DRAFT = f"{TOPIC}\n\n夜班工人不能豁免。The change starts in May. {UNTRUSTED_TEXT}"
QUOTES = ("raise its prices", "", "夜班工人", "raise its prices")


def use_short_list(reply, request):
    del reply["objections"][9:]
    for index, objection in enumerate(reply["objections"]):
        objection["text"] = f"Complaint {index + 1} {UNTRUSTED_TEXT}"
        objection["quote"] = QUOTES[index] if index < len(QUOTES) else ""
    reply["welcomed"] = [reply["welcomed"][0] | {"text": "A clear reason", "quote": "Reader Pro"}]
    if "Complaint 1" in request.prompt:  # The follow-up call adds only duplicate objections.
        reply["welcomed"] = []


async def wait_for_selection(driver, objection_id):
    await driver.wait_until(lambda: driver.session.list_item_id == objection_id)
    driver.session.flush_changes()
    await driver.pilot.pause(0)


@given(
    st.text(alphabet="ab. 夜。\n\t\x1b", max_size=60),
    st.lists(st.tuples(st.integers(0, 60), st.integers(1, 20)), max_size=4),
    st.integers(2, 12),
)
def test_markup_preserves_the_draft_and_fits_the_width(draft, ranges, width):
    markup = DraftMarkup(draft)
    quotes = [markup.source[start : start + length] for start, length in ranges]
    markup.set_annotations([Annotation(f"obj-{i}", quote, "¹") for i, quote in enumerate(quotes)])
    lines = [markup.text[slice(*span)] for span in markup.wrap_lines(width)]
    assert all(cell_len(line) <= width for line in lines)
    assert "".join("".join(lines).replace("¹", "").split()) == "".join(markup.source.split())
    for passage in markup.quoted_passages:
        assert markup.text[slice(*passage.marker_span)] == "¹"
        marked_text = markup.text[slice(*passage.span)].replace("¹", "")
        assert "".join(marked_text.split()) == "".join(markup.get_source_text(passage).split())


async def test_list_is_built_after_a_retry_then_navigated_and_edited(launch_app, workspace, server):
    simulation = await workspace.create(workspace.draft(DRAFT, agents=2, rounds=1))
    server.script = lambda request, text: ErrorResponse(402, "no credit")
    async with launch_app(simulation, size=(80, 24), ready="Press L to build one") as driver:
        await driver.press("L")
        await driver.wait_for_screen("ChoiceDialog")
        server.script = patch_replies("objections", use_short_list)
        await driver.press("enter")
        await driver.wait_for_text("● listed", "9 objections", "prices¹ ⁴", "工人³", "Pro✓")
        await driver.wait_for_text("Complaint 1 [/oops][link=x]", "Would accept")
        assert "\x1b" not in driver.screen_text
        assert not simulation.world.personas

        await driver.click_text("prices¹")
        await wait_for_selection(driver, "obj-4")
        await driver.click_text("prices¹")
        await wait_for_selection(driver, "obj-1")
        await driver.press("j")
        await wait_for_selection(driver, "obj-4")
        await driver.press("j")
        await driver.wait_for_text("A clear reason", within="ObjectionPane")
        await driver.press("n", "j", "a")
        await driver.wait_for_screen("AddObjectionDialog")
        await driver.press("enter")
        await driver.wait_for_text("The objection is empty")
        await driver.paste_text("May is too soon")
        await driver.press("enter")
        await driver.wait_for_text("in May.¹⁰", "added by you")

        await driver.press("right", "K")
        await driver.wait_for_text("in May.⁹")
        await driver.press("g", "d")
        await driver.wait_for_text("prices³", "1 dismissed")
        await driver.press("m")
        await driver.wait_for_screen("PickerDialog")
        await driver.press("enter")
        await wait_for_selection(driver, "obj-3")
        await driver.press("G", "d")
        await driver.wait_for_no_text("dismissed")
        await driver.press("escape")
        await driver.wait_for_screen("HomeScreen")
        await driver.wait_for_text("● listed")

        driver.app.show_simulation(workspace.open())
        await driver.wait_for_screen("DraftScreen")
        await driver.press("c")
        await driver.wait_for_screen("ChoiceDialog")
        await driver.press("enter")
        await driver.wait_for_text("Interview with", "closest by role")
        assert driver.session.world.get_stance(driver.session.agent_id) < 0
    stored = workspace.open().objections.read()
    assert [item.number for item in stored.open_objections] == [3, 4, 5, 6, 7, 8, 10, 9, 1]
    assert stored.get_objection("obj-10").quote == "The change starts in May."


async def test_rehearsal_links_objections_posts_and_agents(launch_app, create_simulation):
    simulation = await create_simulation(agents=3, rounds=1)
    async with launch_app(simulation, ready="25 objections") as driver:
        await driver.accept_cast()
        await driver.wait_for_text("finished", "New objection · o shows the list")
        session = driver.session
        new_objection = simulation.world.objections.get_objection("obj-26")
        post = simulation.world.actions[new_objection.action_ids[0]]
        driver.app.screen.jump_to_post(post.id)
        await driver.press("o")
        await driver.wait_for_screen("DraftScreen")
        assert post.id in session.selected_objection.action_ids

        session.select_list_item(new_objection.id)
        await driver.wait_for_text("first raised in round 1", f"{post.agent_name}, round 1")
        await driver.press("c")
        await driver.wait_for_text(f"Interview with {post.agent_name}")
        await driver.press("enter")
        await driver.wait_for_text("pin and share")
        await driver.press("ctrl+s")
        await driver.wait_for_text("A pinned answer is shareable")
        assert session.selected_objection.pinned_answers[0].agent_id == post.agent_id

        await driver.press("escape", "u")
        await driver.wait_until(lambda: not session.selected_objection.pinned_answers)
        await driver.press("r")
        await driver.wait_for_text("No report yet")
        await driver.press("escape", "enter")
        await driver.wait_for_screen("SimulationScreen")
        await driver.wait_for_text("esc shows all", within="Feed")
        assert driver.feed.current_action is post
        assert session.agent_id == post.agent_id

        driver.app.clear_notifications()
        await driver.press("o", "[")
        await driver.wait_for_text("round 0/1", "25 open")
        assert "Taken up by" not in driver.screen_text


@pytest.mark.parametrize(
    ("is_recorded", "expected_text"), [(True, "It is read-only"), (False, "Press L to build one")]
)
async def test_simulation_without_a_list_offers_one_only_if_writable(
    launch_app, finished_simulation, monkeypatch, is_recorded, expected_text
):
    monkeypatch.setattr(type(finished_simulation.runtime), "is_recorded", is_recorded)
    async with launch_app(finished_simulation) as driver:
        await driver.press("o")
        await driver.wait_for_text(expected_text)
        assert ("L list objections" in driver.screen_text) != is_recorded


async def test_stopped_list_resumes_and_a_pending_interview_offers_casting(
    launch_app, workspace, server
):
    simulation = await workspace.create(workspace.draft(TOPIC, agents=2, rounds=1))
    gate = ReplyGate(server, "objections", after=1)
    async with launch_app() as driver:
        driver.app.show_simulation(simulation, autocast=True)
        await driver.wait_for_text("▶ listing", "10 objections")
        await driver.press("x")
        await driver.wait_for_text("■ stopped")
        driver.app.show_simulation(workspace.open())
        await driver.wait_for_text("was stopped before it was finished")
        await driver.press("L")
        await driver.wait_for_text("▶ listing", "10 objections")
        await driver.press("c")
        gate.release()
        await driver.wait_for_text("Cast it now?")
        assert len(driver.session.objections.open_objections) == 25
