"""The objection list as Markdown. Code prints all of it from the stored list."""

from collections.abc import Iterable, Iterator

from swarmfish_tui.analysis.objection_queries import is_raised_after_event
from swarmfish_tui.domain.objections import Objection, WelcomedPoint
from swarmfish_tui.domain.uptake import Uptake, compute_uptake
from swarmfish_tui.report.formatter import ReportFormatter, format_list
from swarmfish_tui.util.text import escape_markdown

_MAX_CITED_POSTS = 3
_MAX_WIDESPREAD_OBJECTIONS = 5
_MIN_WIDESPREAD_AGENT_COUNT = 2
_HARD_LINE_BREAK = "  \n"
_DETAIL_SEPARATOR = " · "


def format_objection_list(formatter: ReportFormatter) -> str:
    """Return every open objection in rank order, then the welcomed points."""
    state = formatter.evidence.state
    format_label = formatter.format_label
    objections = state.objections.open_objections
    uptakes = {objection.id: compute_uptake(state, objection) for objection in objections}
    blocks = [f"### {format_label('objection_list', count=len(objections))}"]
    if objections:
        blocks.append(" ".join(_format_introduction(formatter, objections, uptakes)))
    else:
        blocks.append(format_label("no_open_objections"))
    blocks += [_format_objection(formatter, item, uptakes[item.id]) for item in objections]
    if welcomed_points := state.objections.welcomed:
        blocks.append(f"### {format_label('welcomed')}")
        blocks.append(format_list(_format_welcomed(formatter, item) for item in welcomed_points))
    return "\n\n".join(blocks)


def _format_introduction(
    formatter: ReportFormatter, objections: list[Objection], uptakes: dict[str, Uptake]
) -> Iterator[str]:
    state = formatter.evidence.state
    format_label = formatter.format_label
    yield format_label("objection_list_note")
    if not state.rounds:
        return
    yield format_label("uptake_note")
    by_uptake = sorted(objections, key=lambda objection: -uptakes[objection.id].agent_count)
    widespread_ranks = [
        str(objection.rank)
        for objection in by_uptake[:_MAX_WIDESPREAD_OBJECTIONS]
        if uptakes[objection.id].agent_count >= _MIN_WIDESPREAD_AGENT_COUNT
    ]
    if widespread_ranks:
        yield format_label("most_taken_up", ranks=", ".join(widespread_ranks))
    if ranks := [str(item.rank) for item in objections if isinstance(item.origin, int)]:
        yield format_label("added_by_rehearsal", ranks=", ".join(ranks))
    if unmatched_rounds := sorted(state.rounds.keys() - state.objections.matched_rounds):
        yield format_label("unmatched_rounds", rounds=", ".join(map(str, unmatched_rounds)))


def _format_objection(formatter: ReportFormatter, objection: Objection, uptake: Uptake) -> str:
    """Return one numbered item: the text, a line for each detail, then the pinned answers."""
    format_label = formatter.format_label
    classification = [
        format_label(f"severity_{objection.severity}"),
        format_label(f"kind_{objection.kind}"),
    ]
    if objection.who:
        classification.append(format_label("objector", who=objection.who))
    lines = [f"**{escape_markdown(objection.text)}**", _DETAIL_SEPARATOR.join(classification)]
    if objection.quote:
        lines.append(f"*{format_label('draft_quote')}* “{escape_markdown(objection.quote)}”")
    if objection.remedy:
        lines.append(f"*{format_label('remedy')}* {escape_markdown(objection.remedy)}")
    lines.append(_DETAIL_SEPARATOR.join(_format_evidence(formatter, objection, uptake)))
    blocks = [_join_lines(lines)]
    for answer in objection.pinned_answers:
        attribution = format_label("pinned_answer", name=answer.agent_name)
        blocks.append(f"> “{escape_markdown(answer.text)}” — {attribution}")
    marker = f"{objection.rank}. "
    first_line, *other_lines = "\n\n".join(blocks).split("\n")
    indented_lines = (" " * len(marker) + line if line else "" for line in other_lines)
    return "\n".join([marker + first_line, *indented_lines])


def _format_evidence(
    formatter: ReportFormatter, objection: Objection, uptake: Uptake
) -> Iterator[str]:
    """Yield the origin, the uptake with its citations, and the count of past comments."""
    state = formatter.evidence.state
    format_label = formatter.format_label
    if is_raised_after_event(state, objection):
        yield format_label("origin_after_event", n=objection.origin)
    elif isinstance(objection.origin, int):
        yield format_label("origin_round", n=objection.origin)
    elif objection.origin == "user":
        yield format_label("origin_user")
    if uptake.agent_count:
        first_post_ids: dict[str, str] = {}
        for action in uptake.actions:
            first_post_ids.setdefault(action.agent_id, action.id)
        citations = formatter.format_citations(*list(first_post_ids.values())[:_MAX_CITED_POSTS])
        label = format_label("uptake", count=uptake.agent_count, total=len(state.personas))
        yield label + citations
    elif state.objections.matched_rounds and objection.origin != "user":
        yield format_label("no_uptake")
    if objection.history_ids:
        yield format_label("history_count", count=len(objection.history_ids))


def _format_welcomed(formatter: ReportFormatter, point: WelcomedPoint) -> str:
    parts = [escape_markdown(point.text)]
    if point.who:
        parts.append(formatter.format_label("objector", who=point.who))
    if point.quote:
        parts.append(f"*{formatter.format_label('draft_quote')}* “{escape_markdown(point.quote)}”")
    return _DETAIL_SEPARATOR.join(parts)


def _join_lines(lines: Iterable[str]) -> str:
    return _HARD_LINE_BREAK.join(filter(None, lines))
