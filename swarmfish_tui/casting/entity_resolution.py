"""Entity resolution: merging all the names of one thing in the seed into one entity."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from swarmfish_tui.casting.replies import ChunkExtraction
from swarmfish_tui.domain.graph import Entity, Episode, Ontology, Relationship
from swarmfish_tui.domain.scenario import EntityHint
from swarmfish_tui.domain.stance import Side
from swarmfish_tui.util.text import collapse_whitespace, split_words, truncate_text

IMPORTANCE_RANKS = {"high": 0, "medium": 1, "low": 2}
_TITLES = frozenset(
    "the dr mr mrs ms prof professor sir mayor president senator minister ceo sr sra dra".split()  # noqa: SIM905
)
_COMPANY_SUFFIXES = frozenset({"inc", "ltd", "llc", "plc", "corp", "gmbh"})
_PRONOUNS = frozenset({"i", "we", "you", "he", "she", "it", "they", "them", "her", "him", "our"})
_MAX_NAME_LENGTH = 80


def clean_name(name: str) -> str:
    """Return `name` as one line of limited length."""
    return truncate_text(collapse_whitespace(name), _MAX_NAME_LENGTH)


def normalize_name(name: str) -> tuple[str, ...]:
    """Return the words of `name` without titles, company suffix or accents; () for a pronoun."""
    words = split_words(name.replace("+", " plus").replace("#", " sharp"))
    while len(words) > 1 and words[0] in _TITLES:
        del words[0]
    if len(words) > 1 and words[-1] in _COMPANY_SUFFIXES:
        del words[-1]
    if len(words) == 1 and words[0] in _PRONOUNS:
        return ()
    return tuple(words)


class EntityResolver:
    """The entities and relationships of a seed, indexed by name, alias, surname and acronym."""

    def __init__(self, ontology: Ontology, entities: Iterable[Entity] = ()) -> None:
        self.entities: list[Entity] = []
        self.relationships: list[Relationship] = []
        self.mention_counts: Counter[str] = Counter()
        self.hinted_sides: dict[str, Side | None] = {}
        """The side that a scenario's hint assigns, by entity id."""
        self._ontology = ontology
        self._types = {item.name.lower(): item for item in ontology.entity_types}
        self._by_name: dict[tuple[str, ...], Entity] = {}
        self._by_short_name: dict[str, list[Entity]] = defaultdict(list)
        for entity in entities:
            self._index_entity(entity)

    def can_act(self, entity: Entity) -> bool:
        entity_type = self._types.get(entity.type.lower())
        return entity_type is not None and entity_type.can_act

    def is_person_type(self, name: str) -> bool:
        parent_type = getattr(self._types.get(name.lower()), "kind_of", "")
        return "person" in (name.lower(), parent_type)

    def resolve_type(self, name: str, *, can_act: bool) -> str:
        """Return the ontology type called `name`, or else the most general one with `can_act`."""
        if entity_type := self._types.get(name.lower()):
            return entity_type.name
        candidates = [item.name for item in self._types.values() if item.can_act == can_act]
        if "group" in candidates:
            return "group"
        return candidates[0] if candidates else "concept"

    def find_entity(self, name: str, entity_type: str = "") -> Entity | None:
        """Find an entity by name or alias, or by a surname or acronym that is unambiguous."""
        key = normalize_name(name)
        if key in self._by_name:
            return self._by_name[key]
        matches = self._by_short_name.get(key[0], []) if len(key) == 1 else []
        if len(matches) == 1 and entity_type.lower() in ("", matches[0].type.lower()):
            return matches[0]
        return None

    def add_entity(self, entity: Entity) -> Entity:
        """Assign `entity` an id and store it, even if another entity has its name."""
        entity.id = f"entity-{len(self.entities) + 1:03}"
        entity.name = clean_name(entity.name)
        self._index_entity(entity)
        return entity

    def merge_entity(self, entity: Entity) -> Entity:
        """Merge `entity` into the stored entity that it names, or add it. Return the result."""
        merged = self.find_entity(entity.name, entity.type) or self._find_by_alias(entity)
        if merged is None:
            merged = self.add_entity(entity)
        elif merged.origin == "hint" and not merged.description:
            merged.type = merged.type or entity.type
        merged.description = merged.description or entity.description
        if IMPORTANCE_RANKS[entity.importance] < IMPORTANCE_RANKS[merged.importance]:
            merged.importance = entity.importance
        for alias in (entity.name, *entity.aliases):
            if normalize_name(alias) and alias != merged.name and alias not in merged.aliases:
                merged.aliases.append(alias)
                self._by_name.setdefault(normalize_name(alias), merged)
        self.mention_counts[merged.id] += 1
        return merged

    def merge_extractions(
        self, hints: list[EntityHint], extractions: list[ChunkExtraction]
    ) -> None:
        """Merge the hinted and the extracted entities, then resolve the relationships."""
        for hint in hints:
            # A hint without a type takes the type of its first mention.
            entity_type = self.resolve_type(hint.type, can_act=True) if hint.type else ""
            entity = Entity(
                name=hint.name, type=entity_type, importance=hint.importance, origin="hint"
            )
            self.hinted_sides[self.merge_entity(entity).id] = hint.side
        # Full names go first, so that "Ruiz" resolves to "Ana Ruiz" wherever each occurs.
        mentions = self._build_mentions(extractions)
        for entity in sorted(mentions, key=lambda item: len(normalize_name(item.name)) == 1):
            self.merge_entity(entity)
        for entity in self.entities:
            entity.type = entity.type or self.resolve_type("", can_act=True)
        self.relationships = self._resolve_relationships(extractions)

    def attach_sources(self, episodes: Iterable[Episode]) -> None:
        """Set each entity's `sources` to those of the researched episodes that name it."""
        sourced_texts = [
            (_join_padded(split_words(episode.content)), episode.sources)
            for episode in episodes
            if episode.sources
        ]
        if not sourced_texts:
            return
        for entity in self.entities:
            keys = map(normalize_name, (entity.name, *entity.aliases))
            names = [_join_padded(key) for key in keys if key]
            entity_sources = []
            for text, sources in sourced_texts:
                if any(name in text for name in names):
                    entity_sources += sources
            entity.sources = list(dict.fromkeys(entity_sources))

    def _find_by_alias(self, entity: Entity) -> Entity | None:
        for alias in entity.aliases:
            match = self._by_name.get(normalize_name(alias))
            if match and match.type == entity.type:
                return match
        return None

    def _index_entity(self, entity: Entity) -> None:
        self.entities.append(entity)
        entity.aliases = [alias for alias in entity.aliases if normalize_name(alias)]
        for name in (entity.name, *entity.aliases):
            self._by_name.setdefault(normalize_name(name), entity)
        for short_name in self._get_short_names(entity):
            self._by_short_name[short_name].append(entity)

    def _get_short_names(self, entity: Entity) -> set[str]:
        """Return a person's first and last names, or any other entity's acronym."""
        key = normalize_name(entity.name)
        if len(key) <= 1:
            return set()
        if self.is_person_type(entity.type):
            return {key[0], key[-1]}
        return {"".join(word[0] for word in entity.name.split() if word[0].isupper()).casefold()}

    def _build_mentions(self, extractions: list[ChunkExtraction]) -> Iterator[Entity]:
        """Yield the extracted entities, except those whose names share no word with their chunk."""
        for extraction in extractions:
            chunk_text = " ".join(episode.content for episode in extraction.episodes)
            chunk_words = set(split_words(chunk_text))
            for mention in extraction.reply.entities:
                names = [mention.name, *mention.aliases]
                is_in_chunk = any(chunk_words.intersection(split_words(name)) for name in names)
                if is_in_chunk and normalize_name(mention.name):
                    yield Entity(
                        name=mention.name,
                        type=self.resolve_type(mention.type, can_act=False),
                        description=mention.about,
                        importance=mention.importance,
                        aliases=mention.aliases,
                    )

    def _resolve_relationships(self, extractions: list[ChunkExtraction]) -> list[Relationship]:
        """Return the distinct relationships of a valid type between two different entities."""
        type_names = {name.upper(): name for name in self._ontology.relationship_names}
        relationships: dict[tuple[str, str, str], Relationship] = {}
        for extraction in extractions:
            for item in extraction.reply.relationships:
                source = self.find_entity(item.source)
                target = self.find_entity(item.target)
                type_name = type_names.get(item.type.upper())
                if source and target and type_name and source is not target:
                    relationship = Relationship(
                        source=source.id,
                        target=target.id,
                        type=type_name,
                        description=item.about,
                        strength=item.strength,
                    )
                    relationships.setdefault((source.id, target.id, type_name), relationship)
        return list(relationships.values())


def _join_padded(words: Iterable[str]) -> str:
    """Join `words` with a space at both ends, so that a substring test matches whole words."""
    return f" {' '.join(words)} "
