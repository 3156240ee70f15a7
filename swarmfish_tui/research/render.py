"""Rendering a result as plain text. It is not Markdown, so a source's markup has no effect."""

from collections.abc import Iterator

from swarmfish_tui.domain.research import ResearchResult
from swarmfish_tui.domain.spend import format_dollars
from swarmfish_tui.util.text import format_count, truncate_text

_MAX_EXCERPT_LENGTH = 240
_MAX_UNCERTAINTIES = 5


def render_sections(result: ResearchResult) -> list[tuple[str, str]]:
    """Return the non-empty (heading, text) pairs. The answer and the footer have no heading."""
    closing_lines = [*_render_source_check(result), *_render_notes(result), render_footer(result)]
    sections = [
        ("", result.answer or _render_missing_answer(result)),
        ("Where the workers disagree", "\n".join(_render_disagreements(result))),
        ("Sources", "\n".join(_render_sources(result))),
        ("", "\n".join(closing_lines)),
    ]
    return [(heading, text) for heading, text in sections if text]


def render_text(result: ResearchResult) -> str:
    return "\n\n".join("\n".join(section).strip() for section in render_sections(result)) + "\n"


def render_footer(result: ResearchResult) -> str:
    """Return one line with the run's traced sources, workers, retries, tokens, cost and time."""
    source_check = result.source_check
    spend = result.spend
    workers = format_count(len(result.reports), "worker")
    if model_names := ", ".join(dict.fromkeys(report.model for report in result.reports)):
        workers += f" ({model_names})"
    parts = [
        f"sources traced to worker reports {source_check.traced}/{source_check.total}",
        workers,
        f"retried {result.retries}",
    ]
    if counts := result.retractions:
        parts.append(f"retractions {counts.accepted} accepted, {counts.refused} without a source")
    if spend.web_searches:
        parts.append(format_count(spend.web_searches, "web search", "web searches"))
    parts.append(f"tokens {spend.input_tokens:,} in, {spend.output_tokens:,} out")
    cost = f"cost {spend.label}"
    useful_worker_count = sum(bool(report.findings) for report in result.reports)
    if useful_worker_count and spend.cost and not spend.unpriced_tokens:
        cost += f" ({format_dollars(spend.cost / useful_worker_count)} per useful worker)"
    return " · ".join([*parts, cost, f"{result.seconds:.0f} s"])


def _render_missing_answer(result: ResearchResult) -> str:
    if not result.reports:
        return "No passage of the files shares a word with the question, so there is no answer."
    uncertainties = dict.fromkeys(text for report in result.reports for text in report.uncertain)
    lines = [f"- {text}" for text in list(uncertainties)[:_MAX_UNCERTAINTIES]]
    return "\n".join(["No worker found a source that answers this.", *lines])


def _render_disagreements(result: ResearchResult) -> Iterator[str]:
    for disagreement in result.disagreements:
        yield f"- {disagreement.point}"
        for position in disagreement.positions:
            families = ", ".join(position.families)
            yield f"    {families} ({', '.join(position.workers)}): {position.says}"


def _render_sources(result: ResearchResult) -> Iterator[str]:
    for source in result.sources:
        problem = f" ({source.problem})" if source.problem else ""
        yield f"[{source.number}] {source.source}{problem}"
        if source.excerpt:
            yield f"    “{truncate_text(source.excerpt, _MAX_EXCERPT_LENGTH)}”"


def _render_source_check(result: ResearchResult) -> Iterator[str]:
    source_check = result.source_check
    items_by_problem = {
        "cited but not listed": _format_marks(source_check.cited_but_not_listed),
        "listed but not cited": _format_marks(source_check.listed_but_not_cited),
        "listed twice": _format_marks(source_check.listed_twice),
        "in the text but in no worker's report": ", ".join(source_check.untraced_in_text),
    }
    if problems := [f"{items} {problem}" for problem, items in items_by_problem.items() if items]:
        yield f"Source check: {'; '.join(problems)}."


def _format_marks(citation_numbers: list[int]) -> str:
    return ", ".join(f"[{citation_number}]" for citation_number in citation_numbers)


def _render_notes(result: ResearchResult) -> Iterator[str]:
    coverage = result.coverage
    if coverage and coverage.is_partial:
        # Partial coverage must not round to 0% or 100%.
        fraction = min(0.99, coverage.characters_read / coverage.characters)
        percentage = f"{fraction:.0%}" if fraction >= 0.01 else "under 1%"
        yield (
            f"Coverage is partial: workers read {percentage} of the text. "
            f"Ranked files: {coverage.files_read}/{coverage.files} kept, "
            f"{coverage.files - coverage.files_read} dropped."
        )
    if dropped_count := sum(report.dropped for report in result.reports):
        findings = format_count(dropped_count, "finding")
        yield f"Dropped {findings} that cited nothing its worker was shown."
    yield from result.notes
