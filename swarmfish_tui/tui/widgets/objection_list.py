"""The pane that lists the objections and what will be welcomed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import override

from textual.message import Message

from swarmfish_tui.domain.objections import HistoryComment, Objection, WelcomedPoint
from swarmfish_tui.tui.bindings import Keymap
from swarmfish_tui.tui.render.lines import Line, make_span, render_rule
from swarmfish_tui.tui.render.objections import ObjectionRenderer
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.pane import ListPane, Pane

_MIN_HEIGHT_FOR_TWO_LINE_ROWS = 26


@dataclass(frozen=True)
class ObjectionRow:
    item_id: str
    item: Objection | WelcomedPoint
    heading: str = ""
    """The title of the section that this row starts."""


class ObjectionPane(ListPane[ObjectionRow]):
    BORDER_TITLE = "Objections"
    HELP_TITLE = "Objections"
    HELP = (
        "What people will say against the draft, most important first. ●●● is high severity, ↑3 "
        "means that three agents took it up, and “new in 2” that round 2 first raised it. "
        "“Said before” quotes your history, and only you see that text: exports give a count. "
        "Dismissed objections stay out of the report."
    )
    OBSERVED_CHANGES = Pane.OBSERVED_CHANGES | SessionChange.OBJECTIONS

    class OpenRequested(Message):
        """The user double-clicked the selected row."""

    def __init__(
        self, session: SimulationSession, keymap: Keymap, *, get_empty_text: Callable[[], str]
    ) -> None:
        super().__init__(session, keymap, id="objections")
        self.history: dict[str, HistoryComment] = {}
        """The past comments that were retrieved for the draft, by id."""
        self._get_empty_text = get_empty_text

    def create_renderer(self, width: int, styles: ThemeStyles) -> ObjectionRenderer:
        return ObjectionRenderer(
            session=self.session, styles=styles, width=width, history=self.history
        )

    @override
    def handle_change(self, change: SessionChange) -> None:
        previous_row = self.current_row
        rows = self._build_rows()
        item_ids = [row.item_id for row in rows]
        item_id = self.session.list_item_id
        cursor = item_ids.index(item_id) if item_id in item_ids else 0
        # A row that streams in must not undo the user's scrolling.
        has_moved = previous_row is None or previous_row.item_id != item_id or cursor != self.cursor
        self.set_rows(rows, cursor if has_moved else None)
        self._update_caption()

    def _build_rows(self) -> list[ObjectionRow]:
        objection_list = self.session.objections
        sections: dict[str, dict[str, Objection] | dict[str, WelcomedPoint]] = {
            "": {item.id: item for item in objection_list.open_objections},
            "Will be welcomed": self.session.welcomed_points,
            "Dismissed": {
                item.id: item for item in objection_list.objections if item.status == "dismissed"
            },
        }
        return [
            ObjectionRow(item_id, items[item_id], "" if index else heading)
            for heading, items in sections.items()
            for index, item_id in enumerate(items)
        ]

    def _update_caption(self) -> None:
        objection_list = self.session.objections
        open_count = len(objection_list.open_objections)
        counts = {
            "open": open_count,
            "welcomed": len(objection_list.welcomed),
            "dismissed": len(objection_list.objections) - open_count,
        }
        self.set_caption(*(f"{count} {label}" for label, count in counts.items() if count))

    @override
    def render_row(self, row: ObjectionRow, width: int) -> list[Line]:
        renderer = self.create_renderer(width, self.theme_styles)
        is_selected = row.item_id == self.session.list_item_id
        max_lines = 2 if self.drawn_size.height >= _MIN_HEIGHT_FOR_TWO_LINE_ROWS else 1
        if isinstance(row.item, WelcomedPoint):
            return renderer.render_welcomed(row.item, max_lines=0 if is_selected else max_lines)
        if is_selected:
            return renderer.render_expanded(row.item)
        return renderer.render_collapsed(row.item, max_lines)

    @override
    def render_separator(self, row: ObjectionRow, width: int) -> list[Line]:
        if not row.heading:
            return []
        styles = self.theme_styles
        return [[], render_rule([make_span(row.heading, styles.muted)], width, styles.faint)]

    @override
    def get_empty_text(self) -> str:
        return self._get_empty_text()

    @override
    def handle_cursor_moved(self) -> None:
        if row := self.current_row:
            self.session.select_list_item(row.item_id)
            self.set_rows(self.rows, self.cursor)  # The selected row expands in this frame.

    @override
    def action_open_row(self) -> None:
        self.post_message(self.OpenRequested())
