"""Finding the objection of a post or an agent, and the agent of an objection."""

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.util.text import normalize_text

_STEM_LENGTH = 5
_MIN_WORD_LENGTH = 4
_WHO_WEIGHT = 3


def list_linked_objections(session: SimulationSession, post: Action | None) -> list[Objection]:
    """Return the objections that `post` raises, or else those that the selected agent took up."""
    if post and (raised := session.objections.list_raised_by(post)):
        return raised
    uptakes = [(item, session.compute_uptake(item)) for item in session.objections.open_objections]
    raised = [item for item, uptake in uptakes if session.agent_id in uptake.raiser_ids]
    return raised or [item for item, uptake in uptakes if session.agent_id in uptake.endorser_ids]


def find_closest_agent(world: SimulationState, objection: Objection) -> Persona | None:
    """Return the agent whose role best matches `objection.who`. Ties go to the most opposed.

    An agent with a positive stance is returned only if its role matches `objection.who`, or if
    every agent has one.
    """
    who_terms = _extract_terms(objection.who)
    text_terms = _extract_terms(objection.text)

    def compute_score(persona: Persona) -> tuple[bool, int, float]:
        character = persona.persona
        role_terms = _extract_terms(f"{persona.name} {character.role} {persona.type}")
        story_terms = _extract_terms(f"{character.background} {character.view}")
        overlap = _WHO_WEIGHT * len(who_terms & role_terms) + len(who_terms & story_terms)
        overlap += bool(text_terms & role_terms)
        stance = world.get_stance(persona.agent_id)
        return stance <= 0 or bool(who_terms & role_terms), overlap, -stance

    return max(world.personas.values(), key=compute_score, default=None)


def _extract_terms(text: str) -> set[str]:
    """Return the prefixes of ASCII words, and the character bigrams of other words."""
    terms: set[str] = set()
    for word in normalize_text(text).split():
        if not word.isascii():
            terms.update(word[index : index + 2] for index in range(len(word) - 1))
        elif len(word) >= _MIN_WORD_LENGTH:
            terms.add(word.removesuffix("s")[:_STEM_LENGTH])
    return terms
