"""Interviewing an agent, which recalls what it did and saw. An interview never changes the run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import override

from swarmfish_tui.domain.actions import Action, ChatMessage
from swarmfish_tui.domain.announcer import find_announcer
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall, StreamListener
from swarmfish_tui.llm.limiter import CallPriority
from swarmfish_tui.llm.parsing import strip_thinking
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.simulation.feed import WINDOW_ROUNDS
from swarmfish_tui.simulation.transcript import count_action_tokens, format_action
from swarmfish_tui.util.containers import take_within_budget
from swarmfish_tui.util.text import count_tokens, split_words, strip_controls

_MIN_KEYWORD_LENGTH = 4
_MAX_RECALLED_PARENTS = 10
_MAX_HEADLINES = 8
# The cumulative fractions of the memory budget that the first two groups of actions may fill.
_OWN_TURNS_FRACTION = 0.5
_CONVERSATIONS_FRACTION = 0.8


class AnswerTextListener(StreamListener):
    """A listener that passes on the whole answer so far, so that a retry replaces it."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._text = ""

    @override
    def start_reply(self) -> None:
        self._text = ""

    @override
    def receive_text(self, chunk: str) -> None:
        self._text += chunk
        self._on_text(strip_controls(strip_thinking(self._text)).lstrip())


async def interview_agent(
    context: EngineContext,
    persona: Persona,
    question: str,
    step: str,
    history: Sequence[ChatMessage] = (),
    on_text: Callable[[str], None] | None = None,
    *,
    include_concessions: bool = False,
) -> str:
    """Return the agent's answer to `question`, streaming it to `on_text`.

    `history` is the earlier conversation with this agent, and `step` is the journal key.
    `include_concessions` shows them to the announcer; use it only if the answer stays private.
    """
    state = context.state
    profile = await context.llm.get_profile("interaction")
    handles = state.build_handles()
    announcer = find_announcer(state)
    is_announcer = announcer is not None and announcer.agent_id == persona.agent_id
    concessions = []
    if is_announcer and include_concessions:
        concessions = context.config.simulation.concessions
    exchanges = [
        (message.content, next_message.content)
        for message, next_message in pairwise(history)
        if message.role == "user" and next_message.role != "user"
    ]

    def build_prompt(token_budget: int) -> Prompt:
        memory_tokens = min(token_budget // 3, profile.limits.interview_memory_tokens)
        actions = recall_actions(state, persona.agent_id, question, token_budget=memory_tokens)
        events = _take_latest(
            state.get_events(), memory_tokens // 2, lambda item: count_tokens(item.event)
        )
        summaries = list(state.summaries.values())[-_MAX_HEADLINES:]
        prompt = context.render_prompt(
            "interview.md",
            profile,
            agent=persona,
            stance=state.get_stance(persona.agent_id),
            mood=state.get_mood(persona.agent_id),
            memories=[(item, format_action(item, handles, include_ids=False)) for item in actions],
            events=events,
            headlines=[summary for summary in summaries if summary.headline],
            question=question,
            is_announcer=is_announcer,
            concessions=concessions,
        )
        history_tokens = min(memory_tokens, token_budget - prompt.token_count)
        recent = _take_latest(exchanges, history_tokens, lambda pair: count_tokens("".join(pair)))
        return replace(prompt, history=tuple(recent))

    call = ModelCall(
        step=step,
        role="interaction",
        reply_type=str,
        prompt=build_prompt,
        max_tokens=profile.limits.interview_reply_tokens,
        is_creative=True,
        priority=CallPriority.USER_WAITING,
        listener=AnswerTextListener(on_text) if on_text else None,
    )
    result = await context.llm.request_result(call)
    if not result.truncated:
        return result.value
    text = f"{result.value}… [cut off at the token limit]"
    if on_text:
        on_text(text)
    return text


def recall_actions(
    state: SimulationState, agent_id: str, question: str, *, token_budget: int
) -> list[Action]:
    """Select the agent's own turns, then its conversations, then recent posts; oldest first.

    Within each group, actions that share words with `question` take precedence over newer ones.
    """
    keywords = frozenset(
        word
        for word in split_words(question)
        if len(word) >= _MIN_KEYWORD_LENGTH or not word.isascii()
    )
    own_turns = [turn for turn in state.get_turns(agent_id) if turn.action]
    conversations = [item for item in state.addressed.get(agent_id, ()) if item.kind != "react"]
    conversations += [
        state.actions[turn.parent_id]
        for turn in own_turns[-_MAX_RECALLED_PARENTS:]
        if turn.parent_id in state.actions
    ]
    recent_rounds = list(state.rounds.values())[-WINDOW_ROUNDS:]
    recent_posts = [action for item in recent_rounds for action in item.actions if action.is_post]
    groups = (
        (own_turns, _OWN_TURNS_FRACTION),
        (conversations, _CONVERSATIONS_FRACTION),
        (recent_posts, 1.0),
    )
    selected: dict[str, Action] = {}
    for actions, fraction in groups:
        used_tokens = sum(map(count_action_tokens, selected.values()))
        candidates = sorted(
            (action for action in actions if action.id not in selected),
            key=lambda action: (-_count_shared_words(keywords, action.content), -action.round),
        )
        group_budget = int(token_budget * fraction) - used_tokens
        for action in take_within_budget(candidates, group_budget, count_action_tokens):
            selected[action.id] = action
    return sorted(selected.values(), key=lambda action: (action.round, action.timestamp))


@lru_cache(maxsize=4_096)  # A question to the whole cast scores the same posts for each agent.
def _count_shared_words(keywords: frozenset[str], text: str) -> int:
    return len(keywords.intersection(split_words(text)))


def _take_latest[T](items: list[T], token_budget: int, get_size: Callable[[T], int]) -> list[T]:
    """Return the longest suffix of `items` that fits in `token_budget`."""
    return take_within_budget(reversed(items), token_budget, get_size)[::-1]
