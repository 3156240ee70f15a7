"""The steps of research that differ between standard and small models."""

from collections.abc import Sequence
from itertools import groupby
from typing import Protocol, override

from swarmfish_tui.domain.research import ResearchResult
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.profile import ModelProfile, select_strategy
from swarmfish_tui.research.attribution import attribute_sentences
from swarmfish_tui.research.citations import ListedSource
from swarmfish_tui.research.context import ResearchContext
from swarmfish_tui.research.findings import (
    WORKER_REPLY_TOKENS,
    add_traced_findings,
    add_web_findings,
)
from swarmfish_tui.research.passages import CorpusPassage, Snippet
from swarmfish_tui.research.references import ReferenceIndex, SourceReference
from swarmfish_tui.research.replies import FindingListReply, ShortAnswerReply
from swarmfish_tui.research.searxng import SearxngSession
from swarmfish_tui.research.shards import (
    PerQuestionShardSelector,
    ShardSelector,
    ShardTask,
    get_line_ranges,
)
from swarmfish_tui.research.synthesis import CodeCitedSynthesis, ModelCitedSynthesis
from swarmfish_tui.research.workers import ResearchWorker
from swarmfish_tui.team.loop import AgentJob, run_agent_loop
from swarmfish_tui.team.tools import ToolResult
from swarmfish_tui.util.text import split_sentences

_SHORT_ANSWER_SENTENCES = 2
_SHORT_ANSWER_TOKENS = 160
_SHORT_ANSWER_PAGES = 4


class PlanningStrategy(Protocol):
    """How far the planner's sub-questions are trusted."""

    def get_min_distinct(self, requested_count: int) -> int:
        """Return the number of distinct sub-questions below which the reply is repaired."""

    def complete_plan(self, question: str, sub_questions: list[str]) -> list[str]:
        """Return the questions to research, given the model's `sub_questions`."""


class StandardPlanningStrategy(PlanningStrategy):
    """Planning that uses the model's sub-questions as they are."""

    @override
    def get_min_distinct(self, requested_count: int) -> int:
        return requested_count

    @override
    def complete_plan(self, question: str, sub_questions: list[str]) -> list[str]:
        return sub_questions


class ConstrainedPlanningStrategy(PlanningStrategy):
    """Planning that always includes the question itself, because a small model drifts from it."""

    @override
    def get_min_distinct(self, requested_count: int) -> int:
        return 1

    @override
    def complete_plan(self, question: str, sub_questions: list[str]) -> list[str]:
        return [question, *sub_questions]


class ReadingStrategy(Protocol):
    """What a worker reads, and whether the model or code cites the sources."""

    splits_by_sentence: bool
    """Whether passages consist of sentences instead of lines."""
    shard_selector_type: type[ShardSelector]
    reliability_note: str
    """A warning to add to the answer, or an empty string."""

    def select_brief_angles(self, angles: Sequence[str]) -> Sequence[str]:
        """Return the `angles` of `research/brief.md` that replace planning, if any."""

    async def read_shard(self, worker: ResearchWorker, task: ShardTask) -> None:
        """Fill in `worker.report` from a shard of the files."""

    async def read_search_results(
        self, worker: ResearchWorker, session: SearxngSession, first_result: ToolResult
    ) -> None:
        """Fill in `worker.report` from `session`, whose first search gave `first_result`."""


class StandardReadingStrategy(ReadingStrategy):
    """Reading in which the model lists findings with their sources, and code checks them."""

    splits_by_sentence = False
    shard_selector_type = ShardSelector
    reliability_note = ""

    @override
    def select_brief_angles(self, angles: Sequence[str]) -> Sequence[str]:
        return ()

    @override
    async def read_shard(self, worker: ResearchWorker, task: ShardTask) -> None:
        ordered = sorted(task.shard, key=lambda passage: passage.position)
        lines_by_path = {
            path: [line for passage in passages for line in passage.parts]
            for path, passages in groupby(ordered, lambda passage: passage.path)
        }

        def get_excerpt(source: SourceReference, claim: str) -> str:
            lines = lines_by_path[source.location]
            return " ".join(line.text for line in lines if source.covers_reference(line.source))

        call = ModelCall(
            step=worker.step,
            role="research_worker",
            reply_type=FindingListReply,
            prompt=worker.context.render_prompt(
                "files-worker", files=lines_by_path, questions=task.questions
            ),
            max_tokens=WORKER_REPLY_TOKENS,
            list_key="findings",
        )
        add_traced_findings(
            worker.report,
            await worker.llm.request_reply(call),
            reference_index=ReferenceIndex(get_line_ranges(task.shard)),
            get_excerpt=get_excerpt,
        )

    @override
    async def read_search_results(
        self, worker: ResearchWorker, session: SearxngSession, first_result: ToolResult
    ) -> None:
        context = worker.context
        prompt = context.render_prompt(
            "web-worker", task=session.task, searches=context.settings.max_searches, prose=False
        )
        job = AgentJob(
            step=worker.step,
            role="research_worker",
            build_prompt=lambda token_budget: prompt,
            reply_type=FindingListReply,
            tools=session.tools,
            max_tokens=WORKER_REPLY_TOKENS,
            tool_results=[first_result],
        )
        add_web_findings(worker.report, await run_agent_loop(worker.llm, job), session.page_texts)


