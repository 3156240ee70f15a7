"""Summary statistics over many runs of one scenario."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import fmean
from typing import Any

from swarmfish_tui.domain.calibration import ModelCalibration
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.forecast.injections import describe_injected_events
from swarmfish_tui.forecast.measures import (
    RunMeasure,
    build_measures,
    format_value,
    get_value_bounds,
    load_runs_calibration,
)
from swarmfish_tui.forecast.objection_counts import ObjectionCount
from swarmfish_tui.forecast.public_view import calibration_to_json
from swarmfish_tui.forecast.statistics import compute_prediction_margin
from swarmfish_tui.llm.spec import get_model_family
from swarmfish_tui.util.text import format_count

_DISAGREEMENT_LABELS = {True: "yes", False: "no", None: "too few runs"}


@dataclass(frozen=True, kw_only=True)
class MeasureRange:
    """The distribution of one measure over the runs. The field names are JSON keys.

    `least` and `most` are the minimum and the maximum. `low` and `high` bound the 90% range, and
    are None if it is unknown.
    """

    label: str
    is_share: bool
    round: int
    mean: float
    least: float
    most: float
    low: float | None
    high: float | None

    @property
    def cells(self) -> tuple[str, str, str]:
        """The mean, the 90% range and the span of the runs, as table cells."""
        return (
            format_value(self.mean, is_share=self.is_share),
            self._format_range(self.low, self.high),
            self._format_range(self.least, self.most),
        )

    def _format_range(self, low: float | None, high: float | None) -> str:
        if low is None or high is None:
            return "unknown"
        return " to ".join(format_value(value, is_share=self.is_share) for value in (low, high))


@dataclass(frozen=True, kw_only=True)
class ModelFamilyRow:
    """The mean of one measure by model family. The field names are JSON keys."""

    label: str
    is_share: bool
    means: dict[str, float]
    disagree: bool | None
    """None unless at least two families have two or more runs."""

    @property
    def cells(self) -> list[str]:
        """The means and `disagree`, as table cells."""
        means = (format_value(mean, is_share=self.is_share) for mean in self.means.values())
        return [*means, _DISAGREEMENT_LABELS[self.disagree]]


@dataclass(frozen=True, kw_only=True)
class Ensemble:
    """`rows` holds every measure after the last round, and `fan` the first measure by round."""

    title: str
    sim_id: str
    runs: list[str]
    models: dict[str, int]
    calibration: ModelCalibration | None
    rows: list[MeasureRange]
    fan: list[MeasureRange]
    objections: list[ObjectionCount]
    families: list[ModelFamilyRow]
    events: list[str]

    @property
    def summary(self) -> str:
        """The run count by model, and the injected events."""
        if len(self.runs) == 1:
            runs = f"One run, on {next(iter(self.models))}. It shows no run-to-run range."
        else:
            models = ", ".join(f"{count} on {model}" for model, count in self.models.items())
            runs = f"{format_count(len(self.runs), 'run')} of one cast: {models}."
        return " ".join([runs, *self.events])

    @property
    def range_note(self) -> str:
        if self.calibration and self.calibration.verdict == "tested":
            return (
                "A share's range is the wider of the runs' spread and the model's measured error."
            )
        return "A range says where another run would land, not where real people would."

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "sim_id": self.sim_id,
            "runs": self.runs,
            "models": self.models,
            "rows": self.rows,
            "fan": self.fan,
            "objections": self.objections,
            "families": self.families,
            "events": self.events,
            **calibration_to_json(self.calibration),
            "summary": self.summary,
            "range_note": self.range_note,
        }


def summarize_ensemble(
    parent: SimulationState, states: Sequence[SimulationState], objections: list[ObjectionCount]
) -> Ensemble:
    """Summarize the runs in `states` up to the last round that all of them completed."""
    calibration = load_runs_calibration(states)
    measures = build_measures(states, calibration)
    last_round = min(state.last_round for state in states)
    rounds = states[0].get_rounds(last_round)
    round_numbers = [0, *(round_record.round for round_record in rounds)]
    return Ensemble(
        title=parent.meta.scenario_name,
        sim_id=parent.meta.sim_id,
        runs=[state.meta.sim_id for state in states],
        models=dict(Counter(state.meta.model_label for state in states)),
        calibration=calibration,
        rows=[compute_measure_range(measure, states, last_round) for measure in measures],
        fan=[
            compute_measure_range(measures[0], states, round_number)
            for round_number in round_numbers
        ],
        objections=objections,
        families=compare_model_families(measures, states, last_round),
        events=describe_injected_events(rounds),
    )


def compute_measure_range(
    measure: RunMeasure, states: Sequence[SimulationState], round_number: int
) -> MeasureRange:
    """Return the distribution of `measure` over `states` after `round_number`."""
    values = [measure.get_value(state, round_number) for state in states]
    mean = fmean(values)
    # The backtest margin was measured on single runs, so it already includes run-to-run noise.
    margins = (compute_prediction_margin(values), measure.margin)
    margin = max((margin for margin in margins if margin is not None), default=None)
    lower_bound, upper_bound = get_value_bounds(is_share=measure.is_share)
    return MeasureRange(
        label=measure.label,
        is_share=measure.is_share,
        round=round_number,
        mean=round(mean, 4),
        least=round(min(values), 4),
        most=round(max(values), 4),
        low=None if margin is None else round(max(lower_bound, mean - margin), 4),
        high=None if margin is None else round(min(upper_bound, mean + margin), 4),
    )


def compare_model_families(
    measures: Sequence[RunMeasure], states: Sequence[SimulationState], round_number: int
) -> list[ModelFamilyRow]:
    """Return a row per measure, or none if all runs used one model family.

    Families disagree if every run of one exceeds every run of another by `min_difference`.
    """
    states_by_family: dict[str, list[SimulationState]] = defaultdict(list)
    for state in states:
        states_by_family[get_model_family(state.meta.model_label)].append(state)
    if len(states_by_family) < 2:
        return []
    rows = []
    for measure in measures:
        values_by_family = {
            family: [measure.get_value(state, round_number) for state in family_states]
            for family, family_states in states_by_family.items()
        }
        samples = [values for values in values_by_family.values() if len(values) > 1]
        gaps = [min(higher) - max(lower) for higher, lower in permutations(samples, 2)]
        means = {family: round(fmean(values), 4) for family, values in values_by_family.items()}
        rows.append(
            ModelFamilyRow(
                label=measure.label,
                is_share=measure.is_share,
                means=means,
                disagree=max(gaps) >= measure.min_difference if gaps else None,
            )
        )
    return rows
