"""The query that tabulates the objections."""

from swarmfish_tui.analysis.scope import QueryScope
from swarmfish_tui.analysis.table import ResultTable, Row
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.domain.uptake import compute_uptake

_COLUMNS = (
    *("rank", "objection", "text", "who", "severity", "kind", "quote", "remedy"),
    *("origin", "agents", "posts", "history"),
)
_NOTE = (
    "Agents is how many of the cast raised it, or agreed with a post that did. "
    "History is the number of past comments that support it."
)


def is_raised_after_event(state: SimulationState, objection: Objection) -> bool:
    """Return whether a round first raised `objection` when the cast had seen an injected event."""
    return isinstance(objection.origin, int) and bool(state.get_events(objection.origin))


def query_objections(scope: QueryScope) -> ResultTable:
    """Return the open objections in rank order."""
    state = scope.state
    objection_list = state.objections
    if scope.as_of is not None:
        objection_list = objection_list.copy_until(scope.as_of, state.actions)
    rows: list[Row] = []
    for objection in objection_list.open_objections:
        uptake = compute_uptake(state, objection, scope.as_of)
        rows.append(
            (
                objection.rank,
                objection.id,
                objection.text,
                objection.who,
                objection.severity,
                objection.kind,
                objection.quote,
                objection.remedy,
                _describe_origin(state, objection),
                uptake.agent_count,
                " ".join(action.id for action in scope.filter_visible(uptake.actions)),
                len(objection.history_ids),
            )
        )
    note = _NOTE if objection_list.is_complete else "The objections are not listed yet."
    return ResultTable(scope.format_title("Objections"), _COLUMNS, rows, note=note)


def _describe_origin(state: SimulationState, objection: Objection) -> str:
    if isinstance(objection.origin, str):
        return objection.origin
    if is_raised_after_event(state, objection):
        return f"round {objection.origin}, after a hypothetical event"
    return f"round {objection.origin}"
