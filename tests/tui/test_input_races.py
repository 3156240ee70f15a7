import gc
import weakref

import pytest
from rich.style import Style
from textual.events import Click

from tests.fakes.synthetic import write_simulation


async def test_the_palette_survives_paging_and_clicks_during_a_refill(
    launch_app, finished_simulation
):
    async with launch_app(finished_simulation) as driver:
        await driver.press("ctrl+p")
        await driver.wait_for_screen("CommandPalette")
        command_list = driver.app.screen.query_one("CommandList")
        await driver.wait_until(lambda: command_list.option_count > 5)
        options = list(command_list.options)
        command_list.clear_options()
        command_list.post_message(
            Click(
                command_list,
                x=3,
                y=3,
                delta_x=0,
                delta_y=0,
                button=1,
                shift=False,
                meta=False,
                ctrl=False,
                style=Style(meta={"option": 3}),
            )
        )
        command_list.display = False
        await driver.wait_until(lambda: not command_list.scrollable_content_region)
        command_list.add_options(options)
        await driver.press("pagedown", "pageup", "escape")
        await driver.wait_for_screen("SimulationScreen")


@pytest.mark.parametrize("prefix", ["", "A "])
async def test_suggested_twists_do_not_take_typed_text(launch_app, create_simulation, prefix):
    simulation = await create_simulation()
    async with launch_app(simulation) as driver:
        await driver.press("i")
        await driver.wait_for_screen("InjectDialog")
        await driver.press("ctrl+t")
        await driver.paste_text(prefix)
        await driver.wait_until(lambda: driver.get_widget_text("EventList").count("twist  ") == 3)
        await driver.paste_text("flood")
        await driver.press("enter")
        await driver.wait_until(simulation.interventions.pending)
    assert [item.event for item in simulation.interventions.pending()] == [f"{prefix}flood"]


async def test_a_simulation_is_freed_after_it_is_closed(launch_app, workspace, project):
    write_simulation(project, agents=100, rounds=50)
    async with launch_app() as driver:
        driver.app.show_simulation(workspace.open())
        await driver.wait_for_text("Agents")
        world_reference = weakref.ref(driver.session.world)
        driver.app.show_home()

        def is_freed():
            gc.collect()
            return world_reference() is None

        await driver.wait_until(is_freed)
