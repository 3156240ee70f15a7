"""The points at which a hook runs, and the verdicts that it can return."""

from dataclasses import dataclass
from typing import Any, Literal

HookPoint = Literal[
    "start",
    "stop",
    "before_round",
    "after_round",
    "question",
    "before_tool",
    "after_tool",
    "delegation",
]


@dataclass(frozen=True)
class Replace:
    """A verdict that continues with `value` in place of the event's value."""

    value: Any


@dataclass(frozen=True)
class Halt:
    """A verdict that stops the guarded operation."""

    reason: str = "no reason was given"


@dataclass(frozen=True)
class Skip:
    """A verdict that skips a study's stage. The stage's output is `value`, or else its input."""

    value: str | None = None


@dataclass(frozen=True)
class GoTo:
    """A verdict that continues a study at `stage`, with `value` as its input if one is given."""

    stage: str
    value: str | None = None


HookVerdict = Replace | Halt | Skip | GoTo | None
