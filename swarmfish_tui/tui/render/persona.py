"""The persona card of one agent."""

from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.stance import get_stance_word
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.tui.render.lines import (
    Line,
    flow_items,
    indent_lines,
    make_cell,
    make_span,
    render_rule,
    wrap_paragraph,
)
from swarmfish_tui.tui.render.marks import render_stance
from swarmfish_tui.tui.theme import ThemeStyles

_LABEL_WIDTH = 7


def render_persona_card(
    persona: Persona,
    world: SimulationState,
    as_of: int,
    width: int,
    styles: ThemeStyles,
    *,
    has_headings: bool = False,
) -> list[Line]:
    character = persona.persona
    subtitle = character.role or persona.type
    if character.age:
        subtitle = f"{subtitle} · {character.age}" if subtitle else str(character.age)
    lines = wrap_paragraph(persona.name, width, styles.strong)
    lines += wrap_paragraph(subtitle, width, styles.muted)

    stance = world.get_stance(persona.agent_id, as_of)
    baseline = persona.behavior.sentiment_baseline
    stance_items = [[render_stance(stance, styles)]]
    if world.meta.proposition:
        word = make_span(f" {get_stance_word(stance)}", styles.get_stance_style(stance))
        stance_items[0].append(word)
    if round(stance - baseline, 1) != 0:
        stance_items.append([make_span("from ", styles.muted), render_stance(baseline, styles)])
    lines += flow_items(stance_items, width, spacing=1)

    reaction = wrap_paragraph(character.view and f"“{character.view}”", width, styles.aside)
    reaction_details = {
        "Impact": character.impact,
        "Mood": world.get_mood(persona.agent_id, as_of),
        "Wants": "; ".join(character.goals),
        "Raises": "; ".join(concern.rstrip(".") for concern in character.concerns),
    }
    sections = {
        "Reaction to this draft": reaction + _render_details(reaction_details, width, styles),
        "Identity": _render_details(_build_identity(persona, world), width, styles),
    }
    if not has_headings:
        lines.append([])
    for title, section in sections.items():
        if section:
            heading = render_rule([make_span(title, styles.muted)], width, styles.faint)
            lines += [[], heading, *section] if has_headings else section
    return lines


def _render_details(details: dict[str, str], width: int, styles: ThemeStyles) -> list[Line]:
    lines = []
    for label, text in details.items():
        body = wrap_paragraph(text, width - _LABEL_WIDTH, styles.text)
        lines += indent_lines([make_cell(label, _LABEL_WIDTH, styles.primary)], body)
    return lines


def _build_identity(persona: Persona, world: SimulationState) -> dict[str, str]:
    def join_names(agent_ids: list[str]) -> str:
        return ", ".join(
            world.personas[agent_id].name if agent_id in world.personas else agent_id
            for agent_id in agent_ids
        )

    character = persona.persona
    personality = character.personality
    return {
        "Story": character.background,
        "Causes": "; ".join(character.causes),
        "Voice": personality.communication_style,
        "Traits": ", ".join(filter(None, (*personality.traits, personality.mbti))),
        "Biases": "; ".join(character.biases),
        "Knows": "; ".join(character.knowledge),
        "Allies": join_names(character.relationships.allies),
        "Rivals": join_names(character.relationships.opponents),
    }
