"""Text layout measured in terminal cells, for the screen and for SVG output."""

import re
from functools import lru_cache

from rich.cells import cell_len, chop_cells, set_cell_size

from swarmfish_tui.util.text import UNSPACED_CHARACTERS, strip_controls

# Chinese and Japanese may break after any character, but not before closing punctuation.
_WORD = re.compile(
    f" *(?:[{UNSPACED_CHARACTERS}][，。！？、；：）」』”]*|[^ {UNSPACED_CHARACTERS}]+)"
)
_LINE_BREAK_OR_TAB = re.compile("[\n\t\u2028\u2029]")
_MAX_CHARACTER_WIDTH = 2


def sanitize_line(text: str) -> str:
    """Return `text` on one line, without terminal controls."""
    return text if text.isprintable() else _LINE_BREAK_OR_TAB.sub(" ", strip_controls(text))


def truncate_to_width(text: str, width: int) -> str:
    """Return `text` as one line of at most `width` cells, ending in an ellipsis if truncated."""
    text = sanitize_line(text)
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1).rstrip() + "…" if width > 0 else ""


@lru_cache(maxsize=2048)
def wrap_to_width(text: str, width: int, max_lines: int = 0) -> tuple[str, ...]:
    """Wrap `text` to `width` cells. Beyond a non-zero `max_lines`, truncate with an ellipsis."""
    width = max(_MAX_CHARACTER_WIDTH, width)
    lines = []
    for paragraph in strip_controls(text).strip().split("\n"):
        lines += _wrap_paragraph(sanitize_line(paragraph), width)
    if 0 < max_lines < len(lines):
        overflow = " ".join(lines[max_lines - 1 : max_lines + 1])
        lines[max_lines - 1 :] = [truncate_to_width(f"{overflow} …", width)]
    return tuple(lines)


def _wrap_paragraph(paragraph: str, width: int) -> list[str]:
    lines = []
    line = ""
    line_width = 0
    for word in _WORD.findall(paragraph):
        word_width = cell_len(word)
        if line_width + word_width <= width:
            line += word
            line_width += word_width
            continue
        if line:
            lines.append(line)
        *full_lines, line = chop_cells(word.lstrip(" "), width) or [""]
        lines += full_lines
        line_width = cell_len(line)
    return [*lines, line]
