"""Generating a whole persona, or only the reaction of an existing one to the current draft."""

from functools import cache
from typing import Any

from pydantic import create_model

from swarmfish_tui.casting.audience import find_closest_comments, format_comments
from swarmfish_tui.casting.replies import PersonaReply, ReactionReply
from swarmfish_tui.casting.roster import ANNOUNCER_ROLE, CastSlot
from swarmfish_tui.casting.strategies import select_casting_strategy
from swarmfish_tui.config.models import PersonaSettings
from swarmfish_tui.domain.actions import validate_stance
from swarmfish_tui.domain.graph import Fact, KnowledgeGraph
from swarmfish_tui.domain.persona import (
    Persona,
    PersonaBehavior,
    Personality,
    PersonaProfile,
    PersonaRelationships,
)
from swarmfish_tui.domain.refusals import is_refusal
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.stance import Side
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.schema import ModelReply
from swarmfish_tui.util.text import truncate_text

_LEVEL_WEIGHTS = {"low": 0.2, "medium": 0.6, "high": 1.0}
_ACTIVE_HOURS = {
    "office hours": range(9, 18),
    "mornings": range(6, 12),
    "evenings": range(18, 24),
    "all day": range(7, 24),
}
_MAX_FACTS = 8
_REPLY_TOKENS = 1_300
_REACTION_REPLY_TOKENS = 700
_MAX_CONCERNS = 3
_HISTORY_CONTEXT_DIVISOR = 8
_MAX_DERIVED_ROLE_LENGTH = 90
_VALID_AGES = range(1, 120)


