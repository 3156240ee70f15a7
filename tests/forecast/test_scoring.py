import random

import pytest

from swarmfish_tui.forecast.backtest.scoring import (
    CaseResult,
    CaseValues,
    MessageScorer,
    PollScorer,
)


def build_result(topic, truth, forecast=None):
    forecasts = {} if forecast is None else {"swarm": CaseValues(forecast)}
    return CaseResult(
        topic=topic, truth=CaseValues(truth), standard_errors=[0], forecasts=forecasts
    )


def generate_noisy_results(rng, topic_count, case_count):
    results = []
    for index in range(topic_count * case_count):
        truth = rng.uniform(0.2, 0.8)
        forecast = truth + rng.gauss(0, 0.05)
        topic = str(index % topic_count)
        results.append(build_result(topic, [truth, 1 - truth], [forecast, 1 - forecast]))
    return results


def score_arms(scorer_class, results):
    return scorer_class(results).compute_score(0, []).arms


@pytest.mark.parametrize(
    ("forecast", "expected"), [([0.8, 0.2], 0), ([0.6, 0.4], 20), ([0, 1], 80), (None, 30)]
)
def test_poll_error_is_total_variation_distance(forecast, expected):
    arms = score_arms(PollScorer, [build_result("a", [0.8, 0.2], forecast)])
    assert arms["swarm"].error.value == expected


@pytest.mark.parametrize(("topics", "expected"), [("aa", 6), ("ab", 4)])
def test_message_baseline_is_the_mean_of_other_topics(topics, expected):
    results = [build_result(topics[0], [4]), build_result(topics[1], [8])]
    assert score_arms(MessageScorer, results)["guess"].error.value == expected


@pytest.mark.parametrize(("forecast", "expected"), [(5, 1), (10, 0.5), (-5, 0), (None, 1)])
def test_shrinkage_minimizes_the_error(forecast, expected):
    result = build_result("a", [5], forecast and [forecast])
    assert score_arms(MessageScorer, [result])["swarm"].shrinkage == expected


def test_shrinkage_is_fitted_on_other_topics_only():
    results = [build_result("a", [1, 0], [1, 0]), build_result("b", [0.5, 0.5], [1, 0])]
    score = score_arms(PollScorer, results)["swarm"]
    # Each topic alone could be fitted exactly. Fitted on the other, each has an error of 50.
    assert score.error.value == 25
    assert score.shrunk.value == 50


def test_margin_covers_nine_in_ten_unseen_cases():
    rng = random.Random(1)
    is_covered = []
    for _ in range(30):
        score = score_arms(PollScorer, generate_noisy_results(rng, 2, 20))["swarm"]
        for result in generate_noisy_results(rng, 1, 50):
            forecast = 0.5 + score.shrinkage * (result.forecasts["swarm"].values[0] - 0.5)
            is_covered.append(100 * abs(forecast - result.truth.values[0]) <= score.margin)
    assert 0.87 <= sum(is_covered) / len(is_covered) <= 0.94
