"""A model's backtest scores, and the calibration of its forecasts that follows from them."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from swarmfish_tui.domain.public import Shares, normalize_weights
from swarmfish_tui.domain.record import Record
from swarmfish_tui.domain.resume_keys import register_stored_name

BacktestForm = Literal["polls", "messages"]
BacktestArm = Literal["guess", "direct", "segments", "swarm"]
ARMS: tuple[BacktestArm, ...] = ("guess", "direct", "segments", "swarm")
INTERVAL_COVERAGE = 0.9
"""The target probability that a range contains the true value."""
MIN_BACKTEST_CASES = 8


class ConfidenceInterval(Record):
    """A value with its 95% interval. The bounds are None if there were too few cases."""

    value: float
    low: float | None = None
    high: float | None = None

    def format_label(self, decimals: int = 1) -> str:
        label = f"{self.value:.{decimals}f}"
        if self.low is None or self.high is None:
            return label
        return f"{label} ({self.low:.{decimals}f} to {self.high:.{decimals}f})"


class ArmScore(Record):
    """Errors are in points. `shrunk` uses, for each topic, shrinkage fitted on the others."""

    error: ConfidenceInterval
    shrunk: ConfidenceInterval
    gain: ConfidenceInterval
    """How much lower `shrunk` is than the guess's error, case by case."""
    shrinkage: float = Field(ge=0, le=1)
    """The retained proportion of the model's deviation from an even split, or from no shift."""
    margin: float = Field(ge=0)
    """The half-width, in points, of the range that contained the true value in 90% of cases."""
    correlation: ConfidenceInterval | None = None
    group_margin: float | None = None
    group_bias: dict[str, float] = Field(default_factory=dict)
    """The mean signed error on a question's first option, by group."""
    unanswered: int = 0
    """Cases with no usable reply. They are scored as the guess."""


class BacktestScore(Record):
    form: BacktestForm
    cases: int
    topics: int
    seed: int
    date: str
    sampling_noise: float
    """The error that a perfect forecast would still show, because the truth is a sample."""
    arms: dict[BacktestArm, ArmScore] = Field(min_length=len(ARMS))
    credits: list[str] = Field(default_factory=list)

    @property
    def beats_guessing(self) -> bool:
        """Whether the `swarm` arm's error is significantly, and at least 10%, below the guess's."""
        gain = self.arms["swarm"].gain
        return (gain.low or 0) > 0 and gain.value >= self.arms["guess"].error.value / 10


class ModelBacktestRecord(Record):
    model: str
    polls: BacktestScore | None = None
    messages: BacktestScore | None = None


CalibrationVerdict = Literal["failed", "untested", "listed", "tested"]


@register_stored_name(
    "Standing",
    model="model",
    verdict="verdict",
    shrinkage="shrinkage",
    shift_shrinkage="shift_shrinkage",
    margin="margin",
    segment_margin="segment_margin",
    cases="cases",
)
@dataclass(frozen=True)
class ModelCalibration:
    """How a model's forecasts are adjusted. Margins are proportions, or None if unmeasured."""

    model: str
    verdict: CalibrationVerdict
    shrinkage: float = 1.0
    shift_shrinkage: float = 1.0
    margin: float | None = None
    segment_margin: float | None = None
    cases: int = 0

    @property
    def gives_numbers(self) -> bool:
        return self.verdict in ("listed", "tested")

    @property
    def cli_hint(self) -> str:
        if self.verdict == "tested":
            return ""
        if self.verdict == "failed":
            return "Name a larger model, and score it with `swarmfish-tui backtest`."
        return "Score it with `swarmfish-tui backtest`."

    @property
    def note(self) -> str:
        """`summary` followed by `cli_hint`."""
        return f"{self.summary} {self.cli_hint}".strip()

    @property
    def summary(self) -> str:
        withheld = "so no public shares or probabilities are given."
        return {
            "failed": f"{self.model} did no better than guessing on {self.cases} backtest cases, "
            f"{withheld}",
            "untested": f"{self.model} has no record on real polls, {withheld}",
            "listed": f"Not backtested: the error of {self.model} is unknown.",
            "tested": f"Adjusted by the record of {self.model} on {self.cases} real questions, "
            f"where 9 in 10 shares fell within {100 * (self.margin or 0):.0f} points of the truth.",
        }[self.verdict]

    def shrink_shares(self, shares: Shares) -> Shares:
        return shrink_toward_uniform(shares, self.shrinkage)

    def shrink_shift(self, opening: Shares, later: Shares) -> Shares:
        """Return `later`, with the opening level and the change each shrunk by its own factor."""
        return normalize_weights(
            max(0.0, level + self.shift_shrinkage * (after - before))
            for level, before, after in zip(
                self.shrink_shares(opening), opening, later, strict=True
            )
        )


def shrink_toward_uniform(shares: Shares, shrinkage_factor: float) -> Shares:
    return [shrinkage_factor * share + (1 - shrinkage_factor) / len(shares) for share in shares]


def compute_share_range(share: float, margin: float | None) -> tuple[float, float] | None:
    """Return `share` plus and minus `margin`, clamped to 0 to 1, or None without a margin."""
    return None if margin is None else (max(0.0, share - margin), min(1.0, share + margin))
