"""A reader's result, and the plain-text notation that all readers share."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarmfish_tui.util.text import collapse_whitespace

CHECKED_BOX = "☒"
UNCHECKED_BOX = "☐"


@dataclass(frozen=True)
class Extraction:
    """The text that a document's readers would see."""

    text: str
    omissions: tuple[str, ...] = ()
    """What the file holds that `text` does not, such as "2 comments". It never quotes content."""


def format_superscript(text: str) -> str:
    """Return a superscript or note mark in a form that cannot fuse with a number."""
    return _wrap_text(text, "[^", "]")


def format_struck_text(text: str) -> str:
    return _wrap_text(text, "~~", "~~")


def _wrap_text(text: str, opening: str, closing: str) -> str:
    content = text.strip()
    return text.replace(content, f"{opening}{content}{closing}", 1) if content else text


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Return one line for each row that has text. Empty cells keep their column."""
    lines = []
    for row in rows:
        cells = [collapse_whitespace(cell).replace("|", "\\|") for cell in row]
        if any(cells):
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
