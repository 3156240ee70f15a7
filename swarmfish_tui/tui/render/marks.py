"""Inline figures. A stance always has a shape and a sign as well as a color."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style

from swarmfish_tui.domain.stance import Side, format_stance, get_side
from swarmfish_tui.tui.render.lines import Line
from swarmfish_tui.tui.theme import ThemeStyles

SIDE_MARKS: dict[Side, str] = {"for": "▲", "undecided": "◆", "against": "▼"}
_BAR_GLYPHS = "▁▂▃▄▅▆▇"


def format_aligned_stance(value: float, decimals: int = 1) -> str:
    """Format a stance, with a space in place of a missing sign."""
    return format_stance(value, decimals).rjust(len("+0.") + decimals)


def render_stance(value: float, styles: ThemeStyles) -> Segment:
    text = f"{SIDE_MARKS[get_side(value)]}{format_aligned_stance(value)}"
    return Segment(text, styles.get_stance_style(value))


def render_sparkline(values: Sequence[float], width: int, styles: ThemeStyles) -> Line:
    """Draw the last `width` stances as bars, padded with dots."""
    bars = []
    for value in values[-width:]:
        level = (max(-1, min(1, value)) + 1) / 2
        glyph = _BAR_GLYPHS[round(level * (len(_BAR_GLYPHS) - 1))]
        bars.append(Segment(glyph, styles.get_stance_style(value)))
    return [*Segment.simplify(bars), Segment("·" * (width - len(bars)), styles.faint)]


def render_meter(fraction: float, width: int, style: Style, styles: ThemeStyles) -> Line:
    filled_width = round(max(0, min(1, fraction)) * width)
    return [Segment("━" * filled_width, style), Segment("─" * (width - filled_width), styles.faint)]
