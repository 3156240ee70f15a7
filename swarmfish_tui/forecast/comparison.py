"""Comparison of simulations, with a test of each difference against run-to-run noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Literal

from swarmfish_tui.analysis.post_ranking import rank_posts
from swarmfish_tui.domain.calibration import ModelCalibration
from swarmfish_tui.domain.stance import SIDES, Side, get_side
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.forecast.injections import (
    USER_POST_LABEL,
    describe_injected_events,
    is_user_post,
)
from swarmfish_tui.forecast.measures import RunMeasure, build_measures, load_runs_calibration
from swarmfish_tui.forecast.public_view import calibration_to_json, get_post_side
from swarmfish_tui.forecast.statistics import apply_holm_correction, run_welch_test
from swarmfish_tui.util.text import collapse_whitespace, format_count, truncate_text

type ComparisonFinding = Literal["beyond noise", "within noise", "cannot tell"]
_FINDINGS_BY_PRECEDENCE: tuple[ComparisonFinding, ...] = (
    "beyond noise",
    "cannot tell",
    "within noise",
)
_MAX_FACTION_NAMES = 8
_MAX_ARGUMENT_CHARACTERS = 300


@dataclass(frozen=True, kw_only=True)
class ComparisonGroup:
    """One simulation and its repeats. The field names are JSON keys.

    `factions`, `arguments` and `events` describe its first run after `round`.
    """

    label: str
    sim_id: str
    change: str
    runs: int
    factions: dict[Side, list[str]]
    arguments: dict[Side, str]
    round: int
    events: list[str]


@dataclass(frozen=True, kw_only=True)
class MeanDifference:
    """A group's mean minus the baseline's. The field names are JSON keys."""

    gap: float
    reach: float | None
    """The margin of error: half of the 95% interval."""
    p_value: float | None
    finding: ComparisonFinding


@dataclass(frozen=True, kw_only=True)
class ComparisonRow:
    """One measure. `means` has an entry per group, and `differences` omits the baseline."""

    label: str
    is_share: bool
    means: list[float]
    differences: list[MeanDifference]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The groups in `sides`, compared on the measures in `rows`."""

    title: str
    round: int
    calibration: ModelCalibration | None
    sides: list[ComparisonGroup]
    rows: list[ComparisonRow]
    notes: list[str]

    @property
    def finding(self) -> ComparisonFinding:
        """The finding with the highest precedence among all differences."""
        findings = (difference.finding for row in self.rows for difference in row.differences)
        return min(findings, key=_FINDINGS_BY_PRECEDENCE.index)

    @property
    def has_unequal_rounds(self) -> bool:
        return len({group.round for group in self.sides}) > 1

    @property
    def column_labels(self) -> list[str]:
        """The headings of a row's means, then of its differences."""
        mean_labels = [
            f"{group.label} (round {group.round})" if self.has_unequal_rounds else group.label
            for group in self.sides
        ]
        return [*mean_labels, *(f"{group.label} − A" for group in self.sides[1:])]

    @property
    def verdict(self) -> str:
        """`finding` as a sentence."""
        if self.has_unequal_rounds and self.finding != "beyond noise":
            earliest = min(self.sides, key=lambda group: group.round)
            latest = max(self.sides, key=lambda group: group.round)
            return (
                f"{earliest.label} ends at round {earliest.round}, before {latest.label} departs "
                f"from it, so their difference is the change by round {latest.round}. It cannot "
                "tell how much of that the extra rounds alone would have caused."
            )
        if self.finding == "cannot tell":
            return (
                "With one run a side, it cannot tell a difference from run-to-run noise. "
                "Play each side 3 or more times."
            )
        if self.finding == "within noise":
            runs = format_count(min(group.runs for group in self.sides), "run")
            return f"No difference is beyond run-to-run noise. A small one could hide in {runs}."
        significant_labels = [
            row.label
            for row in self.rows
            if any(difference.finding == "beyond noise" for difference in row.differences)
        ]
        return f"Beyond run-to-run noise: {'; '.join(significant_labels)}."

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "round": self.round,
            "finding": self.finding,
            "verdict": self.verdict,
            **calibration_to_json(self.calibration),
            "sides": self.sides,
            "rows": self.rows,
            "notes": self.notes,
        }


@dataclass(frozen=True, kw_only=True)
class _RunSample:
    """The runs of one group that have reached the round at which the group is measured."""

    original: SimulationState
    """The simulation that the group's other runs repeat."""
    runs: list[SimulationState]
    round_number: int
    last_round: int
    """The latest round that any run of the group has reached."""

    def get_values(self, measure: RunMeasure) -> list[float]:
        return [measure.get_value(state, self.round_number) for state in self.runs]


def compare_simulations(groups: Sequence[Sequence[SimulationState]]) -> Comparison:
    """Compare each group with the first. A group is a simulation followed by its repeats."""
    samples = _select_samples(groups)
    states = [state for sample in samples for state in sample.runs]
    calibration = load_runs_calibration(states)
    return Comparison(
        title=groups[0][0].meta.scenario_name,
        round=max(sample.round_number for sample in samples),
        calibration=calibration,
        sides=[_summarize_group(index, sample) for index, sample in enumerate(samples)],
        rows=_build_rows(build_measures(states, calibration), samples),
        notes=_build_notes(samples, excluded_count=sum(map(len, groups)) - len(states)),
    )


