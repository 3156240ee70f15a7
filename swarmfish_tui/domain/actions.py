"""Agents' actions, the user's interventions, and the rounds that contain them."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from swarmfish_tui.domain.public import CrowdRoundResult
from swarmfish_tui.domain.record import Record
from swarmfish_tui.domain.stance import STANCE_WORDS

ActionKind = Literal["post", "reply", "react", "share", "dm"]
REACTIONS = ("agree", "disagree", "like", "anger", "surprise", "concern")
_KINDS_BY_TYPE: dict[str, ActionKind] = {
    **dict.fromkeys(("reply", "comment", "respond", "answer", "rebut"), "reply"),
    **dict.fromkeys(("react", "reaction", "like", "upvote", "downvote", "vote"), "react"),
    **dict.fromkeys(("share", "cite", "repost", "retweet", "quote", "forward"), "share"),
    **dict.fromkeys(("dm", "direct_message", "private_message", "message", "whisper"), "dm"),
}


def infer_action_kind(action_type: str) -> ActionKind:
    """Return the kind that an action type's name implies. An unknown name starts a thread."""
    return _KINDS_BY_TYPE.get(action_type.lower(), "post")


def format_action_id(round_number: int, position: int) -> str:
    return f"act-{round_number}-{position}"


def _parse_stance_word(value: Any) -> Any:
    return STANCE_WORDS.get(value.lower(), value) if isinstance(value, str) else value


ReplyStance = Annotated[float, BeforeValidator(_parse_stance_word)]
"""A number, or a small model's word for one. Callers check its range with `validate_stance`,
because lenient reading would replace a value that fails validation with the field's default."""


def validate_stance(stance: float) -> None:
    """Raise ValueError unless `stance` is on the scale."""
    if not -1 <= stance <= 1:
        raise ValueError(f"`stance` must be from -1 to 1, not {stance:g}")


def clamp_stance(stance: float) -> float:
    """Return a stored `stance` within -1 to 1. A legacy file can hold any number."""
    return 0.0 if math.isnan(stance) else max(-1.0, min(1.0, stance))


class ActionPayload(Record):
    """What an agent did in its turn."""

    type: str = "post"
    kind: ActionKind | None = None
    platform: str = ""
    content: str = ""
    sentiment: float | None = None
    """The agent's stance on the proposition, from -1 to 1."""
    target: str | None = None
    in_reply_to: str | None = None
    mentions: list[str] = Field(default_factory=list)
    confidence: float | None = None


class InternalState(Record):
    current_mood: str = ""
    opinion_shift: Any = None
    trust_changes: Any = Field(default_factory=dict)


class Action(Record):
    """One agent's turn in one round. `action` is None if the agent passed."""

    id: str = ""
    round: int = 0
    agent_id: str
    agent_name: str = ""
    timestamp: str = ""
    thinking: str = ""
    action: ActionPayload | None = None
    internal_state: InternalState = Field(default_factory=InternalState)
    model: str = ""
    """The model that wrote it, or "user" when the user spoke as this agent."""

    @property
    def kind(self) -> ActionKind | None:
        if self.action is None:
            return None
        return self.action.kind or infer_action_kind(self.action.type)

    @property
    def stated_stance(self) -> float | None:
        return self.action.sentiment if self.action else None

    @property
    def content(self) -> str:
        return self.action.content if self.action else ""

    @property
    def parent_id(self) -> str | None:
        return self.action.in_reply_to if self.action else None

    @property
    def target_id(self) -> str:
        """The id of the agent that it responds or writes to, or an empty string."""
        if self.action is None:
            return ""
        return self.action.target or ""

    @property
    def is_post(self) -> bool:
        """Whether it is public text that others can answer: a post, reply or share."""
        return self.kind in ("post", "reply", "share")


class Intervention(Record):
    """An injected event or, with `agent_id`, a post that the user wrote as that agent."""

    id: str = ""
    round: int = 1
    event: str
    agent_id: str | None = None
    in_reply_to: str | None = None
    played_in: int | None = None


class RoundRecord(Record):
    round: int
    actions: list[Action]
    timestamp: str = ""
    interventions: list[Intervention] = Field(default_factory=list)
    crowd: CrowdRoundResult | None = None

    @property
    def events(self) -> list[Intervention]:
        """The injected events, without the user's posts."""
        return [item for item in self.interventions if not item.agent_id]

    def advance_stances(self, stances: Mapping[str, float]) -> dict[str, float]:
        """Return a copy of `stances`, by agent id, updated with those stated in this round."""
        updated = dict(stances)
        for action in self.actions:
            if (stance := action.stated_stance) is not None and action.agent_id in updated:
                updated[action.agent_id] = stance
        return updated


class ChatMessage(Record):
    role: str = "user"
    content: str = ""
    agent_id: str = ""
    agent_name: str = ""
    round: int | None = None
    timestamp: str = ""
