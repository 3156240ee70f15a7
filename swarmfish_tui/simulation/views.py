"""The objects that `round-prompt.md` receives.

Users override a template by copying it, so these field names are a public interface.
"""

from dataclasses import dataclass
from datetime import datetime

from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.actions import Action, ActionKind, Intervention
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.stance import Side
from swarmfish_tui.domain.summary import RoundSummary
from swarmfish_tui.simulation.action_options import ActionOption
from swarmfish_tui.simulation.turn_templates import TurnTemplate


@dataclass(frozen=True, kw_only=True)
class RoundView:
    """The template variable `stage`: a view of `RoundContext`."""

    number: int
    time: datetime
    elapsed: str
    """`time` relative to the announcement, such as "3 days after"."""
    announcer: str
    """The handle of the agent that makes the announcement, or an empty string."""
    config: Config
    moves: dict[str, ActionOption]
    events: list[Intervention]
    sides: dict[Side, int]
    """The number of agents on each side."""


@dataclass(frozen=True, kw_only=True)
class TurnPlanView:
    """The first item of each pair in the template variable `cues`: a view of `TurnPlan`."""

    persona: Persona
    handle: str
    stance: float
    move: ActionOption | None
    kind: ActionKind | None
    other: str
    agrees: bool
    post: Action | None
    angle: TurnTemplate | None
    reference: str
    """The id of `post` as prompts show it, or an empty string."""
    quote: str
    """The opening sentences of `post`."""
    concern: str
    """One of the persona's concerns that it has yet to raise, or an empty string."""
    concern_number: int
    """The position of `concern` in the brief, from 1, or 0 if there is none."""
    motive: str
    """The motive of its previous turn."""


@dataclass(frozen=True, kw_only=True)
class FeedHistory:
    """The template variable `history`: what one cohort sees of earlier rounds."""

    events: list[Intervention]
    rounds: dict[int, list[str]]
    """The transcript lines of the recent rounds, by round number."""
    rolled_up: str
    """One line for all the rounds that precede `summaries`."""
    summaries: list[RoundSummary]
    threads: list[str]
    """Older posts that the recent replies answer."""
    spreading: list[str]
    """The references of the posts with the most crowd engagement. Only overrides show it."""
    private: list[str]
    """The direct messages that the cohort's agents sent or received."""
