"""The casting steps in order. After a crash, finished steps replay from the journal."""

import asyncio
from functools import partial

from swarmfish_tui.casting.chunking import split_into_episodes
from swarmfish_tui.casting.digest import write_digest
from swarmfish_tui.casting.entity_resolution import EntityResolver, clean_name
from swarmfish_tui.casting.extraction import extract_from_episodes
from swarmfish_tui.casting.ontology import build_ontology, request_ontology
from swarmfish_tui.casting.personas import format_agent_id, generate_persona, generate_reaction
from swarmfish_tui.casting.replies import ChunkExtraction, OntologyReply
from swarmfish_tui.casting.reuse import load_requested_cast, restore_cast
from swarmfish_tui.casting.roster import CastSlot
from swarmfish_tui.casting.segments import create_public
from swarmfish_tui.casting.stakeholders import choose_cast
from swarmfish_tui.casting.token_budgets import ReadingPlan, compute_token_budgets, plan_reading
from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.errors import PromptTooLongError
from swarmfish_tui.domain.events import AgentCast, GraphGrew, Notice, Progress
from swarmfish_tui.domain.graph import STANCE_EDGES, Entity, Relationship
from swarmfish_tui.domain.input_summary import explain_digest
from swarmfish_tui.domain.metadata import SimulationStatus
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.stance import get_side, get_stance_word
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.objections.listing import list_objections
from swarmfish_tui.storage.files import write_json
from swarmfish_tui.util.concurrency import gather_pair, gather_with_limit

CASTING_ROLES: tuple[Role, ...] = (
    "objections",
    "ontology_generation",
    "entity_extraction",
    "persona_generation",
)


async def run_casting(context: EngineContext) -> None:
    """Build and save the objections, the ontology, the graph, the cast and the public."""
    state = context.state
    saved_cast = load_requested_cast(context)
    # The list is the first result that a user sees, so it goes first where calls queue.
    is_sequential = (await context.llm.get_profile("objections")).is_sequential
    _, (plan, extractions) = await gather_pair(
        list_objections(context), _read_seed(context), limit=1 if is_sequential else None
    )
    await _save_announcement(context, plan, extractions)
    resolver = EntityResolver(state.ontology)
    resolver.merge_extractions(state.meta.scenario.entity_hints, extractions)
    # The state shares these lists, so it also receives the entities that are added later.
    state.entities = resolver.entities
    state.relationships = resolver.relationships
    _save_graph(context)
    slots, _ = await gather_pair(
        restore_cast(context, resolver, saved_cast)
        if saved_cast
        else choose_cast(context, resolver),
        create_public(context, saved_cast),
    )
    resolver.attach_sources(episode for item in extractions for episode in item.episodes)
    _save_graph(context)
    await _generate_personas(context, slots)
    proposition_entity = Entity(
        name=state.meta.scenario_name,
        description=state.meta.proposition,
        importance="high",
        origin="proposition",
    )
    resolver.add_entity(proposition_entity)
    link_cast_to_graph(context)
    context.set_status(SimulationStatus.INITIALIZED)


async def _read_seed(context: EngineContext) -> tuple[ReadingPlan, list[ChunkExtraction]]:
    """Run the ontology and extraction steps, repeating them whenever the budgets shrink.

    A server's context may prove smaller than it reported. Finished calls replay from the journal.
    """
    metadata = context.state.meta
    context.emit_event(Progress("ontology", "Framing the question"))
    seed = context.store.read_seed()
    episodes = await asyncio.to_thread(split_into_episodes, seed, context.config.graph)
    context.store.episodes.write_records(episodes)
    await _update_token_budgets(context)
    while True:
        plan = plan_reading(seed.announcement, metadata.sizes)
        try:
            _save_ontology(context, await request_ontology(context, episodes, plan))
            extractions = await extract_from_episodes(
                context,
                episodes,
                verbatim_text="" if plan.digested else plan.verbatim_text,
                max_chunk_tokens=metadata.sizes["piece"],
            )
        except PromptTooLongError:
            if not await _update_token_budgets(context):
                raise
        else:
            if not await _update_token_budgets(context):
                return plan, extractions


