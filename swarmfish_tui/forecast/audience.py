"""The public of a running simulation: the model estimates opinions, and the crowd reacts."""

import asyncio
from collections.abc import Sequence

from swarmfish_tui.domain.actions import Intervention, RoundRecord
from swarmfish_tui.domain.errors import InvalidReplyError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.public import (
    OPINION_LEVELS,
    CrowdRoundResult,
    PublicPopulation,
    SegmentOpinions,
)
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.forecast.crowd import Crowd, CrowdPost
from swarmfish_tui.forecast.opinions import PublicExposure, estimate_shares
from swarmfish_tui.forecast.public_view import list_opinion_estimates
from swarmfish_tui.storage.public import save_public


class CrowdAudience:
    """A `RoundAudience` that makes one model call at the start and one per round with events."""

    def __init__(self, context: EngineContext, public: PublicPopulation) -> None:
        self._context = context
        self._public = public
        self._crowd: Crowd | None = None
        self._round_opinions: SegmentOpinions | None = None

    async def apply_events(self, round_number: int, events: Sequence[Intervention]) -> None:
        """Estimate the segments' opinions after `events`, for use in `react_to_round`."""
        state = self._context.state
        if state.public and self._public.opening is None:
            await self._estimate_opening_opinions()
        self._round_opinions = None
        if not events or not self._public.opening:
            return
        previous_opinions = list_opinion_estimates(state)[-1].opinions
        exposure = PublicExposure(
            news=[event.event for event in (*state.get_events(), *events)],
            standing=[
                f"Before the latest news: {[round(100 * share) for share in shares]}"
                for shares in previous_opinions
            ],
        )
        step_prefix = f"round-{round_number}/public"
        self._round_opinions = await self._estimate_opinions(step_prefix, exposure)

    async def react_to_round(self, round_record: RoundRecord) -> CrowdRoundResult | None:
        """Show the round's posts to the crowd. Return None if there is no public."""
        if not self._public.opening:
            return None
        return await asyncio.to_thread(self._advance_crowd, round_record)

    async def _estimate_opening_opinions(self) -> None:
        """Estimate and save the opinions. On failure, drop a public that the user did not set."""
        context = self._context
        try:
            self._public.opening = await self._estimate_opinions("public/opening", PublicExposure())
        except InvalidReplyError as error:
            if self._public.given:
                raise
            context.emit_event(Notice(f"{error}. The run continues without a public.", "warning"))
            context.state.public = None
        save_public(context.store, context.state.public)

    async def _estimate_opinions(
        self, step_prefix: str, exposure: PublicExposure
    ) -> SegmentOpinions:
        result = await estimate_shares(
            self._context,
            step_prefix=step_prefix,
            segments=self._public.segments,
            question=f"Are you for or against this? {self._context.state.meta.proposition}",
            options=OPINION_LEVELS,
            exposure=exposure,
        )
        return SegmentOpinions(model=result.model, opinions=result.value)

    def _advance_crowd(self, round_record: RoundRecord) -> CrowdRoundResult:
        state = self._context.state
        if self._crowd is None:
            self._crowd = rebuild_crowd(state)
        if self._round_opinions:
            self._crowd.update_opinions(self._round_opinions.opinions)
        posts = _build_crowd_posts(state, round_record)
        engagement = self._crowd.simulate_round(posts, state.meta.seed, round_record.round)
        return CrowdRoundResult(
            seed=state.meta.seed,
            stated=self._round_opinions,
            engagement=engagement,
            sides=self._crowd.compute_side_shares(),
            mean_stance=self._crowd.compute_mean_stance(),
        )


def create_audience(context: EngineContext) -> CrowdAudience | None:
    """Return the simulation's audience, or None if it has no public."""
    public = context.state.public
    return CrowdAudience(context, public) if public else None


def rebuild_crowd(state: SimulationState) -> Crowd:
    """Replay the committed rounds, and return the crowd exactly as it was after the last."""
    public = state.public
    assert public
    assert public.opening
    crowd = Crowd(
        size=public.size,
        weights=public.weights,
        opinions=public.opening.opinions,
        random_seed=public.seed,
    )
    for round_record in state.rounds.values():
        result = round_record.crowd
        assert result
        if result.stated:
            crowd.update_opinions(result.stated.opinions)
        posts = _build_crowd_posts(state, round_record)
        crowd.simulate_round(posts, result.seed, round_record.round)
    return crowd


def _build_crowd_posts(state: SimulationState, round_record: RoundRecord) -> list[CrowdPost]:
    return [
        CrowdPost(action.id, action.action.sentiment or 0.0, author.behavior.influence_weight)
        for action in round_record.actions
        if action.action and action.is_post and (author := state.personas.get(action.agent_id))
    ]
