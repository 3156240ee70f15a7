"""One research run, from the question to the checked answer."""

import asyncio
import time
from collections.abc import Sequence

from swarmfish_tui.documents.corpus import Corpus
from swarmfish_tui.domain.research import ResearchResult
from swarmfish_tui.research.citations import check_citations
from swarmfish_tui.research.context import ResearchContext
from swarmfish_tui.research.critique import run_cross_critique
from swarmfish_tui.research.files_mode import FilesMode
from swarmfish_tui.research.planner import plan_follow_ups
from swarmfish_tui.research.references import parse_reference
from swarmfish_tui.research.strategies import select_reading_strategy, select_synthesis_strategy
from swarmfish_tui.research.web_mode import WebMode

_EXTRACTED_TEXT_NOTE = (
    "In a formatted document, such as a PDF, line numbers count lines of the text taken from it."
)


async def run_research(
    context: ResearchContext, corpus: Corpus | None, angles: Sequence[str]
) -> ResearchResult:
    """Research `corpus`, or the web if it is None. `angles` replace the planner's sub-questions."""
    start_time = time.monotonic()
    profile = await context.llm.get_profile("research_worker")
    mode: FilesMode | WebMode
    if corpus:
        mode = await asyncio.to_thread(FilesMode, context, corpus, profile)
    else:
        mode = WebMode(context, profile)
    result = ResearchResult(
        id=context.directory.name, question=context.question, mode="files" if corpus else "web"
    )
    result.sub_questions = await mode.run_first_round(angles)
    if context.settings.rounds == 2 and context.reports:
        if context.settings.round2 == "critique":
            result.retractions = await run_cross_critique(context)
        elif follow_ups := await plan_follow_ups(context):
            await mode.run_follow_up(follow_ups)
            result.sub_questions += follow_ups
    result.reports = context.reports
    result.coverage = mode.coverage
    if any(report.active_findings for report in context.reports):
        await _synthesize_answer(context, result)
    result.notes = list(context.notes)
    reliability_note = select_reading_strategy(profile).reliability_note
    if reliability_note and result.answer:
        result.notes.append(reliability_note)
    if corpus and _has_extracted_source(result, corpus):
        result.notes.append(_EXTRACTED_TEXT_NOTE)
    journal = context.llm.journal
    result.retries = sum(
        bool(entry.retried_from) and entry.outcome == "ok" for entry in journal.read_entries()
    )
    result.spend = journal.total_spend
    result.seconds = round(time.monotonic() - start_time, 1)
    return result


async def _synthesize_answer(context: ResearchContext, result: ResearchResult) -> None:
    context.emit_progress("Writing the answer")
    strategy = select_synthesis_strategy(await context.llm.get_profile("research_synthesis"))
    check_citations(result, await strategy.write_answer(context, result))


def _has_extracted_source(result: ResearchResult, corpus: Corpus) -> bool:
    """Return whether the answer cites a file whose text was extracted from a formatted document."""
    cited_paths = {parse_reference(source.source).location for source in result.sources}
    return any(file.is_extracted and file.name in cited_paths for file in corpus.files)
