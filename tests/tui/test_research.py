import pytest

from tests.conftest import TOPIC
from tests.fakes.research_replies import PAGE_URL, FakeSearchServer
from tests.tui.app_driver import ReplyGate
from tests.tui.test_new import open_form


@pytest.fixture
def server():
    with FakeSearchServer() as search_server:
        yield search_server


@pytest.mark.parametrize("size", [(140, 40), (80, 24)])
async def test_workers_show_progress_and_their_brief_seeds_the_cast(launch_app, server, size):
    server.results[0]["content"] = "[b]Nora Finch[/b] leads a boycott."
    gate = ReplyGate(server, "calls", after=1)
    async with launch_app(size=size) as driver:
        await open_form(driver, draft=TOPIC, agents="3", sources=server.url)
        await driver.wait_for_text("with research", "Find objections")
        await driver.press("ctrl+s")
        await driver.wait_for_text(
            "What of part 1?", "working", "1 finding", "[b]Nora", within="#workers"
        )
        await driver.wait_for_text(
            "Researching with 2 workers", "1 of 2 done", "search: What of part"
        )
        gate.release()
        await driver.wait_for_text("● ready")
        sources = {entity.name: entity.sources for entity in driver.session.world.entities}
        assert sources["Nora Finch"] == [PAGE_URL]
        assert sources["Mara Quill"] == []


async def test_draft_is_preserved_if_web_search_is_unavailable(launch_app, server):
    async with launch_app() as driver:
        await open_form(driver, draft=TOPIC)
        await driver.pilot.click("#research")
        await driver.press("ctrl+s")
        await driver.wait_for_text("has no web search")
        await driver.press("escape")
        await driver.wait_for_text("Harbor Books", within="#draft")
        assert not server.requests


async def test_escape_cancels_research(launch_app, server, workspace, project):
    (project / "notes.txt").write_text("FACT Readers are restless.")
    gate = ReplyGate(server, "findings")
    async with launch_app() as driver:
        await open_form(driver, draft=TOPIC, sources="notes.txt")
        await driver.wait_for_text("with research")
        await driver.press("ctrl+s")
        await gate.wait_until_reached(driver)
        await driver.press("escape")
        await driver.wait_until(lambda: driver.is_idle)
        await driver.wait_for_text("Harbor Books", within="#draft")
        assert not workspace.simulations()
        assert not server.get_requests("answer")
