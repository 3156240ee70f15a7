"""The steps of a round that differ between standard and small models."""

from itertools import pairwise
from typing import Protocol, override

from swarmfish_tui.domain.actions import Action, RoundRecord
from swarmfish_tui.domain.graph import KnowledgeGraph
from swarmfish_tui.domain.stance import STANCE_WORDS, get_adjacent_stance_words, get_side
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.profile import ModelProfile, select_strategy
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.simulation.action_options import PASS_ACTION
from swarmfish_tui.simulation.memory_extraction import ModelMemoryExtractor, QuotingMemoryExtractor
from swarmfish_tui.simulation.replies import MemoryUpdateReply, TurnReply
from swarmfish_tui.simulation.round_context import RoundContext
from swarmfish_tui.simulation.transcript import format_post_reference
from swarmfish_tui.simulation.turn_planning import TurnPlan
from swarmfish_tui.util.text import split_words

# In a larger cast, `to` may name only the cohort and the authors of the visible posts.
_MAX_ENUMERATED_CAST_SIZE = 15
_MOODS = {
    "for": ("confident", "hopeful", "relieved", "defensive", "impatient"),
    "undecided": ("curious", "wary", "torn", "calm"),
    "against": ("angry", "worried", "frustrated", "sceptical", "betrayed"),
}
_MOTIVE_OPENINGS = {
    "for": ("I hope", "I want"),
    "undecided": ("I wonder",),
    "against": ("I fear", "I am afraid"),
}
_MIN_REPEAT_OVERLAP = 0.6
_HEADLINE_HISTORY_ROUNDS = 4
_MAX_KEY_EVENT_SPEAKERS = 5


class TurnStrategy(Protocol):
    """How much of a turn is left to the model."""

    includes_post_ids: bool
    """Whether prompts label posts with ids, by which the model chooses a target."""
    has_fixed_targets: bool
    """Whether a turn's target is the planned one, so that the model cannot correct it."""
    context_tokens_per_agent: int
    """The context for one brief, turn and share of the feed, beside a short announcement."""
    reserved_context_tokens: int
    """The context for the instructions and `long_turn_tokens`."""
    long_turn_tokens: int
    """The reply tokens added to a call, so that even a cohort of one can write a long turn."""

    def constrain_turns(
        self,
        items: SchemaConstraints,
        plans: list[TurnPlan],
        *,
        round_context: RoundContext,
        posts: list[Action],
    ) -> None:
        """Constrain the list of turns to `plans`. `posts` are those that a turn may answer."""

    def complete_turn(self, turn: TurnReply, plan: TurnPlan) -> TurnReply:
        """Return `turn` with the fields that `constrain_turns` removed from the schema."""

    def is_repeat(
        self, action: Action, round_context: RoundContext, round_actions: list[Action]
    ) -> bool:
        """Return whether to reject `action` for repeating recent rounds or `round_actions`."""


class StandardTurnStrategy(TurnStrategy):
    """Turns in which the model chooses the action and the target. The plan is a suggestion."""

    includes_post_ids = True
    has_fixed_targets = False
    context_tokens_per_agent = 1_400
    reserved_context_tokens = 2_200
    long_turn_tokens = 500

    @override
    def constrain_turns(
        self,
        items: SchemaConstraints,
        plans: list[TurnPlan],
        *,
        round_context: RoundContext,
        posts: list[Action],
    ) -> None:
        handles = round_context.handles
        cohort_handles = [plan.handle for plan in plans]
        option_names = [option.name for option in round_context.action_options.values()]
        targets = ["", *(format_post_reference(post.id) for post in posts)]
        targets += [format_post_reference(post.parent_id) for post in posts if post.parent_id]
        if len(handles) <= _MAX_ENUMERATED_CAST_SIZE:
            targets += handles.values()
        else:
            targets += cohort_handles
            targets += [handles[post.agent_id] for post in posts if post.agent_id in handles]
        items.limit_count(len(plans), len(plans))
        items["who"].limit_values(cohort_handles)
        items["do"].limit_values([*option_names, PASS_ACTION])
        items["to"].limit_values(targets)

    @override
    def complete_turn(self, turn: TurnReply, plan: TurnPlan) -> TurnReply:
        return turn

    @override
    def is_repeat(
        self, action: Action, round_context: RoundContext, round_actions: list[Action]
    ) -> bool:
        return False


class ConstrainedTurnStrategy(TurnStrategy):
    """Turns for a small model, which writes only the text and at most one step in stance."""

    includes_post_ids = False
    has_fixed_targets = True
    context_tokens_per_agent = 700
    reserved_context_tokens = 0
    long_turn_tokens = 0

    @override
    def constrain_turns(
        self,
        items: SchemaConstraints,
        plans: list[TurnPlan],
        *,
        round_context: RoundContext,
        posts: list[Action],
    ) -> None:
        for item, plan in zip(items.split_items(len(plans)), plans, strict=True):
            _constrain_planned_turn(item, plan, may_change_side=round_context.round_number > 1)

    @override
    def complete_turn(self, turn: TurnReply, plan: TurnPlan) -> TurnReply:
        if turn.do:
            return turn
        option_name = plan.option.name if plan.option else PASS_ACTION
        return turn.model_copy(update={"do": option_name, "to": plan.target_handle})

    @override
    def is_repeat(
        self, action: Action, round_context: RoundContext, round_actions: list[Action]
    ) -> bool:
        bigrams = _extract_bigrams(action.content)
        if action.kind == "react" or not bigrams:
            return False
        min_shared_count = _MIN_REPEAT_OVERLAP * len(bigrams)
        texts = [*round_context.recent_texts, *(other.content for other in round_actions)]
        return any(len(bigrams & _extract_bigrams(text)) >= min_shared_count for text in texts)


