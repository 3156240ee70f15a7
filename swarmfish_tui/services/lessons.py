"""Lessons, and the predictions and outcomes from which some are derived."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import fmean

from swarmfish_tui.config.approvals import ApprovalRequest
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.lessons import ANY_ADDRESS, Lesson, LessonType, Prediction
from swarmfish_tui.domain.metadata import SimulationMetadata, SimulationStatus
from swarmfish_tui.domain.record import get_timestamp
from swarmfish_tui.lessons.access import LessonAccess, find_called_addresses, has_background
from swarmfish_tui.lessons.store import LessonVerdict
from swarmfish_tui.llm.spec import ModelSpec
from swarmfish_tui.runtime.context import SimulationContext, WorkspaceContext
from swarmfish_tui.runtime.roles import resolve_role_specs
from swarmfish_tui.runtime.validation import validate_user_text
from swarmfish_tui.storage.predictions import OutcomeStore, get_predictions_file
from swarmfish_tui.util.text import format_count, truncate_text

_CHANCE_BRIER_SCORE = 0.25
# About the score of a miss at 90%. A calibrated forecaster often misses at lower probabilities.
_CONFIDENT_MISS_BRIER_SCORE = 0.8
_BRIER_DECIMALS = 4
_MAX_TOPIC_LENGTH = 2_000
_MAX_LESSONS_PER_REVIEW = 2
_MAX_FAULT_LENGTH = 300


class LessonService:
    """A project's lessons. `store` lists, searches and removes them."""

    def __init__(self, workspace: WorkspaceContext) -> None:
        self._workspace = workspace
        self.store = workspace.lesson_store

    def add(self, text: str, corrects: str | None = None) -> Lesson:
        """Store a lesson from the user. The lesson `corrects` loses 0.5 of its confidence."""
        text = validate_user_text(text, "lesson")
        corrected_ids = [self.store.get_lesson(corrects).id] if corrects else []
        lesson = self.store.add_lesson(
            text, "correction", _format_source("user"), seen_by=[ANY_ADDRESS]
        )
        self.store.apply_verdict(corrected_ids, "pivot")
        return lesson

    def get_access(self) -> LessonAccess:
        """Return the access check for the models that would cast and report a new simulation."""
        workspace = self._workspace
        specs = resolve_role_specs(workspace.build_settings(), workspace.gateway.keys)
        return LessonAccess(
            workspace.project_directory, [specs["persona_generation"], specs["report"]]
        )

    def approve(self, lesson_id: str) -> list[ApprovalRequest]:
        """Let the workspace's models receive this lesson's text. Return the new approvals."""
        requests = self.get_access().get_missing_approvals(self.store.get_lesson(lesson_id))
        for request in requests:
            request.approve()
        return requests

    def recall_lessons(
        self, simulation: SimulationContext, specs: Sequence[ModelSpec] = ()
    ) -> dict[str, str]:
        """Return by id the best five lessons that `specs`, or else the casting model, may read."""
        if not simulation.config.forecast.lessons:
            return {}
        workspace = simulation.workspace
        if not specs:
            role_specs = resolve_role_specs(simulation.settings, workspace.gateway.keys)
            specs = [role_specs["persona_generation"]]
        access = LessonAccess(workspace.project_directory, specs)
        is_casting = simulation.meta.status == SimulationStatus.CASTING
        query = _describe_topic(
            simulation.meta, simulation.store.read_seed().text if is_casting else ""
        )
        matches = self.store.find_recallable(query)
        if withheld_ids := [lesson.id for lesson in matches if not access.is_permitted(lesson)]:
            simulation.emit(access.build_notice(withheld_ids))
        lessons = self.store.recall_lessons(query, access.is_permitted)
        return {lesson.id: lesson.content for lesson in lessons}

    def record_correction(self, simulation: SimulationContext, description: str) -> None:
        """Derive a lesson from the user's correction of a casting result."""
        if simulation.config.forecast.lessons:
            text = f"In casting “{simulation.meta.scenario_name}”, {description}."
            self._derive_lesson(simulation, text, lesson_type="correction", origin=simulation.id)

    def record_review(
        self,
        simulation: SimulationContext,
        used_lesson_ids: Sequence[str],
        faults: Sequence[str],
        team_specs: Sequence[ModelSpec] = (),
    ) -> None:
        """Apply a report's review. `faults` are the reviewer's reasons for rejecting sections."""
        if not simulation.config.forecast.lessons:
            return
        self.store.apply_verdict(used_lesson_ids, "iterate" if faults else "pass")
        described_faults = [fault for fault in faults if fault]
        for fault in described_faults[:_MAX_LESSONS_PER_REVIEW]:
            reason = truncate_text(fault, _MAX_FAULT_LENGTH)
            self._derive_lesson(
                simulation,
                f"A report on “{simulation.meta.scenario_name}” was sent back: {reason}",
                lesson_type="review",
                origin=simulation.id,
                team_specs=team_specs,
            )

    def record_outcome(
        self, simulation: SimulationContext, prediction: Prediction, previous: Prediction | None
    ) -> Lesson | None:
        """Derive a lesson from a resolved prediction, and rate the lessons that informed it.

        An outcome that corrects `previous` replaces its lesson, and rates nothing again.
        """
        if not simulation.config.forecast.lessons:
            return None
        origin = f"{simulation.id}/{prediction.id}"
        if previous:
            for lesson in self.store.list_lessons():
                if lesson.source.startswith(f"{origin}@"):
                    self.store.remove_lesson(lesson.id)
        elif verdict := select_verdict(prediction):
            self.store.apply_verdict(prediction.lessons, verdict)
        odds = (
            f" ({prediction.probability:.0%} likely)" if _has_stated_probability(prediction) else ""
        )
        text = (
            f"For “{simulation.meta.scenario_name}” it was predicted{odds}: {prediction.statement} "
            f"It {'came true' if prediction.happened else 'did not happen'}."
        )
        return self._derive_lesson(simulation, text, lesson_type="outcome", origin=origin)

    def _derive_lesson(
        self,
        simulation: SimulationContext,
        text: str,
        *,
        lesson_type: LessonType,
        origin: str,
        team_specs: Sequence[ModelSpec] = (),
    ) -> Lesson | None:
        """Store `text` as a lesson, unless `simulation` has background that it could reveal."""
        if has_background(simulation.store):
            return None
        seen_by = find_called_addresses(simulation.store, team_specs)
        topic = _describe_topic(simulation.meta)
        return self.store.add_lesson(
            text, lesson_type, _format_source(origin), topic, seen_by=seen_by
        )