def _select_samples(groups: Sequence[Sequence[SimulationState]]) -> list[_RunSample]:
    """Measure each group at the earliest final round, of any group, that follows its fork."""
    last_rounds = [max(state.last_round for state in runs) for runs in groups]
    samples = []
    for runs, last_round in zip(groups, last_rounds, strict=True):
        branch = runs[0].meta.branch
        fork_round = branch.at if branch and branch.kind == "fork" else -1
        candidates = (value for value in last_rounds if fork_round < value <= last_round)
        round_number = min(candidates, default=last_round)
        samples.append(
            _RunSample(
                original=runs[0],
                runs=[state for state in runs if state.last_round >= round_number],
                round_number=round_number,
                last_round=last_round,
            )
        )
    return samples


def _build_notes(samples: list[_RunSample], *, excluded_count: int) -> list[str]:
    last_rounds = [sample.last_round for sample in samples]
    notes = [
        f"{sample.original.meta.sim_id} has only reached round {sample.last_round}. "
        f"Play it on, so that the sides can be compared after round {max(last_rounds)}."
        for sample in samples
        if sample.last_round == min(last_rounds) < max(last_rounds)
    ]
    if excluded_count:
        round_number = max(sample.round_number for sample in samples)
        runs = format_count(excluded_count, "run")
        notes.append(f"Left out, short of round {round_number}: {runs}.")
    if len({state.meta.proposition for sample in samples for state in sample.runs}) > 1:
        notes.append("The sides measure stance on different propositions.")
    model_sets = {frozenset(state.meta.model_label for state in sample.runs) for sample in samples}
    if len(model_sets) > 1:
        notes.append("The sides were played by different models, which can differ by themselves.")
    return notes


def _build_rows(measures: list[RunMeasure], samples: list[_RunSample]) -> list[ComparisonRow]:
    """Build a row per measure, and mark the differences that survive Holm's correction."""
    rows = [_build_row(measure, samples) for measure in measures]
    p_values = {
        (row_index, column_index): difference.p_value
        for row_index, row in enumerate(rows)
        for column_index, difference in enumerate(row.differences)
        if difference.p_value is not None
    }
    significance = apply_holm_correction(list(p_values.values()))
    for (row_index, column_index), is_significant in zip(p_values, significance, strict=True):
        differences = rows[row_index].differences
        difference = differences[column_index]
        if is_significant and abs(difference.gap) >= measures[row_index].min_difference:
            differences[column_index] = replace(difference, finding="beyond noise")
    return rows


def _build_row(measure: RunMeasure, samples: list[_RunSample]) -> ComparisonRow:
    baseline, *others = samples
    baseline_values = baseline.get_values(measure)
    means = [round(fmean(baseline_values), 4)]
    differences = []
    for sample in others:
        values = sample.get_values(measure)
        test = None
        if sample.round_number == baseline.round_number:
            test = run_welch_test(baseline_values, values)
        means.append(round(fmean(values), 4))
        differences.append(
            MeanDifference(
                gap=round(fmean(values) - fmean(baseline_values), 4),
                reach=test.margin_of_error if test else None,
                p_value=test.p_value if test else None,
                finding="within noise" if test else "cannot tell",
            )
        )
    return ComparisonRow(
        label=measure.label, is_share=measure.is_share, means=means, differences=differences
    )


def _summarize_group(index: int, sample: _RunSample) -> ComparisonGroup:
    meta = sample.original.meta
    variant_name, _ = meta.variant_texts
    first_run = sample.runs[0]
    return ComparisonGroup(
        label=chr(ord("A") + index),
        sim_id=meta.sim_id,
        change=meta.branch.change if meta.branch else variant_name or "The original",
        runs=len(sample.runs),
        factions=_list_factions(first_run, sample.round_number),
        arguments=_select_arguments(sample),
        round=sample.round_number,
        events=describe_injected_events(first_run.get_rounds(sample.round_number)),
    )


def _list_factions(state: SimulationState, round_number: int) -> dict[Side, list[str]]:
    factions: dict[Side, list[str]] = {side: [] for side in SIDES}
    for agent_id, handle in state.build_handles().items():
        factions[get_side(state.get_stance(agent_id, round_number))].append(handle)
    for names in factions.values():
        if len(names) > _MAX_FACTION_NAMES:
            names[_MAX_FACTION_NAMES:] = [f"{len(names) - _MAX_FACTION_NAMES:,} more"]
    return factions


def _select_arguments(sample: _RunSample) -> dict[Side, str]:
    """Quote each side's top post. Prefer those after the fork, which distinguish the groups."""
    branches = (state.meta.branch for state in (sample.original, *sample.runs))
    fork_round = max((branch.at for branch in branches if branch), default=0)
    posts = rank_posts(sample.runs[0], "crowd", sample.round_number)
    arguments: dict[Side, str] = {}
    for post in sorted(posts, key=lambda post: post.round <= fork_round):
        label = f" ({USER_POST_LABEL})" if is_user_post(post) else ""
        text = truncate_text(collapse_whitespace(post.content), _MAX_ARGUMENT_CHARACTERS)
        arguments.setdefault(get_post_side(post), f"{post.agent_name}{label}: {text}")
    return arguments