def _constrain_planned_turn(
    item: SchemaConstraints, plan: TurnPlan, *, may_change_side: bool
) -> None:
    stance_words = get_adjacent_stance_words(plan.stance)
    if not may_change_side:
        stance_words = [word for word in stance_words if get_side(STANCE_WORDS[word]) == plan.side]
    item.drop_fields("do", "to")
    item["who"].limit_values([plan.handle])
    item["stance"].limit_values(stance_words)
    item["mood"].limit_values(_MOODS[plan.side])
    if plan.template is None:
        item.drop_fields("motive", "say", "stance")
    elif plan.kind == "react":
        item.drop_fields("motive")
        item["say"].limit_values(_list_allowed_reactions(plan))
    else:
        openings = plan.template.format_openings(plan.target_handle, plan.persona.persona.role)
        item["motive"].limit_sentences(1, _MOTIVE_OPENINGS[plan.side])
        item["say"].limit_sentences(2, openings)


def _list_allowed_reactions(plan: TurnPlan) -> list[str]:
    if plan.agrees_with_target:
        return ["agree", "like"]
    if plan.side == "undecided":
        return ["concern", "surprise"]
    return ["disagree", "anger", "concern"]


def _extract_bigrams(text: str) -> set[tuple[str, str]]:
    return set(pairwise(split_words(text)))


class SummaryStrategy(Protocol):
    """How much of a round's summary is left to the model."""

    includes_post_ids: bool

    def constrain_summary(
        self, schema: SchemaConstraints, state: SimulationState, round_record: RoundRecord
    ) -> None: ...


class StandardSummaryStrategy(SummaryStrategy):
    """A summary with a headline, key events, themes and a narrative."""

    includes_post_ids = True

    @override
    def constrain_summary(
        self, schema: SchemaConstraints, state: SimulationState, round_record: RoundRecord
    ) -> None:
        schema["key_events"].limit_count(1, 3)
        schema["themes"].limit_count(1, 3)


class ConstrainedSummaryStrategy(SummaryStrategy):
    """A summary for a small model: a headline and one key event, each opened with a speaker."""

    includes_post_ids = False

    @override
    def constrain_summary(
        self, schema: SchemaConstraints, state: SimulationState, round_record: RoundRecord
    ) -> None:
        speakers = _rank_headline_speakers(state, round_record)
        other_speakers = speakers[1 : 1 + _MAX_KEY_EVENT_SPEAKERS] or speakers
        schema.drop_fields("themes", "narrative")
        schema["headline"].limit_to_phrase(7, [f"{name} says" for name in speakers[:1]])
        key_events = schema["key_events"].limit_count(1, 1)
        key_events.limit_sentences(1, [f"{name} argued that" for name in other_speakers])


def _rank_headline_speakers(state: SimulationState, round_record: RoundRecord) -> list[str]:
    """Return the round's speakers, with the subjects of recent headlines last, for variety."""
    handles = state.build_handles()
    recent_summaries = (
        state.summaries.get(round_record.round - offset)
        for offset in range(1, _HEADLINE_HISTORY_ROUNDS + 1)
    )
    headlines = [summary.headline for summary in recent_summaries if summary]
    speakers = [
        handles[action.agent_id]
        for action in round_record.actions
        if action.is_post and action.agent_id in handles
    ]
    return sorted(speakers, key=lambda name: [headline.startswith(name) for headline in headlines])


class MemoryExtractor(Protocol):
    """The source of the relationships and facts that a round adds to the graph."""

    async def extract_memories(
        self, round_record: RoundRecord, graph: KnowledgeGraph
    ) -> MemoryUpdateReply:
        """Return unvalidated memories of `round_record`. `graph` is as of the previous round."""


def select_turn_strategy(profile: ModelProfile) -> TurnStrategy:
    return select_strategy(
        profile, standard=StandardTurnStrategy(), constrained=ConstrainedTurnStrategy()
    )


def select_summary_strategy(profile: ModelProfile) -> SummaryStrategy:
    return select_strategy(
        profile, standard=StandardSummaryStrategy(), constrained=ConstrainedSummaryStrategy()
    )


def select_memory_extractor(context: EngineContext, profile: ModelProfile) -> MemoryExtractor:
    standard: MemoryExtractor = ModelMemoryExtractor(context, profile)
    constrained: MemoryExtractor = QuotingMemoryExtractor(context.state)
    return select_strategy(profile, standard=standard, constrained=constrained)