def select_verdict(prediction: Prediction) -> LessonVerdict | None:
    """Return the verdict on the lessons behind a resolved prediction, or None if it was 50%."""
    if not _has_stated_probability(prediction):
        return "pass" if prediction.happened else "iterate"
    score = prediction.brier or 0.0
    if score == _CHANCE_BRIER_SCORE:
        return None
    if score < _CHANCE_BRIER_SCORE:
        return "pass"
    return "pivot" if score > _CONFIDENT_MISS_BRIER_SCORE else "iterate"


def _has_stated_probability(prediction: Prediction) -> bool:
    return prediction.probability is not None and not prediction.withheld


def _describe_topic(meta: SimulationMetadata, seed_text: str = "") -> str:
    announcement = (seed_text or meta.announcement)[:_MAX_TOPIC_LENGTH]
    return " ".join([meta.scenario_name, meta.prediction_question, meta.proposition, announcement])


def _format_source(origin: str) -> str:
    return f"{origin}@{date.today()}"


@dataclass(frozen=True, kw_only=True)
class BrierScore:
    """The mean squared error of the resolved probabilities: 0 is perfect, and 0.25 is chance."""

    score: float | None
    predictions: int
    simulations: int
    by_model: dict[str, float]

    @property
    def label(self) -> str:
        if self.score is None:
            return "No prediction is resolved yet, so there is no Brier score."
        predictions = format_count(self.predictions, "prediction")
        simulations = format_count(self.simulations, "simulation")
        return (
            f"Brier score {self.score:.3f}, over {predictions} in {simulations}. "
            "0 is perfect; a coin toss gets 0.25."
        )


def compute_brier_score(workspace: WorkspaceContext) -> BrierScore:
    """Score the project's resolved predictions, including those of deleted simulations."""
    scores = []
    scores_by_model: dict[str, list[float]] = {}
    sim_ids = set()
    for prediction in OutcomeStore(workspace.project_directory).read_outcomes():
        if prediction.brier is not None:
            scores.append(prediction.brier)
            scores_by_model.setdefault(prediction.model, []).append(prediction.brier)
            sim_ids.add(prediction.sim_id)
    return BrierScore(
        score=round(fmean(scores), _BRIER_DECIMALS) if scores else None,
        predictions=len(scores),
        simulations=len(sim_ids),
        by_model={
            model: round(fmean(values), _BRIER_DECIMALS)
            for model, values in scores_by_model.items()
        },
    )


class PredictionService:
    """The predictions of one simulation's reports."""

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation
        self._outcomes = OutcomeStore(simulation.workspace.project_directory)

    def list_predictions(self) -> list[Prediction]:
        """Return every prediction. A withheld probability is included once it is resolved."""
        resolved_by_id = {
            outcome.id: outcome
            for outcome in self._outcomes.read_outcomes()
            if outcome.sim_id == self._simulation.id
        }
        predictions = []
        for prediction in self._read_predictions():
            if prediction.id in resolved_by_id:
                predictions.append(resolved_by_id[prediction.id])
            elif prediction.withheld:
                predictions.append(prediction.model_copy(update={"probability": None}))
            else:
                predictions.append(prediction)
        return predictions

    def resolve(self, prediction_id: str, happened: bool) -> tuple[Prediction, Lesson | None]:
        """Record the real outcome. Return it, and the derived lesson if the outcome is new."""
        simulation = self._simulation
        changes = {"sim_id": simulation.id, "happened": happened, "resolved_at": get_timestamp()}
        resolved = self._get_prediction(prediction_id).model_copy(update=changes)
        previous = self._outcomes.record_outcome(resolved)
        if previous and previous.happened == happened:
            return previous, None
        lesson = LessonService(simulation.workspace).record_outcome(simulation, resolved, previous)
        return resolved, lesson

    def _read_predictions(self) -> list[Prediction]:
        return get_predictions_file(self._simulation.store).read_records()

    def _get_prediction(self, prediction_id: str) -> Prediction:
        predictions = {prediction.id: prediction for prediction in self._read_predictions()}
        if prediction := predictions.get(prediction_id) or predictions.get(f"pred-{prediction_id}"):
            return prediction
        message = f"{self._simulation.id} has no prediction {prediction_id}."
        if predictions:
            raise InputError(f"{message} It has {', '.join(predictions)}.")
        raise InputError(
            f"{message} Writing the report creates predictions.",
            cli_hint="Run `swarmfish-tui report`.",
        )
