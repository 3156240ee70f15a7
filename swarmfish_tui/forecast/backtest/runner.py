"""The backtest loop, which forecasts every case in every arm and scores the results."""

from collections.abc import Callable
from math import sqrt

from swarmfish_tui.domain.calibration import BacktestScore
from swarmfish_tui.domain.events import EventCallback, Progress
from swarmfish_tui.forecast.backtest.cases import (
    BacktestTopic,
    MessageCase,
    MessageTopic,
    PollCase,
    PollTopic,
    TopicInput,
    build_topic_input,
    get_cases,
)
from swarmfish_tui.forecast.backtest.scoring import (
    CaseResult,
    CaseValues,
    MessageScorer,
    PollScorer,
)
from swarmfish_tui.forecast.backtest.trial import TopicTrial
from swarmfish_tui.util.concurrency import gather_with_limit

_PROGRESS_LABEL = "Scoring the cases"


async def run_backtest(
    topics: list[BacktestTopic],
    create_trial: Callable[[TopicInput], TopicTrial],
    random_seed: int,
    concurrency: int,
    emit: EventCallback,
) -> list[BacktestScore]:
    """Return one score per form of case. `concurrency` limits the topics, and each one's cases."""
    case_count = sum(len(get_cases(topic)) for topic in topics)
    completed_count = 0

    def report_progress() -> None:
        emit(Progress("backtest", _PROGRESS_LABEL, done=completed_count, total=case_count))

    async def run_case(
        trial: TopicTrial, topic_id: str, case: PollCase | MessageCase
    ) -> CaseResult:
        nonlocal completed_count
        result = await _forecast_case(trial, topic_id, case)
        completed_count += 1
        report_progress()
        return result

    async def run_topic(topic: BacktestTopic) -> list[CaseResult]:
        trial = create_trial(build_topic_input(topic))
        await trial.prepare_simulation()
        coroutines = (run_case(trial, topic.id, case) for case in get_cases(topic))
        return await gather_with_limit(coroutines, concurrency)

    report_progress()
    results_by_topic = await gather_with_limit(map(run_topic, topics), concurrency)
    scores = []
    for topic_class, scorer_class in ((PollTopic, PollScorer), (MessageTopic, MessageScorer)):
        results: list[CaseResult] = []
        credits: list[str] = []
        for topic, topic_results in zip(topics, results_by_topic, strict=True):
            if isinstance(topic, topic_class):
                results += topic_results
                if topic.credit and topic.credit not in credits:
                    credits.append(topic.credit)
        if results:
            scores.append(scorer_class(results).compute_score(random_seed, credits))
    return scores


async def _forecast_case(
    trial: TopicTrial, topic_id: str, case: PollCase | MessageCase
) -> CaseResult:
    if isinstance(case, MessageCase):
        return CaseResult(
            topic=topic_id,
            truth=CaseValues([case.shift]),
            standard_errors=[case.se],
            forecasts=await trial.forecast_message(case.text),
        )
    return CaseResult(
        topic=topic_id,
        truth=CaseValues(case.truth, case.groups),
        standard_errors=[
            sqrt(share * (1 - share) / case.n) if case.n else 0 for share in case.truth
        ],
        forecasts=await trial.forecast_poll(case.text, case.options),
    )
