"""Normalizing older data on load: format version 0, and earlier releases' failed summaries.

Format version 0 comes from the SwarmFish plugin. A model wrote those files, so their keys and
value types vary. Nothing here changes a file.
"""

import zlib
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from swarmfish_tui.domain.actions import Intervention, RoundRecord, format_action_id
from swarmfish_tui.domain.graph import Episode
from swarmfish_tui.domain.refusals import is_refusal
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.domain.summary import RoundSummary
from swarmfish_tui.util.paths import looks_like_path
from swarmfish_tui.util.text import is_url

_MIN_OVERLAP = 12
_MAX_OVERLAP = 250
_FAILURE_HEADLINE = "Summary generation failed"


def normalize_metadata(
    raw: dict[str, Any], read_episodes: Callable[[], list[Episode]], last_round: int
) -> dict[str, Any]:
    """Return a version 0 `meta.json` with the keys and types of `SimulationMetadata`."""
    scenario = _get_first(raw, ("scenario", "scenario_details"), dict)
    fields = {**scenario, **raw}
    seed = _get_first(scenario, ("seed",), dict) or _get_first(raw, ("seed",), dict)
    config = _get_first(raw, ("config", "config_snapshot"), dict)
    models = _get_first(config, ("models",), dict)
    defaults = {
        "scenario_name": _get_first(fields, ("name", "topic"), str),
        "prediction_question": _get_first(fields, ("prediction_question", "question"), str),
        "announcement": _find_announcement(fields, seed, read_episodes),
        "model_names": {role: name for role, name in models.items() if isinstance(name, str)},
    }
    return {
        **defaults,
        **raw,
        "scenario": scenario,
        "config": config,
        "seed": zlib.crc32(str(raw.get("sim_id")).encode()),
        "rounds_completed": last_round,
    }


def normalize_episode(episode_number: int, item: Any) -> dict[str, Any]:
    """Return a stored episode with an id and with its text under `content`."""
    fields = item if isinstance(item, dict) else {"content": item}
    content = _get_first(fields, ("content", "text", "chunk"), str)
    if not content:
        texts = [value for value in fields.values() if isinstance(value, str)]
        content = max(texts, key=len, default="")
    return {**fields, "id": f"seed-{episode_number}", "content": content}


def normalize_cast(state: SimulationState) -> None:
    """Give every entity an id, and link each persona to its entity."""
    for entity_number, entity in enumerate(state.entities, 1):
        if not entity.id:
            entity.id = f"entity-{entity_number:03}"
    ids_by_name = {entity.name.casefold(): entity.id for entity in state.entities}
    for persona in state.personas.values():
        if not persona.entity_id:
            persona.entity_id = ids_by_name.get(persona.name.casefold(), persona.agent_id)


def normalize_round(
    state: SimulationState, round_record: RoundRecord, interventions: list[Intervention]
) -> None:
    """Attach the round's events, make its action ids unique, and convert names to agent ids."""
    if "interventions" not in round_record.model_fields_set:
        round_record.interventions = [
            item for item in interventions if item.played_in == round_record.round
        ]
    ids_by_name = {persona.name.casefold(): key for key, persona in state.personas.items()}
    action_ids: set[str] = set()
    for position, action in enumerate(round_record.actions, 1):
        if action.id in state.actions or action.id in action_ids:
            action.id = f"{format_action_id(round_record.round, position)}b"
        action_ids.add(action.id)
        if action.agent_id not in state.personas:
            action.agent_id = (
                ids_by_name.get(action.agent_name.casefold())
                or ids_by_name.get(action.agent_id.casefold())
                or action.agent_id
            )
        if not action.agent_name and action.agent_id in state.personas:
            action.agent_name = state.personas[action.agent_id].name
        payload = action.action
        if payload and payload.target:
            targets_action = payload.target in state.actions or payload.target in action_ids
            if targets_action and not payload.in_reply_to:
                payload.in_reply_to = payload.target
            payload.target = ids_by_name.get(payload.target.casefold(), payload.target)


def normalize_summary(summary: RoundSummary) -> RoundSummary:
    """Return `summary` as pending if a failure or a refusal was stored as its headline."""
    if summary.headline != _FAILURE_HEADLINE and not is_refusal(summary.headline):
        return summary
    return summary.model_copy(
        update={
            "headline": "",
            "key_events": [],
            "emerging_themes": [],
            "narrative": "",
            "pending": True,
        }
    )


def _get_first[T](mapping: dict[str, Any], keys: Iterable[str], value_type: type[T]) -> T:
    """Return the first value under `keys` that has `value_type`, or else an empty one."""
    for key in keys:
        if isinstance(value := mapping.get(key), value_type):
            return value
    return value_type()


def _find_announcement(
    fields: dict[str, Any], seed: dict[str, Any], read_episodes: Callable[[], list[Episode]]
) -> str:
    """Return the seed as given inline, or else as its episodes, or else the topic."""
    inline = _get_first(seed, ("content",), str) or _get_first(fields, ("seed", "seed_text"), str)
    if inline and not (looks_like_path(inline) or is_url(inline)):
        return inline
    text = _join_chunks([episode.content for episode in read_episodes()])
    return text or _get_first(fields, ("topic", "description"), str)


def _join_chunks(chunks: list[str]) -> str:
    """Concatenate `chunks`, without the characters that each repeats from the previous one."""
    parts = chunks[:1]
    for previous, chunk in pairwise(chunks):
        sizes = range(min(len(chunk), _MAX_OVERLAP), _MIN_OVERLAP - 1, -1)
        overlap = next((size for size in sizes if previous.endswith(chunk[:size])), 0)
        parts.append(chunk[overlap:] if overlap else f"\n{chunk}")
    return "".join(parts).strip()
