"""Saving a cast's identities, and filling the slots of a new draft from them."""

import re

from swarmfish_tui.casting.audience import CommenterNames
from swarmfish_tui.casting.entity_resolution import EntityResolver
from swarmfish_tui.casting.replies import StakeholderReply
from swarmfish_tui.casting.roster import CastRoster, CastSlot
from swarmfish_tui.casting.strategies import select_casting_strategy
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.graph import Entity
from swarmfish_tui.domain.limits import MAX_AGENTS
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.public import Segment
from swarmfish_tui.domain.saved_cast import SavedCast
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.storage.casts import CastStore
from swarmfish_tui.util.text import format_count, normalize_text, split_sentences

_NUMBER = r"\d+(?:[.,]\d+)*"
# A number counts only with its unit, so that "$12" in the draft does not match "12 years".
_FIGURE = re.compile(rf"[$€£¥₹] ?{_NUMBER}|{_NUMBER} ?(?:[%€]|[^\W\d]{{3,}})")
_CLAUSE_SEPARATOR = re.compile(r"[,;] ")


def build_saved_cast(state: SimulationState, name: str) -> SavedCast:
    """Return the identities and segments of `state`, without anything specific to its draft."""
    if not all(persona.persona.has_identity for persona in state.personas.values()):
        raise InputError(
            f"The cast of {state.meta.sim_id} cannot be saved: its personas have no identity that "
            "is separate from their reaction, as in earlier releases, so they would carry this "
            "draft's terms into the next. Cast the draft again, and save that simulation.",
            cli_hint="`swarmfish-tui init INPUT` casts it.",
        )
    draft_figures = _find_figures(state.meta.announcement)
    resolver = EntityResolver(state.ontology)
    identities = [persona.copy_identity() for persona in state.personas.values()]
    for identity in identities:
        profile = identity.persona
        if not (profile.causes or profile.knowledge):
            # A small model writes neither, and puts its opinion of the draft in these two.
            profile.background = ""
            profile.biases = []
        _remove_figures(identity, draft_figures)
        identity.entity_id = ""
        if resolver.is_person_type(identity.type):  # The next ontology may lack a subtype.
            identity.type = "person"
    cast = SavedCast(
        name=name, sim_id=state.meta.sim_id, announcer=state.meta.announcer, identities=identities
    )
    if public := state.public:
        cast.has_user_segments = public.given
        # A model's description of a segment states its stake in this draft.
        cast.segments = [
            segment if public.given else Segment(name=segment.name, share=segment.share)
            for segment in public.segments
        ]
    return cast


def load_requested_cast(context: EngineContext) -> SavedCast | None:
    """Return the saved cast that the scenario names, if it names one."""
    name = context.state.meta.scenario.cast
    if not name:
        return None
    return CastStore(context.store.path.parents[1]).read_cast(name)


async def restore_cast(
    context: EngineContext, resolver: EntityResolver, cast: SavedCast
) -> list[CastSlot]:
    """Return a slot for each identity, then for the announcer and hints that `cast` lacks."""
    strategy = select_casting_strategy(await context.llm.get_profile("persona_generation"))
    metadata = context.state.meta
    if not metadata.announcer:
        context.save_metadata(announcer=cast.announcer)
    commenter_names = CommenterNames(
        context.store.history.read_records(), f"{metadata.announcement}\n{metadata.announcer}"
    )
    roster = CastRoster(resolver)
    for index, saved_identity in enumerate(cast.identities):
        identity = saved_identity.model_copy(deep=True)
        if commenter_names.contains_name(identity.name, is_person=identity.type == "person"):
            new_name = commenter_names.derive_name(identity.persona.role) or f"Agent {index + 1}"
            identity.persona.background = identity.persona.background.replace(
                identity.name, new_name
            )
            identity.name = new_name
        entity = _resolve_entity(roster, identity)
        roster.slots[entity.id] = CastSlot(
            entity, identity.persona.role, strategy.assign_side(index), identity=identity
        )
    roster.add_announcer(metadata.announcer, MAX_AGENTS)
    roster.fill_slots(roster.hinted_actors, MAX_AGENTS)
    _report_cast_size(context, cast, roster.size)
    return roster.list_slots()


def _resolve_entity(roster: CastRoster, identity: Persona) -> Entity:
    """Return the draft's entity for `identity`, or else a new entity."""
    entity = roster.resolver.find_entity(identity.name)
    if entity is None or entity.id in roster.slots or not roster.resolver.can_act(entity):
        return roster.create_entity(
            StakeholderReply(name=identity.name, role=identity.persona.role, type=identity.type)
        )
    if entity.name != identity.name:  # The entity will take the persona's name.
        entity.aliases.append(entity.name)
    return entity


def _report_cast_size(context: EngineContext, cast: SavedCast, slot_count: int) -> None:
    settings = context.config.simulation
    if not settings.min_agents <= slot_count <= settings.max_agents:
        message = (
            f"The saved cast {cast.name!r} gives {format_count(slot_count, 'agent')}. "
            f"simulation.min_agents={settings.min_agents} and "
            f"simulation.max_agents={settings.max_agents} do not apply to a saved cast."
        )
        context.emit_event(Notice(message))


def _find_figures(text: str) -> set[str]:
    return {figure.replace(" ", "") for figure in _FIGURE.findall(normalize_text(text))}


def _remove_figures(identity: Persona, draft_figures: set[str]) -> None:
    """Delete the parts of `identity` in which the model wrote one of `draft_figures`."""

    def filter_texts(texts: list[str]) -> list[str]:
        return [text for text in texts if draft_figures.isdisjoint(_find_figures(text))]

    profile = identity.persona
    if not filter_texts([profile.role]):
        profile.role = ", ".join(filter_texts(_CLAUSE_SEPARATOR.split(profile.role)))
    if not filter_texts([profile.background]):
        profile.background = " ".join(filter_texts(split_sentences(profile.background)))
    profile.knowledge = filter_texts(profile.knowledge)
    profile.causes = filter_texts(profile.causes)
    profile.biases = filter_texts(profile.biases)
