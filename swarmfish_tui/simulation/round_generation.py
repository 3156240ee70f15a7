"""Generating one round from its cohorts and the public, with retries. Nothing here commits."""

from swarmfish_tui.domain.actions import RoundRecord
from swarmfish_tui.domain.errors import (
    InvalidReplyError,
    PromptTooLongError,
    RoundRetriesExhaustedError,
)
from swarmfish_tui.domain.events import (
    ActionStreamed,
    ActionsWithdrawn,
    Notice,
    RoundFailed,
    RoundStarted,
)
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.simulation.activation import split_into_cohorts
from swarmfish_tui.simulation.audience import RoundAudience
from swarmfish_tui.simulation.cohort import Cohort, get_max_cohort_size
from swarmfish_tui.simulation.degenerate_rounds import find_duplicate_ids, is_silent
from swarmfish_tui.simulation.round_context import RoundContext
from swarmfish_tui.util.concurrency import gather_pair, gather_with_limit
from swarmfish_tui.util.containers import interleave_round_robin

MAX_ROUND_ATTEMPTS = 3
# These reasons go into the prompt of the second request.
_SILENT_REASON = "every character sat out"
_DUPLICATE_REASON = "most characters said the same words"


class RoundGenerator:
    """The generator of a simulation's uncommitted rounds."""

    def __init__(self, context: EngineContext, audience: RoundAudience | None) -> None:
        self._context = context
        self._audience = audience
        self._has_warned_of_concessions = False

    async def generate_round(self, round_number: int) -> RoundRecord:
        """Generate a round, retrying after invalid replies.

        Cohorts that succeeded replay from the journal, so a retry is billed only for the others.
        """
        for attempt in range(1, MAX_ROUND_ATTEMPTS + 1):
            try:
                return await self._generate_within_context(round_number)
            except InvalidReplyError as error:
                reason = str(error)
                self._context.emit_event(RoundFailed(round_number, attempt, reason))
        raise RoundRetriesExhaustedError(
            f"Round {round_number} failed {MAX_ROUND_ATTEMPTS} times in a row. {reason}.",
            cli_hint="Run again to retry, or name another model with --model.",
        )

    async def _generate_within_context(self, round_number: int) -> RoundRecord:
        """Start again with smaller cohorts if the server's context proves smaller than reported."""
        while True:
            profile = await self._context.llm.get_profile("simulation")
            try:
                return await self._generate_once(round_number, profile)
            except PromptTooLongError:
                if await self._context.llm.get_profile("simulation") == profile:
                    raise

    async def _generate_once(self, round_number: int, profile: ModelProfile) -> RoundRecord:
        context = self._context
        config = context.config
        # Once part of a round is billed, its events are fixed, and new ones wait for the next.
        has_started = context.store.journal.has_reply_with_prefix(f"round-{round_number}/play/")
        interventions = context.store.interventions.claim_for_round(
            round_number, include_pending=config.interventions.enabled and not has_started
        )
        round_context = RoundContext(
            context.state, config, round_number=round_number, interventions=interventions
        )
        self._warn_if_concessions_unused(round_context)
        cohorts = self._create_cohorts(round_context, profile)
        context.emit_event(
            RoundStarted(
                round=round_number,
                of=config.simulation.max_rounds,
                agent_ids=[persona.agent_id for persona in round_context.active_agents],
                interventions=interventions,
            )
        )
        for action in round_context.user_actions:
            context.emit_event(ActionStreamed(action))
        try:
            # On a sequential model the public goes second, so that the first post is not delayed.
            await gather_pair(
                self._generate_turns(round_number, cohorts),
                self._apply_events(round_context),
                limit=1 if profile.is_sequential else None,
            )
        except BaseException as error:
            emitted_ids = [action.id for action in round_context.user_actions]
            for cohort in cohorts:
                emitted_ids += cohort.publisher.emitted_actions
            reason = str(error) or "interrupted"
            context.emit_event(ActionsWithdrawn(round_number, emitted_ids, reason))
            raise
        actions = [
            *round_context.user_actions,
            *interleave_round_robin(cohort.actions for cohort in cohorts),
        ]
        round_context.assign_timestamps(actions)
        round_record = RoundRecord(
            round=round_number,
            actions=actions,
            timestamp=round_context.start_time.isoformat(),
            interventions=interventions,
        )
        if self._audience:
            round_record.crowd = await self._audience.react_to_round(round_record)
        return round_record

    def _warn_if_concessions_unused(self, round_context: RoundContext) -> None:
        if round_context.announcer or self._has_warned_of_concessions:
            return
        if self._context.config.simulation.concessions:
            self._has_warned_of_concessions = True
            name = self._context.state.meta.announcer or "not named in the announcement"
            message = f"simulation.concessions has no effect: no agent is the announcer ({name})."
            self._context.emit_event(Notice(message, "warning"))

    def _create_cohorts(self, round_context: RoundContext, profile: ModelProfile) -> list[Cohort]:
        context = self._context
        max_size = get_max_cohort_size(profile, round_context)
        active_agents = round_context.active_agents
        announcer = round_context.announcer
        if context.config.simulation.concessions and announcer and announcer in active_agents:
            # Its prompt contains the concessions, so that call must write no other agent's turn.
            other_agents = [persona for persona in active_agents if persona is not announcer]
            groups = [*split_into_cohorts(other_agents, max_size), [announcer]]
        else:
            groups = split_into_cohorts(active_agents, max_size)
        # The index continues across rounds, so that even a single cohort uses a pool evenly.
        first_index = (round_context.round_number - 1) * len(groups)
        return [
            Cohort(context, round_context, members=members, profile=profile, pool_index=index)
            for index, members in enumerate(groups, first_index)
        ]

    async def _generate_turns(self, round_number: int, cohorts: list[Cohort]) -> None:
        """Generate every cohort's turns, and regenerate the degenerate ones once."""
        concurrency = self._context.config.limits.concurrency
        await gather_with_limit((cohort.generate_turns() for cohort in cohorts), concurrency)
        cohort_actions = [cohort.actions for cohort in cohorts]
        if duplicate_ids := find_duplicate_ids(cohort_actions):
            reason = _DUPLICATE_REASON
            rejected_cohorts = [
                cohort
                for cohort in cohorts
                if any(action.id in duplicate_ids for action in cohort.actions)
            ]
        elif is_silent(cohort_actions):
            reason = _SILENT_REASON
            rejected_cohorts = cohorts
        else:
            return
        self._context.emit_event(Notice(f"Round {round_number}: {reason}. Asking again."))
        await gather_with_limit(
            (cohort.regenerate_turns(reason) for cohort in rejected_cohorts), concurrency
        )
        self._resolve_degenerate_round(round_number, cohorts)

    def _resolve_degenerate_round(self, round_number: int, cohorts: list[Cohort]) -> None:
        """Discard any remaining duplicates, and warn if the round is still degenerate."""
        cohort_actions = [cohort.actions for cohort in cohorts]
        if duplicate_ids := find_duplicate_ids(cohort_actions):
            for cohort in cohorts:
                cohort.discard_turns(duplicate_ids, _DUPLICATE_REASON)
            message = (
                f"Round {round_number}: {_DUPLICATE_REASON}, "
                f"so {len(duplicate_ids)} turns are discarded."
            )
            self._context.emit_event(Notice(message, "warning"))
        elif is_silent(cohort_actions):
            message = f"Round {round_number} has no posts: {_SILENT_REASON}."
            self._context.emit_event(Notice(message, "warning"))

    async def _apply_events(self, round_context: RoundContext) -> None:
        if self._audience:
            await self._audience.apply_events(round_context.round_number, round_context.events)
