"""The steps of casting that differ between standard and small models."""

import re
from itertools import product
from typing import Protocol, override

from swarmfish_tui.casting.chunking import build_opening_excerpt, build_sampled_excerpt
from swarmfish_tui.casting.replies import BackgroundCheckReply, EntityReply, StakeholderReply
from swarmfish_tui.casting.roster import ANNOUNCER_ROLE, CastRoster, CastSlot
from swarmfish_tui.domain.graph import Episode, Ontology
from swarmfish_tui.domain.stance import STANCE_WORDS, Side, get_side
from swarmfish_tui.llm.profile import ModelProfile, select_strategy
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.util.text import split_words

_LANGUAGES = (
    *("English", "Spanish", "French", "German", "Italian", "Portuguese", "Dutch", "Polish"),
    *("Russian", "Turkish", "Arabic", "Hindi", "Chinese", "Japanese", "Korean"),
)
_MAX_BARE_TOPIC_WORDS = 30
_STEM_LENGTH = 4
_MIN_TERM_LENGTH = 6
_BASIC_ENTITY_TYPES = ("person", "organization", "concept")
_SIDE_ROTATION: tuple[Side, ...] = ("for", "against", "against", "for", "undecided", "against")
_STAKE_OPENINGS = {
    "for": ("will save", "will get", "needs"),
    "against": ("will have to", "fears that", "cannot"),
    "undecided": ("wonders whether",),
}
_ROLE_END = re.compile(r",| who ")
_VIEW_OPENINGS = {
    "for": "I support this because",
    "against": "I oppose this because",
    "undecided": "I am torn because",
}
_OMITTED_PERSONA_FIELDS = ("knowledge", "causes", "traits", "temper", "online", "influence")
_CONCERN_OPENINGS = ("What happens to", "Why", "How will", "Who will")
_VOICES = ("blunt", "warm", "formal", "sarcastic", "anxious", "precise", "passionate", "calm")
_MBTI_TYPES = ["".join(letters) for letters in product("EI", "SN", "TF", "JP")]


class CastingStrategy(Protocol):
    """How much of each casting step is left to the model.

    A `constrain_*` method adds to the schema constraints that the step applies for every model.
    """

    is_small_model: bool
    """The value that a background check stores, to warn that it is less reliable."""
    max_persona_comments: int
    """How many history comments a call about one persona or group reads."""

    def build_excerpt(self, episodes: list[Episode], max_tokens: int) -> str:
        """Return the part of a digested seed that the ontology call reads."""

    def constrain_ontology(self, schema: SchemaConstraints, *, is_english: bool) -> None: ...

    def verify_change(self, change: str, seed_words: list[str]) -> str:
        """Return the text that follows "should" in the proposition, given the model's `change`."""

    def get_extraction_reply_tokens(self, profile: ModelProfile) -> int: ...

    def constrain_extraction(
        self, schema: SchemaConstraints, ontology: Ontology, *, is_verbatim: bool
    ) -> None: ...

    def normalize_entities(self, entities: list[EntityReply]) -> None:
        """Correct extracted `entities` in place."""

    def assign_initial_slots(self, roster: CastRoster, announcer: str, max_count: int) -> None:
        """Add the slots that code chooses before the first stakeholder call."""

    def get_min_stakeholders(self, min_count: int, max_count: int) -> int:
        """Return the lower bound to request when `min_count` to `max_count` are acceptable."""

    def constrain_stakeholders(
        self, items: SchemaConstraints, actor_types: list[str], positions: range
    ) -> None:
        """Constrain the list of stakeholders, which will take `positions` in the cast."""

    def normalize_stakeholders(self, stakeholders: list[StakeholderReply]) -> None:
        """Correct `stakeholders` in place."""

    def constrain_persona(self, schema: SchemaConstraints, slot: CastSlot) -> None: ...

    def constrain_reaction(
        self, schema: SchemaConstraints, name: str, side: Side | None
    ) -> None: ...

    def assign_side(self, index: int) -> Side | None:
        """Return the side of the saved persona at `index`, or None to let the model decide."""

    def constrain_segments(self, items: SchemaConstraints, max_count: int) -> None: ...

    def constrain_background_check(self, schema: SchemaConstraints, passage_count: int) -> None: ...


