"""Suggesting events that the user could inject."""

import secrets

from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.limiter import CallPriority
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.simulation.replies import EventSuggestionsReply

_SUGGESTION_COUNT = 3
_MAX_LISTED_AGENTS = 15
_MAX_RECENT_ITEMS = 5
_REPLY_TOKENS = 400


async def suggest_events(context: EngineContext) -> list[str]:
    """Ask the model for news that could come next. Every call gives new suggestions."""
    state = context.state
    headlines = [summary.headline for summary in state.summaries.values() if summary.headline]
    prompt = context.render_prompt(
        "twists.md",
        await context.llm.get_profile("interaction"),
        cast=[persona.name for persona in state.personas.values()][:_MAX_LISTED_AGENTS],
        headlines=headlines[-_MAX_RECENT_ITEMS:],
        used=[item.event for item in state.get_events()[-_MAX_RECENT_ITEMS:]],
    )
    call = ModelCall(
        step=f"twists/{secrets.token_hex(4)}",
        role="interaction",
        reply_type=EventSuggestionsReply,
        prompt=prompt,
        max_tokens=_REPLY_TOKENS,
        constrain_schema=_constrain_schema,
        is_creative=True,
        priority=CallPriority.USER_WAITING,
    )
    reply = await context.llm.request_reply(call)
    return reply.events[:_SUGGESTION_COUNT]


def _constrain_schema(schema: SchemaConstraints) -> None:
    schema["events"].limit_count(_SUGGESTION_COUNT, _SUGGESTION_COUNT).limit_sentences(1)
