"""Scrollable containers, and the adapter that lets stock widgets display rendered lines."""

from collections.abc import Callable
from functools import lru_cache
from typing import override

from rich.segment import Segment
from textual.containers import VerticalScroll
from textual.css.styles import RulesMap
from textual.strip import Strip
from textual.style import Style
from textual.visual import RenderOptions, Visual
from textual.widget import Widget
from textual.widgets import Static

from swarmfish_tui.tui.bindings import LIST_BINDINGS
from swarmfish_tui.tui.render.lines import Line, fit_line
from swarmfish_tui.tui.theme import ThemeStyles, get_theme_styles

type PageRenderer = Callable[[int, ThemeStyles], list[Line]]
"""A function that returns the lines of a page for a width in cells and a theme."""


class LinesVisual(Visual):
    """A Textual visual that calls `render_page` at the width that the layout assigns.

    The text is never parsed as markup. Pass `fixed_height` if the line count is constant, so that
    the visual can be measured without being rendered.
    """

    def __init__(
        self, widget: Widget, render_page: PageRenderer, fixed_height: int | None = None
    ) -> None:
        self._widget = widget
        self._render_page = render_page
        self._fixed_height = fixed_height
        self._strip_cache: dict[tuple[int, Style, tuple[Segment, ...]], Strip] = {}

    def _render_lines(self, width: int) -> list[Line]:
        return self._render_page(width, get_theme_styles(self._widget.app.current_theme))

    @override
    def get_optimal_width(self, rules: RulesMap, container_width: int) -> int:
        return container_width

    @override
    def get_height(self, rules: RulesMap, width: int) -> int:
        return self._fixed_height or len(self._render_lines(width))

    @override
    def render_strips(
        self, width: int, height: int | None, style: Style, options: RenderOptions
    ) -> list[Strip]:
        # `Static` renders its whole page, although a streamed update changes only a few lines.
        previous_cache = self._strip_cache
        self._strip_cache = {}
        strips = []
        for line in self._render_lines(width)[:height]:
            key = (width, style, tuple(line))
            strip = previous_cache.get(key)
            if strip is None:
                strip = Strip(Segment.apply_style(fit_line(line, width), style.rich_style), width)
            self._strip_cache[key] = strip
            strips.append(strip)
        return strips


class KeyboardScroll(VerticalScroll, inherit_bindings=False):
    """A `VerticalScroll` that uses the remappable `list.*` bindings, without animation."""

    BINDINGS = LIST_BINDINGS

    def action_cursor_up(self) -> None:
        self.scroll_up(animate=False, immediate=True)

    def action_cursor_down(self) -> None:
        self.scroll_down(animate=False, immediate=True)

    @override
    def action_page_up(self) -> None:
        self.scroll_page_up(animate=False)

    @override
    def action_page_down(self) -> None:
        self.scroll_page_down(animate=False)

    def action_first(self) -> None:
        self.scroll_home(animate=False, immediate=True)

    def action_last(self) -> None:
        self.scroll_end(animate=False, immediate=True)


class PageView(KeyboardScroll):
    """A scrollable page whose lines come from `render_page`."""

    ALLOW_SELECT = False

    def __init__(
        self,
        render_page: PageRenderer,
        *,
        id: str | None = None,
        classes: str | None = None,
        can_focus: bool = True,
    ) -> None:
        # Textual measures a page and then paints it, so the latest result is cached.
        self._render_page = lru_cache(maxsize=1)(render_page)
        self._body = Static(LinesVisual(self, self._render_page))
        self._body.auto_links = False
        super().__init__(self._body, id=id, classes=classes, can_focus=can_focus)

    def refresh_page(self) -> None:
        """Call `render_page` again, after the data that it reads has changed."""
        self._render_page.cache_clear()
        self._body.update(self._body.content)
