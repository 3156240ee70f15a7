from contextlib import asynccontextmanager

import pytest

from swarmfish_tui.config import paths
from swarmfish_tui.tui.app import SwarmfishApp
from swarmfish_tui.tui.screens.draft import DraftScreen
from tests.fakes.synthetic import write_simulation
from tests.tui.app_driver import AppDriver


@pytest.fixture
def launch_app(workspace):
    """`async with launch(simulation) as driver:` runs the app. The default is the home screen.

    A simulation without rounds opens on its draft, which is closed unless `ready` is given.
    """

    @asynccontextmanager
    async def run_app(simulation=None, size=(140, 40), workspace=workspace, ready=None):
        app = SwarmfishApp(workspace, simulation)
        async with app.run_test(size=size, notifications=True) as pilot:
            driver = AppDriver(app, pilot)
            if simulation and not ready and isinstance(app.screen, DraftScreen):
                await driver.wait_for_screen("DraftScreen")
                app.screen.dismiss()
            await driver.wait_for_text(ready or ("Agents" if simulation else "Examples"))
            yield driver
            # A real exit cancels workers before it removes widgets. `run_test` does the reverse.
            app.workers.cancel_all()

    return run_app


@pytest.fixture
def finished_simulation(workspace, project):
    """A completed simulation of six agents and five rounds, written without a model."""
    write_simulation(project, agents=6, rounds=5)
    return workspace.open()


@pytest.fixture
async def recorded_run_directory(create_simulation, tmp_path, monkeypatch):
    """The directory of a run that replaces the bundled recorded run."""
    simulation = await create_simulation(play=True, rounds=2)
    scenarios = tmp_path / "scenarios"
    (scenarios / "recorded").mkdir(parents=True)
    monkeypatch.setattr(paths, "SCENARIOS_DIRECTORY", scenarios)
    return simulation.path.rename(scenarios / "recorded" / simulation.id)
