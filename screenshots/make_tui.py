"""Take a screenshot of each screen of the app, from the recorded run. Needs Chromium.

python screenshots/make_tui.py [--into DIRECTORY] [--size 160x45] [--theme NAME] [SCENE...]
"""

import argparse
import asyncio
import html
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from rich.cells import cell_len

sys.path.insert(0, str(Path(__file__).parent.parent))

from swarmfish_tui import Workspace
from swarmfish_tui.api.recorded_runs import copy_recorded_run, list_recorded_runs, open_recorded_run
from swarmfish_tui.domain.metadata import SimulationStatus
from swarmfish_tui.tui.app import SwarmfishApp
from tests.tui.app_driver import AppDriver

CELL_WIDTH = 9
CELL_HEIGHT = 19
MARGIN = 14
TEXT_BASELINE = 14
UNDERLINE_OFFSET = 17
BRAILLE_CODE_POINTS = range(0x2800, 0x2900)
LOWER_BLOCK_CODE_POINTS = range(0x2581, 0x2589)
LEFT_BLOCK_CODE_POINTS = range(0x2589, 0x2590)
BOX_DRAWING_CODE_POINTS = range(0x2500, 0x2580)
BRAILLE_DOT_POSITIONS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
PROVIDER_VARIABLE_PREFIXES = ("ANTHROPIC_", "OPENAI_", "OPENROUTER_", "OLLAMA_", "SWARMFISH_")


async def open_simulation(driver, simulation):
    """Show `simulation`, and select the agent whose stance changed most."""
    driver.app.show_simulation(simulation)
    await driver.wait_for_screen("SimulationScreen")
    world = simulation.world

    def measure_stance_change(agent_id):
        return abs(world.get_stance(agent_id) - world.get_stance(agent_id, as_of=0))

    driver.session.select_agent(max(world.personas, key=measure_stance_change))


async def pause_replay(driver, simulation):
    def is_mid_round():
        live_round = driver.session.live_round
        return live_round and len(live_round.actions) > 1 and live_round.partial_texts

    await open_simulation(driver, simulation)
    await driver.press("[", "R")
    await driver.wait_until(is_mid_round)
    await asyncio.sleep(0.5)
    await driver.press("space")


async def select_home_entry(driver, simulation):
    await driver.press("down", "down")


async def open_new_simulation_form(driver, simulation):
    driver.app.screen.action_create_simulation(driver.app.state.workspace.list_examples()[0])
    await driver.wait_for_screen("NewSimulationScreen")


async def open_cast_review(driver, simulation):
    """Show the recorded cast in its state before the first round."""
    for path in (simulation.path / "rounds").iterdir():
        path.unlink()
    simulation.store.update_metadata(
        simulation.meta, status=SimulationStatus.INITIALIZED, rounds_completed=0
    )
    driver.app.show_simulation(driver.app.state.workspace.open(simulation.id), autoplay=True)
    await driver.wait_for_screen("ReviewScreen")


async def open_inject_dialog(driver, simulation):
    simulation.interventions.inject("A leaked memo shows that the decision was made a year ago.")
    await open_simulation(driver, simulation)
    await driver.press("i")
    await driver.wait_for_screen("InjectDialog")
    await driver.paste_text("A rival announces that it will do the opposite.")


async def open_interview(driver, simulation):
    await open_simulation(driver, simulation)
    history = simulation.interviews.history()
    if history:
        driver.session.select_agent(history[-1].agent_id)
    is_whole_cast = {message.agent_id for message in history} == set(simulation.world.personas)
    await driver.press("C" if is_whole_cast else "c")
    await driver.wait_for_screen("InterviewScreen")


async def open_report(driver, simulation):
    await open_simulation(driver, simulation)
    await driver.press("r")
    await driver.wait_for_screen("ReportScreen")


async def zoom_graph(driver, simulation):
    await open_simulation(driver, simulation)
    await driver.press("4", "z")


async def zoom_sentiment(driver, simulation):
    await open_simulation(driver, simulation)
    await driver.press("3", "z")


@dataclass(frozen=True)
class Scene:
    set_up: Callable
    size: tuple[int, int] = (160, 45)
    theme: str = "swarmfish-dark"


SCENES = {
    "simulation": Scene(open_simulation),
    "simulation-light": Scene(open_simulation, theme="swarmfish-light"),
    "simulation-80x24": Scene(open_simulation, size=(80, 24)),
    "simulation-200x60": Scene(open_simulation, size=(200, 60)),
    "replay": Scene(pause_replay),
    "home": Scene(select_home_entry, size=(130, 36)),
    "new": Scene(open_new_simulation_form, size=(110, 34)),
    "review": Scene(open_cast_review, size=(120, 32)),
    "inject": Scene(open_inject_dialog, size=(130, 36)),
    "interview": Scene(open_interview, size=(130, 36)),
    "report": Scene(open_report),
    "graph-inspector": Scene(zoom_graph, size=(140, 40)),
    "sentiment": Scene(zoom_sentiment, size=(140, 40)),
}


def render_rectangle(x, y, *, width=CELL_WIDTH, height=CELL_HEIGHT, color):
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{color}"/>'


