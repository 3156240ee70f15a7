"""The planner: the first round's sub-questions, and follow-ups for what remains unanswered."""

from collections.abc import Sequence

from swarmfish_tui.domain.errors import InvalidReplyError
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.research.context import ResearchContext
from swarmfish_tui.research.replies import FollowUpReply, ResearchPlanReply
from swarmfish_tui.research.strategies import select_planning_strategy
from swarmfish_tui.research.worker_reports import truncate_reports
from swarmfish_tui.util.text import collapse_whitespace

_MAX_LISTED_FILES = 60
_QUESTION_OPENINGS = ("What", "Who", "When", "Why", "How", "Which")
_BASE_REPLY_TOKENS = 100
_REPLY_TOKENS_PER_QUESTION = 90


async def plan_sub_questions(context: ResearchContext, file_names: Sequence[str] = ()) -> list[str]:
    """Return sub-questions: one for each web worker, or search terms for ranking `file_names`."""
    # In files mode `workers` is the number of shards, not of sub-questions.
    exact_count = None if file_names else context.settings.workers
    if exact_count == 1:
        return [context.question]
    context.emit_progress("Planning the research")
    profile = await context.llm.get_profile("research_planner")
    strategy = select_planning_strategy(profile)
    min_count = exact_count or 1
    max_count = exact_count or profile.limits.max_sub_questions

    def constrain_schema(schema: SchemaConstraints) -> None:
        questions = schema["sub_questions"].limit_count(min_count, max_count)
        questions.limit_sentences(1, _QUESTION_OPENINGS)

    def validate_reply(reply: ResearchPlanReply) -> None:
        if len(_deduplicate_questions(reply.sub_questions)) < strategy.get_min_distinct(min_count):
            raise ValueError(f"give {exact_count or 'at least one'} different sub_questions")

    prompt = context.render_prompt(
        "planner",
        exact=exact_count,
        most=max_count,
        files=file_names[:_MAX_LISTED_FILES],
        **profile.template_variables,
    )
    call = ModelCall(
        step="research/plan",
        role="research_planner",
        reply_type=ResearchPlanReply,
        prompt=prompt,
        max_tokens=_BASE_REPLY_TOKENS + _REPLY_TOKENS_PER_QUESTION * max_count,
        constrain_schema=constrain_schema,
        validate_reply=validate_reply,
    )
    reply = await context.llm.bind_pool_member(0).request_reply(call)
    questions = strategy.complete_plan(context.question, reply.sub_questions)
    return _deduplicate_questions(questions)[:max_count]


async def plan_follow_ups(context: ResearchContext) -> list[str]:
    """Return questions about the gaps and contradictions in `context.reports`."""
    context.emit_progress("Looking for gaps and contradictions")
    profile = await context.llm.get_profile("research_planner")
    max_count = profile.limits.max_follow_up_questions

    def build_prompt(token_budget: int) -> Prompt:
        reports = truncate_reports(context.reports, token_budget)
        return context.render_prompt("gaps", reports=reports, most=max_count)

    def constrain_schema(schema: SchemaConstraints) -> None:
        schema["follow_ups"].limit_count(0, max_count).limit_sentences(1, _QUESTION_OPENINGS)

    call = ModelCall(
        step=f"research/gaps/{compute_fingerprint(context.reports)}",
        role="research_planner",
        reply_type=FollowUpReply,
        prompt=build_prompt,
        max_tokens=_BASE_REPLY_TOKENS + _REPLY_TOKENS_PER_QUESTION * max_count,
        constrain_schema=constrain_schema,
    )
    try:
        reply = await context.llm.bind_pool_member(0).request_reply(call)
    except InvalidReplyError as error:
        context.add_note(f"There was no second round: {error}")
        return []
    return _deduplicate_questions(reply.follow_ups)[:max_count]


def _deduplicate_questions(questions: list[str]) -> list[str]:
    texts = map(collapse_whitespace, questions)
    return list({text.casefold(): text for text in texts if text}.values())
