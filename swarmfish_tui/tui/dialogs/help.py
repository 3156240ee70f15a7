"""The help page of the focused pane or the screen, with the user's keys."""

from typing import Any

from textual.binding import Binding
from textual.dom import DOMNode

from swarmfish_tui.tui.base_screen import BaseScreen
from swarmfish_tui.tui.bindings import Keymap, get_node_bindings
from swarmfish_tui.tui.dialogs.common import ViewerDialog
from swarmfish_tui.tui.render.lines import (
    Line,
    justify_line,
    make_cell,
    make_span,
    render_rule,
    wrap_paragraph,
)
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.pane import Pane

_KEY_COLUMN_WIDTH = 12
_MIN_WIDTH_FOR_IDS = 84


def create_help_dialog(screen: BaseScreen[Any], keymap: Keymap) -> ViewerDialog:
    focused = screen.focused
    subject = focused if isinstance(focused, Pane) else screen
    nodes_by_heading: dict[str, list[DOMNode]] = {
        "Here": [focused] if focused else [],
        # The ancestors run from the parent to the app.
        "On this screen": list(reversed(focused.ancestors[:-1])) if focused else [screen],
        "Everywhere": [screen.app],
    }

    def render_page(width: int, styles: ThemeStyles) -> list[Line]:
        lines = wrap_paragraph(subject.HELP or "", width, styles.text)
        for heading, nodes in nodes_by_heading.items():
            bindings = [binding for node in nodes for binding in get_node_bindings(node)]
            if bindings:
                lines += [[], render_rule([make_span(heading, styles.strong)], width, styles.faint)]
            for binding in bindings:
                keys = keymap.get_keys(binding.id or "")
                lines.append(_render_binding(binding, keys, width=width, styles=styles))
        return lines

    return ViewerDialog(f"Help: {subject.HELP_TITLE}", render_page)


def _render_binding(binding: Binding, keys: list[str], *, width: int, styles: ThemeStyles) -> Line:
    if keys:
        key_cell = make_cell(" ".join(keys), _KEY_COLUMN_WIDTH, styles.title)
    else:
        key_cell = make_cell("palette", _KEY_COLUMN_WIDTH, styles.muted)
    binding_id = [make_span(binding.id or "", styles.muted)] if width >= _MIN_WIDTH_FOR_IDS else []
    return justify_line([key_cell, make_span(binding.tooltip, styles.text)], binding_id, width)
