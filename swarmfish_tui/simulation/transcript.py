"""Formatting actions as prompt lines, and selecting the actions that represent a round."""

from collections import defaultdict
from collections.abc import Iterable

from swarmfish_tui.analysis.post_ranking import rank_round_posts
from swarmfish_tui.domain.actions import Action, RoundRecord
from swarmfish_tui.domain.persona_briefs import take_sentences
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.util.containers import take_within_budget
from swarmfish_tui.util.text import count_tokens

MAX_ROUND_TRANSCRIPT_TOKENS = 5_000
_LINE_MARKUP_TOKENS = 8
_MAX_CONTENT_LENGTH = 4_000
_MAX_NAMED_REACTORS = 2


def format_post_reference(action_id: str | None) -> str:
    """Return the id that prompts use for an action: `act-3-2` becomes `3-2`."""
    return (action_id or "").removeprefix("act-")


def count_action_tokens(action: Action) -> int:
    return count_tokens(action.content) + count_tokens(action.agent_name) + _LINE_MARKUP_TOKENS


def format_action(
    action: Action,
    handles: dict[str, str],
    *,
    include_ids: bool,
    max_length: int = _MAX_CONTENT_LENGTH,
) -> str:
    """Return `action` as one line. Without `include_ids`, it names its parent by author."""
    author = handles.get(action.agent_id, action.agent_name)
    target = handles.get(action.target_id, "")
    if include_ids:
        label = f"[{format_post_reference(action.id)}] "
        parent = format_post_reference(action.parent_id)
    else:
        label = ""
        parent = target
    match action.kind:
        case "reply":
            relation = f" re {parent}" if include_ids else f" to {parent}"
        case "share":
            relation = f" shares {parent}"
        case "react":
            relation = f" reacts to {parent}"
        case "dm":
            relation = f" privately to {target}"
        case _:
            relation = ""
    content = take_sentences(action.content, max_length)
    return f"{label}{author}{relation}: {content}"


def format_transcript(
    state: SimulationState, actions: Iterable[Action], handles: dict[str, str], *, include_ids: bool
) -> list[str]:
    """Return one line for each post, then one line for each post's reactions."""
    lines = []
    reactions_by_post: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for action in actions:
        if action.kind == "react":
            reactor = handles.get(action.agent_id, action.agent_name)
            reactions_by_post[action.parent_id or ""][action.content].append(reactor)
        elif action.action:
            lines.append(format_action(action, handles, include_ids=include_ids))
    for post_id, reactions in reactions_by_post.items():
        post = state.actions.get(post_id)
        if post and not include_ids:
            subject = handles.get(post.agent_id, "")
        else:
            subject = format_post_reference(post_id)
        labels = (_format_reaction(*item) for item in reactions.items())
        lines.append(f"Reactions to {subject}: {', '.join(labels)}")
    return lines


def _format_reaction(reaction: str, reactors: list[str]) -> str:
    if len(reactors) > _MAX_NAMED_REACTORS:
        return f"{reaction} ({len(reactors)})"
    return f"{reaction} ({', '.join(reactors)})"


def select_public_actions(round_record: RoundRecord, token_budget: int) -> list[Action]:
    """Return the round's public actions or, if they exceed the budget, its most answered posts."""
    actions = [action for action in round_record.actions if action.action and action.kind != "dm"]
    token_budget = min(token_budget, MAX_ROUND_TRANSCRIPT_TOKENS)
    if sum(map(count_action_tokens, actions)) <= token_budget:
        return actions
    posts = rank_round_posts(actions)
    selected = take_within_budget(posts, token_budget, count_action_tokens) or posts[:1]
    selected_ids = {post.id for post in selected}
    return [action for action in actions if action.id in selected_ids]
