"""The feed pane: each round's posts, arranged as threads."""

from dataclasses import replace
from typing import get_args, override

from swarmfish_tui.domain.actions import Action, ActionKind
from swarmfish_tui.tui.bindings import Keymap, bind_actions
from swarmfish_tui.tui.messages import CopyRequested
from swarmfish_tui.tui.render.lines import Line, center_line, make_span, render_rule, wrap_paragraph
from swarmfish_tui.tui.render.posts import MAX_TEXT_WIDTH, FeedRowRenderer
from swarmfish_tui.tui.state.feed_model import FeedModel
from swarmfish_tui.tui.state.feed_rows import (
    EventRow,
    FeedFilter,
    FeedRow,
    PostRow,
    find_moved_post_index,
    find_post_index,
    has_text,
)
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.state.unread_posts import UnreadPostTracker
from swarmfish_tui.tui.state.viewport import ScrollAnchor
from swarmfish_tui.tui.widgets.pane import ListPane, get_next_option
from swarmfish_tui.util.text import format_count

_MAX_ROWS_SEARCHED = 5_000
_BATCH_DELAY_SECONDS = 0.005
_MIN_HEIGHT_FOR_REPLY_SPACING = 28
_ROWS_ABOVE_JUMP_TARGET = 2
_LINES_AROUND_ANNOUNCEMENT = 5
_ROW_CHANGES = SessionChange.WORLD | SessionChange.STREAM | SessionChange.WRITING


