"""The parts of the forecast calls that depend on the model's tier."""

from collections.abc import Sequence
from typing import Protocol, override

from swarmfish_tui.llm.profile import ModelProfile, select_strategy
from swarmfish_tui.llm.schema import SchemaConstraints

MAX_SHIFT_POINTS = 100


class ForecastStrategy(Protocol):
    """Each `constrain_*` method adds to the shared constraints, and by default adds nothing."""

    includes_exposure_in_probabilities: bool
    """Whether the prompt for predictions' probabilities includes the news and the posts."""

    def constrain_shares(self, answers: SchemaConstraints, segment_names: Sequence[str]) -> None:
        """Constrain the list of one distribution per segment."""
        return

    def constrain_ballots(self, ballots: SchemaConstraints, handles: Sequence[str]) -> None:
        """Constrain the list of one ballot per agent."""
        return

    def constrain_probabilities(self, percentages: SchemaConstraints) -> None:
        """Constrain the list of one percentage per prediction."""
        return

    def validate_probabilities(self, percentages: Sequence[float]) -> None:
        """Raise ValueError if the unit of `percentages` is ambiguous."""
        return

    def constrain_shift(self, points: SchemaConstraints) -> None:
        """Constrain the change in support that a message causes."""
        return

    def get_min_objection_count(self, max_count: int) -> int:
        """Return how many objections the model must name."""

    def constrain_objection_labels(self, labels: SchemaConstraints, post_count: int) -> None:
        """Constrain the list that matches posts to objections."""
        return


class StandardForecastStrategy(ForecastStrategy):
    """Adds no schema constraints."""

    includes_exposure_in_probabilities = True

    @override
    def validate_probabilities(self, percentages: Sequence[float]) -> None:
        if 1 in percentages and set(percentages) <= {0, 1}:
            raise ValueError("1 in `chances` is ambiguous: write 100 for certain, or 0.01 for 1%")

    @override
    def get_min_objection_count(self, max_count: int) -> int:
        return 1


class ConstrainedForecastStrategy(ForecastStrategy):
    """Fixes the order of each list and allows only integers, whose unit is unambiguous."""

    includes_exposure_in_probabilities = False

    @override
    def constrain_shares(self, answers: SchemaConstraints, segment_names: Sequence[str]) -> None:
        answers.drop_fields("why")
        _limit_to_integers(answers["percent"], minimum=1, maximum=97)
        for answer, name in zip(
            answers.split_items(len(segment_names)), segment_names, strict=True
        ):
            answer["group"].limit_values([name])

    @override
    def constrain_ballots(self, ballots: SchemaConstraints, handles: Sequence[str]) -> None:
        for ballot, handle in zip(ballots.split_items(len(handles)), handles, strict=True):
            ballot["who"].limit_values([handle])

    @override
    def constrain_probabilities(self, percentages: SchemaConstraints) -> None:
        _limit_to_integers(percentages, minimum=1, maximum=99)

    @override
    def constrain_shift(self, points: SchemaConstraints) -> None:
        _limit_to_integers(points, minimum=-MAX_SHIFT_POINTS, maximum=MAX_SHIFT_POINTS)

    @override
    def get_min_objection_count(self, max_count: int) -> int:
        return max_count

    @override
    def constrain_objection_labels(self, labels: SchemaConstraints, post_count: int) -> None:
        for post_number, label in enumerate(labels.split_items(post_count), 1):
            label["post"].schema.update(enum=[post_number])


def select_forecast_strategy(profile: ModelProfile) -> ForecastStrategy:
    standard: ForecastStrategy = StandardForecastStrategy()
    return select_strategy(profile, standard=standard, constrained=ConstrainedForecastStrategy())


def _limit_to_integers(constraints: SchemaConstraints, *, minimum: int, maximum: int) -> None:
    """Bound a number or a list's numbers. A small model writes endless decimals otherwise."""
    schema = constraints.schema.get("items", constraints.schema)
    schema.update(type="integer", minimum=minimum, maximum=maximum)
