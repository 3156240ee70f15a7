"""Resolving extracted names to entities and relationships."""

import pytest

from swarmfish_tui.casting.entity_resolution import EntityResolver, normalize_name
from swarmfish_tui.casting.replies import ChunkExtraction, ExtractionReply
from swarmfish_tui.domain.graph import Entity, Episode, Ontology
from swarmfish_tui.domain.scenario import EntityHint

ONTOLOGY = Ontology(
    entity_types=[
        {"name": "person"},
        {"name": "organization"},
        {"name": "group"},
        {"name": "concept", "can_act": False},
    ],
    relationship_types=[{"name": "OPPOSES"}],
)


def resolve_text(text, entities, *, relationships=(), hints=()):
    """Return a resolver that has merged one chunk. `entities` maps names to types."""
    reply = ExtractionReply(
        entities=[{"name": name, "type": entity_type} for name, entity_type in entities.items()],
        relationships=[
            {"source": source, "type": edge_type, "target": target}
            for source, edge_type, target in relationships
        ],
    )
    resolver = EntityResolver(ONTOLOGY)
    resolver.merge_extractions(list(hints), [ChunkExtraction([Episode(content=text)], reply)])
    return resolver


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Dr. Ana Ruíz", ("ana", "ruiz")),
        ("The Mayor", ("mayor",)),
        ("Acme Ltd.", ("acme",)),
        ("C++", ("c", "plus", "plus")),
        ("C#", ("c", "sharp")),
        ("They", ()),
        ("", ()),
    ],
)
def test_normalize_name(name, expected):
    assert normalize_name(name) == expected


@pytest.mark.parametrize(
    ("name", "entity_type", "expected"),
    [
        ("Prof Ana Ruiz", "", "Ana Ruiz"),
        ("Ana", "person", "Ana Ruiz"),
        ("Ana", "organization", None),
        ("Ruiz", "", None),
        ("WHO", "", "World Health Organization"),
        ("Health", "", None),
    ],
)
def test_a_short_name_resolves_only_if_it_is_unambiguous(name, entity_type, expected):
    entities = [
        Entity(name="Ana Ruiz", type="person"),
        Entity(name="Luis Ruiz", type="person"),
        Entity(name="World Health Organization", type="organization"),
    ]
    entity = EntityResolver(ONTOLOGY, entities).find_entity(name, entity_type)
    assert getattr(entity, "name", None) == expected


@pytest.mark.parametrize(
    ("name", "can_act", "expected"),
    [("PERSON", False, "person"), ("robot", True, "group"), ("robot", False, "concept")],
)
def test_an_unknown_type_resolves_to_the_most_general_one(name, can_act, expected):
    assert EntityResolver(ONTOLOGY).resolve_type(name, can_act=can_act) == expected


def test_merging_keeps_the_first_description_and_the_highest_importance():
    resolver = EntityResolver(ONTOLOGY)
    resolver.merge_entity(Entity(name="Acme", description="First", importance="low"))
    merged = resolver.merge_entity(Entity(name="Acme Inc", description="Next", importance="high"))
    assert resolver.entities == [merged]
    assert merged.description == "First"
    assert merged.importance == "high"
    assert resolver.mention_counts[merged.id] == 2


@pytest.mark.parametrize(("entity_type", "expected_count"), [("organization", 1), ("person", 2)])
def test_an_alias_merges_only_entities_of_one_type(entity_type, expected_count):
    resolver = EntityResolver(ONTOLOGY)
    resolver.merge_entity(Entity(name="Acme", type="organization"))
    resolver.merge_entity(Entity(name="Big Corp Group", type=entity_type, aliases=["Acme"]))
    assert len(resolver.entities) == expected_count


def test_a_surname_resolves_to_a_full_name_that_is_extracted_later():
    resolver = resolve_text("Ruiz spoke. Ana Ruiz left.", {"Ruiz": "person", "Ana Ruiz": "person"})
    assert {entity.name: entity.aliases for entity in resolver.entities} == {"Ana Ruiz": ["Ruiz"]}


def test_a_name_that_is_not_in_its_chunk_is_dropped():
    assert resolve_text("Prices rise.", {"Napoleon": "person"}).entities == []


@pytest.mark.parametrize(
    ("entities", "expected_type"), [({"Acme": "organization"}, "organization"), ({}, "group")]
)
def test_an_untyped_hint_takes_the_extracted_type_or_an_actor_type(entities, expected_type):
    resolver = resolve_text("Acme", entities, hints=[EntityHint(name="Acme", side="against")])
    (entity,) = resolver.entities
    assert entity.type == expected_type
    assert resolver.hinted_sides == {entity.id: "against"}


@pytest.mark.parametrize(
    ("relationships", "expected_count"),
    [
        ([("Ruiz", "opposes", "Acme")], 1),
        ([("Ruiz", "OPPOSES", "Acme"), ("Ana Ruiz", "OPPOSES", "Acme Inc")], 1),
        ([("Ruiz", "OPPOSES", "Ana Ruiz")], 0),
        ([("Ruiz", "LIKES", "Acme")], 0),
        ([("Ruiz", "OPPOSES", "Nobody")], 0),
    ],
)
def test_only_distinct_valid_relationships_are_kept(relationships, expected_count):
    entities = {"Ana Ruiz": "person", "Acme": "organization"}
    resolver = resolve_text("Ana Ruiz and Acme", entities, relationships=relationships)
    assert len(resolver.relationships) == expected_count


def test_sources_are_attached_by_whole_words():
    entity = Entity(name="Ana")
    EntityResolver(ONTOLOGY, [entity]).attach_sources(
        [Episode(content="Ana spoke.", sources=["a"]), Episode(content="Bananas.", sources=["b"])]
    )
    assert entity.sources == ["a"]
