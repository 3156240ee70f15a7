"""The numeric measures of a run that comparisons and ensembles report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from swarmfish_tui.domain.calibration import ModelCalibration
from swarmfish_tui.domain.public import ASCENDING_SIDES, compute_weighted_mean
from swarmfish_tui.domain.stance import Side
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.forecast.calibration import load_calibration
from swarmfish_tui.forecast.public_view import compute_segment_shares, list_opinion_models
from swarmfish_tui.util.text import format_signed


@dataclass(frozen=True)
class RunMeasure:
    """A share of the public in percent if `is_share`, or else a stance from -1 to 1."""

    label: str
    get_value: Callable[[SimulationState, int], float]
    """Takes a run and a round number."""
    is_share: bool = True
    margin: float | None = None
    """The model's backtest error on this kind of measure."""

    @property
    def min_difference(self) -> float:
        """The smallest difference that counts as a finding, however low the variance."""
        return 1.0 if self.is_share else 0.05


def get_value_bounds(*, is_share: bool) -> tuple[float, float]:
    return (0, 100) if is_share else (-1, 1)


def format_value(value: float, is_share: bool) -> str:
    return f"{value:.0f}%" if is_share else format_signed(value, 2)


def format_difference(value: float, is_share: bool) -> str:
    return format_signed(value, 1 if is_share else 2)


def load_runs_calibration(states: Sequence[SimulationState]) -> ModelCalibration | None:
    """Return the calibration that governs all of `states`, or None if any has no public."""
    models_by_run = [list_opinion_models(state) for state in states]
    if not all(models_by_run):
        return None
    return load_calibration(chain.from_iterable(models_by_run))


def build_measures(
    states: Sequence[SimulationState], calibration: ModelCalibration | None
) -> list[RunMeasure]:
    """Return the measures, the headline first. Include shares only if `calibration` allows."""
    cast_measure = RunMeasure("Cast: mean stance", SimulationState.get_mean_stance, is_share=False)
    if not calibration or not calibration.gives_numbers:
        return [cast_measure]
    names_by_run = [
        [segment.name for segment in state.public.segments] for state in states if state.public
    ]
    common_names = [name for name in names_by_run[0] if all(name in run for run in names_by_run)]
    return [
        _build_share_measure(calibration, "for"),
        _build_share_measure(calibration, "against"),
        *(_build_share_measure(calibration, "for", name) for name in common_names),
        cast_measure,
    ]


def _build_share_measure(
    calibration: ModelCalibration, side: Side, segment_name: str | None = None
) -> RunMeasure:
    """Return the share on `side` of one segment, or of the whole public."""

    def compute_share(state: SimulationState, round_number: int) -> float:
        assert state.public
        weights = [
            segment.share if segment_name in (None, segment.name) else 0.0
            for segment in state.public.segments
        ]
        segment_shares = compute_segment_shares(state, round_number, calibration)
        return 100 * compute_weighted_mean(segment_shares, weights)[ASCENDING_SIDES.index(side)]

    margin = calibration.margin if segment_name is None else calibration.segment_margin
    return RunMeasure(
        label=f"{segment_name or 'Public'}: {side}",
        get_value=compute_share,
        margin=None if margin is None else 100 * margin,
    )
