"""Web mode: each worker researches one sub-question with its provider's search or SearXNG."""

from collections.abc import Sequence

from swarmfish_tui.domain.events import ToolCalled
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.research.context import ResearchContext
from swarmfish_tui.research.findings import (
    WORKER_REPLY_TOKENS,
    add_web_findings,
    index_urls,
    parse_prose_findings,
)
from swarmfish_tui.research.planner import plan_sub_questions
from swarmfish_tui.research.searxng import SearxngSession
from swarmfish_tui.research.strategies import select_reading_strategy
from swarmfish_tui.research.workers import ResearchWorker, WorkerAssignment, run_workers
from swarmfish_tui.team.tools import ToolResult


class WebMode:
    """The worker rounds of research on the web. It has the same interface as `FilesMode`."""

    coverage = None

    def __init__(self, context: ResearchContext, profile: ModelProfile) -> None:
        self._context = context
        self._strategy = select_reading_strategy(profile)

    async def run_first_round(self, angles: Sequence[str]) -> list[str]:
        """Run the first workers, and return the sub-questions: `angles`, or planned ones."""
        sub_questions = list(angles) or await plan_sub_questions(self._context)
        await self._run_questions(sub_questions, round_number=1)
        return sub_questions

    async def run_follow_up(self, questions: list[str]) -> None:
        await self._run_questions(questions, round_number=2)

    async def _run_questions(self, questions: list[str], round_number: int) -> None:
        uses_searxng = bool(self._context.settings.searxng_url)
        run = self._search_with_searxng if uses_searxng else self._search_with_provider
        assignments = [WorkerAssignment(question, run) for question in questions]
        await run_workers(self._context, assignments, round_number)

    async def _search_with_provider(self, worker: ResearchWorker) -> None:
        max_searches = self._context.settings.max_searches
        # Providers cannot enforce a schema on a reply with citations, so this reply is prose.
        call = ModelCall(
            step=worker.step,
            role="research_worker",
            reply_type=str,
            prompt=self._context.render_prompt(
                "web-worker", task=worker.report.task, searches=max_searches, prose=True
            ),
            max_tokens=WORKER_REPLY_TOKENS,
            max_searches=max_searches,
        )
        result = await worker.llm.request_result(call)
        reply = parse_prose_findings(result.value, index_urls(result.pages))
        add_web_findings(worker.report, reply, result.pages)

    async def _search_with_searxng(self, worker: ResearchWorker) -> None:
        settings = self._context.settings
        task = worker.report.task
        session = SearxngSession(settings.searxng_url or "", task, settings.max_searches)
        worker.llm.emit(ToolCalled(worker.step, "search", task))
        output = await session.search_web(task) or "Nothing was found."
        await self._strategy.read_search_results(
            worker, session, ToolResult("search", task, output)
        )
