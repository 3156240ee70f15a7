"""The pane that shows the draft, with each quoted passage marked."""

from bisect import bisect_right
from itertools import groupby
from typing import override

from rich.cells import set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events

from swarmfish_tui.tui.bindings import Keymap, bind_actions
from swarmfish_tui.tui.render.lines import Line, make_gap
from swarmfish_tui.tui.render.objections import WELCOMED_MARK, get_severity_style
from swarmfish_tui.tui.state.draft_markup import Annotation, DraftMarkup, Passage, TextSpan
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.state.viewport import ScrollAnchor
from swarmfish_tui.tui.widgets.pane import ListPane, Pane
from swarmfish_tui.util.text import format_count

_SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_TEXT_OFFSET = 2  # The list's left margin, and the bar beside the selected passage.
_HORIZONTAL_MARGIN = 3
_MAX_TEXT_WIDTH = 100
_SELECTION_OPACITY = 0.3
_MARK_OPACITY = 0.13


class MarkedDraft(ListPane[TextSpan]):
    """The rows are wrapped lines. The cursor keys move by passage, and not by row."""

    BORDER_TITLE = "Draft"
    HELP_TITLE = "Draft"
    HELP = (
        "Each underlined passage provokes the objections whose ranks follow it, and ✓ marks what "
        "will be welcomed. Moving to a passage selects its objection. An objection that you add "
        "from here quotes the sentence under the cursor."
    )
    BINDINGS = bind_actions(
        {"draft.next_mark": "move_to_mark(1)", "draft.previous_mark": "move_to_mark(-1)"}
    )
    OBSERVED_CHANGES = Pane.OBSERVED_CHANGES | SessionChange.OBJECTIONS

    def __init__(self, session: SimulationSession, keymap: Keymap) -> None:
        super().__init__(session, keymap, id="marked-draft")
        self._markup = DraftMarkup("")
        self._annotations: list[Annotation] = []
        self._passage: Passage | None = None
        self._item_id = ""
        self._wrap_key: tuple[int, int] | None = None
        self._must_reveal_passage = True

    @property
    def selected_text(self) -> str:
        """The draft's words under the cursor."""
        return self._markup.get_source_text(self._passage) if self._passage else ""

    def set_draft(self, draft: str) -> None:
        self._markup = DraftMarkup(draft)
        self._annotations = []
        self._wrap_key = None
        self.handle_change(SessionChange.OBJECTIONS)

    @override
    def handle_change(self, change: SessionChange) -> None:
        annotations = self._build_annotations()
        if annotations != self._annotations:
            self._annotations = annotations
            self._markup.set_annotations(annotations)
            self._wrap_key = None
        item_id = self.session.list_item_id
        has_selection_changed = item_id != self._item_id
        self._must_reveal_passage |= has_selection_changed
        self._item_id = item_id
        sentence = None if has_selection_changed else self._find_selected_sentence()
        quoted_passages = self._markup.quoted_passages
        quoted_passage = next((item for item in quoted_passages if item.item_id == item_id), None)
        self._passage = sentence or quoted_passage
        self._redraw_rows()

    def _build_annotations(self) -> list[Annotation]:
        objections = [
            Annotation(item.id, item.quote, str(item.rank).translate(_SUPERSCRIPT_DIGITS))
            for item in self.session.objections.open_objections
        ]
        welcomed = [
            Annotation(item_id, point.quote, WELCOMED_MARK)
            for item_id, point in self.session.welcomed_points.items()
        ]
        return objections + welcomed

    def _find_selected_sentence(self) -> Passage | None:
        """Return the sentence under the cursor at its current offsets, unless it is now quoted."""
        if self._passage is None or self._passage.item_id:
            return None
        source_span = self._passage.source_span
        sentences = (passage for passage in self._markup.passages if not passage.item_id)
        return next((item for item in sentences if item.source_span == source_span), None)

    def _redraw_rows(self) -> None:
        mark_count = len({passage.source_span for passage in self._markup.quoted_passages})
        is_unquoted = self._passage is None and self.session.selected_objection is not None
        if is_unquoted:
            self.set_caption("this objection marks no passage")
        else:
            self.set_caption(format_count(mark_count, "marked passage") if mark_count else "")
        self.set_rows(self.rows)

    # Drawing

    @override
    def draw_lines(self, width: int, height: int) -> list[Line]:
        if self._wrap_key != (width, height):
            self._must_reveal_passage |= self._wrap_key is not None
            self._wrap_key = (width, height)
            self.rows = self._markup.wrap_lines(min(width - _HORIZONTAL_MARGIN, _MAX_TEXT_WIDTH))
        if self._must_reveal_passage and self._passage:
            self._reveal_passage(self._passage, height)
        self._must_reveal_passage = False
        # `ListPane` scrolls to its own cursor after a resize, so that stays on a visible row.
        self.cursor = min(self.viewport.anchor.row_index, len(self.rows) - 1)
        return super().draw_lines(width, height)

    def _reveal_passage(self, passage: Passage, height: int) -> None:
        """Center `passage`, unless all of it is visible."""
        first_index = self._find_line_index(passage.span.start)
        last_index = self._find_line_index(passage.end - 1)
        top_index = self.viewport.anchor.row_index
        if first_index < top_index or last_index >= top_index + height:
            margin = max(0, height - (last_index - first_index + 1)) // 2
            self.viewport.anchor = ScrollAnchor(max(0, first_index - margin))

    def _find_line_index(self, offset: int) -> int:
        return max(0, bisect_right(self.rows, offset, key=lambda line: line.start) - 1)

    @override
    def is_selectable(self, row: TextSpan) -> bool:
        return False

    @override
    def render_row(self, row: TextSpan, width: int) -> list[Line]:
        styles = self.theme_styles
        character_styles = [styles.text] * (row.end - row.start)

        def apply_style(span: TextSpan, style: Style) -> None:
            for offset in range(max(span.start, row.start), min(span.end, row.end)):
                character_styles[offset - row.start] += style

        passages = [
            passage
            for passage in self._markup.quoted_passages
            if row.overlaps_span(TextSpan(passage.span.start, passage.end))
        ]
        for passage in passages:
            apply_style(passage.span, Style(underline=True) + self._get_passage_tint(passage))
        for passage in passages:
            marker_style = Style(bold=True, underline=False) + self._get_marker_style(passage)
            apply_style(passage.marker_span, marker_style)
        gutter = make_gap(1)
        selected = self._passage
        if selected and row.overlaps_span(TextSpan(selected.span.start, selected.end)):
            gutter = Segment("▌", styles.primary)
            tint = styles.get_tinted_background("primary", _SELECTION_OPACITY)
            apply_style(selected.span, styles.strong + tint)
            apply_style(selected.marker_span, Style(reverse=True))
        line = [gutter]
        start = row.start
        for style, group in groupby(character_styles):
            end = start + len(list(group))
            line.append(Segment(self._markup.text[start:end], style))
            start = end
        return [line]

    def _get_passage_tint(self, passage: Passage) -> Style:
        color_name = "success" if passage.item_id in self.session.welcomed_points else "warning"
        return self.theme_styles.get_tinted_background(color_name, _MARK_OPACITY)

    def _get_marker_style(self, passage: Passage) -> Style:
        if objection := self.session.objections.find_objection(passage.item_id):
            return get_severity_style(objection, self.theme_styles)
        return self.theme_styles.success

    # Navigation

    def _select_passage(self, passage: Passage) -> None:
        self._passage = passage
        self._must_reveal_passage = True
        if passage.item_id:
            self._item_id = passage.item_id
            self.session.select_list_item(passage.item_id)
        self._redraw_rows()

    def _list_passages_toward(self, direction: int) -> list[Passage]:
        """Return the passages after the cursor, or before it if `direction` is negative."""
        passages = self._markup.passages
        if self._passage:
            index = passages.index(self._passage)
            return passages[index + 1 :] if direction > 0 else passages[:index][::-1]
        top_offset = self.rows[self.cursor].start if self.rows else 0
        return [passage for passage in passages if passage.span.end > top_offset]

    def _move_by_lines(self, line_count: int) -> None:
        """Move to the nearest passage at least `line_count` lines away, or else the farthest."""
        passages = self._list_passages_toward(line_count)
        if not passages:
            return
        origin = self._find_line_index((self._passage or passages[0]).span.start)
        distant_passages = (
            passage
            for passage in passages
            if abs(self._find_line_index(passage.span.start) - origin) >= abs(line_count)
        )
        self._select_passage(next(distant_passages, passages[-1]))

    def _select_first(self, passages: list[Passage]) -> None:
        if passages:
            self._select_passage(passages[0])

    def action_move_to_mark(self, direction: int) -> None:
        self._select_first([item for item in self._list_passages_toward(direction) if item.item_id])

    @override
    def action_cursor_up(self) -> None:
        self._select_first(self._list_passages_toward(-1))

    @override
    def action_cursor_down(self) -> None:
        self._select_first(self._list_passages_toward(1))

    @override
    def action_page_up(self) -> None:
        self._move_by_lines(-self.viewport.height)

    @override
    def action_page_down(self) -> None:
        self._move_by_lines(self.viewport.height)

    @override
    def action_first(self) -> None:
        self._select_first(self._markup.passages)

    @override
    def action_last(self) -> None:
        self._select_first(self._markup.passages[-1:])

    @override
    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        position = event.get_content_offset(self)
        if position is None or self._is_on_scrollbar(position):
            return
        row_index = self.viewport.anchor.row_index + position.y
        if row_index >= len(self.rows):
            return
        row = self.rows[row_index]
        prefix = set_cell_size(self._markup.text[slice(*row)], max(0, position.x - _TEXT_OFFSET))
        offset = row.start + len(prefix)
        clicked_span = TextSpan(offset, offset + 1)
        passages = self._markup.passages
        matches = [item for item in passages if item.marker_span.overlaps_span(clicked_span)]
        if not matches:
            matches = [item for item in passages if item.span.overlaps_span(clicked_span)]
        # Repeated clicks cycle through the objections that quote the same words.
        next_index = matches.index(self._passage) + 1 if self._passage in matches else 0
        self._select_first(matches[next_index:] + matches)
