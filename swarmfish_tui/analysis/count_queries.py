"""Queries that aggregate: over the whole simulation, and by agent, round and action type."""

from collections import Counter, defaultdict

from swarmfish_tui.analysis.scope import QueryScope, compute_rounded_mean
from swarmfish_tui.analysis.table import ResultTable, Row
from swarmfish_tui.domain.actions import Action, ActionKind
from swarmfish_tui.domain.stance import SIDES, count_sides

_KIND_COLUMNS: dict[ActionKind | None, str] = {
    "post": "posts",
    "reply": "replies",
    "react": "reactions",
    "share": "shares",
    "dm": "direct messages",
    None: "sat out",
}


def query_stats(scope: QueryScope) -> ResultTable:
    start_mean = compute_rounded_mean(scope.get_stances_at(0).values())
    side_counts = count_sides(scope.stances.values())
    rows: list[Row] = [
        ("rounds", len(scope.rounds)),
        ("agents", len(scope.state.personas)),
        *_count_actions(scope, scope.actions).items(),
        ("events", len(scope.state.get_events(scope.as_of))),
        (f"mean {scope.measure} at the start", start_mean),
        (f"mean {scope.measure} now", compute_rounded_mean(scope.stances.values())),
        *((f"agents {scope.get_side_name(side)}", count) for side, count in side_counts.items()),
    ]
    title = scope.format_title("The run in figures")
    return ResultTable(title, ("figure", "value"), rows, note=scope.scale)


def query_by_agent(scope: QueryScope) -> ResultTable:
    baselines = scope.get_stances_at(0)
    counts_by_agent = {
        agent_id: _count_actions(scope, scope.state.get_turns(agent_id, scope.as_of))
        for agent_id in scope.names
    }
    rows: list[Row] = []
    for agent_id, counts in sorted(counts_by_agent.items(), key=lambda item: -item[1]["actions"]):
        stance = scope.stances.get(agent_id)
        shift = None if stance is None else round(stance - baselines[agent_id], 3)
        rows.append((scope.names[agent_id], stance, shift, *counts.values()))
    columns = ("agent", scope.measure, "shift", *_get_count_columns(scope))
    note = f"Shift is the change since the start. {scope.scale}"
    return ResultTable(scope.format_title("Activity by agent"), columns, rows, note=note)


def query_by_round(scope: QueryScope) -> ResultTable:
    rows = [
        (record.round, *_count_actions(scope, record.actions).values()) for record in scope.rounds
    ]
    columns = ("round", *_get_count_columns(scope))
    return ResultTable(scope.format_title("Activity by round"), columns, rows)


def query_by_type(scope: QueryScope) -> ResultTable:
    stances_by_type: dict[tuple[str, str], list[float | None]] = defaultdict(list)
    for action in scope.actions:
        if payload := action.action:
            stances_by_type[payload.type, payload.platform].append(payload.sentiment)
    total_count = sum(map(len, stances_by_type.values()))
    rows: list[Row] = []
    for key, stances in sorted(stances_by_type.items(), key=lambda item: -len(item[1])):
        stated_stances = [stance for stance in stances if stance is not None]
        mean_stance = compute_rounded_mean(stated_stances) if stated_stances else None
        percentage = round(100 * len(stances) / total_count, 1)
        rows.append((*key, len(stances), percentage, mean_stance))
    columns = ("type", "platform", "actions", "percent", f"mean {scope.measure}")
    return ResultTable(scope.format_title("Activity by type"), columns, rows)


def query_sentiment(scope: QueryScope) -> ResultTable:
    rows: list[Row] = []
    previous_mean = None
    for round_number, stances_by_agent in scope.history.items():
        stances = stances_by_agent.values()
        mean = compute_rounded_mean(stances)
        shift = None if previous_mean is None else round(mean - previous_mean, 3)
        lowest = min(stances, default=None)
        highest = max(stances, default=None)
        rows.append((round_number, mean, shift, *count_sides(stances).values(), lowest, highest))
        previous_mean = mean
    columns = ("round", "mean", "shift", *map(scope.get_side_name, SIDES), "lowest", "highest")
    title = scope.format_title(f"{scope.measure.capitalize()} by round")
    return ResultTable(title, columns, rows, note=f"Round 0 is the start. {scope.scale}")


def query_timeline(scope: QueryScope) -> ResultTable:
    rows = [
        (
            record.round,
            compute_rounded_mean(scope.history[record.round].values()),
            " | ".join(item.event for item in record.events),
            scope.get_headline(record.round),
        )
        for record in scope.rounds
    ]
    columns = ("round", f"mean {scope.measure}", "events", "headline")
    return ResultTable(scope.format_title("Timeline"), columns, rows)


def _count_actions(scope: QueryScope, actions: list[Action]) -> dict[str, int]:
    """Return the total and the count of each visible kind, by column name."""
    kind_counts = Counter([action.kind for action in actions])
    counts = {
        column: kind_counts[kind]
        for kind, column in _KIND_COLUMNS.items()
        if kind != "dm" or not scope.public_only
    }
    return {"actions": sum(counts.values()) - kind_counts[None], **counts}


def _get_count_columns(scope: QueryScope) -> list[str]:
    return list(_count_actions(scope, []))
