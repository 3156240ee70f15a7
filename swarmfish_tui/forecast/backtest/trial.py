"""One topic's forecasts in each backtest arm. Calls are journalled, so a backtest can resume."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from swarmfish_tui.casting.pipeline import run_casting
from swarmfish_tui.domain.actions import Intervention
from swarmfish_tui.domain.calibration import BacktestArm
from swarmfish_tui.domain.errors import InvalidReplyError, RoundRetriesExhaustedError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.metadata import (
    FORMAT_VERSION,
    SimulationMetadata,
    SimulationStatus,
    StoredScenario,
)
from swarmfish_tui.domain.public import (
    SegmentOpinions,
    Shares,
    compute_mean_stance,
    compute_weighted_mean,
)
from swarmfish_tui.domain.record import get_timestamp
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.scenario import Document, Seed
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.forecast.audience import create_audience
from swarmfish_tui.forecast.backtest.cases import TopicInput
from swarmfish_tui.forecast.backtest.scoring import CaseValues
from swarmfish_tui.forecast.opinions import (
    PublicExposure,
    build_step_name,
    estimate_shares,
    render_forecast_prompt,
)
from swarmfish_tui.forecast.polls import (
    build_population_segments,
    build_public_exposure,
    poll_segments,
)
from swarmfish_tui.forecast.public_view import get_crowd_result
from swarmfish_tui.forecast.strategies import MAX_SHIFT_POINTS, select_forecast_strategy
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.llm.schema import ModelReply
from swarmfish_tui.simulation.controller import SimulationController
from swarmfish_tui.simulation.runner import SimulationRunner
from swarmfish_tui.storage.branching import copy_simulation
from swarmfish_tui.storage.loading import load_state
from swarmfish_tui.storage.repository import SimulationRepository
from swarmfish_tui.storage.simulation_store import SimulationStore

_POINTS_PER_STANCE = 50
_SHIFT_REPLY_TOKENS = 40
_POLL_ROUND_BY_ARM: dict[BacktestArm, int] = {"segments": 0, "swarm": 1}


class OpinionShiftReply(ModelReply):
    points: float


class TopicTrial:
    """A one-round simulation of a topic. It receives no lessons, which could contain an answer.

    The `forecast_*` methods omit an arm that produced no valid reply.
    """

    def __init__(
        self,
        repository: SimulationRepository,
        create_client: Callable[[SimulationStore], LlmClient],
        topic: TopicInput,
        random_seed: int,
    ) -> None:
        self._repository = repository
        self._create_client = create_client
        self._topic = topic
        sim_id = f"sim-{compute_fingerprint(topic, random_seed)}"
        store = SimulationStore(repository.path / sim_id)
        if not store.metadata_path.exists():
            self._create_simulation(sim_id, random_seed)
        self._context = self._load_context(store)

    async def prepare_simulation(self) -> None:
        """Cast and run round 1, which precedes a poll and is the control for a message."""
        await self._suppress_invalid_reply(self._cast_and_run())

    async def forecast_poll(
        self, question: str, options: Sequence[str]
    ) -> dict[BacktestArm, CaseValues]:
        """Return each arm's shares for `options`."""
        forecasts: dict[BacktestArm, CaseValues] = {}
        topic_context = self._build_topic_context()
        direct_poll = estimate_shares(
            topic_context,
            step_prefix="direct",
            segments=build_population_segments(topic_context),
            question=question,
            options=options,
            exposure=PublicExposure(),
        )
        if direct_result := await self._suppress_invalid_reply(direct_poll):
            forecasts["direct"] = CaseValues(direct_result.value[0])
        state = self._context.state
        for arm, as_of in _POLL_ROUND_BY_ARM.items():
            if not state.public or as_of > state.last_round:
                continue
            segments = state.public.segments
            context = replace(self._context, state=state.copy_until(as_of))
            exposure = await build_public_exposure(context)
            segment_poll = poll_segments(
                context, exposure, segments=segments, question=question, options=options
            )
            if result := await self._suppress_invalid_reply(segment_poll):
                shares, _ = result
                names = [segment.name for segment in segments]
                overall = compute_weighted_mean(shares, state.public.weights)
                forecasts[arm] = CaseValues(overall, dict(zip(names, shares, strict=True)))
        return forecasts

    async def forecast_message(self, text: str) -> dict[BacktestArm, CaseValues]:
        """Return each arm's shift in support, in points, after the public reads `text`."""
        forecasts: dict[BacktestArm, CaseValues] = {}
        if direct_reply := await self._suppress_invalid_reply(self._request_direct_shift(text)):
            forecasts["direct"] = CaseValues([direct_reply.points])
        control = self._context.state
        if not (control.rounds and control.public and control.public.opening):
            return forecasts
        treatment = self._load_treatment_context(text)
        await self._suppress_invalid_reply(_run_first_round(treatment))
        treatment_result = get_crowd_result(treatment.state, treatment.state.last_round)
        control_result = control.rounds[1].crowd
        if treatment_result and treatment_result.stated and control_result:
            weights = control.public.weights
            mean_before = _compute_public_mean(control.public.opening, weights)
            mean_after = _compute_public_mean(treatment_result.stated, weights)
            crowd_shift = treatment_result.mean_stance - control_result.mean_stance
            forecasts["segments"] = CaseValues([_POINTS_PER_STANCE * (mean_after - mean_before)])
            forecasts["swarm"] = CaseValues([_POINTS_PER_STANCE * crowd_shift])
        return forecasts

    def _create_simulation(self, sim_id: str, random_seed: int) -> None:
        topic = self._topic
        segments = [segment.model_dump() for segment in topic.groups]
        metadata = SimulationMetadata(
            sim_id=sim_id,
            format_version=FORMAT_VERSION,
            status=SimulationStatus.CASTING,
            created_at=get_timestamp(),
            seed=random_seed,
            proposition=topic.proposition,
            scenario=StoredScenario({"population": topic.population, "segments": segments}),
            lessons={},
        )
        self._repository.create_simulation(metadata, Seed([Document("text", topic.text)]), [])

    def _load_context(self, store: SimulationStore) -> EngineContext:
        return EngineContext(store=store, state=load_state(store), llm=self._create_client(store))

    def _build_topic_context(self) -> EngineContext:
        """Return a context with the topic's original text and no results of casting."""
        metadata = self._context.state.meta.model_copy(update={"announcement": self._topic.text})
        return replace(self._context, state=SimulationState(metadata))

    def _load_treatment_context(self, text: str) -> EngineContext:
        """Load or create a copy of the cast and crowd that has `text` as its event in round 1."""
        control = self._context
        sim_id = f"{control.state.meta.sim_id}-{compute_fingerprint(text)}"
        store = SimulationStore(self._repository.path / sim_id)

        def add_message(draft: SimulationStore) -> None:
            draft.interventions.add_intervention(Intervention(event=text), 0)

        if not store.metadata_path.exists():
            copy_simulation(
                self._repository,
                control.store,
                control.state,
                last_round=0,
                metadata_changes={"sim_id": sim_id},
                edit_draft=add_message,
            )
        return self._load_context(store)

    async def _cast_and_run(self) -> None:
        if self._context.state.meta.status == SimulationStatus.CASTING:
            await run_casting(self._context)
        await _run_first_round(self._context)

    async def _request_direct_shift(self, text: str) -> OpinionShiftReply:
        context = self._build_topic_context()
        strategy = select_forecast_strategy(await context.llm.get_profile("forecast"))
        exposure = PublicExposure(news=[text])
        prompt = await render_forecast_prompt(context, "forecast-shift.md", exposure)
        return await context.llm.request_reply(
            ModelCall(
                step=build_step_name(context, "direct", prompt),
                role="forecast",
                reply_type=OpinionShiftReply,
                prompt=prompt,
                max_tokens=_SHIFT_REPLY_TOKENS,
                constrain_schema=lambda schema: strategy.constrain_shift(schema["points"]),
                validate_reply=_validate_shift,
            )
        )

    async def _suppress_invalid_reply[T](self, operation: Awaitable[T]) -> T | None:
        """Await `operation`. If the model's replies are invalid, warn and return None."""
        try:
            return await operation
        except (InvalidReplyError, RoundRetriesExhaustedError) as error:
            self._context.emit_event(Notice(f"Scored as a guess: {error}", "warning"))
            return None


def _validate_shift(reply: OpinionShiftReply) -> None:
    if abs(reply.points) > MAX_SHIFT_POINTS:
        raise ValueError(f"points must lie between -{MAX_SHIFT_POINTS} and {MAX_SHIFT_POINTS}")


async def _run_first_round(context: EngineContext) -> None:
    if context.state.rounds:
        return
    runner = SimulationRunner(
        context, SimulationController(), is_attended=False, audience=create_audience(context)
    )
    await runner.run_round_without_summary()


def _compute_public_mean(opinions: SegmentOpinions, weights: Shares) -> float:
    return compute_mean_stance(compute_weighted_mean(opinions.opinions, weights))
