"""The base class of the widgets that draw their own lines."""

from typing import override

from rich.segment import Segment
from rich.style import Style
from textual.cache import LRUCache
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from swarmfish_tui.tui.render.lines import Line, fit_line
from swarmfish_tui.tui.theme import ThemeStyles, get_theme_styles

_MIN_DRAWABLE_WIDTH = 5
_MAX_CACHED_STRIPS = 128


class LineView(Widget, can_focus=True):
    """A Line API widget that repaints only changed lines. Subclasses implement `draw_lines`."""

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.drawn_size = Size()
        """The content size at the latest call of `draw_lines`."""
        self._drawn_lines: list[Line] = []
        self._is_drawing_current = False
        self._base_style = Style()
        self._side_borders: tuple[Strip, Strip] | None = None
        self._strips_by_line: LRUCache[tuple[Segment, ...], Strip] = LRUCache(_MAX_CACHED_STRIPS)

    @property
    def theme_styles(self) -> ThemeStyles:
        return get_theme_styles(self.app.current_theme)

    def draw_lines(self, width: int, height: int) -> list[Line]:
        """Return the visible lines. Lines beyond `height` are ignored."""
        raise NotImplementedError

    def refresh_content(self) -> None:
        """Draw the pane again, and repaint only the lines that changed."""
        if not self.is_attached:
            return
        if self._needs_full_draw() or not self.screen.is_current:
            self._is_drawing_current = False
            self.refresh()
            return
        previous_lines = self._drawn_lines
        self._update_drawn_lines()
        changed_regions = [
            Region(0, y, self.drawn_size.width, 1)
            for y, line in enumerate(self._drawn_lines)
            if line != previous_lines[y]
        ]
        if changed_regions:
            self.refresh(*changed_regions)

    @override
    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._is_drawing_current = False

    @override
    def render_lines(self, crop: Region) -> list[Strip]:
        """Put each line between cached borders, and reuse the strips of lines that only moved.

        Textual caches strips by position and rebuilds the border for each, which triples the CPU
        time of scrolling.
        """
        if self._needs_full_draw():
            self._base_style = self.rich_style
            self._side_borders = None
            self._strips_by_line.clear()
            self._update_drawn_lines()
        top = self.gutter.top
        strips = []
        for y in crop.line_range:
            if 0 <= y - top < len(self._drawn_lines):
                strips.append(self._get_strip(self._drawn_lines[y - top]).crop(crop.x, crop.right))
            else:
                strips += super().render_lines(Region(crop.x, y, crop.width, 1))
        return strips

    @override
    def render_line(self, y: int) -> Strip:
        """Return a blank line, from which `_get_side_borders` crops the borders."""
        return Strip.blank(self.drawn_size.width, self._base_style)

    def _get_side_borders(self) -> tuple[Strip, Strip]:
        if self._side_borders is None:
            gutter = self.gutter
            width = self.outer_size.width
            (blank,) = super().render_lines(Region(0, gutter.top, width, 1))
            self._side_borders = (blank.crop(0, gutter.left), blank.crop(width - gutter.right))
        return self._side_borders

    def _get_strip(self, line: Line) -> Strip:
        key = tuple(line)
        strip = self._strips_by_line.get(key)
        if strip is None:
            width = self.drawn_size.width
            segments = list(Segment.apply_style(fit_line(line, width), self._base_style))
            if self.app.no_color:
                for line_filter in self.get_line_filters():
                    segments = line_filter.apply(segments, self.background_colors[1])
            left, right = self._get_side_borders()
            strip = Strip([*left, *segments, *right], left.cell_length + width + right.cell_length)
            self._strips_by_line[key] = strip
        return strip

    def _needs_full_draw(self) -> bool:
        return not self._is_drawing_current or self.size != self.drawn_size

    def _update_drawn_lines(self) -> None:
        self.drawn_size = self.size
        width, height = self.drawn_size
        lines: list[Line] = []
        if width >= _MIN_DRAWABLE_WIDTH and height:
            lines = self.draw_lines(width, height)[:height]
        self._drawn_lines = lines + [[]] * (height - len(lines))
        self._is_drawing_current = True
