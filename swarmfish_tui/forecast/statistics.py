"""Intervals and significance tests for small samples.

SciPy is imported inside the functions, because it takes up to a second to load.
"""

import warnings
from collections.abc import Sequence
from math import ceil, inf, sqrt
from statistics import fmean, stdev, variance
from typing import NamedTuple

from swarmfish_tui.domain.calibration import INTERVAL_COVERAGE, ConfidenceInterval

SIGNIFICANCE_LEVEL = 0.05
_CONFIDENCE_LEVEL = 1 - SIGNIFICANCE_LEVEL
_TOLERANCE = 1e-9
_MIN_PAIRS_FOR_INTERVAL = 4


class WelchTestResult(NamedTuple):
    p_value: float
    margin_of_error: float
    """Half of the 95% interval of the difference in means."""


def compute_mean_interval(values: Sequence[float], lower_bound: float = -inf) -> ConfidenceInterval:
    """Return the mean with its 95% t-interval, which is omitted for a single value."""
    mean = fmean(values)
    count = len(values)
    if count < 2:
        return ConfidenceInterval(value=round(mean, 2))
    margin = _compute_critical_t(count - 1, _CONFIDENCE_LEVEL) * stdev(values) / sqrt(count)
    return ConfidenceInterval(
        value=round(mean, 2),
        low=round(max(lower_bound, mean - margin), 2),
        high=round(mean + margin, 2),
    )


def compute_prediction_margin(values: Sequence[float]) -> float | None:
    """Return half of the 90% prediction interval for one more value, or None for a single value."""
    count = len(values)
    if count < 2:
        return None
    return _compute_critical_t(count - 1, INTERVAL_COVERAGE) * stdev(values) * sqrt(1 + 1 / count)


def compute_conformal_margin(errors: Sequence[float]) -> float:
    """Return the split-conformal 90% quantile of `errors`, which corrects for a small sample."""
    rank = min(len(errors), ceil((len(errors) + 1) * INTERVAL_COVERAGE))
    return round(sorted(errors)[rank - 1], 2)


def compute_correlation_interval(
    first: Sequence[float], second: Sequence[float]
) -> ConfidenceInterval | None:
    """Return Pearson's r with its 95% interval, or None if either sequence is constant."""
    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    from scipy.stats import pearsonr

    result = pearsonr(first, second)
    correlation = round(float(result.statistic), 3)
    if len(first) < _MIN_PAIRS_FOR_INTERVAL:
        return ConfidenceInterval(value=correlation)
    low, high = map(float, result.confidence_interval(_CONFIDENCE_LEVEL))
    return ConfidenceInterval(value=correlation, low=round(low, 3), high=round(high, 3))


def run_welch_test(baseline: Sequence[float], other: Sequence[float]) -> WelchTestResult | None:
    """Test the difference in means. Return None unless each sample has at least two values."""
    if min(len(baseline), len(other)) < 2:
        return None
    standard_error = sqrt(variance(baseline) / len(baseline) + variance(other) / len(other))
    if standard_error < _TOLERANCE:
        are_equal = abs(fmean(other) - fmean(baseline)) < _TOLERANCE
        return WelchTestResult(p_value=float(are_equal), margin_of_error=0.0)
    from scipy.stats import ttest_ind

    # SciPy warns of precision loss if one sample is constant, although the test is then valid.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        result = ttest_ind(other, baseline, equal_var=False)
    low, high = map(float, result.confidence_interval(_CONFIDENCE_LEVEL))
    return WelchTestResult(p_value=float(result.pvalue), margin_of_error=(high - low) / 2)


def apply_holm_correction(p_values: Sequence[float]) -> list[bool]:
    """Return whether each p-value is significant after Holm's correction for multiple tests."""
    is_significant = [False] * len(p_values)
    ascending_indexes = sorted(range(len(p_values)), key=lambda index: p_values[index])
    for rank, index in enumerate(ascending_indexes):
        if p_values[index] > SIGNIFICANCE_LEVEL / (len(p_values) - rank):
            break
        is_significant[index] = True
    return is_significant


def _compute_critical_t(degrees_of_freedom: int, coverage: float) -> float:
    from scipy.special import stdtrit  # It loads several times faster than `scipy.stats`.

    return float(stdtrit(degrees_of_freedom, (1 + coverage) / 2))
