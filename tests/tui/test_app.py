import json
import re
import subprocess
import sys
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from textual import events

from swarmfish_tui.tui import bindings
from swarmfish_tui.tui.preload import preload_modules
from swarmfish_tui.tui.render.lines import fit_line, make_span, measure_line, wrap_paragraph
from tests.fakes.server import StreamResponse

UNTRUSTED_TEXT = "[/oops][link=x]\x1b[31m$x"
EXPECTED_MARKUP = "[/oops][link=x]"


async def test_markup_and_escapes_are_literal_on_every_screen(
    launch_app, create_simulation, server, workspace
):
    simulation = await create_simulation(rounds=1, play=True, agents=2)
    simulation.interventions.inject(UNTRUSTED_TEXT)
    workspace.rename(simulation.id, UNTRUSTED_TEXT)
    text_field_pattern = re.compile(
        r'"(name|agent_name|content|headline|proposition|role|description|fact|current_mood)": "'
    )
    for path in simulation.path.rglob("*.json"):
        if path.name not in ("meta.json", "ontology.json"):
            modified_json = text_field_pattern.sub(
                lambda match: match[0] + json.dumps(UNTRUSTED_TEXT)[1:-1], path.read_text()
            )
            path.write_text(modified_json)
    simulation.store.report_path.write_text(f"{UNTRUSTED_TEXT} [act-1-1]")
    server.script = lambda request, text: StreamResponse(UNTRUSTED_TEXT)

    async def assert_text_is_literal(*keys, screen="SimulationScreen", within=None):
        await driver.press(*keys)
        await driver.wait_for_screen(screen)
        await driver.wait_for_text(EXPECTED_MARKUP, within=within)
        assert "\x1b" not in driver.screen_text

    async with launch_app(workspace.open(), size=(200, 50)) as driver:
        for pane in ("StatusBar", "Roster", "Feed", "Sentiment", "GraphInspector"):
            await assert_text_is_literal(within=pane)
        await assert_text_is_literal("a", "4", "enter", "z")
        await assert_text_is_literal("z", "1", "enter", screen="ViewerDialog", within="PageView")
        await assert_text_is_literal("escape", "I", screen="InjectDialog", within="Select")
        await assert_text_is_literal(screen="InjectDialog", within="EventList")
        await assert_text_is_literal("escape", "r", screen="ReportScreen", within="ReportDocument")
        await assert_text_is_literal("escape", "c", screen="InterviewScreen", within="Input")
        await driver.paste_text(UNTRUSTED_TEXT)
        await driver.wait_for_text(EXPECTED_MARKUP + "$x", within="Input")
        assert "\x1b" not in driver.screen_text
        await assert_text_is_literal("enter", screen="InterviewScreen", within="PageView")
        await driver.wait_until(lambda: driver.is_idle)
        driver.app.notify(UNTRUSTED_TEXT)
        driver.app.show_home()
        await assert_text_is_literal(screen="HomeScreen", within="HomeEntryList")


@given(st.text(), st.integers(2, 40))
def test_any_text_fits_its_width(text, width):
    assert all(measure_line(line) <= width for line in wrap_paragraph(text, width))
    assert measure_line(fit_line([make_span(text)], width)) == width


async def test_keys_are_remapped_and_help_shows_them(launch_app, finished_simulation, workspace):
    workspace.configure({"tui": {"keys": {"simulation.earlier": "b", "feed.typo": "u"}}})
    async with launch_app(finished_simulation, size=(140, 60)) as driver:
        await driver.wait_for_text("b earlier", "there is no action 'feed.typo'")
        await driver.press("[", "b")
        await driver.wait_for_text("round 4/5")
        await driver.press("?")
        await driver.wait_for_text("Help: Feed", "private thoughts", "simulation.earlier")
        assert re.search(r" b +Go back one round", driver.screen_text)
        await driver.press("escape", "4", "?")
        await driver.wait_for_text("Help: Graph")


async def test_text_typed_ahead_of_a_dialog_does_not_trigger_bindings(
    launch_app, create_simulation
):
    simulation = await create_simulation()
    async with launch_app(simulation) as driver:
        await driver.wait_for_screen("SimulationScreen")
        for letter in "iquiz":
            driver.app.post_message(events.Key(letter, letter))
        await driver.wait_for_screen("InjectDialog")
        await driver.wait_for_text("quiz", within="#event")


async def test_the_palette_reaches_an_unfocused_panes_action(launch_app, finished_simulation):
    async with launch_app(finished_simulation) as driver:
        await driver.run_command("Sort the agents")
        await driver.wait_for_text("by stance")


async def test_the_theme_is_set_and_switched(launch_app, workspace):
    workspace.configure({"tui.theme": "swarmfish-light"})
    async with launch_app() as driver:
        assert not driver.app.current_theme.dark
        light_style = driver.app.screen.theme_styles.text
        await driver.press("T")
        assert driver.app.theme == "swarmfish-dark"
        assert driver.app.screen.theme_styles.text != light_style


async def test_no_color_draws_only_greys(launch_app, finished_simulation, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with launch_app(finished_simulation) as driver:
        await driver.wait_for_text("▲", "▼", "μ")
        styles = {segment.style for strip in driver.render_screen() for segment in strip}
    colors = {color for style in styles for color in (style.color, style.bgcolor) if color}
    triplets = {color.triplet for color in colors if color.triplet}
    assert triplets
    assert [triplet for triplet in triplets if len(set(triplet)) > 1] == []


async def test_every_pane_survives_any_size_and_zoom(launch_app, finished_simulation):
    async with launch_app(finished_simulation, size=(80, 24)) as driver:
        await driver.wait_for_text(
            "1 Agents", "2 Feed", "3 Sentiment", "4 Graph", "synthetic", "? help"
        )
        await driver.press("z")
        for size in ((200, 60), (24, 8), (80, 24)):
            await driver.pilot.resize_terminal(*size)
            for pane_key, title in enumerate(("Agents", "Feed", "Sentiment", "Graph"), 1):
                await driver.press(str(pane_key))
                await driver.wait_for_text(f"{pane_key} {title}")


async def test_a_run_without_a_proposition_is_labeled_plain_sentiment(
    launch_app, finished_simulation
):
    finished_simulation.meta.proposition = ""
    async with launch_app(finished_simulation) as driver:
        await driver.wait_for_text("plain sentiment", "negative", within="Sentiment")
        assert "Stance on" not in driver.screen_text


def test_the_manual_lists_every_binding_id():
    manual = (Path(__file__).parents[2] / "docs" / "tui.md").read_text()
    assert [key for key in bindings.BINDING_SPECS if f"`{key}`" not in manual] == []


def test_the_first_paint_needs_no_heavy_library():
    code = "import sys, swarmfish_tui.tui.app, swarmfish_tui.tui.screens.home; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"anthropic", "openai", "networkx", "numpy", "jinja2"} & set(module_names)


def test_every_preloaded_module_exists():
    preload_modules()


async def test_every_binding_of_the_simulation_screen_has_an_action(
    launch_app, finished_simulation
):
    async with launch_app(finished_simulation) as driver:
        screen = driver.app.screen
        missing_ids = [
            binding.id
            for node in (driver.app, screen, *screen.query("*"))
            for binding in bindings.get_node_bindings(node)
            if not hasattr(node, f"action_{binding.action.partition('(')[0]}")
        ]
    assert missing_ids == []
