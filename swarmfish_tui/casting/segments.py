"""Creating the public, from the scenario's segments or from segments that the model proposes."""

from swarmfish_tui.casting.replies import SegmentListReply
from swarmfish_tui.casting.strategies import select_casting_strategy
from swarmfish_tui.domain.errors import InvalidReplyError
from swarmfish_tui.domain.events import Notice, Progress
from swarmfish_tui.domain.public import PublicPopulation, Segment
from swarmfish_tui.domain.saved_cast import SavedCast
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.storage.public import save_public
from swarmfish_tui.util.text import (
    collapse_whitespace,
    normalize_text,
    strip_controls,
    truncate_text,
)

_BASE_REPLY_TOKENS = 60
_REPLY_TOKENS_PER_SEGMENT = 90
_MAX_NAME_LENGTH = 100
_MAX_DESCRIPTION_LENGTH = 400


async def create_public(context: EngineContext, saved_cast: SavedCast | None = None) -> None:
    """Create and save the public, unless `forecast.crowd_size` is 0 or the reply is invalid."""
    state = context.state
    crowd_size = context.config.forecast.crowd_size
    if not crowd_size:
        return
    segments = state.meta.scenario.segments
    is_given = bool(segments)
    if saved_cast and not segments:
        segments = saved_cast.segments
        is_given = saved_cast.has_user_segments
    try:
        segments = segments or await _request_segments(context)
    except InvalidReplyError as error:
        advice = "There is no public, unless you give its segments."
        cli_hint = "Use `swarmfish-tui public --segments`."
        context.emit_event(Notice(f"{error}. {advice}", "warning", cli_hint=cli_hint))
        return
    state.public = PublicPopulation(
        segments=segments, size=crowd_size, seed=state.meta.seed, given=is_given
    )
    save_public(context.store, state.public)


async def _request_segments(context: EngineContext) -> list[Segment]:
    context.emit_event(Progress("segments", "Dividing up the public"))
    profile = await context.llm.get_profile("persona_generation")
    strategy = select_casting_strategy(profile)
    settings = context.config.forecast
    max_count = min(settings.max_segments, profile.limits.max_segments)

    def constrain_schema(schema: SchemaConstraints) -> None:
        strategy.constrain_segments(schema["audience"].limit_count(1, max_count), max_count)

    def parse_segments(reply: SegmentListReply) -> list[Segment]:
        # A reply that cannot form a public fails validation here, so it is repaired.
        segments = _build_segments(reply, max_count)
        return PublicPopulation(segments=segments, size=settings.crowd_size, seed=0).segments

    population = context.state.meta.scenario.population
    call = ModelCall(
        step="casting/segments",
        role="persona_generation",
        reply_type=SegmentListReply,
        prompt=context.render_prompt("segments.md", profile, most=max_count, population=population),
        max_tokens=_BASE_REPLY_TOKENS + _REPLY_TOKENS_PER_SEGMENT * max_count,
        constrain_schema=constrain_schema,
        validate_reply=parse_segments,
        is_creative=True,
    )
    return parse_segments(await context.llm.request_reply(call))


def _build_segments(reply: SegmentListReply, max_count: int) -> list[Segment]:
    """Return up to `max_count` segments with distinct names. Raise ValueError if none is valid."""
    for item in reply.audience:
        # A small model writes names in the style of JSON keys.
        item.name = item.name.replace("_", " ").strip()
    valid_items = {
        normalize_text(item.name): item
        for item in reply.audience
        if item.name and 0 < item.percent <= 100
    }
    if not valid_items:
        raise ValueError("each of `audience` needs a name, and a percent from 1 to 100")
    segments: dict[str, Segment] = {}
    for position, item in enumerate(list(valid_items.values())[:max_count], 1):
        name = truncate_text(collapse_whitespace(strip_controls(item.name)), _MAX_NAME_LENGTH)
        if normalize_text(name) in segments:  # Distinct names can be equal after truncation.
            name = f"{name} ({position})"
        segments[normalize_text(name)] = Segment(
            name=name,
            share=item.percent,
            description=truncate_text(item.description, _MAX_DESCRIPTION_LENGTH),
        )
    return list(segments.values())
