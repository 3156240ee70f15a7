"""Files mode: each worker reads one shard of the corpus, and no model has web access."""

import asyncio
from collections.abc import Sequence
from functools import partial

from swarmfish_tui.documents.corpus import Corpus
from swarmfish_tui.domain.research import CorpusCoverage
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.research.context import ResearchContext
from swarmfish_tui.research.passages import count_characters, split_into_passages
from swarmfish_tui.research.planner import plan_sub_questions
from swarmfish_tui.research.shards import Shard, ShardTask
from swarmfish_tui.research.strategies import select_reading_strategy
from swarmfish_tui.research.workers import WorkerAssignment, run_workers
from swarmfish_tui.util.text import count_tokens, format_count

_INSTRUCTION_TOKENS = 500
_TOKENS_PER_LINE_NUMBER = 3
_MIN_TOKENS_PER_CHARACTER = 0.3
# A shorter file cannot fill a shard, so its density is diluted to this length.
_MIN_DENSITY_SAMPLE_CHARACTERS = 2_000
_MAX_CONTEXT_FILL = 0.85
_MIN_SHARD_CHARACTERS = 400
_MAX_LISTED_PATHS = 2


class FilesMode:
    """The worker rounds of research on a corpus. Construction is CPU-bound."""

    def __init__(self, context: ResearchContext, corpus: Corpus, profile: ModelProfile) -> None:
        self._context = context
        self._corpus = corpus
        self._strategy = select_reading_strategy(profile)
        shard_characters = _compute_shard_characters(context, corpus, profile)
        passage_characters = min(
            profile.limits.passage_characters,
            shard_characters // 2,
            context.settings.rank_chars // 8,
        )
        self._passages = split_into_passages(
            corpus.files, passage_characters, by_sentence=self._strategy.splits_by_sentence
        )
        self._selector = self._strategy.shard_selector_type(
            self._passages,
            question=context.question,
            settings=context.settings,
            shard_characters=shard_characters,
        )
        self._shards: list[Shard] = []
        """The shard of each report in `context.reports`."""

    @property
    def coverage(self) -> CorpusCoverage:
        """The part of the corpus that the successful workers read."""
        read_passages = {
            passage.position: passage
            for shard, report in zip(self._shards, self._context.reports, strict=True)
            if not report.error
            for passage in shard
        }
        return CorpusCoverage(
            files=len(self._corpus.files),
            files_read=len({passage.path for passage in read_passages.values()}),
            characters=count_characters(self._passages),
            characters_read=count_characters(read_passages.values()),
        )

    async def run_first_round(self, angles: Sequence[str]) -> list[str]:
        """Run the first workers, and return the sub-questions: `angles`, or planned ones."""
        sub_questions = list(angles)
        if not sub_questions and self._selector.needs_sub_questions:
            file_names = [file.name for file in self._corpus.files]
            sub_questions = await plan_sub_questions(self._context, file_names)
        tasks = await asyncio.to_thread(self._selector.select_first_round, sub_questions)
        await self._run_tasks(tasks, round_number=1)
        return sub_questions

    async def run_follow_up(self, questions: list[str]) -> None:
        useful_shards = [
            shard
            for shard, report in zip(self._shards, self._context.reports, strict=True)
            if report.findings
        ]
        tasks = self._selector.select_follow_up(questions, self._shards, useful_shards)
        await self._run_tasks(tasks, round_number=2)

    async def _run_tasks(self, tasks: list[ShardTask], round_number: int) -> None:
        if not tasks:
            return
        self._shards += [task.shard for task in tasks]
        assignments = [
            WorkerAssignment(
                task=_describe_shard(task.shard),
                run=partial(self._strategy.read_shard, task=task),
                material=(task.shard, task.questions),
            )
            for task in tasks
        ]
        await run_workers(self._context, assignments, round_number)


def _compute_shard_characters(
    context: ResearchContext, corpus: Corpus, profile: ModelProfile
) -> int:
    """Return the shard size, reduced so that even the densest file fits the model's context."""
    limits = profile.limits
    requested_size = context.settings.shard_chars
    if limits.default_shard_characters and "shard_chars" not in context.settings.model_fields_set:
        requested_size = limits.default_shard_characters
    densities = (_compute_tokens_per_character(file.lines) for file in corpus.files)
    max_density = max(_MIN_TOKENS_PER_CHARACTER, *densities)
    token_budget = profile.get_prompt_budget(limits.shard_reply_reserve_tokens)
    token_budget -= _INSTRUCTION_TOKENS + count_tokens(context.question)
    max_size = int(_MAX_CONTEXT_FILL * token_budget / max_density)
    return max(_MIN_SHARD_CHARACTERS, min(requested_size, max_size))


def _compute_tokens_per_character(lines: list[str]) -> float:
    text_lines = [line for line in lines if line.strip()]
    text = "".join(text_lines)
    token_count = count_tokens(text) + _TOKENS_PER_LINE_NUMBER * len(text_lines)
    return token_count / max(_MIN_DENSITY_SAMPLE_CHARACTERS, len(text))


def _describe_shard(shard: Shard) -> str:
    paths = list(dict.fromkeys(passage.path for passage in shard))
    description = ", ".join(paths[:_MAX_LISTED_PATHS])
    if len(paths) > _MAX_LISTED_PATHS:
        description += f" and {format_count(len(paths) - _MAX_LISTED_PATHS, 'other')}"
    return description
