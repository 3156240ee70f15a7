"""After a deliberate change, run with --snapshot-update and look at the changed SVG files."""

import re

import pytest
from syrupy.extensions.image import SVGImageSnapshotExtension

from swarmfish_tui import Workspace
from swarmfish_tui.tui.app import SwarmfishApp
from tests.fakes.synthetic import write_simulation
from tests.tui.app_driver import AppDriver


@pytest.mark.parametrize(
    ("size", "theme", "keys"),
    [
        pytest.param((80, 24), "dark", ["1", "g"], id="small"),
        pytest.param((130, 36), "light", ["1", "g"], id="light"),
        pytest.param((100, 30), "dark", ["1", "g", "4", "z"], id="graph"),
    ],
)
async def test_simulation_screen_matches_snapshot(snapshot, project, size, theme, keys):
    write_simulation(project, agents=5, rounds=6)
    workspace = Workspace(settings={"tui.theme": f"swarmfish-{theme}"})
    app = SwarmfishApp(workspace, workspace.open())
    async with app.run_test(size=size) as pilot:
        driver = AppDriver(app, pilot)
        await driver.wait_for_screen("SimulationScreen")
        for key in keys:
            await driver.press(key)
            driver.session.flush_changes()
        await pilot.pause()
        await pilot.wait_for_scheduled_animations()
        screenshot = re.sub(r"terminal-\d+-", "terminal-", app.export_screenshot())
    assert screenshot == snapshot(extension_class=SVGImageSnapshotExtension)
