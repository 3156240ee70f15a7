"""Locating a quotation in a draft."""

import re

_MIN_QUOTE_LENGTH = 3
_ENCLOSING_CHARACTERS = " \t\n\"'“”‘’「」….,;:"
_EQUIVALENT_CHARACTERS = ("'‘’", '"“”', "-‐‑–—")
_CHARACTER_PATTERNS = {
    character: f"[{re.escape(group)}]" for group in _EQUIVALENT_CHARACTERS for character in group
}
_EMPHASIS_MARKS = "*_`"
_EMPHASIS_PATTERN = f"[{_EMPHASIS_MARKS}]*"


def find_quote_span(quote: str, draft: str) -> tuple[int, int] | None:
    """Return the (start, end) of the first occurrence of `quote` in `draft`.

    Case, spacing, Markdown emphasis, and the style of quotation marks and dashes may differ.
    """
    if quote and (start := draft.find(quote)) >= 0:
        return start, start + len(quote)
    words = quote.translate(str.maketrans("", "", _EMPHASIS_MARKS)).strip(_ENCLOSING_CHARACTERS)
    if len(words) < _MIN_QUOTE_LENGTH:
        return None
    word_patterns = (
        _EMPHASIS_PATTERN.join(_CHARACTER_PATTERNS.get(item, re.escape(item)) for item in word)
        for word in words.split()
    )
    match = re.search(rf"[\s{_EMPHASIS_MARKS}]+".join(word_patterns), draft, re.IGNORECASE)
    return match.span() if match else None


def extract_exact_quote(quote: str, draft: str) -> str:
    """Return the draft's own characters for `quote`, or an empty string if it is not there."""
    span = find_quote_span(quote, draft)
    return draft[slice(*span)] if span else ""
