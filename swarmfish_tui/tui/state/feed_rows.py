"""Arranging actions into the rows of the feed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import overload, override

from swarmfish_tui.domain.actions import Action, Intervention
from swarmfish_tui.domain.state import SimulationState

_MAX_CONTEXT_ANCESTORS = 2


@dataclass(slots=True)
class RoundHeadingRow:
    round: int


@dataclass(slots=True)
class EventRow:
    event: Intervention


@dataclass(slots=True)
class TypingRow:
    agent_id: str


@dataclass(slots=True)
class PostRow:
    action: Action
    guides: tuple[bool, ...] = ()
    """For each level of the thread down to this post, whether a later sibling follows."""
    is_context: bool = False
    """Whether the post is shown only because another row responds to it."""


FeedRow = RoundHeadingRow | EventRow | TypingRow | PostRow


class ConcatenatedRows(Sequence[FeedRow]):
    """The committed rows followed by the live ones, without a copy for each streamed token."""

    def __init__(self, committed: list[FeedRow], live: list[FeedRow]) -> None:
        self._committed = committed
        self._live = live

    @override
    def __len__(self) -> int:
        return len(self._committed) + len(self._live)

    @overload
    def __getitem__(self, index: int) -> FeedRow: ...
    @overload
    def __getitem__(self, index: slice) -> list[FeedRow]: ...
    @override
    def __getitem__(self, index: int | slice) -> FeedRow | list[FeedRow]:
        if isinstance(index, slice) or index < 0:
            return (self._committed + self._live)[index]
        live_index = index - len(self._committed)
        return self._committed[index] if live_index < 0 else self._live[live_index]


@dataclass(frozen=True, kw_only=True)
class FeedFilter:
    """Criteria that an action must all match. An empty filter is falsy and matches everything."""

    text: str = ""
    agent_id: str = ""
    platform: str = ""
    kind: str = ""
    action_ids: frozenset[str] = frozenset()
    label: str = ""
    """A description of `action_ids`, for the feed's caption."""

    def __bool__(self) -> bool:
        return any((self.text, self.agent_id, self.platform, self.kind, self.action_ids))

    def select_actions(self, actions: Sequence[Action]) -> Sequence[Action]:
        if self.action_ids:
            actions = [action for action in actions if action.id in self.action_ids]
        if self.agent_id:
            actions = [a for a in actions if a.agent_id == self.agent_id]
        if self.platform:
            actions = [a for a in actions if a.action and a.action.platform == self.platform]
        if self.kind:
            actions = [a for a in actions if a.kind == self.kind]
        if text := self.text.casefold():
            actions = [a for a in actions if text in f"{a.agent_name} {a.content}".casefold()]
        return actions

    def matches_event(self, event: Intervention) -> bool:
        if self.text:
            return self.text.casefold() in event.event.casefold()
        return not self


def has_text(action: Action) -> bool:
    """Return whether `action` is a post, reply, share or direct message."""
    return action.kind not in (None, "react")


def build_round_rows(
    world: SimulationState,
    round_number: int,
    actions: Sequence[Action],
    *,
    events: Iterable[Intervention],
    feed_filter: FeedFilter,
    show_thoughts: bool,
) -> list[FeedRow]:
    """Return one round as threads, with the earlier posts that it responds to as context."""
    visible_actions = [
        action
        for action in feed_filter.select_actions(actions)
        if action.action or (show_thoughts and action.thinking)
    ]
    # A reaction is normally only a count on its post.
    include_reactions = show_thoughts or bool(feed_filter)
    post_rows = arrange_threads(world, visible_actions, include_reactions=include_reactions)
    event_rows = [EventRow(event) for event in events if feed_filter.matches_event(event)]
    if feed_filter and not post_rows and not event_rows:
        return []
    return [RoundHeadingRow(round_number), *event_rows, *post_rows]


def build_thread_rows(
    world: SimulationState, root: Action, as_of: int, live_actions: Sequence[Action]
) -> list[PostRow]:
    """Return `root` and all of its descendants, across rounds."""
    thread = [root]
    visited_ids = {root.id}
    for action in thread:
        live_responses = (live for live in live_actions if live.parent_id == action.id)
        for response in chain(world.get_responses(action.id, as_of), live_responses):
            if response.id not in visited_ids:
                visited_ids.add(response.id)
                thread.append(response)
    return arrange_threads(world, thread, include_reactions=True)


def arrange_threads(
    world: SimulationState, actions: Sequence[Action], *, include_reactions: bool
) -> list[PostRow]:
    """Return `actions` and their nearest ancestors in depth-first order."""
    own_ids = {action.id for action in actions if include_reactions or action.kind != "react"}
    nodes: dict[str, Action] = {}
    for action in actions:
        ancestor_count = _MAX_CONTEXT_ANCESTORS if action.id in own_ids else 1
        # A reaction whose post is missing can be shown only as a row of its own.
        if action.id in own_ids or action.parent_id not in world.actions:
            own_ids.add(action.id)
            nodes[action.id] = action
        ancestor = action
        for _ in range(ancestor_count):
            parent = world.actions.get(ancestor.parent_id or "")
            if parent is None:
                break
            nodes[parent.id] = parent
            ancestor = parent
    children: dict[str | None, list[Action]] = {}
    for action in nodes.values():
        parent_id = action.parent_id
        children.setdefault(parent_id if parent_id in nodes else None, []).append(action)
    rows = []
    stack: list[tuple[Action, tuple[bool, ...]]] = [
        (root, ()) for root in reversed(children.get(None, []))
    ]
    while stack:
        action, guides = stack.pop()
        rows.append(PostRow(action, guides, is_context=action.id not in own_ids))
        for index_from_end, reply in enumerate(reversed(children.get(action.id, ()))):
            stack.append((reply, (*guides, index_from_end > 0)))
    return rows


def find_post_index(
    rows: Sequence[FeedRow], action_id: str, max_rows: int | None = None
) -> int | None:
    """Return the index of the post's own row, searching at most `max_rows` from the end."""
    for index in range(len(rows))[::-1][:max_rows]:
        row = rows[index]
        if isinstance(row, PostRow) and row.action.id == action_id and not row.is_context:
            return index
    return None


def find_moved_post_index(rows: Sequence[FeedRow], post: PostRow, previous_index: int) -> int:
    """Return the index of `post` after rows were inserted, or `previous_index` if it is gone."""
    start = min(previous_index, len(rows))
    for index in chain(range(start, len(rows)), reversed(range(start))):
        row = rows[index]
        if isinstance(row, PostRow) and row.action.id == post.action.id:
            return index
    return previous_index
