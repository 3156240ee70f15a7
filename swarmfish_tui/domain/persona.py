"""The persona of one agent: an identity that outlasts a draft, and a reaction to this draft."""

from operator import not_

from pydantic import Field

from swarmfish_tui.domain.record import Record
from swarmfish_tui.domain.resume_keys import register_stored_name


@register_stored_name("Personality")
class Personality(Record):
    mbti: str = ""
    traits: list[str] = Field(default_factory=list)
    communication_style: str = ""
    emotional_tendency: str = ""


@register_stored_name("Ties")
class PersonaRelationships(Record):
    allies: list[str] = Field(default_factory=list)
    opponents: list[str] = Field(default_factory=list)
    influences: list[str] = Field(default_factory=list)


@register_stored_name("Character")
class PersonaProfile(Record):
    """`impact`, `view`, `concerns` and `goals` are the reaction. The rest is the identity.

    The fields with `exclude_if` are newer than format 1. While empty, they are neither stored nor
    hashed, so the resume keys of earlier personas are unchanged.
    """

    role: str = ""
    view: str = ""
    """Its opening argument, in its own words."""
    age: int | None = None
    background: str = ""
    personality: Personality = Field(default_factory=Personality)
    goals: list[str] = Field(default_factory=list)
    biases: list[str] = Field(default_factory=list)
    knowledge: list[str] = Field(default_factory=list)
    relationships: PersonaRelationships = Field(default_factory=PersonaRelationships)
    causes: list[str] = Field(default_factory=list, exclude_if=not_)
    """What it campaigns for or complains about, whatever the draft."""
    impact: str = Field(default="", exclude_if=not_)
    """What this draft does to it."""
    concerns: list[str] = Field(default_factory=list, exclude_if=not_)
    """The points that it raises on a first reading, before it reads anyone else."""

    @property
    def has_identity(self) -> bool:
        """False if an earlier release wrote the draft's terms into `role` and `background`."""
        return bool(self.impact or self.causes or self.concerns)


@register_stored_name("Behavior")
class PersonaBehavior(Record):
    activity_level: float = 0.5
    active_hours: list[int] = Field(default_factory=list)
    response_delay: str = ""
    post_frequency: str = ""
    engagement_style: str = ""
    sentiment_baseline: float = 0.0
    influence_weight: float = 0.5


@register_stored_name("Persona")
class Persona(Record):
    agent_id: str
    name: str
    type: str = "person"
    entity_id: str = ""
    system_prompt: str = ""
    persona: PersonaProfile = Field(default_factory=PersonaProfile)
    behavior: PersonaBehavior = Field(default_factory=PersonaBehavior)

    def copy_identity(self) -> Persona:
        """Return a copy without the reaction, or the relationships that the draft implied."""
        identity = self.model_copy(deep=True)
        identity.system_prompt = ""
        identity.persona.impact = ""
        identity.persona.view = ""
        identity.persona.concerns = []
        identity.persona.goals = []
        identity.persona.relationships = PersonaRelationships()
        identity.behavior.sentiment_baseline = 0.0
        return identity
