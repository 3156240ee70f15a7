"""Replacing a variant's inherited reactions with reactions to its own wording."""

from swarmfish_tui.casting.personas import generate_reaction
from swarmfish_tui.casting.pipeline import link_cast_to_graph
from swarmfish_tui.casting.strategies import select_casting_strategy
from swarmfish_tui.domain.announcer import find_announcer
from swarmfish_tui.domain.events import AgentCast, Progress
from swarmfish_tui.domain.metadata import SimulationStatus
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.stance import get_side
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.util.concurrency import gather_with_limit


async def regenerate_reactions(context: EngineContext) -> None:
    """Save a new reaction for each persona that has an identity, and finish the casting.

    Nothing is saved until every call has finished, so a resume replays the same journal steps.
    """
    state = context.state
    strategy = select_casting_strategy(await context.llm.get_profile("persona_generation"))
    announcer = find_announcer(state)
    personas = [persona for persona in state.personas.values() if persona.persona.has_identity]
    finished_count = 0

    def emit_progress() -> None:
        context.emit_event(
            Progress("personas", "Writing reactions", done=finished_count, total=len(personas))
        )

    async def request_reaction(persona: Persona) -> Persona:
        nonlocal finished_count
        # A small model would put every persona on one side.
        has_fixed_side = persona is announcer or strategy.is_small_model
        side = get_side(persona.behavior.sentiment_baseline) if has_fixed_side else None
        updated_persona = await generate_reaction(context, persona, side=side)
        finished_count += 1
        emit_progress()
        return updated_persona

    emit_progress()
    updated_personas = await gather_with_limit(
        map(request_reaction, personas), context.config.simulation.parallel_agents
    )
    for persona in updated_personas:
        context.store.save_persona(persona)
        state.personas[persona.agent_id] = persona
        context.emit_event(AgentCast(persona))
    link_cast_to_graph(context)
    context.set_status(SimulationStatus.INITIALIZED)
