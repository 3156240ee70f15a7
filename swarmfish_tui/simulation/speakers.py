"""Facts about an agent that decide how its turn is planned."""

import re

from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.util.text import split_words

_PRESS_TYPE_WORDS = {"media", "press", "news", "newspaper", "journalist", "reporter"}
_PRESS_ROLE = re.compile(r"\b(?:journalist|reporter|correspondent|columnist)\b", re.IGNORECASE)
_MIN_KEYWORD_LENGTH = 4
_MIN_VOICED_OVERLAP = 0.6


def is_press(persona: Persona) -> bool:
    type_words = split_words(persona.type.replace("_", " "))
    if _PRESS_TYPE_WORDS.intersection(type_words):
        return True
    return bool(_PRESS_ROLE.search(persona.persona.role))


def find_unvoiced_concern(state: SimulationState, agent_id: str, concerns: list[str]) -> str:
    """Return the agent's next concern that none of its turns has covered, or "".

    Each turn with text uses up one concern, because word overlap cannot detect a paraphrase.
    """
    texts = [
        turn.content for turn in state.get_turns(agent_id) if turn.content and turn.kind != "react"
    ]
    for concern in concerns[len(texts) :]:
        keywords = _extract_keywords(concern)
        min_shared_count = _MIN_VOICED_OVERLAP * len(keywords)
        if all(len(keywords & _extract_keywords(text)) < min_shared_count for text in texts):
            return concern
    return ""


def _extract_keywords(text: str) -> set[str]:
    words = split_words(text)
    return {word for word in words if len(word) >= _MIN_KEYWORD_LENGTH or not word.isascii()}
