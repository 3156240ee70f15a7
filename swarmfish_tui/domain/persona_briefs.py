"""Shortening a persona, or other text, for a prompt without splitting a sentence."""

from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.util.containers import take_within_budget
from swarmfish_tui.util.text import collapse_whitespace, count_tokens, find_sentence_spans

_MAX_SENTENCE_LENGTH = 600
_MAX_LENGTHS_BY_TEXT_FIELD = {"role": 120, "background": 240, "impact": 160, "view": 200}
_MAX_LENGTHS_BY_LIST_FIELD = {
    "knowledge": 520,
    "causes": 260,
    "concerns": 800,
    "goals": 90,
    "biases": 90,
}
_MAX_VOICE_LENGTH = 110
_LABEL_TOKENS = 40


def take_sentences(text: str, max_length: int) -> str:
    """Return, on one line, the leading sentences that fit `max_length`, and at least the first."""
    line = collapse_whitespace(text)
    if len(line) <= max_length:
        return line
    end_offsets = [end for _, end in find_sentence_spans(line)]
    return line[: max((end for end in end_offsets if end <= max_length), default=end_offsets[0])]


def shorten_text(text: str, max_length: int) -> str:
    """Apply `take_sentences`, but return "" if the first sentence is far too long for a prompt."""
    sentences = take_sentences(text, max_length)
    return sentences if len(sentences) <= max(max_length, _MAX_SENTENCE_LENGTH) else ""


def shorten_persona(persona: Persona) -> Persona:
    """Return a copy of `persona` in which each field that a brief shows has a bounded length."""
    profile = persona.persona
    changes: dict[str, object] = {}
    for name, max_length in _MAX_LENGTHS_BY_TEXT_FIELD.items():
        changes[name] = shorten_text(getattr(profile, name), max_length)
    for name, max_length in _MAX_LENGTHS_BY_LIST_FIELD.items():
        changes[name] = _shorten_items(getattr(profile, name), max_length)
    voice = shorten_text(profile.personality.communication_style, _MAX_VOICE_LENGTH)
    changes["personality"] = profile.personality.model_copy(update={"communication_style": voice})
    system_prompt = persona.system_prompt
    if not profile.background and not profile.view:  # The brief then shows it as the background.
        system_prompt = shorten_text(system_prompt, _MAX_LENGTHS_BY_TEXT_FIELD["background"])
    return persona.model_copy(
        update={"persona": profile.model_copy(update=changes), "system_prompt": system_prompt}
    )


def count_brief_tokens(persona: Persona) -> int:
    """Estimate the size of the brief of `persona`, which `shorten_persona` returned."""
    profile = persona.persona
    texts = [getattr(profile, name) for name in _MAX_LENGTHS_BY_TEXT_FIELD]
    texts += [text for name in _MAX_LENGTHS_BY_LIST_FIELD for text in getattr(profile, name)]
    return count_tokens(" ".join([*texts, profile.personality.communication_style])) + _LABEL_TOKENS


def _shorten_items(items: list[str], max_length: int) -> list[str]:
    """Return the leading `items` whose total length fits `max_length`, and at least the first."""
    texts = [text for item in items if (text := shorten_text(item, max_length))]
    return take_within_budget(texts, max_length, len) or texts[:1]