class StandardCastingStrategy(CastingStrategy):
    """Casting in which the model makes the choices, and its replies are used as written."""

    is_small_model = False
    max_persona_comments = 4

    @override
    def build_excerpt(self, episodes: list[Episode], max_tokens: int) -> str:
        return build_sampled_excerpt(episodes, max_tokens)

    @override
    def constrain_ontology(self, schema: SchemaConstraints, *, is_english: bool) -> None:
        pass

    @override
    def verify_change(self, change: str, seed_words: list[str]) -> str:
        return change

    @override
    def get_extraction_reply_tokens(self, profile: ModelProfile) -> int:
        return min(profile.limits.extraction_reply_tokens, profile.context_tokens // 4)

    @override
    def constrain_extraction(
        self, schema: SchemaConstraints, ontology: Ontology, *, is_verbatim: bool
    ) -> None:
        pass

    @override
    def normalize_entities(self, entities: list[EntityReply]) -> None:
        pass

    @override
    def assign_initial_slots(self, roster: CastRoster, announcer: str, max_count: int) -> None:
        roster.add_announcer(announcer, max_count)

    @override
    def get_min_stakeholders(self, min_count: int, max_count: int) -> int:
        return min_count

    @override
    def constrain_stakeholders(
        self, items: SchemaConstraints, actor_types: list[str], positions: range
    ) -> None:
        pass

    @override
    def normalize_stakeholders(self, stakeholders: list[StakeholderReply]) -> None:
        pass

    @override
    def constrain_persona(self, schema: SchemaConstraints, slot: CastSlot) -> None:
        pass

    @override
    def constrain_reaction(self, schema: SchemaConstraints, name: str, side: Side | None) -> None:
        pass

    @override
    def assign_side(self, index: int) -> Side | None:
        return None

    @override
    def constrain_segments(self, items: SchemaConstraints, max_count: int) -> None:
        pass

    @override
    def constrain_background_check(self, schema: SchemaConstraints, passage_count: int) -> None:
        pass


class ConstrainedCastingStrategy(CastingStrategy):
    """Casting for a small model: code fixes the counts and sides, and corrects the replies."""

    is_small_model = True
    max_persona_comments = 0  # It would copy them into views, which exports quote.

    @override
    def build_excerpt(self, episodes: list[Episode], max_tokens: int) -> str:
        return build_opening_excerpt(episodes, max_tokens)

    @override
    def constrain_ontology(self, schema: SchemaConstraints, *, is_english: bool) -> None:
        schema["language"].limit_values(["English"] if is_english else _LANGUAGES)
        schema["entity_types"].drop_fields("description")

    @override
    def verify_change(self, change: str, seed_words: list[str]) -> str:
        """Replace a `change` with invented terms, because every prompt would repeat them."""
        if len(seed_words) > _MAX_BARE_TOPIC_WORDS and _has_new_terms(change, seed_words):
            return " go ahead with the announced plan."
        return change

    @override
    def get_extraction_reply_tokens(self, profile: ModelProfile) -> int:
        return profile.limits.extraction_reply_tokens

    @override
    def constrain_extraction(
        self, schema: SchemaConstraints, ontology: Ontology, *, is_verbatim: bool
    ) -> None:
        entities = schema["entities"].limit_count(2, 4 if is_verbatim else 3)
        entities.drop_fields("aliases", "importance")
        # The model assigns a vague type, such as group, to anything that it is unsure of.
        entities["type"].limit_values(
            item.name for item in ontology.entity_types if item.name in _BASIC_ENTITY_TYPES
        )
        entities["name"].limit_to_phrase(6)
        entities["about"].limit_to_phrase(8, ("a", "an", "the"))
        relationships = schema["relationships"].limit_count(0, 2 if is_verbatim else 1)
        relationships.drop_fields("about", "strength")
        relationships["source"].limit_to_phrase(3)
        relationships["target"].limit_to_phrase(3)

    @override
    def normalize_entities(self, entities: list[EntityReply]) -> None:
        """Clear implausible types: the model labels prices, locations and job titles as people."""
        for entity in entities:
            if not _has_actor_name(entity):
                entity.type = ""

    @override
    def assign_initial_slots(self, roster: CastRoster, announcer: str, max_count: int) -> None:
        """Cast the announcer and the hinted entities.

        The model only invents people, and may set the announcer against its own plan.
        """
        roster.add_announcer(announcer, max_count, identity_role=ANNOUNCER_ROLE)
        roster.fill_slots(roster.hinted_actors, max_count)

    @override
    def get_min_stakeholders(self, min_count: int, max_count: int) -> int:
        return max_count

    @override
    def constrain_stakeholders(
        self, items: SchemaConstraints, actor_types: list[str], positions: range
    ) -> None:
        """Fix each stakeholder's side, because the model would put all of them on one side."""
        items["name"].limit_to_full_name()
        if "person" in actor_types:
            items["type"].limit_values(["person"])
        for item, position in zip(items.split_items(len(positions)), positions, strict=True):
            side = self.assign_side(position)
            item["side"].limit_values([side])
            item["role"].limit_to_phrase(5, ("a", "an"))
            item["stake"].limit_to_phrase(14, _STAKE_OPENINGS[side])

    @override
    def normalize_stakeholders(self, stakeholders: list[StakeholderReply]) -> None:
        """Keep the first clause of each role: the model writes until the grammar stops it."""
        for stakeholder in stakeholders:
            stakeholder.role = _ROLE_END.split(stakeholder.role)[0]

    @override
    def constrain_persona(self, schema: SchemaConstraints, slot: CastSlot) -> None:
        name = slot.entity.name
        schema.drop_fields(*_OMITTED_PERSONA_FIELDS)
        if slot.entity.type != "person":
            schema.drop_fields("age", "mbti")
        if "role" in schema:
            schema["role"].limit_to_phrase(5, ("a", "an", "the"))
        if "background" in schema:
            schema["background"].limit_sentences(1, [f"{name} is a", f"{name} is an"])
        if "voice" in schema:
            schema["voice"].limit_values(_VOICES)
        if "mbti" in schema:
            schema["mbti"].limit_values(_MBTI_TYPES)
        if "biases" in schema:
            schema["biases"].limit_count(1, 1).limit_to_phrase(14, ["distrusts"])
        self.constrain_reaction(schema, name, slot.side)

    @override
    def constrain_reaction(self, schema: SchemaConstraints, name: str, side: Side | None) -> None:
        sides = [side] if side else list(_VIEW_OPENINGS)
        schema["impact"].limit_sentences(1, [f"{name} will"])
        schema["stance"].limit_values(
            word for word, stance in STANCE_WORDS.items() if get_side(stance) in sides
        )
        schema["view"].limit_sentences(1, [_VIEW_OPENINGS[item] for item in sides])
        concerns = schema["concerns"].limit_count(2, 2)
        concerns.limit_sentences(1, _CONCERN_OPENINGS)
        if "goals" in schema:
            schema["goals"].limit_count(1, 1).limit_to_phrase(14, ["to"])

    @override
    def assign_side(self, index: int) -> Side:
        return _SIDE_ROTATION[index % len(_SIDE_ROTATION)]

    @override
    def constrain_segments(self, items: SchemaConstraints, max_count: int) -> None:
        items.limit_count(max_count, max_count).drop_fields("description")
        items["name"].limit_to_phrase(3)
        items["percent"].schema.update(type="integer", minimum=5, maximum=90)

    @override
    def constrain_background_check(self, schema: SchemaConstraints, passage_count: int) -> None:
        discrepancies = schema["discrepancies"].limit_count(0, 3).drop_fields("draft_quote")
        discrepancies["explanation"].limit_sentences(1)
        affected = schema["affected"].limit_count(1, 2)
        affected["text"].limit_to_phrase(12, ("a", "an"))
        leaks = schema["leaks"].limit_count(1, 2)
        leaks["text"].limit_sentences(1, ["A leaked document shows that"])
        for field_name in BackgroundCheckReply.model_fields:
            schema[field_name]["passage"].schema.update(minimum=1, maximum=passage_count)


def select_casting_strategy(profile: ModelProfile) -> CastingStrategy:
    """Return the strategy for one step's model. Each role may have a model of a different tier."""
    return select_strategy(
        profile, standard=StandardCastingStrategy(), constrained=ConstrainedCastingStrategy()
    )


def _has_new_terms(change: str, seed_words: list[str]) -> bool:
    """Return whether `change` has, after its verb, a long word or a number not in the seed."""
    seed_stems = {word[:_STEM_LENGTH] for word in seed_words}
    terms = (
        word for word in split_words(change)[1:] if len(word) >= _MIN_TERM_LENGTH or word.isdigit()
    )
    return any(term[:_STEM_LENGTH] not in seed_stems for term in terms)


def _has_actor_name(entity: EntityReply) -> bool:
    """Return whether the name is a proper noun, and a full name if it is a person's."""
    words = entity.name.split()
    if not all(word[0].isalpha() and not word[0].islower() for word in words[:1] + words[-1:]):
        return False
    return entity.type != "person" or len(words) > 1 or not entity.name.isascii()
