"""Running research workers concurrently, and saving their reports for a resume."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any

from swarmfish_tui.domain.errors import InvalidReplyError, ProviderUnavailableError, StoppedEarly
from swarmfish_tui.domain.events import WorkerChanged, WorkerState
from swarmfish_tui.domain.research import WorkerReport
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.llm.call import CallResult
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.llm.spec import get_model_family
from swarmfish_tui.research.context import ResearchContext
from swarmfish_tui.storage.files import read_json, write_json
from swarmfish_tui.storage.record_files import parse_record
from swarmfish_tui.util.concurrency import gather_with_limit
from swarmfish_tui.util.text import format_count


@dataclass(frozen=True, kw_only=True)
class ResearchWorker:
    """One worker's client, journal step, and the report that it fills in."""

    context: ResearchContext
    llm: LlmClient
    step: str
    report: WorkerReport


@dataclass(frozen=True)
class WorkerAssignment:
    """A worker's task, and the function that performs it."""

    task: str
    run: Callable[[ResearchWorker], Awaitable[None]]
    material: object = ""
    """What the worker reads. A saved report is reused only while this is unchanged."""


async def run_workers(
    context: ResearchContext, assignments: Sequence[WorkerAssignment], round_number: int
) -> None:
    """Run `assignments` and append their reports. Raise only if every worker so far failed."""
    label = f"Researching with {format_count(len(assignments), 'worker')}"
    first_index = len(context.reports)
    reports = {
        index: WorkerReport(worker=_format_worker_name(index), round=round_number, task=item.task)
        for index, item in enumerate(assignments, first_index)
    }
    errors: list[StoppedEarly] = []
    done_count = 0

    async def run_assignment(worker_index: int, assignment: WorkerAssignment) -> WorkerReport:
        nonlocal done_count
        report = reports[worker_index]
        try:
            report = await _load_or_run(context, assignment, report, pool_index=worker_index)
        except (InvalidReplyError, ProviderUnavailableError) as error:
            errors.append(error)
            report.error = str(error)
            context.add_note(f"Worker {report.worker} failed, so its part is missing: {error}")
        _emit_state(context, report, "failed" if report.error else "done")
        done_count += 1
        context.emit_progress(label, done_count, len(assignments))
        return report

    context.emit_progress(label, 0, len(assignments))
    for report in reports.values():
        _emit_state(context, report, "waiting")
    context.reports += await gather_with_limit(
        (run_assignment(index, item) for index, item in enumerate(assignments, first_index)),
        context.llm.config.limits.concurrency,
    )
    if errors and len(errors) == len(context.reports):
        raise errors[0]


async def _load_or_run(
    context: ResearchContext, assignment: WorkerAssignment, report: WorkerReport, *, pool_index: int
) -> WorkerReport:
    """Return the assignment's saved report, or else fill in `report` and save it."""
    name = f"worker-{report.worker}-{compute_fingerprint(assignment.task, assignment.material)}"
    # The journal has the model's replies, but not the search results that they depend on.
    report_path = context.directory / f"{name}.json"
    if report_path.exists():
        return parse_record(WorkerReport, read_json(report_path), report_path)

    def record_model(result: CallResult[Any]) -> None:
        report.model = result.model
        report.family = get_model_family(result.model)
        if result.retried_from:
            report.retried_from.append(result.retried_from)

    llm = replace(context.llm.bind_pool_member(pool_index), on_result=record_model)
    route = await llm.get_primary_route("research_worker")
    report.model = route.spec.name
    _emit_state(context, report, "working")
    worker = ResearchWorker(context=context, llm=llm, step=f"research/{name}", report=report)
    await assignment.run(worker)
    write_json(report_path, report)
    return report


def _emit_state(context: ResearchContext, report: WorkerReport, state: WorkerState) -> None:
    event = WorkerChanged(
        worker=report.worker,
        round=report.round,
        task=report.task,
        state=state,
        model=report.model,
        findings=len(report.findings),
        first_finding=report.findings[0].claim if report.findings else "",
    )
    context.llm.emit(event)


def _format_worker_name(index: int) -> str:
    """Return A to Z for 0 to 25, then AA, AB and so on."""
    prefix_index, letter_index = divmod(index, len(ascii_uppercase))
    prefix = _format_worker_name(prefix_index - 1) if prefix_index else ""
    return prefix + ascii_uppercase[letter_index]
