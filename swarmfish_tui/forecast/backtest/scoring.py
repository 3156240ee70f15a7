"""Backtest errors with their intervals. Shrinkage is cross-validated by topic."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from math import pi, sqrt
from statistics import fmean
from typing import ClassVar, override

from swarmfish_tui.domain.calibration import (
    ARMS,
    ArmScore,
    BacktestArm,
    BacktestForm,
    BacktestScore,
    ConfidenceInterval,
    shrink_toward_uniform,
)
from swarmfish_tui.domain.public import Shares
from swarmfish_tui.forecast.statistics import (
    compute_conformal_margin,
    compute_correlation_interval,
    compute_mean_interval,
)

_MEAN_ABSOLUTE_ERROR_PER_SIGMA = sqrt(2 / pi)
# Descending, so that a tie, or a fit on no cases, selects the least shrinkage.
_SHRINKAGE_FACTORS = [step / 50 for step in range(50, -1, -1)]


@dataclass(frozen=True)
class CaseValues:
    """The shares of a question's options, overall and by group, or a message's shift in points."""

    values: list[float]
    groups: dict[str, Shares] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class CaseResult:
    """One case's observed values, and the forecast of each arm that replied."""

    topic: str
    truth: CaseValues
    standard_errors: list[float]
    """The sampling errors of `truth.values`."""
    forecasts: dict[BacktestArm, CaseValues]


class _CaseScorer(ABC):
    """Scores the results of one form of case. A missing forecast is scored as the baseline."""

    form: ClassVar[BacktestForm]
    points_per_unit: ClassVar[float]
    error_weight: ClassVar[float]
    """The factor from the sum of a case's absolute differences to its error."""

    def __init__(self, results: Sequence[CaseResult]) -> None:
        self._results = results
        self._training_results_by_topic = {
            topic: [result for result in results if result.topic != topic]
            for topic in dict.fromkeys(result.topic for result in results)
        }

    @abstractmethod
    def compute_baseline(self, result: CaseResult) -> list[float]:
        """Return the forecast of the "guess" arm, which uses no model."""

    @abstractmethod
    def apply_shrinkage(self, values: list[float], shrinkage_factor: float) -> list[float]:
        """Return `values` unchanged at a factor of 1, and fully shrunk at 0."""

    def compute_correlation(self, arm: BacktestArm) -> ConfidenceInterval | None:
        """Return the correlation of the arm's forecasts with the truth, if the form has one."""
        return None

    def compute_score(self, random_seed: int, credits: list[str]) -> BacktestScore:
        mean_sigma = fmean(sum(result.standard_errors) for result in self._results)
        sigma_points = mean_sigma * self.points_per_unit * self.error_weight
        return BacktestScore(
            form=self.form,
            cases=len(self._results),
            topics=len(self._training_results_by_topic),
            seed=random_seed,
            date=date.today().isoformat(),
            sampling_noise=round(sigma_points * _MEAN_ABSOLUTE_ERROR_PER_SIGMA, 2),
            arms={arm: self._score_arm(arm) for arm in ARMS},
            credits=credits,
        )

    def _score_arm(self, arm: BacktestArm) -> ArmScore:
        factors_by_topic = {
            topic: self._fit_shrinkage(training_results, arm)
            for topic, training_results in self._training_results_by_topic.items()
        }
        raw_errors = []
        shrunk_errors = []
        gains = []
        differences: list[float] = []
        for result in self._results:
            shrunk_values = self._get_forecast(result, arm, factors_by_topic[result.topic])
            shrunk_error = self._compute_error(shrunk_values, result)
            raw_errors.append(self._compute_error(self._get_forecast(result, arm), result))
            shrunk_errors.append(shrunk_error)
            gains.append(self._compute_error(self.compute_baseline(result), result) - shrunk_error)
            differences += self._compute_differences(shrunk_values, result.truth.values)
        group_margin, group_bias = self._score_groups(arm, factors_by_topic)
        unanswered_count = sum(arm not in result.forecasts for result in self._results)
        return ArmScore(
            error=compute_mean_interval(raw_errors, lower_bound=0),
            shrunk=compute_mean_interval(shrunk_errors, lower_bound=0),
            gain=compute_mean_interval(gains),
            shrinkage=self._fit_shrinkage(self._results, arm),
            margin=compute_conformal_margin(differences),
            correlation=self.compute_correlation(arm),
            group_margin=group_margin,
            group_bias=group_bias,
            unanswered=0 if arm == "guess" else unanswered_count,
        )

    def _score_groups(
        self, arm: BacktestArm, factors_by_topic: dict[str, float]
    ) -> tuple[float | None, dict[str, float]]:
        """Return the margin of the groups' shares, and each group's bias on the first option."""
        differences: list[float] = []
        signed_errors = defaultdict(list)
        for result in self._results:
            if arm not in result.forecasts:
                continue
            forecasts = result.forecasts[arm].groups
            for name in sorted(forecasts.keys() & result.truth.groups.keys()):
                truth = result.truth.groups[name]
                shrunk_shares = self.apply_shrinkage(
                    forecasts[name], factors_by_topic[result.topic]
                )
                differences += self._compute_differences(shrunk_shares, truth)
                signed_errors[name].append(self.points_per_unit * (forecasts[name][0] - truth[0]))
        margin = compute_conformal_margin(differences) if differences else None
        return margin, {name: round(fmean(errors), 1) for name, errors in signed_errors.items()}

    def _fit_shrinkage(self, results: Sequence[CaseResult], arm: BacktestArm) -> float:
        """Return the shrinkage factor that minimizes the arm's total error on `results`."""

        def compute_total_error(factor: float) -> float:
            return sum(
                self._compute_error(self._get_forecast(result, arm, factor), result)
                for result in results
                if arm in result.forecasts
            )

        return min(_SHRINKAGE_FACTORS, key=compute_total_error)

    def _get_forecast(
        self, result: CaseResult, arm: BacktestArm, shrinkage_factor: float = 1.0
    ) -> list[float]:
        if arm not in result.forecasts:
            return self.compute_baseline(result)
        return self.apply_shrinkage(result.forecasts[arm].values, shrinkage_factor)

    def _compute_error(self, values: list[float], result: CaseResult) -> float:
        return self.error_weight * sum(self._compute_differences(values, result.truth.values))

    def _compute_differences(self, values: list[float], truth: list[float]) -> list[float]:
        """Return the absolute differences, in points."""
        pairs = zip(values, truth, strict=True)
        return [self.points_per_unit * abs(value - observed) for value, observed in pairs]


