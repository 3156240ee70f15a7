"""The base class of every screen and dialog."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from rich.cells import cell_len
from textual.app import SystemCommand
from textual.binding import ActiveBinding
from textual.dom import DOMNode
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widget import Widget

from swarmfish_tui.tui.bindings import get_node_bindings
from swarmfish_tui.tui.theme import ThemeStyles, get_theme_styles

_LEADING_SCREEN_BINDING_COUNT = 6
_MIN_WIDTH_FOR_PALETTE_KEY = 100
_FOOTER_KEY_PADDING = 3


class BaseScreen[T](Screen[T | None]):
    """A screen with the hooks that the app, the footer and the palette use."""

    HELP_TITLE: ClassVar[str] = ""
    """The title of the help page, whose text is `HELP`. Empty if the screen has no help."""

    focused: Reactive[Widget | None] = Reactive(None, repaint=False)
    """Textual's own repaints the whole screen, although only two widgets change."""

    @property
    def theme_styles(self) -> ThemeStyles:
        return get_theme_styles(self.app.current_theme)

    def get_binding_label(self, action: str) -> str:
        """Return a footer label for `action` in the current state, or "" for its default."""
        return ""

    def get_palette_commands(self) -> Iterable[SystemCommand]:
        """Return the palette commands that have no binding."""
        return ()

    def select_footer_bindings(self, width: int) -> list[ActiveBinding]:
        """Return what fits in `width`: the screen's first, the focused widget's, the rest."""
        by_id: dict[str | None, ActiveBinding] = {}
        for entry in self.active_bindings.values():
            if entry.binding.show:
                by_id.setdefault(entry.binding.id, self._apply_label(entry))

        def list_entries(node: DOMNode) -> list[ActiveBinding]:
            binding_ids = (binding.id for binding in get_node_bindings(node))
            return [by_id.pop(binding_id) for binding_id in binding_ids if binding_id in by_id]

        screen_entries = list_entries(self)
        app_entries = list_entries(self.app)
        focus_chain = self.focused.ancestors_with_self if self.focused else []
        candidates = [
            *screen_entries[:_LEADING_SCREEN_BINDING_COUNT],
            *(entry for node in focus_chain for entry in list_entries(node)),
            *screen_entries[_LEADING_SCREEN_BINDING_COUNT:],
        ]
        if self.is_modal:
            app_entries = []
        elif width < _MIN_WIDTH_FOR_PALETTE_KEY:
            app_entries = [entry for entry in app_entries if entry.binding.id == "app.help"]
        available_width = width - sum(map(self._measure_footer_key, app_entries))
        selected = []
        for entry in candidates:
            key_width = self._measure_footer_key(entry)
            if key_width <= available_width:
                available_width -= key_width
                selected.append(entry)
        return selected + app_entries

    def _apply_label(self, entry: ActiveBinding) -> ActiveBinding:
        if label := self.get_binding_label(entry.binding.action):
            return entry._replace(binding=replace(entry.binding, description=label))
        return entry

    def _measure_footer_key(self, entry: ActiveBinding) -> int:
        key = self.app.get_key_display(entry.binding)
        return cell_len(key + entry.binding.description) + _FOOTER_KEY_PADDING
