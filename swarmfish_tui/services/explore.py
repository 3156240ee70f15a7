"""Queries, graph views and metrics. No chat model is called."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from swarmfish_tui.analysis.graph_queries import GRAPH_VIEWS
from swarmfish_tui.analysis.queries import QUERIES, QueryDefinition, run_named_query
from swarmfish_tui.analysis.scope import QueryScope
from swarmfish_tui.analysis.table import ResultTable
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.permissions import is_semantic_search_enabled

if TYPE_CHECKING:
    from swarmfish_tui.analysis.metrics import NetworkMetrics


def _build_network(scope: QueryScope) -> NetworkMetrics:
    from swarmfish_tui.analysis.metrics import NetworkMetrics  # It loads NetworkX.

    return NetworkMetrics(scope)


_METRICS = {
    "summary": QueryDefinition(
        "Density, communities and polarisation",
        lambda scope: _build_network(scope).build_summary_table(),
    ),
    "centrality": QueryDefinition(
        "PageRank, degree and betweenness",
        lambda scope: _build_network(scope).build_centrality_table(),
    ),
    "communities": QueryDefinition(
        "Who belongs together", lambda scope: _build_network(scope).build_communities_table()
    ),
}
_GROUPS = {"query": QUERIES, "graph": GRAPH_VIEWS, "metrics": _METRICS}


@dataclass(frozen=True)
class ExploreView:
    name: str
    """The `view` argument of `ExploreService.table`, such as "query top-posts"."""
    description: str
    argument: str
    """The name of its argument, such as AGENT, or empty if it takes none."""
    needs_argument: bool


VIEWS = [
    ExploreView(
        name=f"{group} {name}",
        description=query.description,
        argument=query.argument,
        needs_argument=query.takes_argument and not query.is_argument_optional,
    )
    for group, queries in _GROUPS.items()
    for name, query in queries.items()
]


class ExploreService:
    """Tables about a run. `as_of` is a round number: 0 is the start, and None the latest."""

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation

    def views(self) -> list[ExploreView]:
        """Return the views that `table` accepts."""
        return list(VIEWS)

    def table(
        self, view: str, argument: str = "", as_of: int | None = None, limit: int | None = None
    ) -> ResultTable:
        """Return the table of the view named `view`, with at most `limit` rows."""
        group, _, name = view.partition(" ")
        if group not in _GROUPS:
            raise InputError(f"There is no view {view!r}. Each starts with {', '.join(_GROUPS)}.")
        scope = QueryScope(self._simulation.world, as_of)
        if name == "search":
            settings = self._simulation.config.graph.search
            use_semantic_search = is_semantic_search_enabled(self._simulation.settings)
            scope = replace(
                scope,
                include_expired=settings.include_expired,
                use_semantic_search=use_semantic_search,
            )
            limit = limit or settings.max_results
        return run_named_query(_GROUPS[group], scope, name, argument=argument, limit=limit)

    def metrics(self, as_of: int | None = None, limit: int | None = None) -> dict[str, ResultTable]:
        """Return the `summary`, `centrality` and `communities` tables, computed together."""
        network = _build_network(QueryScope(self._simulation.world, as_of))
        return {
            "summary": network.build_summary_table(),
            "centrality": network.build_centrality_table().limit_rows(limit),
            "communities": network.build_communities_table().limit_rows(limit),
        }
