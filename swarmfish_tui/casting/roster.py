"""The cast while it is being chosen, before any persona is written."""

from dataclasses import dataclass, replace

from swarmfish_tui.casting.entity_resolution import IMPORTANCE_RANKS, EntityResolver, normalize_name
from swarmfish_tui.casting.replies import StakeholderReply
from swarmfish_tui.domain.graph import Entity
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.stance import Side

ANNOUNCER_ROLE = "made the announcement"


@dataclass(frozen=True)
class CastSlot:
    """A future persona. Templates read these fields through `part` and `group`."""

    entity: Entity
    role: str
    """Who they are, and their stake in this draft."""
    side: Side | None
    """None lets the persona call decide."""
    identity_role: str = ""
    """`role` without the stake. If it is empty, the persona call writes one."""
    identity: Persona | None = None
    """A saved identity, for which only the reaction is generated."""

    @classmethod
    def from_stakeholder(cls, entity: Entity, stakeholder: StakeholderReply) -> CastSlot:
        return cls(
            entity, stakeholder.description, stakeholder.side, identity_role=stakeholder.role
        )


class CastRoster:
    """The slots that are filled so far, and the seed's entities that could fill more."""

    def __init__(self, resolver: EntityResolver) -> None:
        self.resolver = resolver
        self.slots: dict[str, CastSlot] = {}
        """By entity id, in cast order."""
        self.named_actors = sorted(filter(resolver.can_act, resolver.entities), key=self._get_rank)
        """The seed's entities that can act: hinted first, then by importance and mentions."""
        self.hinted_actors = [entity for entity in self.named_actors if entity.origin == "hint"]

    @property
    def size(self) -> int:
        return len(self.slots)

    def add_slot(self, slot: CastSlot) -> None:
        """Add `slot`, unless its entity is already cast or cannot act."""
        if self.resolver.can_act(slot.entity):
            self.slots.setdefault(slot.entity.id, slot)

    def add_announcer(self, name: str, max_count: int, *, identity_role: str = "") -> None:
        """Cast `name` in favour, unless it is empty or the hinted entities need every slot."""
        hinted = self.hinted_actors[:max_count]
        entity = self.resolver.find_entity(name)
        if not normalize_name(name) or (entity not in hinted and len(hinted) >= max_count):
            return
        if entity is None or not self.resolver.can_act(entity):
            entity = self.create_entity(StakeholderReply(name=name, type="organization"))
        if name != entity.name and name not in entity.aliases:
            entity.aliases.append(name)
        new_slot = CastSlot(entity, ANNOUNCER_ROLE, "for", identity_role=identity_role)
        self.slots[entity.id] = replace(self.slots.get(entity.id, new_slot), side="for")

    def fill_slots(self, entities: list[Entity], target_size: int) -> None:
        """Cast `entities` in order until the roster has `target_size` slots."""
        for entity in entities:
            if self.size < target_size:
                self.add_slot(CastSlot(entity, entity.description, side=None))

    def create_entity(self, stakeholder: StakeholderReply) -> Entity:
        """Add an entity for a stakeholder that the seed does not name."""
        entity = Entity(
            name=stakeholder.name,
            type=self.resolver.resolve_type(stakeholder.type, can_act=True),
            description=stakeholder.description,
            origin="inferred",
        )
        return self.resolver.add_entity(entity)

    def list_slots(self) -> list[CastSlot]:
        """Return the slots in cast order. A hint's side overrides any other."""
        return [
            replace(slot, side=self.resolver.hinted_sides.get(entity_id) or slot.side)
            for entity_id, slot in self.slots.items()
        ]

    def _get_rank(self, entity: Entity) -> tuple[bool, int, int]:
        mention_count = self.resolver.mention_counts[entity.id]
        return entity.origin != "hint", IMPORTANCE_RANKS[entity.importance], -mention_count
