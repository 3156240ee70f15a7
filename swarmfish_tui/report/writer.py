"""The entry points: writing a report, answering a question, and running a team's task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from swarmfish_tui.config.models import Config, Role
from swarmfish_tui.domain.errors import InvalidReplyError
from swarmfish_tui.domain.events import Notice, Progress, ReportReady
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.report.analyst import CheckedSection, ReportAnalyst
from swarmfish_tui.report.assembly import ReportParts, compute_list_fingerprint
from swarmfish_tui.report.editions import ReportEdition, ReportEditionStore
from swarmfish_tui.report.evidence import ReportEvidence
from swarmfish_tui.report.formatter import ReportFormatter
from swarmfish_tui.report.history_guard import load_history_redactor
from swarmfish_tui.report.predictions import save_report_predictions
from swarmfish_tui.report.render import ReportRenderer
from swarmfish_tui.report.schemas import HeadingReply
from swarmfish_tui.report.translation import load_report_labels
from swarmfish_tui.storage.files import wrap_write_errors, write_json
from swarmfish_tui.team.runtime import TeamRuntime
from swarmfish_tui.util.concurrency import gather_pair, gather_with_limit, run_in_daemon_thread
from swarmfish_tui.util.text import escape_markdown, truncate_text

_MAX_HISTORY_EXCHANGES = 3
_MAX_HISTORY_ANSWER_CHARACTERS = 600
_SECTIONS_PROGRESS_LABEL = "Writing the report's sections"


@dataclass(frozen=True, kw_only=True)
class _ReportComponents:
    """The objects that one report, answer or task is produced with."""

    evidence: ReportEvidence
    analyst: ReportAnalyst
    formatter: ReportFormatter
    renderer: ReportRenderer
    model: str


def list_required_roles(config: Config) -> tuple[Role, ...]:
    """Return the model roles that a report can use with `config`."""
    is_used_by_role: dict[Role, bool] = {
        "report": True,
        "forecast": config.report.include_predictions,
        "graph_search": config.report.tools.insight_forge,
        "interaction": config.report.tools.interview_agents,
    }
    return tuple(role for role, is_used in is_used_by_role.items() if is_used)


async def write_report(
    context: EngineContext, team_runtime: TeamRuntime, edition: ReportEdition
) -> str:
    """Write and save `edition`, set its `faults`, and return the Markdown."""
    list_fingerprint = compute_list_fingerprint(context.state.objections)
    context = await _snapshot_context(context)
    state = context.state
    lesson_ids = list({**(state.meta.lessons or {}), **(edition.lessons or {})})
    state.meta = state.meta.model_copy(update={"lessons": edition.lessons})
    components = await _create_components(context, team_runtime, f"report/{edition.number}")
    edition.faults = None
    if components.evidence.posts:
        parts, sections = await _write_full_report(context, components, lesson_ids)
        if components.analyst.strategy.has_reliable_reviews:
            edition.faults = [
                section.rejection_reason if section.was_rejected_by_reviewer else ""
                for section in sections
                if section.rejection_reason
            ]
    else:
        parts = components.renderer.render_empty_report()
    edition_store = ReportEditionStore(context.store)
    if state.objections.is_complete:
        parts.list_fingerprint = list_fingerprint
        write_json(edition_store.parts_path, parts)
    else:
        with wrap_write_errors(edition_store.parts_path):
            edition_store.parts_path.unlink(missing_ok=True)
    markdown = parts.markdown
    edition_store.complete_edition(edition, markdown, components.model)
    context.emit_event(ReportReady(str(context.store.report_path)))
    return markdown


async def answer_question(
    context: EngineContext,
    team_runtime: TeamRuntime,
    question: str,
    history: Sequence[tuple[str, str]],
) -> str:
    """Return a checked answer. A repeated question about the same inputs uses the journal."""
    context = await _snapshot_context(context)
    inputs = (question, history, context.state.last_round, context.config.models["report"])
    fingerprint = compute_fingerprint(*inputs, team_runtime.team)
    if context.state.objections.is_complete:
        list_fingerprint = compute_list_fingerprint(context.state.objections)
        fingerprint = compute_fingerprint(fingerprint, list_fingerprint)
    components = await _create_components(context, team_runtime, f"ask/{fingerprint}")
    context.emit_event(Progress("ask", "Looking into it"))
    transcript = "\n".join(
        f"Q: {past_question}\nA: {truncate_text(past_answer, _MAX_HISTORY_ANSWER_CHARACTERS)}"
        for past_question, past_answer in history[-_MAX_HISTORY_EXCHANGES:]
    )
    heading = HeadingReply(title=question, focus=transcript)
    section = await components.analyst.write_section("reply", heading, [], is_question=True)
    return components.renderer.render_answer(section)


async def run_team_task(
    context: EngineContext, team_runtime: TeamRuntime, task: str, step: str
) -> str:
    """Run `task` with the report's excerpt and tools. The answer's citations are not checked."""
    components = await _create_components(await _snapshot_context(context), team_runtime, step)
    return await team_runtime.run_task(
        team_runtime.team.lead,
        task,
        step,
        build_prompt=components.analyst.render_shared_prompt,
        extra_tools=components.analyst.tools,
    )


async def _snapshot_context(context: EngineContext) -> EngineContext:
    """Return a context without copied past comments, which later rounds do not affect."""
    state = context.state.copy_until(context.state.last_round)
    redactor = load_history_redactor(context.store)
    return replace(context, state=await run_in_daemon_thread(lambda: redactor.redact_state(state)))


async def _create_components(
    context: EngineContext, team_runtime: TeamRuntime, step_prefix: str
) -> _ReportComponents:
    writer_client = team_runtime.clients[team_runtime.team.get_member_name("writer")]
    profile = await writer_client.get_profile("report")
    labels = await load_report_labels(context)
    episodes = context.store.read_episodes()
    evidence = await run_in_daemon_thread(lambda: ReportEvidence(context.state, episodes, labels))
    formatter = ReportFormatter(evidence, labels)
    return _ReportComponents(
        evidence=evidence,
        analyst=ReportAnalyst(
            context,
            evidence=evidence,
            labels=labels,
            profile=profile,
            team_runtime=team_runtime,
            step_prefix=step_prefix,
        ),
        formatter=formatter,
        renderer=ReportRenderer(formatter, context.config.report, profile.name),
        model=profile.name,
    )


async def _write_full_report(
    context: EngineContext, components: _ReportComponents, lesson_ids: list[str]
) -> tuple[ReportParts, list[CheckedSection]]:
    """Return the report, and its sections."""
    analyst = components.analyst
    context.emit_event(Progress("report", "Outlining the report"))
    headings = await analyst.write_outline()
    sections = await _write_sections(context, analyst, headings)
    label = "Writing the answer and the predictions"
    context.emit_event(Progress("report", label, done=len(sections), total=len(sections) + 1))
    (lead, is_lead_rewritten), outlook = await gather_pair(
        analyst.write_lead(sections), analyst.write_outlook(sections)
    )
    if is_lead_rewritten:
        components.formatter.check_result.rewritten += 1
    predictions = await save_report_predictions(
        context, components.evidence, outlook, lesson_ids=lesson_ids
    )
    parts = components.renderer.render_report(
        lead=lead,
        sections=sections,
        outlook=outlook,
        predictions=predictions,
        notice_label_keys=analyst.strategy.notice_label_keys,
        excerpt=analyst.excerpt,
    )
    return parts, sections


async def _write_sections(
    context: EngineContext, analyst: ReportAnalyst, headings: list[HeadingReply]
) -> list[CheckedSection]:
    """Write the sections concurrently, and save each as it completes."""
    edition_store = ReportEditionStore(context.store)
    saved_count = 0

    def report_progress() -> None:
        context.emit_event(
            Progress("report", _SECTIONS_PROGRESS_LABEL, done=saved_count, total=len(headings) + 1)
        )

    async def write_section(section_number: int, heading: HeadingReply) -> CheckedSection:
        nonlocal saved_count
        name = f"section-{section_number}"
        other_titles = [other.title for other in headings if other is not heading]
        try:
            section = await analyst.write_section(name, heading, other_titles)
        except InvalidReplyError as error:
            context.emit_event(Notice(f"{error}. Writing that section again.", "warning"))
            section = await analyst.write_section(name, heading, other_titles)
        markdown = f"## {escape_markdown(section.title)}\n\n{section.markdown}\n"
        edition_store.save_section(section_number, markdown)
        saved_count += 1
        report_progress()
        return section

    report_progress()
    return await gather_with_limit(
        write_section(section_number, heading) for section_number, heading in enumerate(headings, 1)
    )
