"""The rows of the feed under the current filter, cached by round."""

from itertools import chain, islice

from swarmfish_tui.domain.actions import Action, RoundRecord
from swarmfish_tui.tui.state.feed_rows import (
    ConcatenatedRows,
    FeedFilter,
    FeedRow,
    TypingRow,
    build_round_rows,
    build_thread_rows,
)
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession

_MAX_TYPING_ROWS = 3
_ACTIONS_PER_BATCH = 2_000


class FeedModel:
    def __init__(self, session: SimulationSession) -> None:
        self.filter = FeedFilter()
        self.show_thoughts = False
        self.thread_root: Action | None = None
        """If set, the feed shows only this post's thread."""
        self.platforms: list[str] = []
        self.has_unloaded_rounds = False
        self._session = session
        self._rows_by_round: dict[int, list[FeedRow]] = {}
        self._committed_rows: list[FeedRow] = []
        self._streamed_rows: list[FeedRow] = []

    def set_filter(self, feed_filter: FeedFilter) -> None:
        self.filter = feed_filter
        self.thread_root = None
        self._rows_by_round.clear()

    def toggle_thoughts(self) -> None:
        self.show_thoughts = not self.show_thoughts
        self._rows_by_round.clear()

    def build_rows(self, change: SessionChange, *, load_all: bool) -> ConcatenatedRows:
        """Return the rows, rebuilding only those that `change` affects.

        Without `load_all`, each call arranges one more batch of rounds, from the latest backwards,
        and sets `has_unloaded_rounds` if any remain.
        """
        if change & (SessionChange.WORLD | SessionChange.STREAM):
            if SessionChange.WORLD in change or self.thread_root:
                self._committed_rows = self._build_committed_rows(load_all=load_all)
            self._streamed_rows = self._build_streamed_rows()
        live_rows = list(self._streamed_rows)
        live_round = self._session.displayed_live_round
        if live_round and not self.filter and not self.thread_root:
            live_rows += map(TypingRow, islice(live_round.partial_texts, _MAX_TYPING_ROWS))
        return ConcatenatedRows(self._committed_rows, live_rows)

    def _build_streamed_rows(self) -> list[FeedRow]:
        live_round = self._session.displayed_live_round
        if live_round is None or self.thread_root:
            return []
        return build_round_rows(
            self._session.world,
            live_round.round_number,
            live_round.actions,
            events=live_round.events,
            feed_filter=self.filter,
            show_thoughts=self.show_thoughts,
        )

    def _build_committed_rows(self, *, load_all: bool) -> list[FeedRow]:
        world = self._session.world
        as_of = self._session.displayed_round
        live_round = self._session.displayed_live_round
        self.has_unloaded_rounds = False
        last_visible_round = as_of + 1 if live_round else as_of
        if self.thread_root and self.thread_root.round > last_visible_round:
            self.thread_root = None
        if self.thread_root:
            live_actions = live_round.actions if live_round else []
            return [*build_thread_rows(world, self.thread_root, as_of, live_actions)]
        latest_first = []
        arranged_count = 0
        for round_record in reversed(world.get_rounds(as_of)):
            if round_record.round not in self._rows_by_round:
                if not load_all and arranged_count >= _ACTIONS_PER_BATCH:
                    self.has_unloaded_rounds = True
                    break
                self._load_round(round_record)
                arranged_count += len(round_record.actions)
            latest_first.append(self._rows_by_round[round_record.round])
        return list(chain.from_iterable(reversed(latest_first)))

    def _load_round(self, round_record: RoundRecord) -> None:
        self._rows_by_round[round_record.round] = build_round_rows(
            self._session.world,
            round_record.round,
            round_record.actions,
            events=round_record.events,
            feed_filter=self.filter,
            show_thoughts=self.show_thoughts,
        )
        platforms = {action.action.platform for action in round_record.actions if action.action}
        self.platforms = sorted(platforms.union(self.platforms) - {""})
