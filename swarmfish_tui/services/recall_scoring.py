"""Averaging an objection backtest's cases, and formatting the result."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from pydantic_core import to_jsonable_python

from swarmfish_tui.domain.calibration import ConfidenceInterval
from swarmfish_tui.domain.recall import ArmRecall, CaseRecall, RecallArm, RecallScore
from swarmfish_tui.forecast.markdown import format_markdown_table
from swarmfish_tui.forecast.statistics import compute_mean_interval
from swarmfish_tui.util.text import count_words, escape_markdown, format_count

_ARM_NAMES: dict[RecallArm, str] = {
    "direct": "Direct prompt",
    "first_list": "First list",
    "with_history": "With history",
    "after_rehearsal": "After the rehearsal",
    "posts": "Every post",
}
_HEADER = ("Arm", "Cases", "Items", "At 10", "Gain", "At 25", "Gain", "Whole")


@dataclass(frozen=True)
class RecallResult:
    score: RecallScore

    @property
    def markdown(self) -> str:
        score = self.score
        title = (
            f"# Recall of {format_count(score.objection_count, 'real objection')} "
            f"in {format_count(len(score.cases), 'case')}"
        )
        word_counts = (
            f"{_ARM_NAMES[arm].lower()} {recall.mean_item_words:.0f}"
            for arm, recall in score.arms.items()
        )
        blocks = [
            title,
            f"Model: {escape_markdown(score.model)}. Judge: {escape_markdown(score.judge)}.",
            format_markdown_table(_HEADER, (_format_row(*item) for item in score.arms.items())),
            "Recall is the mean over cases, in percent. A gain is over the direct prompt on the "
            f"same cases, with its paired 95% interval. Words an item: {', '.join(word_counts)}.",
        ]
        if score.added_by_round:
            counts = (f"round {key}: {count}" for key, count in score.added_by_round.items())
            blocks.append(
                f"Real objections added by {', '.join(counts)}. "
                f"Raised in a post but not in the final list: {score.only_in_posts}."
            )
        blocks += [f"*Data: {escape_markdown(credit)}*" for credit in score.credits]
        return "\n\n".join(blocks)

    def to_json(self) -> dict[str, Any]:
        return {"objections": to_jsonable_python(self.score)}


def compute_recall_score(
    cases: Sequence[CaseRecall], *, model: str, judge: str, round_count: int, credits: list[str]
) -> RecallScore:
    added_counts: Counter[int] = Counter()
    only_in_posts = 0
    for case in cases:
        if final_list := case.arms.get("after_rehearsal"):
            for indexes, post_indexes in zip(
                final_list.matches, case.arms["posts"].matches, strict=True
            ):
                if indexes:
                    added_counts[min(final_list.rounds[index] for index in indexes)] += 1
                elif post_indexes:
                    only_in_posts += 1
    return RecallScore(
        model=model,
        judge=judge,
        objection_count=sum(len(case.arms["direct"].matches) for case in cases),
        arms={
            arm: _average_arm(arm, arm_cases)
            for arm in _ARM_NAMES
            if (arm_cases := [case for case in cases if arm in case.arms])
        },
        added_by_round={number: added_counts[number] for number in range(1, round_count + 1)},
        only_in_posts=only_in_posts,
        cases=list(cases),
        credits=credits,
    )


def _average_arm(arm: RecallArm, cases: Sequence[CaseRecall]) -> ArmRecall:
    results = [case.arms[arm] for case in cases]

    def compute_mean_recall(length: int | None) -> float:
        return round(fmean(result.compute_recall(length) for result in results), 1)

    def compute_gain(length: int) -> ConfidenceInterval:
        return compute_mean_interval(
            [
                case.arms[arm].compute_recall(length) - case.arms["direct"].compute_recall(length)
                for case in cases
            ]
        )

    word_counts = [count_words(item) for result in results for item in result.items]
    return ArmRecall(
        case_count=len(cases),
        mean_item_count=round(len(word_counts) / len(cases), 1),
        mean_item_words=round(fmean(word_counts or [0]), 1),
        at_10=compute_mean_recall(10),
        at_25=compute_mean_recall(25),
        whole=compute_mean_recall(None),
        gain_at_10=compute_gain(10),
        gain_at_25=compute_gain(25),
    )


def _format_row(arm: RecallArm, recall: ArmRecall) -> list[str]:
    ranked_cells = [
        f"{recall.at_10:.0f}",
        "" if arm == "direct" else recall.gain_at_10.format_label(0),
        f"{recall.at_25:.0f}",
        "" if arm == "direct" else recall.gain_at_25.format_label(0),
    ]
    if arm == "posts":  # They have no rank.
        ranked_cells = [""] * len(ranked_cells)
    counts = [str(recall.case_count), f"{recall.mean_item_count:.0f}"]
    return [_ARM_NAMES[arm], *counts, *ranked_cells, f"{recall.whole:.0f}"]
