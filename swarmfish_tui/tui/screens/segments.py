"""The screen that edits the segments of the public before the first round."""

from collections.abc import Sequence
from functools import partial
from typing import override

from textual import work

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.domain.public import Segment
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import InputDialog, confirm_action
from swarmfish_tui.tui.dialogs.form import FormDialog, FormField
from swarmfish_tui.tui.render.lines import (
    Line,
    indent_lines,
    make_gap,
    make_span,
    measure_line,
    wrap_paragraph,
)
from swarmfish_tui.tui.render.marks import render_meter
from swarmfish_tui.tui.screens.item_list import ItemListScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.path_input import create_path_input

_SHARE_METER_WIDTH = 12


class SegmentsScreen(ItemListScreen[Segment]):
    HELP_TITLE = "Segments"
    HELP = (
        "The public is divided into these, and every overall figure is weighted by their sizes. A "
        "model's sizes are guesses: if you know the real ones, give them. A CSV file needs the "
        "columns name and share, and may have description."
    )
    STATUS_HINT = "Each change is saved at once"
    BINDINGS = bind_actions(
        {
            "segments.edit": "edit_segment",
            "segments.add": "add_segment",
            "segments.remove": "remove_segment",
            "segments.load": "load_csv",
            "segments.back": "back",
            "segments.quit": "quit",
        }
    )
    ITEM_ACTIONS = ("edit_segment", "remove_segment")

    def __init__(self, state: AppState, simulation: Simulation) -> None:
        super().__init__(state)
        self._world = simulation.world
        self._service = simulation.public

    @override
    def load_items(self) -> tuple[Sequence[Segment], str]:
        note = "The quiet public behind the cast."
        if self._world.public and not self._world.public.given:
            note += " The sizes are a model's guess."
        return self._service.segments, note

    @override
    def render_item(self, item: Segment, width: int, styles: ThemeStyles) -> list[Line]:
        prefix = [
            *render_meter(item.share, _SHARE_METER_WIDTH, style=styles.primary, styles=styles),
            make_span(f"{item.share:5.0%}", styles.text),
            make_gap(2),
        ]
        body_width = width - measure_line(prefix)
        body = wrap_paragraph(item.name, body_width, styles.strong)
        body += wrap_paragraph(item.description, body_width, styles.muted)
        return indent_lines(prefix, body)

    def on_option_list_option_selected(self) -> None:
        self.action_edit_segment()

    def action_edit_segment(self) -> None:
        if segment := self.item_list.highlighted_item:
            percent = f"{100 * segment.share:.4g}"
            self._show_form(name=segment.name, percent=percent, description=segment.description)

    def action_add_segment(self) -> None:
        self._show_form()

    @work(group="dialog")
    async def _show_form(self, *, name: str = "", percent: str = "", description: str = "") -> None:
        """Prompt for a segment that replaces the one called `name`, or for a new one."""
        fields = [
            FormField("Name", name),
            FormField("Percent", percent, placeholder="Of the whole public"),
            FormField("Who", description, placeholder="What is at stake for them"),
        ]
        text = "The other segments share the rest, in proportion."
        save_segment = partial(self._service.put_segment, replacing=name or None)
        dialog = FormDialog("Segment", text, fields, submit_values=save_segment)
        if await self.app.push_screen_wait(dialog):
            self.reload_items()

    @work(group="dialog")
    async def action_remove_segment(self) -> None:
        if (segment := self.item_list.highlighted_item) is None:
            return
        if await confirm_action(self.app, "Remove this segment?", segment.name, verb="Remove"):
            remaining = [other for other in self._service.segments if other != segment]
            self.tasks.run_and_notify_errors(partial(self._service.set_segments, remaining))
            self.reload_items()

    @work(group="dialog")
    async def action_load_csv(self) -> None:
        dialog = InputDialog(
            "Load a CSV file",
            "With the columns name, share and description. It replaces these.",
            input_widget=create_path_input(self.state.workspace.root),
            submit_value=self._service.set_segments,
        )
        if await self.app.push_screen_wait(dialog):
            self.reload_items()
