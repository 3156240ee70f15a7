"""The knowledge graph: the records from casting, each round's changes, and the combined graph."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from swarmfish_tui.domain.record import Record

STANCE_EDGES = {"for": "SUPPORTS", "against": "OPPOSES", "undecided": "UNDECIDED_ON"}
"""The relation between an agent on each side and the entity that stands for the proposition."""


class OntologyType(Record):
    name: str
    description: str = ""
    can_act: bool = True
    color: str = ""


class RelationshipTypeRecord(Record):
    name: str = ""
    description: str = ""
    color: str = Field(default="", exclude_if=lambda color: not color)


class Ontology(Record):
    entity_types: list[OntologyType] = Field(default_factory=list)
    relationship_types: list[RelationshipTypeRecord] = Field(default_factory=list)
    reasoning: str = ""

    @property
    def actor_types(self) -> list[str]:
        return [entity_type.name for entity_type in self.entity_types if entity_type.can_act]

    @property
    def relationship_names(self) -> list[str]:
        return [relationship_type.name for relationship_type in self.relationship_types]


class Episode(Record):
    """One chunk of the seed. Its first `overlap` characters repeat the end of the one before."""

    id: str = ""
    source: str = ""
    content: str = ""
    overlap: int = 0
    background: bool = False
    sources: list[str] = Field(default_factory=list)
    """In a researched brief, the sources of this passage."""

    @property
    def passage(self) -> str:
        return self.content[self.overlap :]


class Entity(Record):
    id: str = ""
    name: str
    type: str = "concept"
    description: str = ""
    importance: str = "medium"
    stance: str = ""
    aliases: list[str] = Field(default_factory=list)
    attributes: dict[str, Any] = Field(default_factory=dict)
    origin: str = "announcement"
    """announcement, background, hint, inferred (affected but not named) or proposition."""
    sources: list[str] = Field(default_factory=list)
    """The sources of those passages of a researched brief that name it."""


class Relationship(Record):
    source: str = ""
    target: str = ""
    type: str = ""
    description: str = ""
    strength: str = "moderate"
    origin: str = "announcement"


class RelationshipChange(Record):
    source: str = ""
    target: str = ""
    type: str = ""
    fact: str = ""
    evidence: str = ""
    change: str = ""
    old_fact: str = ""
    new_fact: str = ""


class FactChange(Record):
    entity_id: str = ""
    fact: str = ""
    source: str = ""
    confidence: Any = None
    reason: str = ""
    expired_at: Any = None


class GraphChanges(Record):
    new_relationships: list[RelationshipChange] = Field(default_factory=list)
    updated_relationships: list[RelationshipChange] = Field(default_factory=list)
    new_facts: list[FactChange] = Field(default_factory=list)
    expired_facts: list[FactChange] = Field(default_factory=list)
    sentiment_snapshot: dict[str, Any] = Field(default_factory=dict)


class MemoryUpdate(Record):
    round: int
    timestamp: str = ""
    narrative: str = ""
    updates: GraphChanges = Field(default_factory=GraphChanges)


@dataclass(slots=True, kw_only=True)
class Fact:
    """A statement about an entity or, with `target`, a relationship between two.

    It is valid from round `since` (0 is the seed) up to, but not including, round `until`.
    """

    id: str
    source: str
    text: str
    since: int
    target: str = ""
    type: str = ""
    evidence: str = ""
    change: str = ""
    until: int | None = None
    from_background: bool = False

    @property
    def is_current_edge(self) -> bool:
        """Whether it is a relationship that has not expired."""
        return bool(self.target) and self.until is None


class KnowledgeGraph:
    """The graph as of one round, including expired facts."""

    def __init__(
        self,
        entities: Iterable[Entity],
        relationships: Iterable[Relationship],
        updates: Iterable[MemoryUpdate] = (),
    ) -> None:
        self.entities = {entity.id: entity for entity in entities}
        self.facts: list[Fact] = []
        self._facts_by_entity: dict[str, list[Fact]] = defaultdict(list)
        self._ids_by_name = {entity.name.casefold(): entity.id for entity in self.entities.values()}
        for relationship in relationships:
            fact = self._add_fact(
                source=relationship.source,
                text=relationship.description,
                since=0,
                target=relationship.target,
                relationship_type=relationship.type,
            )
            fact.from_background = relationship.origin == "background"
        for update in updates:
            self.apply_update(update)

    @property
    def edges(self) -> list[Fact]:
        """The relationships that have not expired."""
        return [fact for fact in self.facts if fact.is_current_edge]

    def get_facts(self, entity_id: str) -> list[Fact]:
        """Return the entity's facts and its relationships in both directions, oldest first."""
        return self._facts_by_entity.get(entity_id, [])

    def get_name(self, entity_id: str) -> str:
        return self.entities[entity_id].name if entity_id in self.entities else entity_id

    name = get_name  # The name that templates call.

    def apply_update(self, update: MemoryUpdate) -> None:
        changes = update.updates
        for expired in changes.expired_facts:
            for fact in self.get_facts(self._resolve_id(expired.entity_id)):
                if fact.until is None and fact.text == expired.fact:
                    fact.until = update.round
        for change in changes.new_relationships + changes.updated_relationships:
            self._apply_relationship_change(change, update.round)
        for added in changes.new_facts:
            fact = self._add_fact(source=added.entity_id, text=added.fact, since=update.round)
            fact.evidence = added.source

    def _apply_relationship_change(self, change: RelationshipChange, round_number: int) -> None:
        """Add the relationship, and expire those that it replaces."""
        source = self._resolve_id(change.source)
        target = self._resolve_id(change.target)
        for existing in self.get_facts(source):
            is_same_pair = existing.source == source and existing.target == target
            is_replaced = existing.type == change.type or change.change == "reversed"
            if existing.until is None and is_same_pair and is_replaced:
                existing.until = round_number
        fact = self._add_fact(
            source=source,
            text=change.new_fact or change.fact,
            since=round_number,
            target=target,
            relationship_type=change.type,
        )
        fact.evidence = change.evidence
        fact.change = change.change

    def _resolve_id(self, reference: str) -> str:
        """Return the entity id for `reference`, which in a legacy file can be a name."""
        if reference in self.entities:
            return reference
        return self._ids_by_name.get(reference.casefold(), reference)

    def _add_fact(
        self, *, source: str, text: str, since: int, target: str = "", relationship_type: str = ""
    ) -> Fact:
        fact = Fact(
            id=f"fact-{len(self.facts) + 1}",
            source=self._resolve_id(source),
            text=text,
            since=since,
            target=self._resolve_id(target) if target else "",
            type=relationship_type,
        )
        self.facts.append(fact)
        for entity_id in {fact.source, fact.target} - {""}:
            self._facts_by_entity[entity_id].append(fact)
        return fact
