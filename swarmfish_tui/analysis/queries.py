"""The named queries over a simulation's actions."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass

from swarmfish_tui.analysis.action_queries import (
    query_agent,
    query_conflicts,
    query_round,
    query_top_posts,
    search_posts,
)
from swarmfish_tui.analysis.count_queries import (
    query_by_agent,
    query_by_round,
    query_by_type,
    query_sentiment,
    query_stats,
    query_timeline,
)
from swarmfish_tui.analysis.objection_queries import query_objections
from swarmfish_tui.analysis.scope import QueryScope
from swarmfish_tui.analysis.table import ResultTable
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.util.text import strip_controls

_DEFAULT_RANKED_ROW_COUNT = 20


@dataclass(frozen=True)
class QueryDefinition:
    description: str
    compute: Callable[..., ResultTable]
    """Takes the scope, then the argument if there is one, then the limit if it is ranked."""
    argument: str = ""
    """The name of its argument, such as AGENT. Empty if it takes none."""
    _: KW_ONLY
    is_ranked: bool = False
    """Whether it returns only the best rows, even without a limit."""
    is_argument_optional: bool = False

    @property
    def takes_argument(self) -> bool:
        return bool(self.argument)


QUERIES: dict[str, QueryDefinition] = {
    "stats": QueryDefinition("The run in figures", query_stats),
    "objections": QueryDefinition("The open objections and their uptake", query_objections),
    "by-agent": QueryDefinition("Each agent's stance, shift and activity", query_by_agent),
    "by-round": QueryDefinition("Activity in each round", query_by_round),
    "by-type": QueryDefinition("Activity by type of action", query_by_type),
    "sentiment": QueryDefinition(
        "Mean stance and the size of each side, by round", query_sentiment
    ),
    "timeline": QueryDefinition("Each round's events and headline", query_timeline),
    "agent": QueryDefinition("Everything that one agent did", query_agent, "AGENT"),
    "round": QueryDefinition("Everything that happened in one round", query_round, "NUMBER"),
    "search": QueryDefinition(
        "The posts that best match some words", search_posts, "WORDS", is_ranked=True
    ),
    "top-posts": QueryDefinition(
        "The posts that drew the most response", query_top_posts, is_ranked=True
    ),
    "conflicts": QueryDefinition(
        "The pairs of agents that clashed most", query_conflicts, is_ranked=True
    ),
}


def run_named_query(
    queries: Mapping[str, QueryDefinition],
    scope: QueryScope,
    name: str,
    argument: str,
    limit: int | None,
) -> ResultTable:
    """Run `queries[name]`. Raise InputError for an unknown name or an invalid argument."""
    if name not in queries:
        raise InputError(f"There is no view {name!r}. Choose from: {', '.join(queries)}.")
    query = queries[name]
    argument = strip_controls(argument).strip()
    if query.takes_argument and not (argument or query.is_argument_optional):
        raise InputError(f"{name} needs its {query.argument}.")
    if argument and not query.takes_argument:
        raise InputError(f"{name} takes no argument, but was given {argument!r}.")
    arguments: list[object] = [argument] if query.takes_argument else []
    if query.is_ranked:
        arguments.append(_DEFAULT_RANKED_ROW_COUNT if limit is None else limit)
    return query.compute(scope, *arguments).limit_rows(limit)


def run_query(
    state: SimulationState,
    name: str,
    argument: str = "",
    *,
    as_of: int | None = None,
    limit: int | None = None,
    public_only: bool = False,
) -> ResultTable:
    """Run one of QUERIES. Raise InputError for an unknown query, agent or round."""
    scope = QueryScope(state, as_of, public_only=public_only)
    return run_named_query(QUERIES, scope, name=name, argument=argument, limit=limit)
