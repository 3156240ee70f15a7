"""The changes that a user can make to the cast before the first round."""

import secrets

from swarmfish_tui.casting.entity_resolution import EntityResolver
from swarmfish_tui.casting.personas import format_agent_id, generate_persona, set_system_prompt
from swarmfish_tui.casting.pipeline import link_cast_to_graph
from swarmfish_tui.casting.replies import StakeholderReply
from swarmfish_tui.casting.roster import CastSlot
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.events import AgentCast
from swarmfish_tui.domain.graph import Entity
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.stance import get_side
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.storage.public import save_public
from swarmfish_tui.util.text import collapse_whitespace

_STAKEHOLDER_REPLY_TOKENS = 200


async def add_agent(context: EngineContext, description: str) -> Persona:
    """Generate and save an agent from a one-line `description`."""
    state = context.state
    step = f"casting/added/{secrets.token_hex(4)}"
    stakeholder = await _request_stakeholder(context, description, step)
    resolver = EntityResolver(state.ontology, state.entities)
    entity = Entity(
        name=stakeholder.name,
        type=resolver.resolve_type(stakeholder.type, can_act=True),
        description=description,
        origin="inferred",
    )
    slot = CastSlot(
        resolver.add_entity(entity), description, stakeholder.side, identity_role=description
    )
    position = len(state.personas) + 1
    while format_agent_id(position) in state.personas:
        position += 1
    persona = await generate_persona(
        context,
        state.build_graph(),
        slot,
        agent_id=format_agent_id(position),
        step=f"{step}/persona",
    )
    state.entities = resolver.entities
    save_agent(context, persona)
    return persona


def edit_agent(context: EngineContext, persona: Persona) -> None:
    """Save `persona`. If its view or side changed, discard the concerns that were not edited."""
    # The caller may have modified the object in `state.personas`, so the file is the reference.
    stored_personas = context.store.read_personas().values()
    stored = next(item for item in stored_personas if item.agent_id == persona.agent_id)
    has_new_view = collapse_whitespace(persona.persona.view) != collapse_whitespace(
        stored.persona.view
    )
    old_side = get_side(stored.behavior.sentiment_baseline)
    if has_new_view or get_side(persona.behavior.sentiment_baseline) != old_side:
        old_concerns = {collapse_whitespace(text) for text in stored.persona.concerns}
        persona.persona.concerns = [
            text
            for text in persona.persona.concerns
            if collapse_whitespace(text) not in old_concerns
        ]
    save_agent(context, persona)


def save_agent(context: EngineContext, persona: Persona) -> None:
    """Validate and save `persona`, and update its system prompt and graph edges."""
    stance = persona.behavior.sentiment_baseline
    if not persona.name.strip():
        raise InputError(f"An agent needs a name, but the name of {persona.agent_id} is empty.")
    if not -1 <= stance <= 1:
        raise InputError(f"A stance must be between -1 and 1, not {stance:g}.")
    if not context.state.meta.is_legacy:  # A legacy simulation keeps its own system prompts.
        set_system_prompt(context, persona)
    context.store.save_persona(persona)
    context.state.personas[persona.agent_id] = persona
    _update_graph(context)
    context.emit_event(AgentCast(persona))


def remove_agent(context: EngineContext, agent_id: str) -> None:
    if len(context.state.personas) == 1:
        raise InputError(f"A simulation needs at least one agent, and {agent_id} is the last.")
    del context.state.personas[agent_id]
    # This goes first, so that a crash cannot leave fewer files than `meta.counts` records.
    _update_graph(context)
    context.store.delete_persona(agent_id)


def set_proposition(context: EngineContext, proposition: str) -> None:
    """Replace the proposition, and discard the public's opinions of the previous one."""
    context.save_metadata(proposition=proposition)
    if public := context.state.public:
        public.opening = None
        save_public(context.store, public)
    for entity in context.state.entities:
        if entity.origin == "proposition":
            entity.description = proposition
    _update_graph(context)


async def _request_stakeholder(
    context: EngineContext, description: str, step: str
) -> StakeholderReply:
    profile = await context.llm.get_profile("persona_generation")
    actor_types = context.state.ontology.actor_types

    def constrain_schema(schema: SchemaConstraints) -> None:
        schema.drop_fields("role", "stake")
        schema["type"].limit_values(actor_types)
        schema["name"].limit_to_phrase(4)

    call = ModelCall(
        step=step,
        role="persona_generation",
        reply_type=StakeholderReply,
        prompt=context.render_prompt(
            "stakeholder-added.md", profile, description=description, actor_types=actor_types
        ),
        max_tokens=_STAKEHOLDER_REPLY_TOKENS,
        constrain_schema=constrain_schema,
    )
    return await context.llm.request_reply(call)


def _update_graph(context: EngineContext) -> None:
    if not context.state.meta.is_legacy:  # A legacy simulation's graph files are never rewritten.
        link_cast_to_graph(context)
