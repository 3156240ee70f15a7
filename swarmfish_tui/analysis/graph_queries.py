"""The named queries over the knowledge graph."""

from collections import defaultdict
from collections.abc import Iterable

from swarmfish_tui.analysis.queries import QueryDefinition
from swarmfish_tui.analysis.scope import QueryScope, resolve_name
from swarmfish_tui.analysis.search import SearchIndex
from swarmfish_tui.analysis.semantic_search import fuse_with_semantic_ranking
from swarmfish_tui.analysis.table import ResultTable, Row
from swarmfish_tui.domain.graph import Entity, Fact, KnowledgeGraph
from swarmfish_tui.util.text import format_count

_FACT_COLUMNS = ("source", "type", "target", "since", "until", "evidence", "fact")
_VALIDITY_NOTE = "A fact holds from round `since` (0 is the seed) up to round `until`."
_MAX_EXAMPLES = 4


def query_overview(scope: QueryScope, name: str) -> ResultTable:
    """Return the current facts about the entity `name` or, if it is empty, counts by type."""
    graph = scope.graph
    if name:
        return _build_entity_table(scope, _find_entity(graph, name))
    entities = sorted(graph.entities.values(), key=lambda entity: -len(graph.get_facts(entity.id)))
    edges = graph.edges
    edge_labels = [
        (edge.type, f"{graph.get_name(edge.source)} → {graph.get_name(edge.target)}")
        for edge in reversed(edges)
    ]
    rows = [
        *_count_by_type("entity", ((entity.type, entity.name) for entity in entities)),
        *_count_by_type("relationship", edge_labels),
    ]
    expired_count = sum(fact.until is not None for fact in graph.facts)
    fact_count = len(graph.facts) - len(edges) - expired_count
    note = (
        f"{format_count(len(entities), 'entity', 'entities')}, "
        f"{format_count(len(edges), 'relationship')} and {format_count(fact_count, 'fact')}; "
        f"{expired_count:,} expired."
    )
    columns = ("kind", "type", "count", "examples")
    return ResultTable(scope.format_title("The graph"), columns, rows, note=note)


def query_entities(scope: QueryScope) -> ResultTable:
    graph = scope.graph
    rows = [
        (
            entity.id,
            entity.name,
            entity.type,
            entity.importance,
            scope.entity_stances.get(entity.id),
            sum(fact.is_current_edge for fact in graph.get_facts(entity.id)),
            entity.description,
        )
        for entity in graph.entities.values()
    ]
    columns = ("entity", "name", "type", "importance", scope.measure, "links", "description")
    return ResultTable(scope.format_title("Entities"), columns, rows)


def query_relationships(scope: QueryScope, name: str) -> ResultTable:
    rows = [
        (*_get_triple(scope.graph, fact), fact.since, fact.evidence, fact.text)
        for fact in _select_facts(scope.graph, name)
        if fact.is_current_edge
    ]
    columns = [column for column in _FACT_COLUMNS if column != "until"]
    return ResultTable(scope.format_title("Relationships"), columns, rows)


def search_graph(scope: QueryScope, query: str, limit: int) -> ResultTable:
    graph = scope.graph
    entities = list(graph.entities.values())
    facts = [fact for fact in graph.facts if scope.include_expired or fact.until is None]
    # The name is repeated, so that an entity ranks above the facts that only mention it.
    texts = [
        " ".join([entity.name, entity.name, *entity.aliases, entity.type, entity.description])
        for entity in entities
    ]
    for fact in facts:
        source, relation, target = _get_triple(graph, fact)
        texts.append(f"{source} {relation.replace('_', ' ')} {target} {fact.text}")
    matches = SearchIndex(texts).search(query, limit)
    if scope.use_semantic_search:
        keyword_ranking = [index for index, _ in matches]
        matches = fuse_with_semantic_ranking(texts, query, keyword_ranking, limit=limit)
    rows: list[Row] = []
    for index, _ in matches:
        if index < len(entities):
            entity = entities[index]
            rows.append((entity.name, entity.type, "", 0, None, "", entity.description))
        else:
            rows.append(_build_fact_row(graph, facts[index - len(entities)]))
    title = scope.format_title(f"Best matches for {query!r}")
    return ResultTable(title, _FACT_COLUMNS, rows, note=_VALIDITY_NOTE)


def query_graph_timeline(scope: QueryScope, name: str) -> ResultTable:
    facts = _select_facts(scope.graph, name)
    changes = [(fact.until, "expired", "", fact) for fact in facts if fact.until is not None]
    changes += [
        (fact.since, fact.change or "new", fact.evidence, fact) for fact in facts if fact.since
    ]
    rows = [
        (round_number, change, *_get_triple(scope.graph, fact), evidence, fact.text)
        for round_number, change, evidence, fact in sorted(changes, key=lambda item: item[0])
    ]
    columns = ("round", "change", "source", "type", "target", "evidence", "fact")
    return ResultTable(scope.format_title("How the graph changed"), columns, rows)


GRAPH_VIEWS: dict[str, QueryDefinition] = {
    "show": QueryDefinition(
        "The graph in brief, or one entity in full",
        query_overview,
        "ENTITY",
        is_argument_optional=True,
    ),
    "entities": QueryDefinition("Every entity", query_entities),
    "relationships": QueryDefinition(
        "The relationships that hold", query_relationships, "ENTITY", is_argument_optional=True
    ),
    "search": QueryDefinition(
        "The entities and facts that best match", search_graph, "WORDS", is_ranked=True
    ),
    "timeline": QueryDefinition(
        "What each round added or ended", query_graph_timeline, "ENTITY", is_argument_optional=True
    ),
}


def _get_triple(graph: KnowledgeGraph, fact: Fact) -> tuple[str, str, str]:
    """Return the source's name, the relationship type and the target's name."""
    return graph.get_name(fact.source), fact.type, graph.get_name(fact.target)


def _build_fact_row(graph: KnowledgeGraph, fact: Fact) -> Row:
    return (*_get_triple(graph, fact), fact.since, fact.until, fact.evidence, fact.text)


def _build_entity_table(scope: QueryScope, entity: Entity) -> ResultTable:
    facts = scope.graph.get_facts(entity.id)
    rows = [_build_fact_row(scope.graph, fact) for fact in facts if fact.until is None]
    note = entity.description
    if entity.sources:
        note += f" Sources: {', '.join(entity.sources)}"
    title = scope.format_title(f"{entity.name} ({entity.type})")
    return ResultTable(title, _FACT_COLUMNS, rows, note=note)


def _find_entity(graph: KnowledgeGraph, name: str) -> Entity:
    names = {entity.id: entity.name for entity in graph.entities.values()}
    return graph.entities[resolve_name(names, name, "entity")]


def _select_facts(graph: KnowledgeGraph, name: str) -> list[Fact]:
    """Return the facts about the entity `name`, or all facts if it is empty."""
    return graph.get_facts(_find_entity(graph, name).id) if name else graph.facts


def _count_by_type(kind: str, typed_labels: Iterable[tuple[str, str]]) -> list[Row]:
    labels_by_type = defaultdict(list)
    for type_name, label in typed_labels:
        labels_by_type[type_name].append(label)
    return [
        (kind, type_name, len(labels), "; ".join(labels[:_MAX_EXAMPLES]))
        for type_name, labels in sorted(labels_by_type.items(), key=lambda item: -len(item[1]))
    ]
