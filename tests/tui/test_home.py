import shutil

from swarmfish_tui import Workspace
from swarmfish_tui.api.recent_workspaces import list_recent_workspaces, record_recent_workspace
from swarmfish_tui.domain.metadata import SimulationMetadata, SimulationStatus
from tests.fakes.synthetic import write_simulation
from tests.tui.app_driver import snapshot_directory


async def highlight_first_simulation(driver):
    entry_list = driver.app.screen.query_one("HomeEntryList")
    while not isinstance(entry_list.highlighted_item, SimulationMetadata):
        await driver.press("down")


async def test_home_lists_renames_and_deletes_a_simulation(
    launch_app, finished_simulation, workspace
):
    async with launch_app() as driver:
        await driver.wait_for_text("A synthetic run", "finished", "5/5", "synthetic · $0.00")
        await highlight_first_simulation(driver)
        await driver.wait_for_text("Will it be accepted?", within="#preview")
        await driver.press("e")
        await driver.answer_prompt("Spring prices")
        await driver.wait_for_screen("HomeScreen")
        await driver.wait_for_text("Spring prices")
        assert workspace.open().meta.scenario_name == "Spring prices"

        await driver.press("d")
        await driver.wait_for_screen("ChoiceDialog")
        await driver.press("enter")  # The safe answer has the focus.
        await driver.wait_for_screen("HomeScreen")
        assert finished_simulation.path.exists()
        await driver.press("d")
        await driver.wait_for_screen("ChoiceDialog")
        await driver.press("left", "enter")
        await driver.wait_for_screen("HomeScreen")
        await driver.wait_for_no_text("Spring prices")
        assert not finished_simulation.path.exists()


async def test_opening_has_no_side_effects_until_resumed(launch_app, create_simulation, server):
    simulation = await create_simulation(rounds=1, play=True)
    simulation.store.update_metadata(
        simulation.meta,
        status=SimulationStatus.PARTIAL,
        config=simulation.meta.config.merge_overrides({"simulation": {"max_rounds": 2}}),
    )
    request_count = len(server.requests)
    files = snapshot_directory(simulation.path)
    async with launch_app() as driver:
        await highlight_first_simulation(driver)
        await driver.press("enter")
        await driver.wait_for_text("stopped", "round 1/2", "space resumes")
        await driver.press("r", "escape", "escape")
        await driver.wait_for_screen("HomeScreen")
        await driver.wait_for_text("Your simulations")
        assert len(server.requests) == request_count
        assert snapshot_directory(simulation.path) == files
        await highlight_first_simulation(driver)
        await driver.press("space")
        await driver.wait_for_text("finished", "round 2/2")


async def test_opening_a_corrupt_simulation_names_the_file(launch_app, finished_simulation):
    (finished_simulation.path / "rounds" / "round-2.json").write_text("{")
    async with launch_app() as driver:
        await highlight_first_simulation(driver)
        await driver.press("enter")
        await driver.wait_for_screen("ChoiceDialog")
        assert "round-2.json is damaged" in driver.app.screen.text
        await driver.press("escape")
        await driver.wait_for_screen("HomeScreen")


async def test_switching_workspace_keeps_the_models_and_gateway(launch_app, workspace, tmp_path):
    other = tmp_path / "elsewhere"
    deleted_root = tmp_path / "deleted_root"
    for root in (other, deleted_root):
        write_simulation(root, agents=2, rounds=1)
        record_recent_workspace(Workspace(root))
    shutil.rmtree(deleted_root)
    assert list_recent_workspaces() == [other]
    async with launch_app() as driver:
        await driver.wait_for_text("Recent workspaces", "elsewhere")
        await driver.press("G", "enter")
        await driver.wait_for_text("A synthetic run")
        new_workspace = driver.app.state.workspace
        assert new_workspace.root == other
        assert new_workspace.gateway == workspace.gateway
        assert new_workspace.get_role_models() == workspace.get_role_models()
        await driver.press("w")
        await driver.answer_prompt("nowhere")
        await driver.wait_for_text("nowhere: no such folder")


async def test_recorded_run_is_read_only_until_copied(recorded_run_directory, launch_app, server):
    request_count = len(server.requests)
    files = snapshot_directory(recorded_run_directory)
    async with launch_app(ready="Watch a recorded run") as driver:
        await driver.press("down", "enter")
        await driver.wait_for_text("replay", "fake", "is writing")
        await driver.press("space")
        await driver.wait_for_text("paused")
        await driver.press("+", "+", "+", "+", "space")
        await driver.wait_for_text("recorded", "round 2/2", "Round 2")
        await driver.press("i")
        await driver.wait_for_text("This recording cannot be changed")
        await driver.press("enter")
        await driver.wait_for_text("finished", "round 2/2")
        assert driver.session.simulation.path.parent == driver.app.state.workspace.repository.path
    assert len(server.requests) == request_count
    assert snapshot_directory(recorded_run_directory) == files