class ConstrainedReadingStrategy(ReadingStrategy):
    """Reading for a small model, which answers from a few passages. Code finds the sources."""

    splits_by_sentence = True
    shard_selector_type = PerQuestionShardSelector
    reliability_note = (
        "A small model did the reading. It answers even when its sources do not, so check the "
        "answer against their words."
    )

    @override
    def select_brief_angles(self, angles: Sequence[str]) -> Sequence[str]:
        """Return all `angles`: the model can neither plan nor answer the broad question."""
        return angles

    @override
    async def read_shard(self, worker: ResearchWorker, task: ShardTask) -> None:
        texts = [(_format_title(passage), passage.parts) for passage in task.shard]
        await _answer_briefly(worker, " ".join(task.questions) or worker.context.question, texts)

    @override
    async def read_search_results(
        self, worker: ResearchWorker, session: SearxngSession, first_result: ToolResult
    ) -> None:
        texts = []
        for url, text in list(session.page_texts.items())[:_SHORT_ANSWER_PAGES]:
            snippets = [Snippet(SourceReference(url), item) for item in split_sentences(text)]
            texts.append((session.page_titles[url], snippets))
        if texts:
            await _answer_briefly(worker, session.task, texts)


async def _answer_briefly(
    worker: ResearchWorker, question: str, ranked_texts: Sequence[tuple[str, Sequence[Snippet]]]
) -> None:
    """Set the worker's findings from a short answer. `ranked_texts` are (title, snippets)."""
    texts = ranked_texts[::-1]  # The best match goes last, next to the question.
    prompt = worker.context.render_prompt(
        "short-answer",
        question=question,
        texts=texts,
        sentences=_SHORT_ANSWER_SENTENCES,
        language="",
    )
    call = ModelCall(
        step=worker.step,
        role="research_worker",
        reply_type=ShortAnswerReply,
        prompt=prompt,
        max_tokens=_SHORT_ANSWER_TOKENS,
        constrain_schema=lambda schema: schema["answer"].limit_sentences(_SHORT_ANSWER_SENTENCES),
    )
    reply = await worker.llm.request_reply(call)
    snippets = [snippet for _, text_snippets in texts for snippet in text_snippets]
    worker.report.findings = attribute_sentences(reply.answer, snippets, question)


def _format_title(passage: CorpusPassage) -> str:
    file_name = passage.path.rpartition("/")[2]
    return ", ".join(filter(None, (file_name, passage.heading)))


class SynthesisStrategy(Protocol):
    """How the workers' reports become one answer."""

    async def write_answer(
        self, context: ResearchContext, result: ResearchResult
    ) -> list[ListedSource]:
        """Set `result.answer` and any disagreements, and return the unchecked source list."""


def select_planning_strategy(profile: ModelProfile) -> PlanningStrategy:
    return select_strategy(
        profile, standard=StandardPlanningStrategy(), constrained=ConstrainedPlanningStrategy()
    )


def select_reading_strategy(profile: ModelProfile) -> ReadingStrategy:
    return select_strategy(
        profile, standard=StandardReadingStrategy(), constrained=ConstrainedReadingStrategy()
    )


def select_synthesis_strategy(profile: ModelProfile) -> SynthesisStrategy:
    standard: SynthesisStrategy = ModelCitedSynthesis()
    constrained: SynthesisStrategy = CodeCitedSynthesis()
    return select_strategy(profile, standard=standard, constrained=constrained)
