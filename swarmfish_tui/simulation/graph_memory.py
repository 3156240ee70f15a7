"""Computing the changes that one round makes to the knowledge graph."""

from swarmfish_tui.domain.actions import Action, RoundRecord
from swarmfish_tui.domain.errors import ContentRefusedError, InvalidReplyError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.graph import (
    STANCE_EDGES,
    FactChange,
    GraphChanges,
    KnowledgeGraph,
    MemoryUpdate,
    RelationshipChange,
)
from swarmfish_tui.domain.stance import get_side
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.simulation.memory_extraction import MAX_QUOTE_LENGTH
from swarmfish_tui.simulation.replies import ExtractedRelation, MemoryUpdateReply
from swarmfish_tui.simulation.strategies import select_memory_extractor
from swarmfish_tui.simulation.transcript import format_post_reference
from swarmfish_tui.util.text import truncate_text

_FAILED_NARRATIVE = "Update failed"
_OPPOSITE_TYPES = (
    {"SUPPORTS", "OPPOSES"},
    {"COLLABORATES_WITH", "OPPOSES"},
    {"COLLABORATES_WITH", "COMPETES_WITH"},
)


def needs_memory_update(state: SimulationState, round_number: int) -> bool:
    """Return whether the round's update is missing or failed. A legacy failure is not retried."""
    update = state.memory.get(round_number)
    if update is None:
        return True
    return not state.meta.is_legacy and update.narrative == _FAILED_NARRATIVE


class MemoryUpdater:
    """The builder of one round's update, given the graph as of the previous round."""

    def __init__(
        self, context: EngineContext, graph: KnowledgeGraph, round_record: RoundRecord
    ) -> None:
        self._context = context
        self._state = context.state
        self._settings = context.config.graph
        self._graph = graph
        self._round_record = round_record
        self._topic_id = self._state.topic_id
        self._changes = GraphChanges()
        self._posts_by_reference = {
            format_post_reference(action.id): action
            for action in round_record.actions
            if action.is_post and action.content
        }
        self._entity_ids_by_agent = {
            agent_id: persona.entity_id for agent_id, persona in self._state.personas.items()
        }
        self._entity_ids_by_name = {
            entity.name.casefold(): entity.id for entity in graph.entities.values()
        }
        for agent_id, handle in self._state.build_handles().items():
            self._entity_ids_by_name[handle.casefold()] = self._entity_ids_by_agent[agent_id]

    async def build_update(self) -> MemoryUpdate:
        """Return the update. If extraction fails, it is marked for the next run to retry."""
        round_record = self._round_record
        profile = await self._context.llm.get_profile("memory_update")
        extractor = select_memory_extractor(self._context, profile)
        narrative = ""
        self._add_side_changes()
        if self._posts_by_reference:
            try:
                self._add_memories(await extractor.extract_memories(round_record, self._graph))
            except (InvalidReplyError, ContentRefusedError) as error:
                self._context.emit_event(Notice(str(error), "warning"))
                narrative = _FAILED_NARRATIVE
        mean_stance = self._state.get_mean_stance(round_record.round)
        self._changes.sentiment_snapshot = {"mean": round(mean_stance, 3)}
        return MemoryUpdate(
            round=round_record.round,
            timestamp=round_record.timestamp,
            narrative=narrative,
            updates=self._changes,
        )

    def _add_side_changes(self) -> None:
        """Reverse the stance edge of each agent that changed sides in this round."""
        if not self._topic_id or not self._settings.track_temporal_changes:
            return
        round_number = self._round_record.round
        for action in self._round_record.actions:
            side = get_side(self._state.get_stance(action.agent_id, round_number))
            if side == get_side(self._state.get_stance(action.agent_id, round_number - 1)):
                continue
            # Only a public post may be quoted as evidence.
            change = RelationshipChange(
                source=self._entity_ids_by_agent.get(action.agent_id, action.agent_id),
                target=self._topic_id,
                type=STANCE_EDGES[side],
                change="reversed",
                new_fact=truncate_text(action.content, MAX_QUOTE_LENGTH) if action.is_post else "",
                evidence=action.id if action.is_post else "",
            )
            self._changes.updated_relationships.append(change)

    def _add_memories(self, reply: MemoryUpdateReply) -> None:
        """Add the items of `reply` that cite a post of this round and name existing entities."""
        max_count = self._settings.max_episodes_per_update
        for relation in reply.relations[:max_count]:
            change = self._build_relationship_change(relation)
            if change and not change.change:
                self._changes.new_relationships.append(change)
            elif change and self._settings.track_temporal_changes:
                self._changes.updated_relationships.append(change)
        for item in reply.facts[:max_count]:
            post = self._find_cited_post(item.post)
            entity_id = self._entity_ids_by_name.get(item.about.casefold())
            if post and entity_id and item.fact:
                self._changes.new_facts.append(
                    FactChange(entity_id=entity_id, fact=item.fact, source=post.id)
                )
        if reply.expired and self._settings.track_temporal_changes:
            self._expire_facts(set(reply.expired))

    def _expire_facts(self, fact_ids: set[str]) -> None:
        for fact in self._graph.facts:
            if fact.id in fact_ids and fact.until is None and fact.target != self._topic_id:
                change = FactChange(
                    entity_id=fact.source, fact=fact.text, expired_at=self._round_record.round
                )
                self._changes.expired_facts.append(change)

    def _find_cited_post(self, reference: str) -> Action | None:
        return self._posts_by_reference.get(format_post_reference(reference.strip("[] ")))

    def _build_relationship_change(self, relation: ExtractedRelation) -> RelationshipChange | None:
        """Return the change that `relation` makes to the graph, or None if it is invalid."""
        post = self._find_cited_post(relation.post)
        if post is None:
            return None
        source = self._entity_ids_by_agent.get(post.agent_id)
        target = self._entity_ids_by_name.get(relation.target.casefold())
        if not source or not target or target in (source, self._topic_id):
            return None
        edge_type = relation.type.upper()
        valid_types = {name.upper() for name in self._state.ontology.relationship_names}
        if valid_types and edge_type not in valid_types:
            return None
        change = RelationshipChange(
            source=source, target=target, type=edge_type, fact=relation.fact, evidence=post.id
        )
        for fact in self._graph.get_facts(source):
            if fact.until is not None or (fact.source, fact.target) != (source, target):
                continue
            if fact.type == edge_type or {fact.type, edge_type} in _OPPOSITE_TYPES:
                change.change = "strengthened" if fact.type == edge_type else "reversed"
                change.old_fact = fact.text
                change.new_fact = relation.fact
        return change
