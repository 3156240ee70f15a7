"""Queries whose rows are actions."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from swarmfish_tui.analysis.post_ranking import rank_posts
from swarmfish_tui.analysis.scope import QueryScope, resolve_name
from swarmfish_tui.analysis.search import SearchIndex
from swarmfish_tui.analysis.table import Cell, ResultTable, Row
from swarmfish_tui.domain.actions import Action, RoundRecord
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.stance import get_side

_HOSTILE_REACTIONS = ("disagree", "anger")


def query_agent(scope: QueryScope, name: str) -> ResultTable:
    agent_id = resolve_name(scope.names, name, "agent")
    turns = scope.filter_visible(scope.state.get_turns(agent_id, scope.as_of))
    title = scope.format_title(f"What {scope.names[agent_id]} did")
    return _build_action_table(scope, title, turns, include_thinking=not scope.public_only)


def query_round(scope: QueryScope, round_argument: str) -> ResultTable:
    round_record = _find_round(scope, round_argument)
    title = f"Round {round_record.round}"
    if headline := scope.get_headline(round_record.round):
        title += f": {headline}"
    table = _build_action_table(scope, title, scope.filter_visible(round_record.actions))
    return replace(table, note=" ".join(f"Event: {item.event}" for item in round_record.events))


def search_posts(scope: QueryScope, query: str, limit: int) -> ResultTable:
    candidates = [action for action in scope.actions if action.content and action.kind != "react"]
    search_index = SearchIndex([f"{action.agent_name}: {action.content}" for action in candidates])
    matches = [candidates[index] for index, _ in search_index.search(query, limit)]
    return _build_action_table(scope, scope.format_title(f"Best matches for {query!r}"), matches)


def query_top_posts(scope: QueryScope, limit: int) -> ResultTable:
    rows: list[Row] = []
    for post in rank_posts(scope.state, "weighted", scope.as_of)[:limit]:
        responses = scope.state.get_responses(post.id, scope.as_of)
        kind_counts = Counter(response.kind for response in responses)
        counts = (kind_counts["reply"], kind_counts["react"], kind_counts["share"])
        author = scope.names[post.agent_id]
        rows.append((post.id, post.round, author, post.stated_stance, *counts, post.content))
    columns = ("id", "round", "agent", scope.measure, "replies", "reactions", "shares", "text")
    note = "Ranked by the response: a share counts 3, a reply 2 and a reaction 1."
    return ResultTable(scope.format_title("Top posts"), columns, rows, note=note)


def query_conflicts(scope: QueryScope, limit: int) -> ResultTable:
    clashes_by_pair = _group_clashes(scope)

    def compute_gap(pair: tuple[str, str]) -> float:
        return abs(scope.stances.get(pair[0], 0.0) - scope.stances.get(pair[1], 0.0))

    top_pairs = heapq.nlargest(
        limit, clashes_by_pair, key=lambda pair: (len(clashes_by_pair[pair]), compute_gap(pair))
    )
    rows: list[Row] = []
    for pair in top_pairs:
        clashes = clashes_by_pair[pair]
        latest = next((clash for clash in reversed(clashes) if clash.kind == "reply"), clashes[-1])
        author = scope.names[latest.agent_id]
        opponent = scope.names[scope.get_addressee_id(latest)]
        gap = round(compute_gap(pair), 3)
        rows.append((latest.id, author, opponent, len(clashes), gap, latest.content))
    return ResultTable(
        title=scope.format_title("Conflicts"),
        columns=("id", "agent", "against", "clashes", "gap", "text"),
        rows=rows,
        note="A clash is a reply across the two sides, or a reaction of disagree or anger. Gap is "
        f"how far apart the pair's {scope.measure} now is; the text is from their latest clash.",
        left_out=len(clashes_by_pair) - len(rows),
    )


def _build_action_table(
    scope: QueryScope, title: str, actions: Sequence[Action], *, include_thinking: bool = False
) -> ResultTable:
    columns = ["id", "round", "agent", "type", "to", scope.measure, "text"]
    rows: list[list[Cell]] = [
        [
            action.id,
            action.round,
            scope.names[action.agent_id],
            action.action.type if action.action else "sat out",
            scope.names.get(scope.get_addressee_id(action), ""),
            action.stated_stance,
            action.content,
        ]
        for action in actions
    ]
    if include_thinking:
        columns.append("thinking")
        for row, action in zip(rows, actions, strict=True):
            row.append(action.thinking)
    return ResultTable(title, columns, rows)


def _find_round(scope: QueryScope, round_argument: str) -> RoundRecord:
    for round_record in scope.rounds:
        if str(round_record.round) == round_argument.lstrip("0"):
            return round_record
    hint = f"The last is {scope.rounds[-1].round}." if scope.rounds else "None was played."
    raise InputError(f"There is no round {round_argument!r}. {hint}")


def _group_clashes(scope: QueryScope) -> dict[tuple[str, str], list[Action]]:
    """Return the clashes between each pair of agents, keyed by their sorted ids."""
    clashes_by_pair = defaultdict(list)
    for action in scope.actions:
        author_id = action.agent_id
        addressee_id = scope.get_addressee_id(action)
        if addressee_id and addressee_id != author_id and _is_clash(scope, action, addressee_id):
            pair = (min(author_id, addressee_id), max(author_id, addressee_id))
            clashes_by_pair[pair].append(action)
    return clashes_by_pair


def _is_clash(scope: QueryScope, response: Action, addressee_id: str) -> bool:
    kind = response.kind
    if kind == "react":
        return response.content.lower() in _HOSTILE_REACTIONS
    if kind != "reply":
        return False
    parent = scope.state.actions.get(response.parent_id or "")
    parent_round = parent.round if parent else response.round
    author_stance = scope.history[response.round].get(response.agent_id, 0.0)
    addressee_stance = scope.history.get(parent_round, {}).get(addressee_id, 0.0)
    if author_stance * addressee_stance >= 0:
        return False
    return "undecided" not in (get_side(author_stance), get_side(addressee_stance))
