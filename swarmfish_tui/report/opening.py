"""The report's opening: the answer, and the overview that follows the objection list."""

from collections.abc import Iterator, Sequence

from swarmfish_tui.analysis.figures import (
    MIN_NOTABLE_SHIFT,
    StanceCounts,
    StanceShift,
    measure_event_effects,
)
from swarmfish_tui.domain.stance import Side, format_stance
from swarmfish_tui.report.analyst import MAX_OBJECTIONS
from swarmfish_tui.report.evidence import MAX_REPORTED_SHIFTS
from swarmfish_tui.report.formatter import ReportFormatter, format_list
from swarmfish_tui.report.schemas import AnyLeadReply, ClaimReply, LeadReply
from swarmfish_tui.util.text import collapse_whitespace, escape_markdown, truncate_text

MAX_EVENT_CHARACTERS = 200
_MAX_CAUSE_CHARACTERS = 120
_MAX_NAMES = 5
_MAX_ADVICE_ITEMS = 4


def format_heading(formatter: ReportFormatter) -> Iterator[str]:
    """Yield the title, and the question if there is one."""
    meta = formatter.evidence.state.meta
    yield f"# {formatter.format_phrase(meta.scenario_name) or formatter.format_label('title')}"
    if meta.prediction_question:
        yield f"## {escape_markdown(meta.prediction_question)}"


def format_answer(
    formatter: ReportFormatter, lead: AnyLeadReply, notice_label_keys: Sequence[str]
) -> Iterator[str]:
    """Yield the short answer and the caveats."""
    evidence = formatter.evidence
    format_label = formatter.format_label
    yield f"**{formatter.format_claim(lead.answer, 'summary') or format_label('no_answer')}**"
    notices = [
        format_label("one_run", model=evidence.state.meta.model_label),
        format_label("judgement"),
        *map(format_label, notice_label_keys),
    ]
    yield f"*{' '.join(notices)}*"


def format_overview(formatter: ReportFormatter, lead: AnyLeadReply) -> Iterator[str]:
    """Yield the sides, the lead's objections if it has any, the shifts and the advice."""
    evidence = formatter.evidence
    format_label = formatter.format_label
    claims = []
    if isinstance(lead, LeadReply):
        claims = lead.objections[:MAX_OBJECTIONS]
    else:
        yield f"### {format_label('sides')}"
    yield from _format_event_effects(formatter)
    reasons: dict[Side, ClaimReply] = {
        "for": lead.support,
        "against": lead.opposition,
        "undecided": ClaimReply(),
    }
    yield format_list(_format_side(formatter, side, reason) for side, reason in reasons.items())
    objections = [formatter.format_claim(claim.text, "fact", claim.cite) for claim in claims]
    shifts = [_format_shift(formatter, shift) for shift in evidence.shifts[:MAX_REPORTED_SHIFTS]]
    advice = [formatter.format_claim(text, "proposal") for text in lead.advice[:_MAX_ADVICE_ITEMS]]
    subsections = {
        "objections": format_list(objections, is_numbered=True),
        "changed": format_list(shifts) or format_label("nobody_moved", distance=MIN_NOTABLE_SHIFT),
        "advice": format_list(advice),
    }
    yield from (f"### {format_label(key)}\n\n{text}" for key, text in subsections.items() if text)


def _format_event_effects(formatter: ReportFormatter) -> Iterator[str]:
    evidence = formatter.evidence
    format_label = formatter.format_label
    effects = measure_event_effects(evidence.state)
    if not effects:
        return

    def format_counts(label_key: str, stances: StanceCounts) -> str:
        label = format_label(label_key, n=effects.last_round_before_event)
        sides = ", ".join(f"{format_label(side)} {count}" for side, count in stances.counts.items())
        return f"{label}: {sides}; {format_label('mean')} {format_stance(stances.mean)}"

    events = " ".join(
        f"“{escape_markdown(truncate_text(event.event, MAX_EVENT_CHARACTERS))}”"
        f"{formatter.format_citations(event.id)}"
        for event in evidence.events
    )
    yield f"{format_label('events_notice')} {events}"
    draft_effect = format_label("no_draft_effect")
    if effects.last_round_before_event:
        draft_effect = format_counts("draft_effect", effects.before_event)
    start = format_counts("start", effects.start)
    yield format_list([start, draft_effect, format_counts("event_effect", effects.end)])
    yield format_label("sides_after_events")


def _format_side(formatter: ReportFormatter, side: Side, reason: ClaimReply) -> str:
    evidence = formatter.evidence
    agent_ids = evidence.list_side_members(side)
    if not agent_ids and side == "undecided":
        return ""
    figure = next(figure for figure in evidence.figures if figure.key == f"{side}_end")
    line = f"**{formatter.format_label(side)}: {figure.value}**"
    line += formatter.format_citations(figure.id)
    if not agent_ids:
        return line
    names = ", ".join(escape_markdown(evidence.handles[agent]) for agent in agent_ids[:_MAX_NAMES])
    names += ", …" if len(agent_ids) > _MAX_NAMES else "."
    return f"{line} {names} {_format_side_reason(formatter, side, reason)}".rstrip()


def _format_side_reason(formatter: ReportFormatter, side: Side, reason: ClaimReply) -> str:
    """Check `reason`, all of whose cited speakers must be on `side`."""
    evidence = formatter.evidence
    names = {evidence.handles[agent_id] for agent_id in evidence.list_side_members(side)}
    for source in evidence.checker.find_citations(reason.text, reason.cite):
        if source.speaker and (source.speaker not in names or source.side not in (side, None)):
            formatter.check_result.record_removal(f'{source.id} is not from the "{side}" side')
            return ""
    return formatter.format_claim(reason.text, "fact", reason.cite)


def _format_shift(formatter: ReportFormatter, shift: StanceShift) -> str:
    evidence = formatter.evidence
    change = formatter.format_label(
        "moved", start=format_stance(shift.start, 1), end=format_stance(shift.end, 1), n=shift.round
    )
    line = f"{escape_markdown(evidence.handles[shift.agent_id])}: {change}"
    if shift.own_post:
        line += formatter.format_citations(shift.own_post.id)
    if shift.event:
        event_text = truncate_text(collapse_whitespace(shift.event.event), _MAX_CAUSE_CHARACTERS)
        cause = formatter.format_label("after_event", event=event_text)
        return f"{line}, {cause}{formatter.format_citations(shift.event.id)}"
    if shift.post:
        cause = formatter.format_label("after_post", name=evidence.get_author_name(shift.post))
        return f"{line}, {cause}{formatter.format_citations(shift.post.id)}"
    return line
