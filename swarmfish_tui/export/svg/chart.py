"""Stance by round as SVG, for the PDF and the dashboard."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from swarmfish_tui.analysis.scope import QueryScope, compute_rounded_mean
from swarmfish_tui.domain.stance import count_sides, get_side
from swarmfish_tui.export.svg.elements import SvgMarkup, create_element
from swarmfish_tui.export.svg.style import (
    EVENT_COLOR,
    GRID_COLOR,
    MUTED_COLOR,
    SIDE_COLORS,
    TEXT_COLOR,
    create_svg,
    create_text,
    estimate_cell_count,
)
from swarmfish_tui.export.view import format_display_stance
from swarmfish_tui.util.terminal import truncate_to_width

_MAX_AGENT_LINES = 20
_PLOT_LEFT = 42
_PLOT_TOP = 30
_PLOT_HEIGHT = 300
_PLOT_BOTTOM = _PLOT_TOP + _PLOT_HEIGHT
_BAR_HEIGHT = 40
_MAX_BAR_WIDTH = 20.0
_AXIS_HEIGHT = 52
_MIN_TICK_SPACING = 34
_FONT_SIZE = 12
_LABEL_HEIGHT = 14
_MAX_LABEL_CELLS = 26
_MIN_EVENT_LABEL_CELLS = 14
_MIN_WIDTH_FOR_LABELS = 600
_BAND_TAIL_FRACTIONS = (0.1, 0.25)
_BAND_COLOR = "#5a8fd6"


class _LineLabel(NamedTuple):
    stance: float
    text: str
    is_mean: bool = False


class SvgStanceChart:
    """A line per agent, or percentile bands for a large cast, above a bar of the sides' sizes."""

    def __init__(self, scope: QueryScope, width: int) -> None:
        self._scope = scope
        self._history = scope.history
        self._width = width
        self._last_round = max(self._history)
        self._has_agent_lines = len(scope.stances) <= _MAX_AGENT_LINES
        self._has_labels = width >= _MIN_WIDTH_FOR_LABELS
        right_margin = 16
        if self._has_labels:
            right_margin = 200 if self._has_agent_lines else 84
        self._plot_right = width - right_margin

    @property
    def caption(self) -> str:
        series = "thin lines are agents"
        if not self._has_agent_lines:
            series = "the bands hold the middle half and the middle 80% of agents"
        sentences = [
            f"The heavy line is the mean, and {series}. The bars show the size of each side."
        ]
        if any(round_record.events for round_record in self._scope.rounds):
            sentences.append("A diamond marks a hypothetical event.")
        return " ".join([*sentences, self._scope.scale])

    def render_chart(self) -> SvgMarkup:
        means = {
            round_number: compute_rounded_mean(stances.values())
            for round_number, stances in self._history.items()
        }
        line_style = {"fill": "none", "stroke_linejoin": "round", "stroke_linecap": "round"}
        series = self._render_agent_lines() if self._has_agent_lines else self._render_bands()
        mean_line = create_element(
            "path",
            d=self._format_path(means.items()),
            class_="mean",
            stroke=TEXT_COLOR,
            stroke_width=3,
            **line_style,
        )
        elements = [
            *self._render_stance_axis(),
            *self._render_round_axis(),
            *self._render_event_markers(),
            create_element("g", *series, **line_style),
            mean_line,
            *self._render_line_labels(means[self._last_round]),
            *self._render_side_bars(),
        ]
        return create_svg(
            elements,
            width=self._width,
            height=_PLOT_BOTTOM + _BAR_HEIGHT + _AXIS_HEIGHT,
            description=f"{self._scope.measure.capitalize()} by round",
        )

    def _compute_x(self, round_number: int) -> float:
        plot_width = self._plot_right - _PLOT_LEFT - 10
        return _PLOT_LEFT + 10 + plot_width * round_number / max(1, self._last_round)

    def _format_path(self, stances_by_round: Iterable[tuple[int, float]]) -> str:
        points = (
            f"{self._compute_x(round_number):.1f} {_compute_y(stance):.1f}"
            for round_number, stance in stances_by_round
        )
        return f"M{'L'.join(points)}h0"  # `h0` makes a single point visible.

    def _render_stance_axis(self) -> list[SvgMarkup]:
        elements = []
        for stance in (1, 0.5, 0, -0.5, -1):
            y = _compute_y(stance)
            grid_line = create_element(
                "path",
                d=f"M{_PLOT_LEFT} {y:.0f}H{self._plot_right}",
                class_="rule" if stance else "zero",
                stroke=GRID_COLOR if stance else MUTED_COLOR,
            )
            text = format_display_stance(stance, 1)
            label = _create_axis_label(text, x=_PLOT_LEFT - 7, y=y + 4, anchor="end")
            elements += [grid_line, label]
        return elements

    def _render_round_axis(self) -> list[SvgMarkup]:
        y = _PLOT_BOTTOM + _BAR_HEIGHT + 30
        plot_width = self._plot_right - _PLOT_LEFT
        tick_step = max(1, math.ceil(self._last_round * _MIN_TICK_SPACING / plot_width))
        ticks = [
            _create_axis_label(str(round_number or "start"), x=self._compute_x(round_number), y=y)
            for round_number in range(0, self._last_round + 1, tick_step)
        ]
        return [
            *ticks,
            _create_axis_label("Round", x=(_PLOT_LEFT + self._plot_right) / 2, y=y + 18),
        ]

    def _render_event_markers(self) -> list[SvgMarkup]:
        """Mark each round with events, and truncate its label to end before the next marker."""
        markers = []
        next_marker_x = float(self._width)
        for round_record in reversed(self._scope.rounds):
            if not round_record.events:
                continue
            x = self._compute_x(round_record.round)
            description = "Hypothetical: " + " ".join(event.event for event in round_record.events)
            cell_count = estimate_cell_count(next_marker_x - x - 22, _FONT_SIZE)
            label = ""
            if cell_count >= _MIN_EVENT_LABEL_CELLS:
                label = truncate_to_width(description, cell_count)
            children = [
                create_element("title", description),
                create_element(
                    "path", d=f"M{x:.1f} {_PLOT_TOP - 8}V{_PLOT_BOTTOM}", stroke_dasharray="3 4"
                ),
                create_element("path", d=f"M{x:.1f} {_PLOT_TOP - 22}l6 7-6 7-6-7Z"),
                create_element(
                    "text", label, x=x + 11, y=_PLOT_TOP - 11, font_size=_FONT_SIZE, stroke="none"
                ),
            ]
            markers.append(
                create_element(
                    "g", *children, class_="event-mark", stroke=EVENT_COLOR, fill=EVENT_COLOR
                )
            )
            next_marker_x = x
        return markers

    def _render_agent_lines(self) -> list[SvgMarkup]:
        return [
            create_element(
                "path",
                create_element("title", self._scope.names[agent_id]),
                d=self._format_path(
                    (round_number, stances[agent_id])
                    for round_number, stances in self._history.items()
                ),
                class_=f"line {get_side(final_stance)}",
                stroke=SIDE_COLORS[get_side(final_stance)],
                stroke_width=1.5,
                opacity=0.6,
            )
            for agent_id, final_stance in self._scope.stances.items()
        ]

    def _render_bands(self) -> list[SvgMarkup]:
        sorted_history = [(key, sorted(stances.values())) for key, stances in self._history.items()]
        bands = []
        for tail_fraction in _BAND_TAIL_FRACTIONS:
            tail_count = int(len(self._history[0]) * tail_fraction)
            lower_edge = [(key, stances[tail_count]) for key, stances in sorted_history]
            upper_edge = [(key, stances[-1 - tail_count]) for key, stances in sorted_history]
            outline = self._format_path([*lower_edge, *reversed(upper_edge)]) + "Z"
            bands.append(create_element("path", d=outline, fill=_BAND_COLOR, opacity=0.22))
        return bands

    def _render_line_labels(self, mean_stance: float) -> list[SvgMarkup]:
        """Label the end of each line. Agents' labels are spaced apart and have leader lines."""
        if not self._has_labels:
            return []
        scope = self._scope
        labels = [
            _LineLabel(mean_stance, f"Mean {format_display_stance(mean_stance)}", is_mean=True)
        ]
        if self._has_agent_lines:
            labels += [
                _LineLabel(stance, scope.names[key]) for key, stance in scope.stances.items()
            ]
        labels.sort(key=lambda label: -label.stance)
        positions = separate_label_positions([_compute_y(label.stance) for label in labels])
        right = self._plot_right
        elements = []
        for label, y in zip(labels, positions, strict=True):
            if self._has_agent_lines:
                leader = f"M{right + 3} {_compute_y(label.stance):.1f}L{right + 22} {y:.1f}"
                color = MUTED_COLOR if label.is_mean else SIDE_COLORS[get_side(label.stance)]
                elements.append(create_element("path", d=leader, stroke=color, opacity=0.5))
            elements.append(
                create_text(
                    truncate_to_width(label.text, _MAX_LABEL_CELLS),
                    x=right + (26 if self._has_agent_lines else 8),
                    y=y + 4,
                    font_size=_FONT_SIZE,
                    font_weight=700 if label.is_mean else None,
                )
            )
        return elements

    def _render_side_bars(self) -> list[SvgMarkup]:
        bars = []
        width = min(_MAX_BAR_WIDTH, (self._compute_x(1) - self._compute_x(0)) * 0.8)
        for round_number, stances in self._history.items():
            y = _PLOT_BOTTOM + 14.0
            for side, count in count_sides(stances.values()).items():
                height = _BAR_HEIGHT * count / max(1, len(stances))
                bars.append(
                    create_element(
                        "rect",
                        create_element("title", f"{count} {self._scope.get_side_name(side)}"),
                        class_=f"share {side}",
                        fill=SIDE_COLORS[side],
                        x=self._compute_x(round_number) - width / 2,
                        y=y,
                        width=width,
                        height=height,
                    )
                )
                y += height
        return bars


def separate_label_positions(preferred_positions: list[float]) -> list[float]:
    """Move ascending y coordinates at least one label apart, without passing the plot's bottom."""
    positions = list(preferred_positions)
    for index in range(1, len(positions)):
        positions[index] = max(positions[index], positions[index - 1] + _LABEL_HEIGHT)
    max_position = float(_PLOT_BOTTOM + _LABEL_HEIGHT)
    for index in reversed(range(len(positions))):
        positions[index] = min(positions[index], max_position)
        max_position = positions[index] - _LABEL_HEIGHT
    return positions


def _compute_y(stance: float) -> float:
    return _PLOT_TOP + _PLOT_HEIGHT * (1 - stance) / 2


def _create_axis_label(text: str, *, x: float, y: float, anchor: str = "middle") -> SvgMarkup:
    return create_text(text, x=x, y=y, font_size=_FONT_SIZE, is_muted=True, text_anchor=anchor)