class PollScorer(_CaseScorer):
    """Scores by total variation distance. The baseline is a uniform distribution."""

    form = "polls"
    points_per_unit = 100
    error_weight = 0.5

    @override
    def compute_baseline(self, result: CaseResult) -> list[float]:
        option_count = len(result.truth.values)
        return [1 / option_count] * option_count

    @override
    def apply_shrinkage(self, values: list[float], shrinkage_factor: float) -> list[float]:
        return shrink_toward_uniform(values, shrinkage_factor)


class MessageScorer(_CaseScorer):
    """Scores by absolute error. The baseline is the mean shift of the other topics' messages."""

    form = "messages"
    points_per_unit = 1
    error_weight = 1

    @override
    def compute_baseline(self, result: CaseResult) -> list[float]:
        shifts = [other.truth.values[0] for other in self._training_results_by_topic[result.topic]]
        return [fmean(shifts) if shifts else 0.0]

    @override
    def apply_shrinkage(self, values: list[float], shrinkage_factor: float) -> list[float]:
        return [shrinkage_factor * values[0]]

    @override
    def compute_correlation(self, arm: BacktestArm) -> ConfidenceInterval | None:
        results = [result for result in self._results if arm in result.forecasts]
        # Rounding makes forecasts that differ only by floating-point error count as constant.
        forecasts = [round(result.forecasts[arm].values[0], 6) for result in results]
        observed_shifts = [result.truth.values[0] for result in results]
        return compute_correlation_interval(forecasts, observed_shifts)
