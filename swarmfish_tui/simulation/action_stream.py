"""Emitting a cohort's provisional actions while a reply streams, and withdrawing rejected ones."""

import time
from collections.abc import Callable
from typing import override

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.events import (
    ActionStreamed,
    ActionsWithdrawn,
    AgentWriting,
    EventCallback,
)
from swarmfish_tui.llm.call import StreamListener
from swarmfish_tui.llm.parsing import JsonItemParser
from swarmfish_tui.simulation.turn_validation import TurnValidator

_DRAFT_INTERVAL_SECONDS = 0.1


class ActionPublisher:
    """The actions of one cohort that subscribers have received."""

    def __init__(self, round_number: int, emit_event: EventCallback) -> None:
        self._round_number = round_number
        self._emit_event = emit_event
        self.emitted_actions: dict[str, Action] = {}

    def emit_action(self, action: Action) -> None:
        self.emitted_actions[action.id] = action
        self._emit_event(ActionStreamed(action))

    def emit_draft(self, agent_id: str, text: str) -> None:
        self._emit_event(AgentWriting(self._round_number, agent_id, text))

    def replace_actions(self, actions: list[Action], reason: str = "the reply broke off") -> None:
        """Withdraw and emit actions until subscribers have exactly `actions`."""
        payloads = {action.id: action.action for action in actions}
        stale_ids = [
            action.id
            for action in self.emitted_actions.values()
            if action.id not in payloads or payloads[action.id] != action.action
        ]
        for action_id in stale_ids:
            del self.emitted_actions[action_id]
        if stale_ids:
            self._emit_event(ActionsWithdrawn(self._round_number, stale_ids, reason))
        for action in actions:
            if action.id not in self.emitted_actions:
                self.emit_action(action)


class TurnStreamListener(StreamListener):
    """A listener that emits each valid turn as soon as its JSON object closes."""

    def __init__(
        self,
        publisher: ActionPublisher,
        earlier_actions: list[Action],
        create_validator: Callable[[], TurnValidator],
    ) -> None:
        self._publisher = publisher
        self._earlier_actions = earlier_actions
        self._create_validator = create_validator
        self._parser = JsonItemParser("actions")
        self._validator = create_validator()
        self._next_draft_time = 0.0

    @override
    def start_reply(self) -> None:
        self._publisher.replace_actions(self._earlier_actions)
        self._parser = JsonItemParser("actions")
        self._validator = self._create_validator()

    @override
    def receive_text(self, chunk: str) -> None:
        for item in self._parser.parse_chunk(chunk):
            if action := self._validator.validate_turn(item):
                action.model = self.model
                self._publisher.emit_action(action)
        now = time.monotonic()
        if now >= self._next_draft_time:
            self._next_draft_time = now + _DRAFT_INTERVAL_SECONDS
            draft = self._parser.get_partial_item()
            if plan := self._validator.find_pending_plan(draft.get("who")):
                self._publisher.emit_draft(plan.persona.agent_id, str(draft.get("say") or ""))
