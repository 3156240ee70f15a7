"""Bar and fan charts as terminal text. Each series has its own glyph, so color is optional."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from swarmfish_tui.domain.calibration import compute_share_range
from swarmfish_tui.domain.public import Shares
from swarmfish_tui.domain.stance import SIDES, Side
from swarmfish_tui.forecast.measures import format_value, get_value_bounds
from swarmfish_tui.forecast.public_view import PublicView
from swarmfish_tui.util.text import format_count

if TYPE_CHECKING:  # The TUI imports this module at start-up, and these import the engine.
    from swarmfish_tui.forecast.ensemble import MeasureRange
    from swarmfish_tui.forecast.polls import PollResult

type TextStyle = str | Style

_SIDE_GLYPHS = {"against": "▓", "undecided": "░", "for": "█"}
_MIN_BAR_WIDTH = 6
_MAX_STACKED_BAR_WIDTH = 60
_MAX_POLL_BAR_WIDTH = 50
_MIN_SEGMENT_LABEL_WIDTH = 12
_MAX_FAN_WIDTH = 100
_FAN_AXIS_WIDTH = 8
# A narrower axis would exaggerate a negligible change.
_MIN_SHARE_AXIS_SPAN = 10
_MIN_STANCE_AXIS_SPAN = 0.4


@dataclass(frozen=True)
class ChartPalette:
    sides: Mapping[str, TextStyle]
    accent: TextStyle = "cyan"
    strong: TextStyle = "bold"
    muted: TextStyle = "dim"
    warning: TextStyle = "yellow"
    faint: TextStyle = "bright_black"
    mean: TextStyle = "bold"


DEFAULT_PALETTE = ChartPalette({"against": "red", "undecided": "bright_black", "for": "green"})


def render_stacked_bar(shares: Shares, width: int, palette: ChartPalette) -> Text:
    """Render the shares for, undecided and against as one bar."""
    bar = Text()
    cumulative_share = 0.0
    for side, share in _pair_with_sides(shares):
        cumulative_share += share
        cell_count = round(cumulative_share * width) - len(bar)
        bar.append(_SIDE_GLYPHS[side] * cell_count, palette.sides[side])
    return bar


def render_public_view(
    view: PublicView, width: int, palette: ChartPalette = DEFAULT_PALETTE
) -> list[Text]:
    """Render the engagement shares, then the opinion shares overall and by segment."""
    has_numbers = view.calibration.gives_numbers
    segment_labels = [
        f"{segment.name} ({segment.share:.0%})" if has_numbers else segment.name
        for segment in view.segments
    ]
    label_width = min(max(_MIN_SEGMENT_LABEL_WIDTH, *map(cell_len, segment_labels)), width // 3)
    available_width = width - label_width - (18 if has_numbers else 2)
    bar_width = max(_MIN_BAR_WIDTH, min(_MAX_STACKED_BAR_WIDTH, available_width))

    def render_row(label: str, shares: Shares, style: TextStyle = "") -> Text:
        bar = render_stacked_bar(shares, bar_width, palette)
        row = Text.assemble(_render_label(label, label_width, style), " ", bar)
        if has_numbers:
            for side, share in _pair_with_sides(shares):
                row.append(f"{share:5.0%}", palette.sides[side])
        return row

    legend = Text(" " * (label_width + 1))
    for side in SIDES:
        legend.append(f"{_SIDE_GLYPHS[side]} {side}  ", palette.sides[side])
    lines = []
    if not has_numbers:
        lines.append(Text("Illustrative only: this is no forecast.", palette.warning))
    lines.append(legend)
    if view.engagement_shares:
        lines.append(render_row("What is loud", view.engagement_shares, palette.strong))
    crowd = f"a numeric crowd of {view.crowd_size:,}, not of model agents"
    return [
        *lines,
        render_row("What is held", view.overall, palette.strong),
        Text(),
        *map(render_row, segment_labels, view.by_segment, strict=False),
        Text(),
        Text(f"Loud is the round's likes and shares. Both come from {crowd}.", palette.muted),
        Text(view.calibration.note, palette.muted),
    ]


def render_poll(
    poll: PollResult, width: int, palette: ChartPalette = DEFAULT_PALETTE
) -> list[Text]:
    """Render the shares overall and by segment, then the cast's answers."""
    label_width = min(max(map(cell_len, poll.options)), width // 3)
    bar_width = max(_MIN_BAR_WIDTH, min(_MAX_POLL_BAR_WIDTH, width - label_width - 22))
    calibration = poll.calibration

    def render_bars(title: str, shares: Shares, figures: list[str], style: TextStyle) -> list[Text]:
        rows = [Text(), Text(title, palette.strong)]
        for option, share, figure in zip(poll.options, shares, figures, strict=True):
            filled_width = round(share * bar_width)
            filled = ("■" * filled_width, style)
            track = ("·" * (bar_width - filled_width), palette.faint)
            label = _render_label(option, label_width)
            rows.append(Text.assemble("  ", label, " ", filled, track, figure))
        return rows

    note_style = palette.muted if calibration.verdict == "tested" else palette.warning
    lines = [
        Text(poll.question, palette.strong),
        Text(f"One run, as of round {poll.round}.", palette.muted),
        Text(calibration.note, note_style),
    ]
    if overall := poll.overall:
        figures = _format_percentages(overall, calibration.margin)
        lines += render_bars("The public", overall, figures, style=palette.accent)
    if len(poll.by_segment) > 1:
        for segment, shares in zip(poll.segments, poll.by_segment, strict=True):
            title = f"{segment.name}, {segment.share:.0%} of the public"
            figures = _format_percentages(shares, calibration.segment_margin)
            lines += render_bars(title, shares, figures, style=palette.muted)

    choices = [answer.choice for answer in poll.agent_answers]
    vote_counts = [choices.count(option) for option in poll.options]
    agents = format_count(len(choices), "agent")
    lines += render_bars(
        title=f"The cast's own answers: {agents}, not a sample of the public",
        shares=[count / len(choices) for count in vote_counts],
        figures=[f"{count:4}" for count in vote_counts],
        style=palette.muted,
    )
    lines.append(Text())
    for answer in poll.agent_answers:
        author = (f"{answer.name} ({answer.side})", palette.sides[answer.side])
        choice = (answer.choice, palette.strong)
        lines.append(Text.assemble(author, ": ", choice, f". {answer.reason}"))
    return lines


class _FanLevels(NamedTuple):
    """The ascending levels of a fan chart at one point. The range includes every run."""

    range_low: float
    run_low: float
    mean: float
    run_high: float
    range_high: float

    @classmethod
    def from_range(cls, point: MeasureRange) -> _FanLevels:
        return cls(
            range_low=point.least if point.low is None else min(point.least, point.low),
            run_low=point.least,
            mean=point.mean,
            run_high=point.most,
            range_high=point.most if point.high is None else max(point.most, point.high),
        )


def render_fan_chart(
    points: Sequence[MeasureRange], width: int, height: int, palette: ChartPalette = DEFAULT_PALETTE
) -> list[Text]:
    """Render the mean, the span of the runs and the 90% range, with one point per round."""
    is_share = points[0].is_share
    min_column_count = 3 if len(points) > 1 else 2
    column_count = max(min_column_count, min(width, _MAX_FAN_WIDTH) - _FAN_AXIS_WIDTH)
    levels = [_FanLevels.from_range(point) for point in points]
    axis_min, axis_max = _compute_axis_bounds(levels, is_share=is_share)
    row_step = (axis_max - axis_min) / (height - 1)
    columns = []
    for column_index in range(column_count):
        values = _interpolate_levels(levels, column_index / (column_count - 1))
        columns.append(_FanLevels(*(round((value - axis_min) / row_step) for value in values)))

    legend = "   ━ mean  ▒ the runs  ░ 90% range"
    lines = [Text.assemble((points[0].label, palette.strong), (legend, palette.muted))]
    for row in reversed(range(height)):
        tick = "      │"
        if row in (0, height // 2, height - 1):
            tick = f"{format_value(axis_min + row * row_step, is_share=is_share):>6}┤"
        cells = (_render_fan_cell(column, row, palette) for column in columns)
        lines.append(Text.assemble((tick, palette.muted), *cells))
    lines.append(Text(f" round {_format_round_axis(points, column_count)}", palette.muted))
    return lines


def _compute_axis_bounds(levels: list[_FanLevels], *, is_share: bool) -> tuple[float, float]:
    low = min(level.range_low for level in levels)
    high = max(level.range_high for level in levels)
    min_span = _MIN_SHARE_AXIS_SPAN if is_share else _MIN_STANCE_AXIS_SPAN
    padding = max(0.0, min_span - (high - low)) / 2
    lower_bound, upper_bound = get_value_bounds(is_share=is_share)
    return max(lower_bound, low - padding), min(upper_bound, high + padding)


def _interpolate_levels(levels: list[_FanLevels], fraction: float) -> list[float]:
    """Return the levels at `fraction` of the way from the first point to the last."""
    position = fraction * (len(levels) - 1)
    left = levels[int(position)]
    right = levels[min(int(position) + 1, len(levels) - 1)]
    return [start + (end - start) * (position % 1) for start, end in zip(left, right, strict=True)]


def _render_fan_cell(column: _FanLevels, row: int, palette: ChartPalette) -> tuple[str, TextStyle]:
    if row == column.mean:
        return "━", palette.mean
    if column.run_low <= row <= column.run_high:
        return "▒", palette.accent
    if column.range_low <= row <= column.range_high:
        return "░", palette.accent
    return " ", palette.accent


def _format_round_axis(points: Sequence[MeasureRange], column_count: int) -> str:
    """Return the round numbers that fit without overlapping."""
    axis = ""
    for index, point in enumerate(points):
        column = round(index / max(1, len(points) - 1) * (column_count - 1))
        label = str(point.round)
        if not axis or len(axis) + 2 < column <= column_count + 1 - len(label):
            axis = axis.ljust(column) + label
    return axis


def _format_percentages(shares: Shares, margin: float | None) -> list[str]:
    figures = []
    for share in shares:
        figure = f"{share:5.0%}"
        if share_range := compute_share_range(share, margin):
            low, high = share_range
            figure += f"  {100 * low:.0f}–{high:.0%}"
        figures.append(figure)
    return figures


def _render_label(text: str, width: int, style: TextStyle = "") -> Text:
    label = Text(text, style)
    label.truncate(width, overflow="ellipsis", pad=True)
    return label


def _pair_with_sides(shares: Shares) -> list[tuple[Side, float]]:
    """Pair `shares`, which are in ascending order of stance, with `SIDES`."""
    return list(zip(SIDES, reversed(shares), strict=True))
