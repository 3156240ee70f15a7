"""Stance on the proposition: a number from -1 to 1, its side, and its text forms."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, get_args

from swarmfish_tui.util.text import format_signed

Side = Literal["for", "undecided", "against"]
SIDES: tuple[Side, ...] = get_args(Side)
STANCE_WORDS = {
    "strongly opposed": -0.9,
    "opposed": -0.6,
    "doubtful": -0.3,
    "undecided": 0.0,
    "hopeful": 0.3,
    "in favour": 0.6,
    "strongly in favour": 0.9,
}
_TONES: dict[Side, str] = {"for": "positive", "undecided": "neutral", "against": "negative"}
_MAX_UNDECIDED_MAGNITUDE = 0.2
_DISPLAY_DECIMALS = 2


def get_side(stance: float) -> Side:
    """Return the side of `stance` as displayed, which is to two decimals."""
    if abs(round(stance, _DISPLAY_DECIMALS)) <= _MAX_UNDECIDED_MAGNITUDE:
        return "undecided"
    return "for" if stance > 0 else "against"


def count_sides(stances: Iterable[float]) -> dict[Side, int]:
    """Return the number of stances on each side, in the order of SIDES."""
    counts = Counter(map(get_side, stances))
    return {side: counts[side] for side in SIDES}


def get_side_name(side: Side, proposition: str) -> str:
    """Return `side`, or the matching tone if `proposition` is empty."""
    return side if proposition else _TONES[side]


def get_stance_word(stance: float) -> str:
    """Return the key of STANCE_WORDS whose value is nearest to `stance`."""
    return min(STANCE_WORDS, key=lambda word: abs(STANCE_WORDS[word] - stance))


def get_adjacent_stance_words(stance: float) -> list[str]:
    """Return the word for `stance` and its neighbors on the scale."""
    scale = list(STANCE_WORDS)
    index = scale.index(get_stance_word(stance))
    return scale[max(0, index - 1) : index + 2]


def format_stance(stance: float, decimals: int = _DISPLAY_DECIMALS, *, minus: str = "-") -> str:
    """Format `stance` with its sign, or with none if it rounds to zero.

    Two decimals are used if rounding to `decimals` would change its side.
    """
    if get_side(round(stance, decimals)) != get_side(stance):
        decimals = _DISPLAY_DECIMALS
    if round(stance, decimals) == 0:
        return f"{0:.{decimals}f}"
    return format_signed(stance, decimals).replace("-", minus)
