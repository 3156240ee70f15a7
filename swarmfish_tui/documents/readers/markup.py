"""Control characters that stand for layout and formatting until a text is fully assembled."""

import re

from swarmfish_tui.documents.readers.extraction import format_struck_text, format_superscript

PARAGRAPH_BOUNDARY = "\x01"
LINE_BOUNDARY = "\x02"
FIXED_SPACE = "\x03"

_LINE_CONTENT = re.compile(r"[^\s\x03](?:[^\n]*[^\s\x03])?")
_ADJACENT_MARKS = re.compile(r"\x05([ \x03]*)\x04|\x07([ \x03]*)\x06")
_ORDINAL_SUFFIXES = ("st", "nd", "rd", "th", "er", "ème", "º", "ª")


def mark_text(text: str, *, struck: bool, raised: bool) -> str:
    """Delimit each line of `text` for `resolve_marks`."""
    if raised:
        text = _LINE_CONTENT.sub("\x06\\g<0>\x07", text)
    if struck:
        text = _LINE_CONTENT.sub("\x04\\g<0>\x05", text)
    return text


def resolve_marks(text: str) -> str:
    """Merge adjacent ranges from `mark_text`, and write them in the shared notation."""
    for _ in range(2):
        text = _ADJACENT_MARKS.sub(r"\1\2", text)
    text = re.sub(r"\x06([^\x07]*)\x07", _format_raised_match, text)
    return re.sub(r"\x04([^\x05]*)\x05", lambda match: format_struck_text(match[1]), text)


def _format_raised_match(match: re.Match[str]) -> str:
    content = match[1]
    follows_digit = match.string[match.start() - 1 : match.start()].isdigit()
    if (follows_digit and content.lower() in _ORDINAL_SUFFIXES) or not content.strip("®™©*†‡"):
        return content
    return format_superscript(re.sub(r"^\[([^\[\]]+)\]$", r"\1", content))


def resolve_boundaries(text: str) -> str:
    """Collapse spaces, and replace each run of block boundaries with one or two newlines."""
    text = re.sub(r" {2,}", " ", text)
    return re.sub(r" ?[\n\x01\x02][ \n\x01\x02]*", _format_boundary, text).strip(" \n")


def _format_boundary(match: re.Match[str]) -> str:
    is_paragraph = PARAGRAPH_BOUNDARY in match[0] or match[0].count("\n") > 1
    return "\n\n" if is_paragraph or re.search(r"\x02 ?\n", match[0]) else "\n"
