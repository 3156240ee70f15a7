"""The results of an objection backtest."""

from dataclasses import dataclass, field
from typing import Literal

from swarmfish_tui.domain.calibration import ConfidenceInterval

type RecallArm = Literal["direct", "first_list", "with_history", "after_rehearsal", "posts"]


@dataclass(frozen=True, kw_only=True)
class ArmResult:
    """One arm's ranked items for one case."""

    items: list[str]
    matches: list[list[int]]
    """For each real objection, the indexes of the items that match it, in ascending order."""
    rounds: list[int] = field(default_factory=list)
    """For a rehearsal, the round that first raised each item. 0 is the first list."""

    def compute_recall(self, length: int | None = None) -> float:
        """Return the percentage of real objections that the first `length` items match."""
        limit = len(self.items) if length is None else length
        matched_count = sum(bool(indexes) and indexes[0] < limit for indexes in self.matches)
        return 100 * matched_count / len(self.matches)


@dataclass(frozen=True, kw_only=True)
class CaseRecall:
    id: str
    arms: dict[RecallArm, ArmResult]


@dataclass(frozen=True, kw_only=True)
class ArmRecall:
    """An arm's mean over its cases, in percent. Each gain is paired with the direct prompt."""

    case_count: int
    mean_item_count: float
    mean_item_words: float
    at_10: float
    at_25: float
    whole: float
    gain_at_10: ConfidenceInterval
    gain_at_25: ConfidenceInterval


@dataclass(frozen=True, kw_only=True)
class RecallScore:
    model: str
    judge: str
    objection_count: int
    arms: dict[RecallArm, ArmRecall]
    added_by_round: dict[int, int]
    """The real objections that each round added to the list, over all cases."""
    only_in_posts: int
    """The real objections that a post or message raised and the final list lacks."""
    cases: list[CaseRecall]
    credits: list[str]
