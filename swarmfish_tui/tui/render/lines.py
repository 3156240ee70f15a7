"""Lines of styled text, measured in terminal cells."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from swarmfish_tui.util.terminal import sanitize_line, truncate_to_width, wrap_to_width

Line = list[Segment]


def make_span(text: str, style: Style | None = None) -> Segment:
    """Return a segment of untrusted `text`, without control characters or line breaks."""
    return Segment(sanitize_line(text), style)


def make_gap(width: int) -> Segment:
    return Segment(" " * width)


def make_cell(text: str, width: int, style: Style | None = None) -> Segment:
    """Return `text` padded or truncated to exactly `width` cells."""
    return Segment(set_cell_size(truncate_to_width(text, width), max(0, width)), style)


def measure_line(line: Line) -> int:
    return sum(cell_len(segment.text) for segment in line)


def fit_line(line: Line, width: int) -> Line:
    """Return `line` padded, or truncated with an ellipsis, to exactly `width` cells."""
    available_width = max(0, width)
    padding = available_width - measure_line(line)
    if padding >= 0:
        return [*line, make_gap(padding)]
    fitted: Line = []
    for segment in line:
        segment_width = cell_len(segment.text)
        if segment_width >= available_width:
            # The added space forces an ellipsis when the segment ends exactly at the edge.
            return [*fitted, make_cell(segment.text + " ", available_width, segment.style)]
        fitted.append(segment)
        available_width -= segment_width
    return fitted


def justify_line(left: Line, right: Line, width: int) -> Line:
    """Align `right` with the right edge, truncating `left` if both do not fit in `width`."""
    if not right:
        return fit_line(left, width)
    return [*fit_line(left, width - measure_line(right) - 1), make_gap(1), *right]


def center_line(line: Line, width: int) -> Line:
    return [make_gap((width - measure_line(line)) // 2), *line]


def tint_line(line: Line, style: Style) -> Line:
    """Apply `style` underneath the styles of the segments."""
    return list(Segment.apply_style(line, style))


def wrap_paragraph(
    text: str, width: int, style: Style | None = None, max_lines: int = 0
) -> list[Line]:
    """Wrap untrusted `text` to `width`. A `max_lines` of 0 is unlimited."""
    if not text:
        return []
    return [[Segment(row, style)] for row in wrap_to_width(text, width, max_lines)]


def indent_lines(prefix: Line, lines: Iterable[Line]) -> list[Line]:
    """Put `prefix` before the first line, and indent the others by its width."""
    indent = [make_gap(measure_line(prefix))]
    return [(indent if index else prefix) + line for index, line in enumerate(lines)]


def flow_items(items: Iterable[Line], width: int, spacing: int = 2) -> list[Line]:
    """Pack `items` into lines of at most `width`, without splitting an item."""
    lines: list[Line] = []
    for item in items:
        if lines and measure_line(lines[-1]) + spacing + measure_line(item) <= width:
            lines[-1] += [make_gap(spacing), *item]
        else:
            lines.append(list(item))
    return lines


def join_columns(columns: Sequence[list[Line]], width: int, spacing: int = 1) -> list[Line]:
    """Join `columns` horizontally. Each is `width` cells wide and is followed by a gap."""
    blank: Line = []
    return [
        [segment for line in lines for segment in (*fit_line(line, width), make_gap(spacing))]
        for lines in zip_longest(*columns, fillvalue=blank)
    ]


def render_rule(label: Line, width: int, style: Style) -> Line:
    """Return `label` followed by a horizontal rule that fills `width`."""
    rule_width = width - measure_line(label) - 1
    if rule_width <= 0:
        return fit_line(label, width)
    return [*label, Segment(" " + "─" * rule_width, style)]


def highlight_matches(line: Line, query: str, style: Style) -> Line:
    """Apply `style` to every case-insensitive occurrence of `query`."""
    if not query:
        return line
    pattern = re.compile(f"({re.escape(query)})", re.IGNORECASE)
    return [
        Segment(piece, style if index % 2 else segment.style)
        for segment in line
        for index, piece in enumerate(pattern.split(segment.text))
    ]


def to_rich_text(lines: Iterable[Line]) -> Text:
    """Convert `lines` to a Rich text that a Textual widget displays without wrapping."""
    texts = (
        Text.assemble(*((segment.text, segment.style or "") for segment in line)) for line in lines
    )
    return Text("\n", no_wrap=True, overflow="crop", end="").join(texts)
