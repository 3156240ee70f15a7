"""The posts that arrived after the user stopped following the feed."""

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.tui.state.feed_rows import FeedFilter, has_text
from swarmfish_tui.tui.state.session import SimulationSession


class UnreadPostTracker:
    def __init__(self, session: SimulationSession) -> None:
        self.unread_ids: set[str] = set()
        self._session = session
        self._previous_ids: set[str] = set()
        self._last_counted_round = session.world.last_round

    def count_new_posts(self, feed_filter: FeedFilter, *, is_following: bool) -> None:
        """Update `unread_ids`. A post that is first streamed and then committed counts once."""
        world = self._session.world
        actions: list[Action] = []
        for round_number in range(self._last_counted_round + 1, world.last_round + 1):
            if round_number in world.rounds:
                actions += world.rounds[round_number].actions
        if self._session.live_round:
            actions += self._session.live_round.actions
        post_ids = {action.id for action in feed_filter.select_actions(actions) if has_text(action)}
        if is_following:
            self.unread_ids.clear()
        else:
            absent_ids = self._previous_ids - post_ids
            self.unread_ids |= post_ids - self._previous_ids
            self.unread_ids -= {post_id for post_id in absent_ids if post_id not in world.actions}
        self._previous_ids = post_ids
        self._last_counted_round = world.last_round
