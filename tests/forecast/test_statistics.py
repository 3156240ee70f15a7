import pytest

from swarmfish_tui.forecast.statistics import (
    apply_holm_correction,
    compute_conformal_margin,
    compute_correlation_interval,
    compute_mean_interval,
    compute_prediction_margin,
    run_welch_test,
)


def to_tuple(interval):
    return interval and (interval.value, interval.low, interval.high)


@pytest.mark.parametrize(
    ("values", "lower_bound", "expected"),
    [([5], 0, (5, None, None)), ([1, 2, 3], -10, (2, -0.48, 4.48)), ([1, 2, 3], 0, (2, 0, 4.48))],
)
def test_mean_interval_uses_the_t_distribution(values, lower_bound, expected):
    assert to_tuple(compute_mean_interval(values, lower_bound)) == expected


@pytest.mark.parametrize(("values", "expected"), [([1], None), ([2, 2], 0), ([1, 2, 3], 3.372)])
def test_prediction_margin_covers_one_more_value(values, expected):
    assert compute_prediction_margin(values) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(("count", "expected"), [(1, 1), (9, 9), (19, 18), (100, 91)])
def test_conformal_margin_corrects_for_sample_size(count, expected):
    assert compute_conformal_margin(range(count, 0, -1)) == expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("baseline", "other", "expected"),
    [
        ([1], [2, 3], None),
        ([1, 1], [1, 1], (1, 0)),
        ([1, 1], [2, 2], (0, 0)),
        ([1, 2, 3], [4, 5, 6], (0.0213, 2.267)),
        ([1, 1, 1], [4, 5, 6], (0.0202, 2.484)),
    ],
)
def test_welch_test_returns_p_value_and_margin(baseline, other, expected):
    assert run_welch_test(baseline, other) == pytest.approx(expected, abs=0.0005)


@pytest.mark.parametrize(
    ("p_values", "expected"),
    [
        ([], []),
        ([0.05], [True]),
        ([0.04, 0.02], [True, True]),
        ([0.04, 0.03], [False, False]),
        ([0.04, 0.01, 0.03], [False, True, False]),
    ],
)
def test_holm_correction_stops_at_the_first_failure(p_values, expected):
    assert apply_holm_correction(p_values) == expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([], [], None),
        ([1, 1, 1], [1, 2, 3], None),
        ([1, 2, 3], [3, 2, 1], (-1, None, None)),
        ([1, 2, 3, 4], [2, 4, 6, 8], (1, 1, 1)),
        ([1, 2, 3, 4, 5], [2, 1, 4, 3, 5], (0.8, -0.28, 0.986)),
    ],
)
def test_correlation_interval_needs_four_varying_pairs(first, second, expected):
    assert to_tuple(compute_correlation_interval(first, second)) == expected
