"""Selecting the passages that workers read, and splitting them into one shard for each worker."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil
from typing import NamedTuple, override

from swarmfish_tui.config.models import ResearchSettings
from swarmfish_tui.research.passages import CorpusPassage, count_characters
from swarmfish_tui.research.ranking import PassageRanker
from swarmfish_tui.research.references import SourceReference
from swarmfish_tui.util.containers import take_within_budget

type Shard = list[CorpusPassage]

_DEFAULT_BUDGET_SHARDS = 8


class ShardTask(NamedTuple):
    """What one worker reads, and the sub-questions that it answers."""

    shard: Shard
    questions: list[str]


class ShardSelector:
    """A selection that shares the best passages within a budget among all workers."""

    def __init__(
        self,
        passages: list[CorpusPassage],
        *,
        question: str,
        settings: ResearchSettings,
        shard_characters: int,
    ) -> None:
        self._passages = passages
        self._question = question
        self._settings = settings
        self._shard_characters = shard_characters
        self._ranker = PassageRanker(passages)
        self._character_count = count_characters(passages)

    @property
    def needs_sub_questions(self) -> bool:
        """Whether ranking drops passages, so that planned search terms would improve it."""
        return self._settings.rank != "off" and self._character_count > self._get_budget()

    def select_first_round(self, sub_questions: list[str]) -> list[ShardTask]:
        settings = self._settings
        budget = self._get_budget()
        passages = self._passages
        if settings.rank == "on" or (settings.rank == "auto" and self._character_count > budget):
            ranked = self._ranker.rank_all([self._question, *sub_questions])
            passages = _take_passages(ranked, budget)
        shards = split_into_shards(passages, self._shard_characters, settings.workers or 1)
        return [ShardTask(shard, sub_questions) for shard in shards]

    def select_follow_up(
        self, questions: list[str], read_shards: Sequence[Shard], useful_shards: Sequence[Shard]
    ) -> list[ShardTask]:
        """Select `useful_shards` again, and one shard of matches that are not in `read_shards`."""
        read_positions = {passage.position for shard in read_shards for passage in shard}
        matches = self._ranker.rank_matches(questions)
        shards = list(useful_shards)
        if unread := [passage for passage in matches if passage.position not in read_positions]:
            shards.append(_take_passages(unread, self._shard_characters))
        return [ShardTask(shard, questions) for shard in shards]

    def _get_budget(self) -> int:
        """Return the number of characters that all workers together may read."""
        settings = self._settings
        budget = settings.rank_chars
        if "rank_chars" not in settings.model_fields_set:
            # The default scales with the shard size, which a small context reduces.
            shard_count = max(_DEFAULT_BUDGET_SHARDS, settings.workers or 0)
            budget = min(budget, shard_count * self._shard_characters)
        if settings.workers:
            # Passages do not fill a shard exactly, so leave a tenth free.
            budget = min(budget, settings.workers * self._shard_characters * 9 // 10)
        return budget


class PerQuestionShardSelector(ShardSelector):
    """A selection that gives each worker one question, and only its best matches."""

    @property
    @override
    def needs_sub_questions(self) -> bool:
        return False

    @override
    def select_first_round(self, sub_questions: list[str]) -> list[ShardTask]:
        if self._settings.rank == "off":
            return super().select_first_round(sub_questions)
        return self._select_per_question(sub_questions or [self._question])

    @override
    def select_follow_up(
        self, questions: list[str], read_shards: Sequence[Shard], useful_shards: Sequence[Shard]
    ) -> list[ShardTask]:
        return self._select_per_question(questions)

    def _select_per_question(self, questions: list[str]) -> list[ShardTask]:
        shard_count = max(1, (self._settings.workers or 1) // len(questions))
        budget = min(shard_count * self._shard_characters, self._settings.rank_chars)
        # A corpus that fits is read in full, even if it has no word of the question.
        corpus_fits = self._character_count <= budget
        rank_passages = self._ranker.rank_all if corpus_fits else self._ranker.rank_matches
        tasks = []
        for question in questions:
            passages = _take_passages(rank_passages([question]), budget)
            shards = split_into_shards(passages, self._shard_characters, shard_count)
            tasks += [ShardTask(shard, [question]) for shard in shards[:shard_count]]
        return tasks


def split_into_shards(
    passages: list[CorpusPassage], max_characters: int, min_count: int
) -> list[Shard]:
    """Return `min_count` shards of similar size, or more if they would exceed `max_characters`."""
    remaining_characters = count_characters(passages)
    target_count = max(min_count, ceil(remaining_characters / max_characters))
    shards: list[Shard] = []
    shard_size = 0
    target_size = 0
    for passage in passages:
        size = passage.character_count
        is_at_target = shard_size + size / 2 > target_size and len(shards) < target_count
        if not shards or is_at_target or shard_size + size > max_characters:
            shard_size = 0
            target_size = remaining_characters // max(1, target_count - len(shards))
            shards.append([])
        shards[-1].append(passage)
        shard_size += size
        remaining_characters -= size
    return shards


def get_line_ranges(shard: Shard) -> list[SourceReference]:
    """Return one reference for each run of consecutive passages of one file in `shard`."""
    ordered = sorted(shard, key=lambda passage: passage.position)
    ranges = []
    # The position minus the index is constant within a run.
    for _, group in groupby(
        enumerate(ordered), lambda item: (item[1].path, item[1].position - item[0])
    ):
        run = [passage for _, passage in group]
        first_line = run[0].parts[0].source.first
        ranges.append(SourceReference(run[0].path, first_line, run[-1].parts[-1].source.last))
    return ranges


def _take_passages(passages: list[CorpusPassage], max_characters: int) -> list[CorpusPassage]:
    return take_within_budget(passages, max_characters, lambda passage: passage.character_count)
