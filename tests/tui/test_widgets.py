"""The lists, pages, tables and backdrops, in a minimal app."""

from contextlib import asynccontextmanager

import pytest
from textual.app import App
from textual.widgets import Static

from swarmfish_tui.analysis.table import ResultTable
from swarmfish_tui.tui.base_screen import BaseScreen
from swarmfish_tui.tui.render.lines import make_span
from swarmfish_tui.tui.widgets.item_list import ItemList
from swarmfish_tui.tui.widgets.page_view import PageView
from swarmfish_tui.tui.widgets.result_table import ResultTableView
from swarmfish_tui.tui.widgets.virtual_list import locate_thumb
from tests.tui.app_driver import AppDriver

MARKUP = "[/oops][b]"


class WidgetApp(App):
    CSS = "ItemList, ResultTableView { height: 1fr; border: none; }"

    def __init__(self, widget):
        super().__init__()
        self.widget = widget
        self.selection_count = 0

    def compose(self):
        yield self.widget

    def on_option_list_option_selected(self):
        self.selection_count += 1

    def on_result_table_view_row_double_clicked(self):
        self.selection_count += 1


class ListWithHeadings(ItemList):
    def is_selectable(self, item):
        return not item.startswith("#")


@asynccontextmanager
async def mount_widget(widget):
    app = WidgetApp(widget)
    async with app.run_test(size=(40, 10)) as pilot:
        yield AppDriver(app, pilot)


def render_text(text, width, styles):
    return [[make_span(line)] for line in text.splitlines()]


async def test_list_cursor_skips_headings_and_does_not_wrap():
    item_list = ListWithHeadings(render_text)
    async with mount_widget(item_list) as driver:
        item_list.set_items(["first", "# heading", "last"])
        await driver.press("up")
        assert item_list.highlighted_item == "first"
        await driver.press("j", "j")
        assert item_list.highlighted_item == "last"
        await driver.wait_for_text("▎last")
        assert "▎first" not in driver.screen_text


async def test_list_cursor_stays_selectable_when_items_are_removed():
    item_list = ListWithHeadings(render_text, empty_text=MARKUP)
    async with mount_widget(item_list) as driver:
        item_list.set_items(["a", "b", "c"], highlighted_index=2)
        item_list.set_items(["a", "# heading"])
        assert item_list.highlighted_item == "a"
        item_list.set_items([])
        await driver.press("down", "pagedown", "G")
        await driver.wait_for_text(MARKUP)
        assert item_list.highlighted_item is None


async def test_list_scrolls_through_an_item_taller_than_the_viewport():
    item_list = ItemList(render_text, has_separators=True)
    tall_item = "\n".join(f"line {index}" for index in range(14))
    async with mount_widget(item_list) as driver:
        item_list.set_items(["first", tall_item, "last"])
        await driver.press("j", "j", "j")
        await driver.wait_for_text("line 13")
        assert item_list.highlighted_item == tall_item
        await driver.press("j")
        assert item_list.highlighted_item == "last"


async def test_list_selects_only_on_double_click():
    item_list = ItemList(render_text)
    async with mount_widget(item_list) as driver:
        item_list.set_items(["first", MARKUP])
        await driver.wait_for_text(MARKUP)
        await driver.pilot.click(offset=(3, 1))
        assert item_list.highlighted_item == MARKUP
        assert driver.app.selection_count == 0
        await driver.pilot.double_click(offset=(3, 1))
        await driver.wait_until(lambda: driver.app.selection_count == 1)


async def test_page_view_scrolls_and_renders_changed_data():
    lines = [f"line {index}" for index in range(30)]
    page_view = PageView(lambda width, styles: render_text("\n".join(lines), width, styles))
    async with mount_widget(page_view) as driver:
        await driver.press("G")
        await driver.wait_for_text("line 29")
        lines[0] = MARKUP
        page_view.refresh_page()
        await driver.press("g")
        await driver.wait_for_text(MARKUP)


async def test_table_pages_and_keeps_its_cursor_after_a_resize():
    rows = [(f"act-1-{index}", f"{MARKUP} {MARKUP}") for index in range(200)]
    view = ResultTableView(ResultTable("Posts", ("id", MARKUP), rows))
    async with mount_widget(view) as driver:
        await driver.wait_for_text("act-1-0", MARKUP)
        await driver.press(*["pagedown"] * 5)
        await driver.wait_for_no_text("act-1-0")
        await driver.press("G")
        await driver.wait_for_text("act-1-199")
        await driver.pilot.resize_terminal(30, 10)
        await driver.wait_for_no_text(f"{MARKUP} {MARKUP}")
        await driver.wait_for_text("act-1-199")
        assert view.highlighted_action_id == "act-1-199"


async def test_table_opens_a_row_only_on_double_click():
    view = ResultTableView(ResultTable("Posts", ("id",), [("act-1-1",), ("act-1-2",)]))
    async with mount_widget(view) as driver:
        await driver.wait_for_text("act-1-2")
        await driver.pilot.click(offset=(2, 2))
        assert driver.app.selection_count == 0
        await driver.pilot.double_click(offset=(2, 3))
        await driver.wait_until(lambda: driver.app.selection_count == 1)
        assert view.highlighted_action_id == "act-1-2"


@pytest.mark.parametrize("columns", [(), ("id",)])
async def test_empty_table_accepts_navigation_keys(columns):
    view = ResultTableView(ResultTable("Posts", columns, []))
    async with mount_widget(view) as driver:
        await driver.press("down", "pagedown", "pageup", "G", "g")
        assert view.highlighted_action_id is None


async def test_rendered_lines_follow_a_theme_change():
    colors = []

    def render_item(text, width, styles):
        colors.append(styles.text.color)
        return render_text(text, width, styles)

    item_list = ItemList(render_item)
    async with mount_widget(item_list) as driver:
        item_list.set_items(["first"])
        await driver.wait_for_text("first")
        driver.app.theme = "textual-light"
        await driver.wait_until(lambda: colors[-1] != colors[0])


@pytest.mark.parametrize(
    ("rows_above", "rows_below", "expected"),
    [
        (0, 0, range(0)),
        (0, 50, range(5)),
        (50, 0, range(5, 10)),
        (0, 0.5, range(9)),
        (0, 99.5, range(1)),
    ],
)
def test_scrollbar_thumb_is_proportional_to_the_visible_rows(rows_above, rows_below, expected):
    thumb = locate_thumb(rows_above=rows_above, rows_below=rows_below, row_count=100, height=10)
    assert thumb == expected


class RightAlignedScreen(BaseScreen):
    DEFAULT_CSS = "RightAlignedScreen Static { text-align: right; }"

    def compose(self):
        yield Static("right edge")


async def test_backdrop_of_two_dialogs_follows_a_resize():
    async with mount_widget(Static()) as driver:
        await driver.app.push_screen(RightAlignedScreen())
        for _ in range(2):
            dialog = BaseScreen()
            dialog.styles.background = "black 50%"
            await driver.app.push_screen(dialog)
            await driver.pilot.pause(0.05)
        await driver.pilot.resize_terminal(30, 10)
        await driver.pilot.pause(0.1)
        assert "right&#160;edge" in driver.app.export_screenshot(simplify=True)
