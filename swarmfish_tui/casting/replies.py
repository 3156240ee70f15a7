"""The reply schemas of casting.

Field names are part of the prompts and of journalled replies. Do not change them.
"""

from dataclasses import dataclass
from typing import Literal

from swarmfish_tui.domain.actions import ReplyStance
from swarmfish_tui.domain.graph import Episode
from swarmfish_tui.domain.stance import Side
from swarmfish_tui.llm.schema import ModelReply, Phrase

Level = Literal["low", "medium", "high"]


class EntityTypeReply(ModelReply):
    name: str
    description: str = ""
    kind_of: str = ""


class RelationshipTypeReply(ModelReply):
    name: str
    description: str = ""


class OntologyReply(ModelReply):
    language: str
    title: Phrase
    announcer: Phrase = ""
    proposition: str
    entity_types: list[EntityTypeReply]
    relationship_types: list[RelationshipTypeReply]


class EntityReply(ModelReply):
    name: str
    aliases: list[str] = []
    about: Phrase = ""
    type: str = ""
    importance: Literal["high", "medium", "low"] = "medium"


class RelationshipReply(ModelReply):
    source: str = ""
    type: str = ""
    target: str = ""
    about: str = ""
    strength: Literal["strong", "moderate", "weak"] = "moderate"


class ExtractionReply(ModelReply):
    gist: str = ""
    key_passages: list[int] = []
    entities: list[EntityReply]
    relationships: list[RelationshipReply]


@dataclass(frozen=True)
class ChunkExtraction:
    """The episodes of one chunk, and what the model extracted from them."""

    episodes: list[Episode]
    reply: ExtractionReply

    @property
    def key_passages(self) -> list[Episode]:
        """The episodes that the model ranked as key, without duplicates or invalid numbers."""
        return [
            self.episodes[passage_number - 1]
            for passage_number in dict.fromkeys(self.reply.key_passages)
            if 0 < passage_number <= len(self.episodes)
        ]


class StakeholderReply(ModelReply):
    name: str
    side: Side = "undecided"
    role: Phrase = ""
    stake: Phrase = ""
    type: str = ""

    @property
    def description(self) -> str:
        return "; ".join(filter(None, (self.role, self.stake)))


class StakeholderListReply(ModelReply):
    stakeholders: list[StakeholderReply]
    speaker: str = ""
    """The stakeholder who makes the announcement. It is requested if the text names nobody."""


class ReactionReply(ModelReply):
    """A reaction. `stance` precedes `view`, so that the model writes a view that matches it."""

    impact: str = ""
    stance: ReplyStance
    view: str
    concerns: list[str] = []
    goals: list[Phrase] = []


class IdentityReply(ModelReply):
    role: Phrase = ""
    background: str = ""
    knowledge: list[str] = []
    causes: list[Phrase] = []
    biases: list[Phrase] = []
    traits: list[str] = []
    voice: str = ""
    temper: str = ""
    age: int | None = None
    mbti: str = ""
    online: Literal["office hours", "mornings", "evenings", "all day"] = "all day"
    activity: Level = "medium"
    influence: Level = "medium"


class PersonaReply(ReactionReply, IdentityReply):
    """A whole persona. Pydantic orders fields from the last base, so the identity is first."""


class SegmentReply(ModelReply):
    name: Phrase
    description: str = ""
    percent: float


class SegmentListReply(ModelReply):
    audience: list[SegmentReply]


class DiscrepancyReply(ModelReply):
    passage: int
    draft_quote: str = ""
    explanation: str
    kind: Literal["contradiction", "omission"] = "omission"
    severity: Literal["high", "medium", "low"] = "medium"


class SuggestionReply(ModelReply):
    text: str
    passage: int


class BackgroundCheckReply(ModelReply):
    discrepancies: list[DiscrepancyReply]
    affected: list[SuggestionReply]
    leaks: list[SuggestionReply]
