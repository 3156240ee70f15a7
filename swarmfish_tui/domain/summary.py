"""A round's summary: computed figures, and text that the model adds later."""

from typing import Any

from pydantic import Field

from swarmfish_tui.domain.record import Record


class AgentSentiment(Record):
    sentiment: float = 0.0
    direction: str = "stable"
    reason: str = ""


class AgentGroup(Record):
    agents: list[str] = Field(default_factory=list)
    basis: str = ""


class RoundSummary(Record):
    round: int
    headline: str = ""
    key_events: list[str] = Field(default_factory=list)
    emerging_themes: list[str] = Field(default_factory=list)
    overall_momentum: str = ""
    narrative: str = ""
    sentiment_map: dict[str, AgentSentiment] = Field(default_factory=dict)
    alliances: list[AgentGroup] = Field(default_factory=list)
    conflicts: list[AgentGroup] = Field(default_factory=list)
    active_threads: list[Any] = Field(default_factory=list)
    pending: bool = False
    """True until the model's text has been added."""
