"""Identifying the agent that makes the announcement."""

from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.util.text import split_words

_NAME_STOP_WORDS = {"the", "inc", "ltd", "llc", "plc", "corp", "gmbh"}


def find_announcer(state: SimulationState) -> Persona | None:
    """Return the agent whose name or alias is `meta.announcer`, or else its best representative.

    That is the most supportive agent that has the announcer's name in its own name or its role,
    or whose name abbreviates the announcer's.
    """
    announcer_words = _split_name(state.meta.announcer)
    if not announcer_words:
        return None
    entity_ids = {
        entity.id
        for entity in state.entities
        if any(_split_name(alias) == announcer_words for alias in entity.aliases)
    }
    representatives = []
    for persona in state.personas.values():
        name_words = _split_name(persona.name)
        if name_words == announcer_words or persona.entity_id in entity_ids:
            return persona
        is_abbreviation = bool(name_words) and name_words < announcer_words
        is_affiliated = announcer_words <= name_words | _split_name(persona.persona.role)
        if (is_abbreviation or is_affiliated) and persona.behavior.sentiment_baseline > 0:
            representatives.append(persona)
    return max(representatives, key=lambda item: item.behavior.sentiment_baseline, default=None)


def _split_name(name: str) -> set[str]:
    return set(split_words(name)) - _NAME_STOP_WORDS
