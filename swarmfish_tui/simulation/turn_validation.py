"""Validating the turns that a model writes, and converting them to actions.

The text of each ValueError here goes into a repair prompt.
"""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from swarmfish_tui.domain.actions import (
    REACTIONS,
    Action,
    ActionPayload,
    InternalState,
    infer_action_kind,
    validate_stance,
)
from swarmfish_tui.domain.record import format_validation_error, validate_leniently
from swarmfish_tui.domain.refusals import is_refusal
from swarmfish_tui.simulation.action_options import PASS_ACTION, ActionOption
from swarmfish_tui.simulation.replies import TurnReply
from swarmfish_tui.simulation.round_context import RoundContext
from swarmfish_tui.simulation.strategies import TurnStrategy
from swarmfish_tui.simulation.transcript import format_post_reference
from swarmfish_tui.simulation.turn_planning import TurnPlan
from swarmfish_tui.util.text import truncate_text

_MAX_MOOD_LENGTH = 40
_LATEST_POST_SEARCH_TURNS = 20


class TurnValidator:
    """The validator of one call's turns, which it takes one at a time as they stream."""

    def __init__(
        self,
        round_context: RoundContext,
        strategy: TurnStrategy,
        *,
        plans: list[TurnPlan],
        earlier_actions: Iterable[Action] = (),
    ) -> None:
        """Expect a turn for each of `plans`. `earlier_actions` are the cohort's accepted turns."""
        self._round = round_context
        self._strategy = strategy
        self._pending_plans = {plan.handle.casefold(): plan for plan in plans}
        self._round_actions = [*round_context.user_actions, *earlier_actions]
        self.accepted_actions: list[Action] = []
        self.repeated_plans: list[TurnPlan] = []
        """Turns that repeat earlier text or depend on one that did. They need no repair prompt."""
        self.errors: list[str] = []

    def find_pending_plan(self, handle: object) -> TurnPlan | None:
        return self._pending_plans.get(str(handle).casefold())

    def validate_turn(self, item: TurnReply | dict[str, Any]) -> Action | None:
        """Return the turn's action, or record why it is rejected and return None."""
        try:
            turn = item if isinstance(item, TurnReply) else validate_leniently(TurnReply, item)
            plan = self.find_pending_plan(turn.who)
            if plan is None:
                raise ValueError(f"{turn.who!r} has no turn here, or has had it")
            action = self._build_action(self._strategy.complete_turn(turn, plan), plan)
        except ValidationError as error:
            self.errors.append(format_validation_error(error))
            return None
        except ValueError as error:
            self.errors.append(str(error))
            return None
        del self._pending_plans[plan.handle.casefold()]
        if self._strategy.is_repeat(action, self._round, self._round_actions):
            self.repeated_plans.append(plan)
            return None
        self.accepted_actions.append(action)
        self._round_actions.append(action)
        return action

    def _build_action(self, turn: TurnReply, plan: TurnPlan) -> Action:
        action = self._round.create_empty_action(plan.persona)
        action.thinking = turn.motive
        opinion_shift = 0.0
        if turn.do.lower() != PASS_ACTION:
            stance = plan.stance if turn.stance is None else round(turn.stance, 2)
            opinion_shift = round(stance - plan.stance, 2)
            action.action = self._build_payload(turn, plan, stance)
        action.internal_state = InternalState(
            current_mood=truncate_text(turn.mood, _MAX_MOOD_LENGTH), opinion_shift=opinion_shift
        )
        return action

    def _build_payload(self, turn: TurnReply, plan: TurnPlan, stance: float) -> ActionPayload:
        validate_stance(stance)
        if is_refusal(turn.say):
            raise ValueError(f"{plan.handle}: `say` is a refusal, not the character's words")
        option = self._resolve_option(turn)
        payload = ActionPayload(
            type=option.type,
            kind=option.kind,
            platform=option.platform,
            content=turn.say,
            sentiment=stance,
        )
        if option.kind == "dm":
            payload.target = self._resolve_recipient(turn, plan)
        elif option.kind != "post":
            parent = self._resolve_parent(turn, plan, option)
            payload.in_reply_to = parent.id
            payload.target = parent.agent_id
        if option.kind == "react":
            payload.content = turn.say.lower().strip(" .!")
            if payload.content not in REACTIONS:
                raise ValueError(
                    f"{plan.handle}: a reaction's `say` is one of {', '.join(REACTIONS)}"
                )
        elif not turn.say and option.kind != "share":
            raise ValueError(f"{plan.handle}: `say` is empty")
        payload.mentions = self._round.find_mentioned_ids(turn.say)
        return payload

    def _resolve_option(self, turn: TurnReply) -> ActionOption:
        """Match `turn.do` to an option's name, or else to its type or its kind."""
        name = turn.do.lower()
        options = self._round.action_options
        if name in options:
            return options[name]
        for option in options.values():
            if option.type.lower() == name or name == option.kind == infer_action_kind(name):
                return option
        raise ValueError(f"{turn.who}: `do` must be one of {', '.join(options)} or {PASS_ACTION}")

    def _resolve_parent(self, turn: TurnReply, plan: TurnPlan, option: ActionOption) -> Action:
        if parent := self._find_post(turn.to, plan):
            return parent
        if self._strategy.has_fixed_targets and option.kind == "reply":
            # Its planned parent was rejected, so the model is not at fault.
            self.repeated_plans.append(plan)
            raise ValueError(f"{plan.handle} answers a post that was not made")
        raise ValueError(f"{plan.handle}: `to` must be the id of a post, not {turn.to!r}")

    def _resolve_recipient(self, turn: TurnReply, plan: TurnPlan) -> str:
        recipient_id = self._round.find_agent_id(turn.to)
        if not recipient_id and (post := self._find_post(turn.to, plan)):
            recipient_id = post.agent_id
        if not recipient_id or recipient_id == plan.persona.agent_id:
            raise ValueError(f"{plan.handle}: `to` must be the name of someone else in the cast")
        return recipient_id

    def _find_post(self, target: str, plan: TurnPlan) -> Action | None:
        """Find the post with the reference `target`, or the latest post of the agent `target`."""
        reference = target.strip("[]@# ")
        is_planned_target = reference.casefold() == plan.target_handle.casefold()
        if self._strategy.has_fixed_targets and is_planned_target and plan.target_post:
            return plan.target_post
        state = self._round.state
        if author_id := self._round.find_agent_id(target):
            committed = state.get_turns(author_id)[-_LATEST_POST_SEARCH_TURNS:]
            current = [action for action in self._round_actions if action.agent_id == author_id]
        else:
            action_ids = (f"act-{reference}", reference)
            committed = [state.actions[key] for key in action_ids if key in state.actions]
            current = [
                action
                for action in self._round_actions
                if format_post_reference(action.id) == reference
            ]
        return next((action for action in reversed(committed + current) if action.is_post), None)
