"""The digest of a long seed: the gist of every chunk, and key passages quoted verbatim."""

from itertools import batched

from swarmfish_tui.analysis.search import SearchIndex
from swarmfish_tui.casting.replies import ChunkExtraction
from swarmfish_tui.domain.graph import Episode
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.util.concurrency import gather_with_limit
from swarmfish_tui.util.containers import interleave_round_robin
from swarmfish_tui.util.text import count_tokens, remove_unfinished_sentence, truncate_to_tokens

_QUOTE_MARKUP_TOKENS = 3
_MAX_CONDENSE_INPUT_TOKENS = 8_000
_CONDENSE_INSTRUCTION_TOKENS = 200


async def write_digest(
    context: EngineContext,
    extractions: list[ChunkExtraction],
    *,
    max_tokens: int,
    verbatim_text: str,
) -> str:
    """Digest `extractions` within `max_tokens`, omitting the passages in `verbatim_text`."""
    episodes = [
        episode
        for extraction in extractions
        for episode in extraction.episodes
        if episode.passage not in verbatim_text
    ]
    full_text = "\n".join(episode.passage for episode in episodes)
    if not full_text or count_tokens(full_text) <= max_tokens:
        return full_text
    gists = [extraction.reply.gist for extraction in extractions]
    summary = await _condense_gists(context, gists, max_tokens // 3)
    ranked = _rank_episodes(episodes, extractions, context.state.meta.prediction_question)
    candidates = [episode for episode in ranked if episode.passage not in verbatim_text]
    quoted_ids = _select_quoted_ids(candidates, max_tokens - count_tokens(summary))
    passages = [episode.passage for episode in episodes if episode.id in quoted_ids]
    return context.llm.templates.render_text("digest.md", gists=summary, passages=passages)


def _rank_episodes(
    episodes: list[Episode], extractions: list[ChunkExtraction], question: str
) -> list[Episode]:
    """Return the first episode, then matches for `question` interleaved with key passages."""
    search_index = SearchIndex([episode.passage for episode in episodes])
    matches = [episodes[index] for index, _ in search_index.search(question, len(episodes) // 4)]
    rankings = [matches, *(extraction.key_passages for extraction in extractions)]
    return [episodes[0], *interleave_round_robin(rankings)]


def _select_quoted_ids(candidates: list[Episode], token_budget: int) -> set[str]:
    """Select `candidates` in order, skipping any that exceeds the remaining `token_budget`."""
    quoted_ids = set()
    for episode in candidates:
        token_count = count_tokens(episode.passage) + _QUOTE_MARKUP_TOKENS
        if episode.id not in quoted_ids and token_count <= token_budget:
            quoted_ids.add(episode.id)
            token_budget -= token_count
    return quoted_ids


async def _condense_gists(context: EngineContext, gists: list[str], max_tokens: int) -> str:
    """Merge `gists` in groups, repeatedly, until their concatenation fits in `max_tokens`."""
    profile = await context.llm.get_profile("entity_extraction")
    input_budget = min(
        _MAX_CONDENSE_INPUT_TOKENS,
        profile.get_prompt_budget(max_tokens) - _CONDENSE_INSTRUCTION_TOKENS,
    )

    async def merge_group(group: list[str]) -> str:
        call = ModelCall(
            step=f"casting/digest/{compute_fingerprint(group)}",
            role="entity_extraction",
            reply_type=str,
            prompt=context.render_prompt(
                "condense.md", profile, notes=group, words=max_tokens // 2
            ),
            max_tokens=max_tokens,
        )
        return remove_unfinished_sentence(await context.llm.request_reply(call))

    while (token_count := count_tokens(" ".join(gists))) > max_tokens and len(gists) > 1:
        group_size = max(2, input_budget * len(gists) // token_count)
        groups = batched(gists, group_size, strict=False)
        gists = await gather_with_limit(merge_group(list(group)) for group in groups)
    return truncate_to_tokens(" ".join(gists), max_tokens * 3 // 2)
