"""Extracting relationships and facts from a round's posts, with a model call or by quoting."""

from swarmfish_tui.domain.actions import Action, RoundRecord
from swarmfish_tui.domain.graph import Fact, KnowledgeGraph
from swarmfish_tui.domain.stance import get_side
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.limiter import CallPriority
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.simulation.replies import ExtractedFact, ExtractedRelation, MemoryUpdateReply
from swarmfish_tui.simulation.transcript import (
    format_post_reference,
    format_transcript,
    select_public_actions,
)
from swarmfish_tui.util.containers import take_within_budget
from swarmfish_tui.util.text import count_tokens, truncate_text

MAX_QUOTE_LENGTH = 200
_REPLY_TOKENS = 900
_MIN_TRANSCRIPT_TOKENS = 500
# The instructions and the current facts, with a margin when posts are first selected.
_NON_TRANSCRIPT_TOKENS = 1_000
_SELECTION_MARGIN_TOKENS = 400
_CURRENT_FACT_TOKENS = 500
_FACT_LABEL_TOKENS = 14
_MAX_FACTS_PER_ENTITY = 12
_MAX_OTHER_ENTITIES = 20


class ModelMemoryExtractor:
    """A `MemoryExtractor` that asks the model what the posts add to the graph."""

    def __init__(self, context: EngineContext, profile: ModelProfile) -> None:
        self._context = context
        self._state = context.state
        self._profile = profile

    async def extract_memories(
        self, round_record: RoundRecord, graph: KnowledgeGraph
    ) -> MemoryUpdateReply:
        max_count = self._context.config.graph.max_episodes_per_update
        relationship_types = self._state.ontology.relationship_names
        posts = self._select_posts(round_record)
        current_facts = self._select_current_facts(posts, graph)
        other_names = self._list_other_entity_names(graph)
        lines = format_transcript(self._state, posts, self._state.build_handles(), include_ids=True)

        def build_prompt(token_budget: int) -> Prompt:
            line_budget = token_budget - _NON_TRANSCRIPT_TOKENS
            return self._context.render_prompt(
                "memory-updater.md",
                self._profile,
                lines=take_within_budget(lines, line_budget, count_tokens) or lines[:1],
                known=current_facts,
                graph=graph,
                others=other_names,
                types=relationship_types,
                most=max_count,
            )

        def constrain_schema(schema: SchemaConstraints) -> None:
            references = [format_post_reference(post.id) for post in posts]
            for field_name in ("relations", "facts"):
                schema[field_name].limit_count(0, max_count)
                schema[field_name]["post"].limit_values(references)
            schema["relations"]["type"].limit_values(relationship_types)
            schema["expired"].limit_values(fact.id for fact in current_facts)

        call = ModelCall(
            step=f"round-{round_record.round}/memory",
            role="memory_update",
            reply_type=MemoryUpdateReply,
            prompt=build_prompt,
            max_tokens=_REPLY_TOKENS,
            constrain_schema=constrain_schema,
            priority=CallPriority.BACKGROUND,
        )
        return await self._context.llm.request_reply(call)

    def _select_posts(self, round_record: RoundRecord) -> list[Action]:
        reserved_tokens = _NON_TRANSCRIPT_TOKENS + _SELECTION_MARGIN_TOKENS
        token_budget = self._profile.get_prompt_budget(_REPLY_TOKENS) - reserved_tokens
        actions = select_public_actions(round_record, max(_MIN_TRANSCRIPT_TOKENS, token_budget))
        return [action for action in actions if action.is_post]

    def _select_current_facts(self, posts: list[Action], graph: KnowledgeGraph) -> list[Fact]:
        """Return the unexpired facts about the authors of `posts`, newest first."""
        personas = self._state.personas
        topic_id = self._state.topic_id
        entity_ids = {
            personas[post.agent_id].entity_id for post in posts if post.agent_id in personas
        }
        facts = {
            fact.id: fact
            for entity_id in entity_ids
            for fact in graph.get_facts(entity_id)[-_MAX_FACTS_PER_ENTITY:]
            if fact.until is None and not fact.from_background and fact.target != topic_id
        }
        return take_within_budget(
            sorted(facts.values(), key=lambda fact: (-fact.since, fact.id)),
            _CURRENT_FACT_TOKENS,
            lambda fact: count_tokens(fact.text) + _FACT_LABEL_TOKENS,
        )

    def _list_other_entity_names(self, graph: KnowledgeGraph) -> list[str]:
        """Return the names of the announcement's entities that are not in the cast."""
        cast_ids = {persona.entity_id for persona in self._state.personas.values()}
        names = [
            entity.name
            for entity in graph.entities.values()
            if entity.id not in cast_ids and entity.origin == "announcement"
        ]
        return names[:_MAX_OTHER_ENTITIES]


class QuotingMemoryExtractor:
    """A `MemoryExtractor` that quotes posts, because a small model's paraphrases swap speakers."""

    def __init__(self, state: SimulationState) -> None:
        self._state = state

    async def extract_memories(
        self, round_record: RoundRecord, graph: KnowledgeGraph
    ) -> MemoryUpdateReply:
        """Quote the reply across the widest stance gap, and the longest other post."""
        stances = self._state.get_stances(round_record.round - 1)
        handles = self._state.build_handles()
        posts = [
            action
            for action in round_record.actions
            if action.is_post and action.content and action.agent_id in stances
        ]
        memories = MemoryUpdateReply(relations=[], facts=[])
        replies = [post for post in posts if post.kind == "reply" and post.target_id in stances]
        if replies:
            reply = max(
                replies, key=lambda post: abs(stances[post.agent_id] - stances[post.target_id])
            )
            is_same_side = get_side(stances[reply.agent_id]) == get_side(stances[reply.target_id])
            relation = ExtractedRelation(
                post=format_post_reference(reply.id),
                type="SUPPORTS" if is_same_side else "OPPOSES",
                target=handles[reply.target_id],
                fact=truncate_text(reply.content, MAX_QUOTE_LENGTH),
            )
            memories.relations.append(relation)
            posts.remove(reply)
        if posts:
            quoted_post = max(reversed(posts), key=lambda post: len(post.content))
            fact = ExtractedFact(
                post=format_post_reference(quoted_post.id),
                about=handles[quoted_post.agent_id],
                fact=truncate_text(quoted_post.content, MAX_QUOTE_LENGTH),
            )
            memories.facts.append(fact)
        return memories
