"""Centrality and communities in the knowledge graph, and the cast's polarization."""

from collections.abc import Iterable
from functools import cached_property
from statistics import pstdev

import networkx as nx

from swarmfish_tui.analysis.scope import QueryScope, compute_rounded_mean
from swarmfish_tui.analysis.table import ResultTable, Row
from swarmfish_tui.domain.graph import Fact
from swarmfish_tui.domain.stance import get_side

_HOSTILE_TYPES = {"OPPOSES", "COMPETES_WITH"}
_MAX_NODES_FOR_EXACT_BETWEENNESS = 200
_BETWEENNESS_SAMPLE_SIZE = 32
_MAX_PAGERANK_ITERATIONS = 500
_MAX_NAMED_MEMBERS = 8


def compute_polarization(stances: list[float]) -> float:
    """Return 0 if a side is empty, up to 1 for two equal sides at the extremes and no others."""
    supporting = [stance for stance in stances if get_side(stance) == "for"]
    opposing = [stance for stance in stances if get_side(stance) == "against"]
    if not supporting or not opposing:
        return 0.0
    balance = 2 * min(len(supporting), len(opposing)) / len(stances)
    distance = compute_rounded_mean(supporting) - compute_rounded_mean(opposing)
    return round(balance * distance / 2, 3)


class NetworkMetrics:
    """Metrics of the current relationships. The proposition is omitted, since all link to it."""

    def __init__(self, scope: QueryScope) -> None:
        self._scope = scope
        topic_id = scope.state.topic_id
        nodes = dict.fromkeys(node for node in scope.graph.entities if node != topic_id)
        self._edges = [
            edge
            for edge in scope.graph.edges
            if edge.source in nodes and edge.target in nodes and edge.source != edge.target
        ]
        friendly_edges = [edge for edge in self._edges if edge.type not in _HOSTILE_TYPES]
        self._directed = _populate_graph(nx.DiGraph(), nodes, self._edges)
        self._undirected = _populate_graph(nx.Graph(), nodes, self._edges)
        self._friendly = _populate_graph(nx.Graph(), nodes, friendly_edges)

    def build_summary_table(self) -> ResultTable:
        stances = list(self._scope.stances.values())
        density = round(nx.density(self._directed), 4)
        component_count = nx.number_connected_components(self._undirected)
        clustering = compute_rounded_mean(self._clustering.values())
        modularity = self._compute_modularity()
        polarization = compute_polarization(stances)
        spread = round(pstdev(stances), 3) if stances else 0.0
        rows: list[Row] = [
            ("entities", len(self._undirected), "Not counting the proposition"),
            ("relationships", len(self._edges), "Those that hold between them"),
            ("density", density, "The share of possible links made"),
            ("components", component_count, "Parts with no link to each other"),
            ("clustering", clustering, "How often two contacts are linked"),
            ("communities", len(self._communities), "Groups joined by links that are not hostile"),
            ("modularity", modularity, "How distinct they are; above 0.3 is clear"),
            ("polarisation", polarization, "0 is one camp; 1 is two equal, extreme camps"),
            ("spread", spread, f"The standard deviation of the cast's {self._scope.measure}"),
        ]
        title = self._scope.format_title("The network")
        return ResultTable(title, ("metric", "value", "meaning"), rows)

    def build_centrality_table(self) -> ResultTable:
        sample_size = None
        note = ""
        if len(self._undirected) > _MAX_NODES_FOR_EXACT_BETWEENNESS:
            sample_size = _BETWEENNESS_SAMPLE_SIZE
            note = f"Betweenness is estimated from {sample_size} sampled entities."
        measures = {
            "pagerank": self._pagerank,
            "degree": nx.degree_centrality(self._undirected),
            "betweenness": nx.betweenness_centrality(self._undirected, sample_size, seed=0),
            "clustering": self._clustering,
        }
        community_numbers = {
            node: community_number
            for community_number, community in enumerate(self._communities, 1)
            for node in community
        }
        rows = [
            (
                self._scope.graph.get_name(node),
                *(round(float(values[node]), 4) for values in measures.values()),
                community_numbers.get(node),
            )
            for node in sorted(self._undirected, key=lambda node: -self._pagerank[node])
        ]
        columns = ("entity", *measures, "community")
        return ResultTable(self._scope.format_title("Centrality"), columns, rows, note=note)

    def build_communities_table(self) -> ResultTable:
        scope = self._scope
        rows: list[Row] = []
        for community_number, nodes in enumerate(self._communities, 1):
            stances = [scope.entity_stances[node] for node in nodes if node in scope.entity_stances]
            mean_stance = compute_rounded_mean(stances) if stances else None
            members = ", ".join(map(scope.graph.get_name, nodes[:_MAX_NAMED_MEMBERS]))
            if len(nodes) > _MAX_NAMED_MEMBERS:
                members += f" and {len(nodes) - _MAX_NAMED_MEMBERS} more"
            rows.append((community_number, len(nodes), mean_stance, members))
        columns = ("community", "size", f"mean {scope.measure}", "members")
        return ResultTable(scope.format_title("Communities"), columns, rows)

    @cached_property
    def _pagerank(self) -> dict[str, float]:
        return dict(nx.pagerank(self._directed, max_iter=_MAX_PAGERANK_ITERATIONS))

    @cached_property
    def _clustering(self) -> dict[str, float]:
        return dict(nx.clustering(self._undirected))

    @cached_property
    def _communities(self) -> list[list[str]]:
        """The communities of two or more entities, largest first, each in order of PageRank."""
        if not self._friendly.number_of_edges():
            return []

        def get_rank(node: str) -> tuple[float, str]:
            return -self._pagerank[node], node

        partition = nx.community.louvain_communities(self._friendly, seed=0)
        communities = [sorted(nodes, key=get_rank) for nodes in partition if len(nodes) > 1]
        return sorted(communities, key=lambda nodes: (-len(nodes), get_rank(nodes[0])))

    def _compute_modularity(self) -> float | None:
        if not self._communities:
            return None
        grouped_nodes = {node for community in self._communities for node in community}
        singletons = [[node] for node in self._friendly if node not in grouped_nodes]
        modularity = nx.community.modularity(self._friendly, self._communities + singletons)
        return round(float(modularity), 3)


def _populate_graph(graph: nx.Graph, nodes: Iterable[str], edges: list[Fact]) -> nx.Graph:
    graph.add_nodes_from(nodes)
    graph.add_edges_from((edge.source, edge.target) for edge in edges)
    return graph
