"""Replaying committed rounds as if they were live. No model is called."""

import asyncio

from swarmfish_tui.domain.actions import Action, RoundRecord
from swarmfish_tui.tui.state.feed_rows import has_text
from swarmfish_tui.tui.state.session import LiveRound, SessionChange, SimulationSession

_TICK_SECONDS = 0.05
_CHARACTERS_PER_TICK = 7
_TICKS_AFTER_POST = 8
_TICKS_AFTER_BATCH = 2
_TICKS_AFTER_ROUND = 16
_MAX_TYPED_ACTIONS = 20
_MAX_BATCHES_PER_ROUND = 40
_SPEEDS = (0.5, 1, 2, 4, 8, 16)


class ReplayPlayer:
    def __init__(self, session: SimulationSession) -> None:
        self.speed: float = 1
        self._session = session
        self._task: asyncio.Task[None] | None = None
        self._unpaused = asyncio.Event()

    @property
    def is_paused(self) -> bool:
        return not self._unpaused.is_set()

    def start(self) -> None:
        """Replay the rounds after the selected one, or else all rounds."""
        session = self._session
        start_round = 0
        if session.as_of is not None and not session.is_replaying:
            start_round = session.as_of
        self.stop()
        session.is_replaying = True
        session.select_round(start_round)
        self._unpaused.set()
        self._task = asyncio.create_task(self._play_rounds_after(start_round))

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
            self._end_replay()

    def toggle_pause(self) -> None:
        if self.is_paused:
            self._unpaused.set()
        else:
            self._unpaused.clear()
        self._session.publish_change(SessionChange.STATUS)

    def change_speed(self, steps: int) -> None:
        index = _SPEEDS.index(self.speed) + steps
        self.speed = _SPEEDS[max(0, min(index, len(_SPEEDS) - 1))]
        self._session.publish_change(SessionChange.STATUS)

    def _end_replay(self) -> None:
        self._task = None
        self._session.live_round = None
        self._session.is_replaying = False
        self._session.publish_change(SessionChange.WORLD)

    async def _play_rounds_after(self, start_round: int) -> None:
        for round_record in self._session.world.get_rounds():
            if round_record.round > start_round:
                await self._play_round(round_record)
                self._session.live_round = None
                self._session.select_round(round_record.round)
                await self._wait_ticks(_TICKS_AFTER_ROUND)
        self._end_replay()

    async def _play_round(self, round_record: RoundRecord) -> None:
        """Type out a small round's posts. Add a large round's actions in batches."""
        actions = round_record.actions
        live_round = LiveRound(round_record.round, len(actions), round_record.events)
        self._session.live_round = live_round
        self._session.publish_change(SessionChange.STREAM)
        is_large = len(actions) > _MAX_TYPED_ACTIONS
        batch_size = len(actions) // _MAX_BATCHES_PER_ROUND + 1
        for index, action in enumerate(actions):
            if not is_large and has_text(action):
                await self._type_post(live_round, action)
            live_round.add_action(action)
            self._session.publish_change(SessionChange.STREAM)
            if index % batch_size == 0:
                await self._wait_ticks(_TICKS_AFTER_BATCH if is_large else _TICKS_AFTER_POST)

    async def _type_post(self, live_round: LiveRound, action: Action) -> None:
        typed_length = 0
        while typed_length < len(action.content):
            tick_count = max(1, self.speed)
            typed_length += int(_CHARACTERS_PER_TICK * tick_count)
            live_round.partial_texts[action.agent_id] = action.content[:typed_length]
            self._session.publish_change(SessionChange.WRITING)
            await self._wait_ticks(tick_count)

    async def _wait_ticks(self, tick_count: float) -> None:
        await asyncio.sleep(tick_count * _TICK_SECONDS / self.speed)
        await self._unpaused.wait()
