"""The first call on a seed, which derives its language, its proposition and the ontology."""

import re

from swarmfish_tui.casting.replies import OntologyReply
from swarmfish_tui.casting.strategies import CastingStrategy, select_casting_strategy
from swarmfish_tui.casting.token_budgets import ReadingPlan
from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.graph import Episode, Ontology, OntologyType, RelationshipTypeRecord
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.util.text import count_tokens, split_words

# A grammar forces this opening, which a small model completes well.
_PLAN_OPENING = "The plan is to"
_COMMON_ENGLISH_WORDS = frozenset(
    ("the", "and", "of", "to", "will", "is", "are", "we", "our", "for", "with")
)
_MAX_WORDS_PER_COMMON_WORD = 20
_LANGUAGE_SAMPLE_EPISODES = 4
_INSTRUCTION_TOKENS = 700
_REPLY_TOKENS = 700
_MIN_EXCERPT_TOKENS = 200


async def request_ontology(
    context: EngineContext, episodes: list[Episode], plan: ReadingPlan
) -> OntologyReply:
    """Ask for the seed's language, title, announcer, proposition and additional types."""
    profile = await context.llm.get_profile("ontology_generation")
    strategy = select_casting_strategy(profile)
    limits = profile.limits
    config = context.config
    free_entity_types = config.graph.max_entity_types - len(config.entity_types)
    free_relationship_types = config.graph.max_relationship_types - len(config.relationship_types)
    max_entity_types = min(max(0, free_entity_types), limits.max_added_types)
    max_relationship_types = min(max(0, free_relationship_types), limits.max_added_types)
    is_english = _is_probably_english(episodes)

    def build_prompt(token_budget: int) -> Prompt:
        text = plan.verbatim_text
        digested_episodes = [episode for episode in episodes if episode.passage not in text]
        if plan.digested and digested_episodes:
            available_tokens = token_budget - _INSTRUCTION_TOKENS - count_tokens(text)
            max_tokens = min(available_tokens, limits.ontology_excerpt_tokens)
            excerpt = strategy.build_excerpt(
                digested_episodes, max(_MIN_EXCERPT_TOKENS, max_tokens)
            )
            text = f"{text}\n\n{excerpt}".strip()
        return context.render_prompt(
            "ontology-generator.md",
            profile,
            announcement=text,
            config=config,
            most_entities=max_entity_types,
            most_relationships=max_relationship_types,
        )

    def constrain_schema(schema: SchemaConstraints) -> None:
        entity_types = schema["entity_types"].limit_count(0, max_entity_types)
        entity_types["name"].limit_to_phrase(2)
        entity_types["kind_of"].limit_values(item.name for item in config.entity_types)
        schema["relationship_types"].limit_count(
            0, min(max_relationship_types, limits.max_reply_relationship_types)
        )
        schema["title"].limit_to_phrase(8)
        schema["announcer"].limit_to_phrase(3)
        schema["proposition"].limit_sentences(1, [_PLAN_OPENING] if is_english else [])
        strategy.constrain_ontology(schema, is_english=is_english)

    call = ModelCall(
        step="casting/ontology",
        role="ontology_generation",
        reply_type=OntologyReply,
        prompt=build_prompt,
        max_tokens=_REPLY_TOKENS,
        constrain_schema=constrain_schema,
        validate_reply=_validate_reply,
    )
    reply = await context.llm.request_reply(call)
    _normalize_reply(reply, _split_episode_words(episodes), strategy)
    return reply


def _split_episode_words(episodes: list[Episode]) -> list[str]:
    return split_words(" ".join(episode.content for episode in episodes))


def _is_probably_english(episodes: list[Episode]) -> bool:
    words = _split_episode_words(episodes[:_LANGUAGE_SAMPLE_EPISODES])
    common_word_count = sum(word in _COMMON_ENGLISH_WORDS for word in words)
    return common_word_count * _MAX_WORDS_PER_COMMON_WORD >= len(words)


def _validate_reply(reply: OntologyReply) -> None:
    if not reply.proposition:
        raise ValueError("proposition is empty")


def _normalize_reply(
    reply: OntologyReply, seed_words: list[str], strategy: CastingStrategy
) -> None:
    """Drop an announcer that the seed does not name, and reword a plan as a proposition."""
    if not set(split_words(reply.announcer)) <= set(seed_words):
        reply.announcer = ""
    if reply.proposition.startswith(_PLAN_OPENING):
        change = strategy.verify_change(reply.proposition.removeprefix(_PLAN_OPENING), seed_words)
        reply.proposition = f"{reply.announcer or 'The authors'} should{change}"


def build_ontology(reply: OntologyReply, config: Config) -> Ontology:
    """Combine the config's types with the model's. A new type inherits its parent's fields."""
    entity_types = {
        item.name.lower(): OntologyType(**item.model_dump()) for item in config.entity_types
    }
    for new_type in reply.entity_types:
        parent = entity_types.get(new_type.kind_of.lower())
        name = _to_identifier(new_type.name).lower()
        if parent and name:
            overrides = {"name": name, "description": new_type.description, "kind_of": parent.name}
            entity_types.setdefault(name, OntologyType(**(parent.to_json() | overrides)))
    relationship_types = {item.name: item.model_dump() for item in config.relationship_types}
    for item in reply.relationship_types:
        if name := _to_identifier(item.name).upper():
            relationship_types.setdefault(name, {"name": name, "description": item.description})
    selected_values = list(relationship_types.values())[: config.graph.max_relationship_types]
    return Ontology(
        entity_types=_limit_entity_types(
            list(entity_types.values()), config.graph.max_entity_types
        ),
        relationship_types=[RelationshipTypeRecord(**values) for values in selected_values],
    )


def _limit_entity_types(types: list[OntologyType], max_count: int) -> list[OntologyType]:
    """Return the first `max_count` types, always including an actor type and a non-actor type.

    Without a non-actor type, a law could only be typed as a person.
    """
    required = [
        next((item for item in types if item.can_act == can_act), types[0])
        for can_act in (True, False)
    ]
    selected = sorted(types, key=lambda item: item not in required)[:max_count]
    return [item for item in types if item in selected]


def _to_identifier(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_")