def render_glyph(character, x, y, *, color, style):
    """Return SVG for `character`. Braille and blocks are shapes, so that adjacent cells connect."""
    code_point = ord(character)
    if code_point in BRAILLE_CODE_POINTS:
        return "".join(
            f'<circle cx="{x + (column + 0.5) * CELL_WIDTH / 2}" '
            f'cy="{y + (row + 0.5) * CELL_HEIGHT / 4}" r="1.5" fill="{color}"/>'
            for bit, (column, row) in enumerate(BRAILLE_DOT_POSITIONS)
            if code_point >> bit & 1
        )
    if code_point in LOWER_BLOCK_CODE_POINTS:
        height = (LOWER_BLOCK_CODE_POINTS.index(code_point) + 1) * CELL_HEIGHT / 8
        return render_rectangle(x, y + CELL_HEIGHT - height, height=height, color=color)
    if code_point in LEFT_BLOCK_CODE_POINTS:
        width = (LEFT_BLOCK_CODE_POINTS.stop - code_point) * CELL_WIDTH / 8
        return render_rectangle(x, y, width=width, color=color)
    if character == "▐":
        return render_rectangle(x + CELL_WIDTH / 2, y, width=CELL_WIDTH / 2, color=color)
    font_flags = {
        'font-weight="bold"': style.bold and code_point not in BOX_DRAWING_CODE_POINTS,
        'font-style="italic"': style.italic,
        'text-decoration="line-through"': style.strike,
    }
    attributes = " ".join(attribute for attribute, is_set in font_flags.items() if is_set)
    return (
        f'<text x="{x + cell_len(character) * CELL_WIDTH / 2}" y="{y + TEXT_BASELINE}" '
        f'fill="{color}" {attributes}>{html.escape(character)}</text>'
    )


def get_hex_colors(style, default):
    """Return the foreground and the background color of `style`."""
    colors = [
        color.get_truecolor().hex if color else default for color in (style.color, style.bgcolor)
    ]
    return colors[::-1] if style.reverse else colors


def render_html(driver):
    """Position each character in its own cell, so that no fallback font can shift a line."""
    theme = driver.app.current_theme
    backgrounds = []
    glyphs = []
    for row, strip in enumerate(driver.render_screen()):
        x = 0
        y = row * CELL_HEIGHT
        for text, style, _ in strip:
            foreground, background = get_hex_colors(style, default=theme.background)
            text_width = cell_len(text) * CELL_WIDTH
            backgrounds.append(render_rectangle(x, y, width=text_width, color=background))
            if style.underline:
                glyphs.append(
                    render_rectangle(
                        x, y + UNDERLINE_OFFSET, width=text_width, height=1, color=foreground
                    )
                )
            for character in text:
                if character != " ":
                    glyphs.append(render_glyph(character, x, y, color=foreground, style=style))
                x += cell_len(character) * CELL_WIDTH
    width = driver.app.size.width * CELL_WIDTH
    height = driver.app.size.height * CELL_HEIGHT
    return (
        f'<meta charset="utf-8"><body style="margin:{MARGIN}px;overflow:hidden;'
        f'background:{theme.surface}"><svg width="{width}" height="{height}" '
        "font-family=\"'Fira Code','DejaVu Sans Mono',monospace\" font-size=\"15\" "
        f'text-anchor="middle">{"".join(backgrounds + glyphs)}</svg>'
    )


def write_screenshot(page_html, *, size, output_path, temporary_directory):
    page_path = temporary_directory / "page.html"
    page_path.write_text(page_html, encoding="utf-8")
    column_count, row_count = size
    window_width = column_count * CELL_WIDTH + 2 * MARGIN
    window_height = row_count * CELL_HEIGHT + 2 * MARGIN
    flags = [
        "--headless",
        "--disable-background-networking",
        "--disable-gpu",
        "--disable-lcd-text",
        "--force-device-scale-factor=1.5",
        f"--window-size={window_width},{window_height}",
        f"--user-data-dir={temporary_directory / 'browser'}",
        f"--screenshot={output_path}",
    ]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium does not start as root otherwise.
    subprocess.run(["chromium", *flags, page_path.as_uri()], check=True, capture_output=True)


async def render_scene(scene, workspace_root):
    shutil.rmtree(workspace_root, ignore_errors=True)
    workspace_root.mkdir()
    workspace = Workspace(workspace_root, model="local", settings={"tui.theme": scene.theme})
    simulation = copy_recorded_run(open_recorded_run(workspace, list_recorded_runs()[0].sim_id))
    app = SwarmfishApp(workspace)
    async with app.run_test(size=scene.size) as pilot:
        driver = AppDriver(app, pilot)
        await driver.wait_for_text("Examples")
        await scene.set_up(driver, simulation)
        await pilot.pause(0.6)
        return render_html(driver)


def isolate_environment(home_directory):
    for name in list(os.environ):
        if name == "NO_COLOR" or name.startswith(PROVIDER_VARIABLE_PREFIXES):
            del os.environ[name]
    os.environ.update(HOME=str(home_directory), SWARMFISH_HOME=str(home_directory / "settings"))


def parse_size(text):
    column_count, row_count = text.split("x")
    return int(column_count), int(row_count)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene_names", nargs="*", metavar="SCENE", help=", ".join(SCENES))
    parser.add_argument("--into", dest="output_directory", type=Path, default=Path(__file__).parent)
    parser.add_argument("--size", type=parse_size)
    parser.add_argument("--theme")
    options = parser.parse_args()
    options.output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory_name:
        temporary_directory = Path(directory_name)
        isolate_environment(temporary_directory)
        for name in options.scene_names or SCENES:
            scene = SCENES[name]
            scene = replace(
                scene, size=options.size or scene.size, theme=options.theme or scene.theme
            )
            write_screenshot(
                asyncio.run(render_scene(scene, temporary_directory / "announcements")),
                size=scene.size,
                output_path=options.output_directory.resolve() / f"{name}.png",
                temporary_directory=temporary_directory,
            )


if __name__ == "__main__":
    main()