async def _update_token_budgets(context: EngineContext) -> bool:
    """Reduce `meta.sizes` to fit the models' current contexts. Return whether it changed."""
    roles: tuple[Role, ...] = (
        "ontology_generation",
        "entity_extraction",
        "persona_generation",
        "simulation",
    )
    budgets = compute_token_budgets({role: await context.llm.get_profile(role) for role in roles})
    stored_budgets = context.state.meta.sizes
    if stored_budgets and stored_budgets["verbatim"] <= budgets["verbatim"]:
        return False
    # The chunk size determines the journal's step names, so it never changes.
    budgets["piece"] = stored_budgets.get("piece", budgets["piece"])
    context.save_metadata(sizes=budgets)
    return True


def _save_ontology(context: EngineContext, reply: OntologyReply) -> None:
    metadata = context.state.meta
    context.state.ontology = build_ontology(reply, context.config)
    write_json(context.store.ontology_path, context.state.ontology)
    title = clean_name(reply.title)
    context.save_metadata(
        language=context.config.language or reply.language,
        proposition=metadata.proposition or reply.proposition,
        announcer=clean_name(reply.announcer),
        scenario_name=metadata.scenario.name or title or metadata.scenario_name,
    )


async def _save_announcement(
    context: EngineContext, plan: ReadingPlan, extractions: list[ChunkExtraction]
) -> None:
    """Save the text that every later prompt quotes: the verbatim part, then any digest."""
    digest = ""
    if plan.digested:
        context.emit_event(Notice(explain_digest(context.state.meta.sizes["verbatim"]), "warning"))
        digest = await write_digest(
            context, extractions, max_tokens=plan.digest_tokens, verbatim_text=plan.verbatim_text
        )
    context.save_metadata(announcement=f"{plan.verbatim_text}\n\n{digest}".strip())


async def _generate_personas(context: EngineContext, slots: list[CastSlot]) -> None:
    state = context.state
    graph = state.build_graph()
    # A resume with a smaller cast must not keep the extra personas of the earlier attempt.
    for agent_id in list(state.personas)[len(slots) :]:
        context.store.delete_persona(agent_id)
    state.personas = {}

    def emit_progress() -> None:
        context.emit_event(
            Progress("personas", "Writing personas", done=len(state.personas), total=len(slots))
        )

    async def generate_and_save(position: int, slot: CastSlot) -> Persona:
        agent_id = format_agent_id(position)
        if slot.identity:
            ids = {"agent_id": agent_id, "entity_id": slot.entity.id}
            identity = slot.identity.model_copy(update=ids)
            persona = await generate_reaction(context, identity, side=slot.side)
        else:
            step = f"casting/persona/{position}-{compute_fingerprint(slot.entity.name)}"
            persona = await generate_persona(context, graph, slot, agent_id=agent_id, step=step)
        context.store.save_persona(persona)
        state.personas[persona.agent_id] = persona
        context.emit_event(AgentCast(persona))
        emit_progress()
        return persona

    emit_progress()
    personas = await gather_with_limit(
        (generate_and_save(position, slot) for position, slot in enumerate(slots, 1)),
        context.config.simulation.parallel_agents,
    )
    # Restore cast order, since the calls finish in any order.
    state.personas = {persona.agent_id: persona for persona in personas}


def link_cast_to_graph(context: EngineContext) -> None:
    """Rebuild and save the edges for each agent's opening stance and group membership."""
    state = context.state
    entities = {entity.id: entity for entity in state.entities}
    topic_id = state.topic_id
    state.relationships = [edge for edge in state.relationships if edge.origin != "cast"]
    for persona in state.personas.values():
        entity = entities.get(persona.entity_id)
        if entity is None:
            continue
        stance = persona.behavior.sentiment_baseline
        entity.name = persona.name
        entity.stance = get_stance_word(stance)
        create_edge = partial(Relationship, source=entity.id, origin="cast")
        if topic_id:
            edge_type = STANCE_EDGES[get_side(stance)]
            state.relationships.append(
                create_edge(type=edge_type, target=topic_id, description=persona.persona.view)
            )
        if group_id := entity.attributes.get("member_of"):
            state.relationships.append(create_edge(type="MEMBER_OF", target=group_id))
    _save_graph(context)
    counts = {
        **state.meta.counts,
        "agents": len(state.personas),
        "entities": len(state.entities),
        "relationships": len(state.relationships),
    }
    context.save_metadata(counts=counts)


def _save_graph(context: EngineContext) -> None:
    state = context.state
    context.store.entities.write_records(state.entities)
    context.store.relationships.write_records(state.relationships)
    context.emit_event(GraphGrew(len(state.entities), len(state.relationships)))
