"""Omission phrases and the length check of the HTML, Markdown, email and PDF readers."""

from collections import Counter

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.limits import MAX_SEED_CHARACTERS
from swarmfish_tui.util.text import format_count

_COUNTABLE_KINDS = ("comment", "image", "embedded frame", "blank page")


def list_omissions(counts: Counter[str]) -> tuple[str, ...]:
    """Return one phrase for each kind in `counts` with a positive count."""
    return tuple(
        format_count(count, kind) if kind in _COUNTABLE_KINDS else kind
        for kind, count in counts.items()
        if count
    )


def check_text_length(character_count: int, name: str) -> None:
    if character_count > MAX_SEED_CHARACTERS:
        raise InputError(
            f"{name}: its text is past the limit of {MAX_SEED_CHARACTERS:,} characters"
        )