class Feed(ListPane[FeedRow]):
    BORDER_TITLE = "2 Feed"
    HELP_TITLE = "Feed"
    HELP = (
        "Replies hang under the post that they answer, and reactions are counted on it. A dimmed "
        "post is from an earlier round, recalled because someone answered it. The feed follows "
        "the stream until you move, then counts what you have not seen; go to the last post to "
        "follow again. A round's posts are provisional while it is in play. #3 beside a post "
        "is the rank of an objection that it raises."
    )
    BINDINGS = bind_actions(
        {
            "feed.thread": "open_row",
            "feed.thoughts": "toggle_thoughts",
            "feed.only_agent": "toggle_agent_filter",
            "feed.only_kind": "cycle_kind_filter",
            "feed.only_platform": "cycle_platform_filter",
            "feed.copy": "copy_row",
        }
    )
    OBSERVED_CHANGES = _ROW_CHANGES | SessionChange.SELECTION | SessionChange.OBJECTIONS

    def __init__(self, session: SimulationSession, keymap: Keymap, *, id: str) -> None:
        super().__init__(session, keymap, id=id)
        self.is_following = True
        self._model = FeedModel(session)
        self._unread_posts = UnreadPostTracker(session)
        self._highlighted_agent_id = session.agent_id
        self._timeline_position = self._get_timeline_position()
        self._is_batch_scheduled = False

    @property
    def current_action(self) -> Action | None:
        row = self.current_row
        return row.action if isinstance(row, PostRow) else None

    @override
    def on_mount(self) -> None:
        self.call_next(self._select_author)

    # Session changes

    @override
    def handle_change(self, change: SessionChange) -> None:
        agent_id = self.session.agent_id
        if self._model.filter.agent_id not in ("", agent_id) and not self.has_focus:
            self._apply_filter(replace(self._model.filter, agent_id=agent_id))
        elif change & _ROW_CHANGES:
            # Selecting a round, and starting or ending a replay, go to the end of the round.
            position = self._get_timeline_position()
            if position != self._timeline_position:
                self._timeline_position = position
                self.is_following = True
            self._update_rows(change)
        if SessionChange.OBJECTIONS in change:
            self.set_rows(self.rows)  # A post shows the ranks of its objections.
        if SessionChange.SELECTION in change:
            self._show_selected_agent()

    def _get_timeline_position(self) -> int | str | None:
        return "replay" if self.session.is_replaying else self.session.as_of

    def _select_author(self) -> None:
        if action := self.current_action:
            self.session.select_agent(action.agent_id)

    def _show_selected_agent(self) -> None:
        """Move to the agent's latest post, unless the feed is following a live round."""
        session = self.session
        action = self.current_action
        cursor = None
        is_following_stream = self.is_following and session.is_playing
        if action and action.agent_id != session.agent_id and not is_following_stream:
            turns = session.world.get_turns(session.agent_id, session.displayed_round)
            if latest_post := next(filter(has_text, reversed(turns)), None):
                cursor = find_post_index(self.rows, latest_post.id, _MAX_ROWS_SEARCHED)
            if cursor is not None:
                self.is_following = False
        changed_agent_ids = {self._highlighted_agent_id, session.agent_id}
        self._highlighted_agent_id = session.agent_id
        self.set_rows(
            self.rows,
            cursor,
            is_stale=lambda row: (
                isinstance(row, PostRow) and row.action.agent_id in changed_agent_ids
            ),
        )

    def _update_rows(self, change: SessionChange, *, load_all: bool = False) -> None:
        """Rebuild the rows. A long feed shows its end first, and loads the rest between frames."""
        previous_row = self.current_row
        was_loading = self._model.has_unloaded_rounds
        if change & (SessionChange.WORLD | SessionChange.STREAM):
            self._unread_posts.count_new_posts(self._model.filter, is_following=self.is_following)
        is_incremental = self.is_following or was_loading
        rows = self._model.build_rows(change, load_all=load_all or not is_incremental)
        if self.is_following:
            indexes = reversed(range(len(rows)))
            self.cursor = next((index for index in indexes if isinstance(rows[index], PostRow)), 0)
        elif isinstance(previous_row, PostRow):
            shift = find_moved_post_index(rows, previous_row, self.cursor) - self.cursor
            self.cursor += shift
            if was_loading:
                top_index, line_offset = self.viewport.anchor
                self.viewport.anchor = ScrollAnchor(max(0, top_index + shift), line_offset)
        self.set_rows(rows, is_stale=lambda row: self._is_row_stale(row, change))
        self._update_caption()
        if self._model.has_unloaded_rounds and not self._is_batch_scheduled:
            self._is_batch_scheduled = True
            self.set_timer(_BATCH_DELAY_SECONDS, self._load_next_batch)

    def _is_row_stale(self, row: FeedRow, change: SessionChange) -> bool:
        live_round = self.session.displayed_live_round
        if SessionChange.WORLD in change or live_round is None:
            return True
        has_live_response = isinstance(row, PostRow) and row.action.id in live_round.responses
        return SessionChange.STREAM in change and (has_live_response or not live_round.actions)

    def _load_next_batch(self) -> None:
        self._is_batch_scheduled = False
        self._update_rows(SessionChange.WORLD)

    def _load_all_rounds(self) -> None:
        if self._model.has_unloaded_rounds:
            self._update_rows(SessionChange.WORLD, load_all=True)

    def _update_caption(self) -> None:
        if self._model.thread_root:
            self.set_caption("whole thread", f"{self.keymap.get_key('simulation.back')} closes")
            return
        feed_filter = self._model.filter
        self.set_caption(
            f"“{feed_filter.text}”" if feed_filter.text else "",
            self.session.get_agent_name(feed_filter.agent_id),
            feed_filter.label,
            feed_filter.kind,
            feed_filter.platform,
            "thoughts" if self._model.show_thoughts else "",
            "following" if self.is_following and self.session.displayed_live_round else "",
        )

    # Drawing

    def _create_renderer(self, width: int) -> FeedRowRenderer:
        return FeedRowRenderer(
            session=self.session,
            styles=self.theme_styles,
            width=width,
            show_thoughts=self._model.show_thoughts,
            query=self._model.filter.text,
            show_platforms=len(self._model.platforms) > 1,
            show_rounds=self._model.thread_root is not None,
        )

    @override
    def render_row(self, row: FeedRow, width: int) -> list[Line]:
        return self._create_renderer(width).render_row(row)

    @override
    def render_separator(self, row: FeedRow, width: int) -> list[Line]:
        is_reply = isinstance(row, PostRow) and bool(row.guides)
        if is_reply and self.drawn_size.height < _MIN_HEIGHT_FOR_REPLY_SPACING:
            return []
        return self._create_renderer(width).render_spacer(row)

    @override
    def render_header(self, width: int, height: int) -> list[Line]:
        """Show the announcement until there are posts."""
        announcement = self.session.world.meta.announcement
        if self.rows or self._model.filter or not announcement:
            return []
        styles = self.theme_styles
        heading = render_rule([make_span("The announcement", styles.title)], width, styles.faint)
        max_lines = max(1, height - _LINES_AROUND_ANNOUNCEMENT)
        text_width = min(width, MAX_TEXT_WIDTH)
        body = wrap_paragraph(announcement, text_width, styles.text, max_lines=max_lines)
        return [heading, [], *body, []]

    @override
    def render_footer(self, width: int, height: int) -> list[Line]:
        if not self._unread_posts.unread_ids:
            return []
        posts = format_count(len(self._unread_posts.unread_ids), "new post")
        text = f" ↓ {posts} · {self.keymap.get_key('list.last')} follows "
        return [center_line([make_span(text, self.theme_styles.match)], width)]

    @override
    def get_empty_text(self) -> str:
        if self._model.has_unloaded_rounds:
            return "Searching…"
        return "Nothing matches." if self._model.filter else "Posts will appear here."

    # Navigation

    @override
    def is_selectable(self, row: FeedRow) -> bool:
        return isinstance(row, PostRow | EventRow)

    @override
    def handle_cursor_moved(self) -> None:
        later_rows = (self.rows[index] for index in range(self.cursor + 1, len(self.rows)))
        is_last = not any(map(self.is_selectable, later_rows))
        self._set_following(is_following=is_last and not self.is_cursor_row_too_tall)
        if action := self.current_action:
            self._unread_posts.unread_ids.discard(action.id)
        self._select_author()

    @override
    def handle_scrolled(self) -> None:
        end_anchor = self.viewport.get_anchor_ending_at(len(self.rows) - 1)
        self._set_following(is_following=self.viewport.anchor >= end_anchor)

    def _set_following(self, *, is_following: bool) -> None:
        self.is_following = is_following
        if is_following:
            self._unread_posts.unread_ids.clear()
        self._update_caption()

    def follow_stream(self) -> None:
        """Go to the last post, and stay there as posts arrive."""
        self._set_following(is_following=True)
        self._update_rows(SessionChange.STREAM)

    @override
    def action_first(self) -> None:
        self._load_all_rounds()
        super().action_first()

    @override
    def action_last(self) -> None:
        self.follow_stream()
        self._select_author()

    def jump_to_post(self, action: Action) -> None:
        """Put the cursor on `action`, removing any filter or selected round that hides it."""
        if action.round > self.session.displayed_round:
            self.session.select_round(action.round)
        # Otherwise the pending session change would move the cursor to the end.
        self._timeline_position = self._get_timeline_position()
        self._model.thread_root = None
        self.search_text = ""
        if action.action is None and not self._model.show_thoughts:
            self._model.toggle_thoughts()
        self._apply_filter(FeedFilter())
        self._load_all_rounds()
        if find_post_index(self.rows, action.id) is None:  # A reaction is a row only in its thread.
            self._open_thread(action)
        self._move_to_action(action)

    def show_actions(self, actions: list[Action], label: str) -> None:
        """Show only `actions`, with the cursor on the first. `label` is the caption."""
        self._timeline_position = self._get_timeline_position()
        self._model.thread_root = None
        self.search_text = ""
        action_ids = frozenset(action.id for action in actions)
        self._apply_filter(FeedFilter(action_ids=action_ids, label=label))
        self._move_to_action(actions[0])
        self._update_caption()

    def _move_to_action(self, action: Action) -> None:
        self._load_all_rounds()
        index = find_post_index(self.rows, action.id)
        if index is not None:
            self.is_following = False
            self.viewport.anchor = ScrollAnchor(max(0, index - _ROWS_ABOVE_JUMP_TARGET))
            self.move_cursor(index)

    # Filters and threads

    def _apply_filter(self, feed_filter: FeedFilter) -> None:
        if feed_filter != self._model.filter:
            self._model.set_filter(feed_filter)
            self.is_following = True
        self._update_rows(SessionChange.WORLD)

    def _open_thread(self, action: Action) -> None:
        self._model.thread_root = self.session.world.find_thread_root(action)
        self.is_following = False
        self._update_rows(SessionChange.WORLD)

    @override
    def set_search_text(self, text: str) -> None:
        self.search_text = text
        self._apply_filter(replace(self._model.filter, text=text))

    @override
    def clear_filter(self) -> bool:
        if not (self._model.thread_root or self._model.filter):
            return False
        action = self.current_action
        feed_filter = self._model.filter if self._model.thread_root else FeedFilter()
        self._model.thread_root = None
        self.search_text = feed_filter.text
        self._apply_filter(feed_filter)
        if action:
            parent = self.session.world.actions.get(action.parent_id or "")
            self._move_to_action(parent if parent and action.kind == "react" else action)
        return True

    @override
    def action_open_row(self) -> None:
        if self._model.thread_root:
            self.clear_filter()
        elif action := self.current_action:
            self._open_thread(action)
            self._move_to_action(action)

    def action_toggle_thoughts(self) -> None:
        self._model.toggle_thoughts()
        self._must_reveal_cursor = True
        self._update_rows(SessionChange.WORLD, load_all=not self.is_following)

    def action_toggle_agent_filter(self) -> None:
        agent_id = "" if self._model.filter.agent_id else self.session.agent_id
        self._apply_filter(replace(self._model.filter, agent_id=agent_id))

    def action_cycle_kind_filter(self) -> None:
        kind = get_next_option(("", *get_args(ActionKind)), self._model.filter.kind)
        self._apply_filter(replace(self._model.filter, kind=kind))

    def action_cycle_platform_filter(self) -> None:
        platform = get_next_option(("", *self._model.platforms), self._model.filter.platform)
        self._apply_filter(replace(self._model.filter, platform=platform))

    def action_copy_row(self) -> None:
        match self.current_row:
            case PostRow(action=action):
                text = f"{action.agent_name} (simulated): {action.content}"
                self.post_message(CopyRequested(text, "post"))
            case EventRow(event=event):
                self.post_message(CopyRequested(event.event, "event"))
