"""A line chart of stance in braille dots, over a shaded band."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Literal

from rich.segment import Segment
from rich.style import Style

from swarmfish_tui.tui.render.lines import Line, fit_line, make_cell
from swarmfish_tui.tui.render.marks import format_aligned_stance
from swarmfish_tui.tui.theme import ThemeStyles

BAND_OPACITY = 0.1
_AXIS_WIDTH = 3
_LABEL_WIDTH = 6
_DOTS_PER_COLUMN = 2
_DOTS_PER_ROW = 4
_DOT_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_BRAILLE_BASE = 0x2800
_SHADE_LEVELS = 4
_TICK_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_TICK_SPACING = 3
_LEGEND_SAMPLES = {"thick": "⠶⠶", "solid": "⠒⠒", "dotted": "⠂⠂"}


@dataclass(frozen=True, kw_only=True)
class ChartSeries:
    """One value per round, from round 0. `marker` and `pattern` identify it without color."""

    name: str
    values: Sequence[float]
    style: Style
    marker: str
    pattern: Literal["thick", "solid", "dotted"] = "solid"

    @property
    def legend_sample(self) -> str:
        return _LEGEND_SAMPLES[self.pattern]


class StanceChart:
    """`width` and `height` include the axes. `x` and `y` are coordinates in braille dots."""

    def __init__(self, *, width: int, height: int, round_count: int, styles: ThemeStyles) -> None:
        self._column_count = max(2, width - _AXIS_WIDTH - _LABEL_WIDTH)
        self._row_count = max(1, height - 1)
        self._max_x = self._column_count * _DOTS_PER_COLUMN - 1
        self._max_y = self._row_count * _DOTS_PER_ROW - 1
        self._round_count = max(1, round_count)
        self._styles = styles
        self._dots_by_cell: dict[tuple[int, int], tuple[int, Style]] = {}
        self._shade_by_cell: dict[tuple[int, int], int] = {}
        self._label_by_row: dict[int, Segment] = {}
        self._event_columns: set[int] = set()

    def get_round_at(self, column: int) -> int:
        """Return the round nearest to `column`, which counts from the chart's left edge."""
        return round((column - _AXIS_WIDTH) / (self._column_count - 1) * self._round_count)

    def shade_band(self, lower: Sequence[float], upper: Sequence[float]) -> None:
        for column in range(self._get_column(len(lower) - 1) + 1):
            x = column * _DOTS_PER_COLUMN
            top = self._get_y(self._interpolate_value(upper, x)) / _DOTS_PER_ROW
            bottom = self._get_y(self._interpolate_value(lower, x)) / _DOTS_PER_ROW
            for row in range(int(top), min(self._row_count, int(bottom) + 1)):
                coverage = min(bottom + 1 / _DOTS_PER_ROW, row + 1) - max(top, row)
                self._shade_by_cell[column, row] = round(coverage * _SHADE_LEVELS)

    def plot_series(self, all_series: Sequence[ChartSeries]) -> None:
        """Draw each series. Later ones cover earlier ones, and have priority for their labels."""
        for series in all_series:
            self._draw_series(series)
        for series in reversed(all_series):
            last_value = series.values[-1]
            nearest_row = self._get_y(last_value) // _DOTS_PER_ROW
            for row in (nearest_row, nearest_row + 1, nearest_row - 1):
                if 0 <= row < self._row_count and row not in self._label_by_row:
                    label = f" {series.marker}{format_aligned_stance(last_value)}"
                    self._label_by_row[row] = Segment(label, series.style)
                    break

    def mark_event(self, round_number: int) -> None:
        self._event_columns.add(self._get_column(round_number))

    def render_lines(self, current_round: int) -> list[Line]:
        styles = self._styles
        zero_row = self._get_y(0) // _DOTS_PER_ROW
        ticks = {zero_row: " 0", 0: "+1", self._row_count - 1: "-1"}
        shades = [
            styles.get_tinted_background("primary", BAND_OPACITY * level / _SHADE_LEVELS)
            for level in range(_SHADE_LEVELS + 1)
        ]
        lines = []
        for row in range(self._row_count):
            line = [
                make_cell(ticks.get(row, ""), _AXIS_WIDTH - 1, styles.muted),
                Segment("┤" if row in ticks else "│", styles.faint),
            ]
            blank = "┈" if row == zero_row else " "
            cells = (self._get_cell(column, row, blank) for column in range(self._column_count))
            for (style, level), run in groupby(cells, key=itemgetter(1, 2)):
                text = "".join(map(itemgetter(0), run))
                line.append(Segment(text, style + shades[level] if level else style))
            if row in self._label_by_row:
                line.append(self._label_by_row[row])
            lines.append(line)
        return [*lines, self._render_x_axis(current_round)]

    def _get_cell(self, column: int, row: int, blank: str) -> tuple[str, Style, int]:
        """Return the glyph, the style and the shade level of a cell."""
        shade_level = self._shade_by_cell.get((column, row), 0)
        if dots := self._dots_by_cell.get((column, row)):
            bits, style = dots
            return chr(_BRAILLE_BASE + bits), style, shade_level
        if column in self._event_columns:
            return "┊", self._styles.warning, shade_level
        return blank, self._styles.faint, shade_level

    def _render_x_axis(self, current_round: int) -> Line:
        """Label the current round, then the events, then the ticks, skipping any overlaps."""
        labels: dict[int, Segment] = {}

        def add_label(column: int, text: str, style: Style) -> None:
            label = Segment(text, style)
            if all(
                column + label.cell_length < start or column > start + other.cell_length
                for start, other in labels.items()
            ):
                labels[column] = label

        def add_round_label(round_number: int, style: Style) -> None:
            column = self._get_column(round_number)
            suffix = "⚡" if column in self._event_columns else ""
            add_label(column, f"{round_number}{suffix}", style)

        add_round_label(current_round, self._styles.title)
        tick_rounds = range(0, self._round_count + 1, self._get_tick_step())
        for column in sorted(self._event_columns - set(map(self._get_column, tick_rounds))):
            add_label(column, "⚡", self._styles.warning)
        for round_number in tick_rounds:
            add_round_label(round_number, self._styles.muted)
        line: Line = []
        for column in sorted(labels):
            line = [*fit_line(line, _AXIS_WIDTH + column), labels[column]]
        return line

    def _get_tick_step(self) -> int:
        max_ticks = max(1, self._column_count // (len(str(self._round_count)) + _TICK_SPACING))
        steps = (step for step in _TICK_STEPS if self._round_count / step <= max_ticks)
        return next(steps, self._round_count)

    def _draw_series(self, series: ChartSeries) -> None:
        previous_y = self._get_y(series.values[0])
        for x in range(self._get_x(len(series.values) - 1) + 1):
            y = self._get_y(self._interpolate_value(series.values, x))
            if series.pattern == "dotted":
                if x % 2 == 0:
                    self._draw_dot(x, y, series.style)
                continue
            # Fill the vertical gap to the previous point.
            for dot_y in range(min(y, previous_y + 1), max(y, previous_y - 1) + 1):
                self._draw_dot(x, dot_y, series.style)
                if series.pattern == "thick":
                    self._draw_dot(x, dot_y + 1, series.style)
            previous_y = y

    def _draw_dot(self, x: int, y: int, style: Style) -> None:
        cell = (x // _DOTS_PER_COLUMN, y // _DOTS_PER_ROW)
        bits, previous_style = self._dots_by_cell.get(cell, (0, style))
        if previous_style is not style:  # A cell has one color, so another series is erased.
            bits = 0
        self._dots_by_cell[cell] = (
            bits | _DOT_BITS[x % _DOTS_PER_COLUMN][y % _DOTS_PER_ROW],
            style,
        )

    def _get_x(self, round_number: int) -> int:
        return round(round_number / self._round_count * self._max_x)

    def _get_column(self, round_number: int) -> int:
        return self._get_x(round_number) // _DOTS_PER_COLUMN

    def _get_y(self, stance: float) -> int:
        return round((1 - max(-1, min(1, stance))) / 2 * self._max_y)

    def _interpolate_value(self, values: Sequence[float], x: int) -> float:
        position = min(x / self._max_x * self._round_count, len(values) - 1)
        index = int(position)
        next_index = min(index + 1, len(values) - 1)
        return values[index] + (values[next_index] - values[index]) * (position - index)
