import json

from tests.api.test_background import CHECK_REPLY, MEMO
from tests.fakes.server import StreamResponse
from tests.helpers import override_first_replies


async def test_accepting_a_suggested_twist_schedules_it(
    launch_app, create_simulation, server, project
):
    (project / "memo.txt").write_text(MEMO)
    server.script = override_first_replies("discrepancies", StreamResponse(json.dumps(CHECK_REPLY)))
    simulation = await create_simulation(background=["memo.txt"])
    async with launch_app(simulation, size=(80, 24)) as driver:
        await driver.press("space")
        await driver.wait_for_text("2 discrepancies")
        await driver.press("b")
        await driver.wait_for_text("Contradiction (high)", "SecretBuyer")
        await driver.press("G", "enter")
        await driver.wait_for_text("Leak this in the next round?", "A leak shows a data deal.")
        assert not simulation.interventions.pending()
        await driver.pilot.click("#yes")
        await driver.wait_for_text("Accepted twist")
    assert simulation.interventions.pending()[0].event == "A leak shows a data deal."