async def generate_persona(
    context: EngineContext, graph: KnowledgeGraph, slot: CastSlot, *, agent_id: str, step: str
) -> Persona:
    """Ask the model for the persona of `slot`, journalled as `step`."""
    profile = await context.llm.get_profile("persona_generation")
    strategy = select_casting_strategy(profile)
    settings = context.config.persona
    entity = slot.entity
    omitted_fields = _get_omitted_fields(settings)
    if slot.identity_role:
        omitted_fields |= {"role"}
    facts = _list_facts(context, graph, entity.id)
    prompt = context.render_prompt(
        "persona-generator.md",
        profile,
        part=slot,
        ties=facts,
        graph=graph,
        left_out=omitted_fields,
        history=_select_history(context, profile, slot.role or entity.name),
    )
    call = ModelCall(
        step=step,
        role="persona_generation",
        reply_type=_create_reply_type(PersonaReply, omitted_fields),
        prompt=prompt,
        max_tokens=min(_REPLY_TOKENS, profile.context_tokens // 4),
        constrain_schema=lambda schema: strategy.constrain_persona(schema, slot),
        validate_reply=_validate_reply,
        is_creative=True,
    )
    partial_reply = await context.llm.request_reply(call)
    reply = PersonaReply.model_validate(partial_reply.model_dump())
    persona = Persona(
        agent_id=agent_id,
        name=entity.name,
        type=entity.type,
        entity_id=entity.id,
        persona=_build_profile(reply, slot, _build_relationships(graph, entity.id, facts)),
        behavior=_build_behavior(reply, settings),
    )
    _apply_reaction(context, persona, reply)
    return persona


async def generate_reaction(
    context: EngineContext, persona: Persona, *, side: Side | None = None
) -> Persona:
    """Return a copy of `persona` with the same identity and a new reaction to the current draft.

    The call reads neither the previous reaction nor the objections. Nothing is saved or emitted.
    With `side` None, the model decides the stance.
    """
    profile = await context.llm.get_profile("persona_generation")
    strategy = select_casting_strategy(profile)
    omitted_fields = _get_omitted_fields(context.config.persona)
    reacting = persona.copy_identity()
    identity = reacting.persona
    query = " ".join([identity.role or persona.name, *identity.causes])
    prompt = context.render_prompt(
        "persona-reaction.md",
        profile,
        agent=reacting,
        side=side,
        left_out=omitted_fields,
        history=_select_history(context, profile, query),
    )
    metadata = context.state.meta
    inputs_key = compute_fingerprint(reacting, side, metadata.announcement, metadata.proposition)
    call = ModelCall(
        step=f"casting/reaction/{inputs_key}",
        role="persona_generation",
        reply_type=_create_reply_type(ReactionReply, omitted_fields),
        prompt=prompt,
        max_tokens=_REACTION_REPLY_TOKENS,
        constrain_schema=lambda schema: strategy.constrain_reaction(schema, persona.name, side),
        validate_reply=_validate_reply,
        is_creative=True,
    )
    partial_reply = await context.llm.request_reply(call)
    graph = context.state.build_graph()
    facts = _list_facts(context, graph, persona.entity_id)
    identity.relationships = _build_relationships(graph, persona.entity_id, facts)
    _apply_reaction(context, reacting, ReactionReply.model_validate(partial_reply.model_dump()))
    return reacting


def set_system_prompt(context: EngineContext, persona: Persona) -> None:
    persona.system_prompt = context.llm.templates.render_text("persona-system.md", agent=persona)


def format_agent_id(position: int) -> str:
    return f"agent-{position:03}"


def _apply_reaction(context: EngineContext, persona: Persona, reply: ReactionReply) -> None:
    profile = persona.persona
    profile.impact = reply.impact
    profile.view = reply.view
    # A small model's schema requires concerns of the announcer too.
    if profile.role != ANNOUNCER_ROLE and persona.name != context.state.meta.announcer:
        profile.concerns = [text for text in reply.concerns if text][:_MAX_CONCERNS]
    profile.goals = reply.goals
    persona.behavior.sentiment_baseline = reply.stance
    set_system_prompt(context, persona)


def _list_facts(context: EngineContext, graph: KnowledgeGraph, entity_id: str) -> list[Fact]:
    if not context.config.graph.enrich_with_relationships:
        return []
    topic_id = context.state.topic_id  # An edge to it is a previous reaction.
    facts = [
        fact
        for fact in graph.get_facts(entity_id)
        if not fact.from_background and fact.target != topic_id
    ]
    return facts[:_MAX_FACTS]


def _select_history(context: EngineContext, profile: ModelProfile, query: str) -> list[str]:
    limit = select_casting_strategy(profile).max_persona_comments
    comments = find_closest_comments(context.store.history.read_records(), query, limit)
    return format_comments(comments, profile.context_tokens // _HISTORY_CONTEXT_DIVISOR)


def _get_omitted_fields(settings: PersonaSettings) -> frozenset[str]:
    is_included = {
        "mbti": settings.include_mbti,
        "age": settings.include_age,
        "background": settings.include_background,
        "voice": settings.include_communication_style,
        "biases": settings.include_biases,
        "goals": settings.include_goals,
    }
    return frozenset(name for name in is_included if not is_included[name])


@cache
def _create_reply_type(
    reply_type: type[ModelReply], omitted_fields: frozenset[str]
) -> type[ModelReply]:
    """Return a copy of `reply_type` without `omitted_fields`."""
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in reply_type.model_fields.items()
        if name not in omitted_fields
    }
    return create_model(f"Partial{reply_type.__name__}", __base__=ModelReply, **fields)


def _validate_reply(reply: Any) -> None:
    if not reply.view:
        raise ValueError("view is empty")
    if is_refusal(reply.view):
        raise ValueError("`view` is a refusal, not the character's words")
    validate_stance(reply.stance)


def _build_profile(
    reply: PersonaReply, slot: CastSlot, relationships: PersonaRelationships
) -> PersonaProfile:
    derived_role = truncate_text(reply.role or reply.background, _MAX_DERIVED_ROLE_LENGTH)
    return PersonaProfile(
        role=slot.identity_role or derived_role,
        age=reply.age if reply.age in _VALID_AGES else None,
        background=reply.background,
        personality=Personality(
            mbti=reply.mbti,
            traits=reply.traits,
            communication_style=reply.voice,
            emotional_tendency=reply.temper,
        ),
        causes=reply.causes,
        biases=reply.biases,
        knowledge=reply.knowledge,
        relationships=relationships,
    )


def _build_behavior(reply: PersonaReply, settings: PersonaSettings) -> PersonaBehavior:
    min_level, max_level = sorted(settings.activity_level_range)
    activity_level = min_level + (max_level - min_level) * _LEVEL_WEIGHTS[reply.activity]
    return PersonaBehavior(
        activity_level=round(activity_level, 2),
        active_hours=list(_ACTIVE_HOURS[reply.online]),
        post_frequency=reply.activity,
        influence_weight=_LEVEL_WEIGHTS[reply.influence],
    )


def _build_relationships(
    graph: KnowledgeGraph, entity_id: str, facts: list[Fact]
) -> PersonaRelationships:
    def list_related_names(*relationship_types: str) -> list[str]:
        related_ids = (
            fact.target if fact.source == entity_id else fact.source
            for fact in facts
            if fact.type in relationship_types
        )
        return [graph.get_name(related_id) for related_id in dict.fromkeys(related_ids)]

    return PersonaRelationships(
        allies=list_related_names("SUPPORTS", "COLLABORATES_WITH", "WORKS_FOR"),
        opponents=list_related_names("OPPOSES", "COMPETES_WITH"),
        influences=list_related_names("INFLUENCES", "REGULATES"),
    )
