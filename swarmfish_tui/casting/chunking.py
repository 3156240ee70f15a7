"""Splitting the seed into episodes, and grouping episodes into chunks that fit a prompt."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from swarmfish_tui.config.models import GraphSettings
from swarmfish_tui.domain.graph import Episode
from swarmfish_tui.domain.scenario import Seed
from swarmfish_tui.util.text import count_tokens

_PASSAGE_LABEL_TOKENS = 4


def split_into_episodes(seed: Seed, settings: GraphSettings) -> list[Episode]:
    """Split each announcement document into overlapping episodes, numbered from `seed-1`."""
    episodes: list[Episode] = []
    for document in seed.announcement:
        for overlap, passage in _split_text(document.text, settings):
            episode = Episode(
                id=f"seed-{len(episodes) + 1}",
                source=document.name,
                content=overlap + passage,
                overlap=len(overlap),
                sources=list(document.sources),
            )
            episodes.append(episode)
    return episodes


def _split_text(text: str, settings: GraphSettings) -> Iterator[tuple[str, str]]:
    """Yield (overlap, passage) pairs. The overlap is the whole words before the passage."""
    from semchunk.semchunk import chunk  # Slow to import, and estimates do not need it.

    passage_size = settings.chunk_size - settings.chunk_overlap
    spans: Any = chunk(text, passage_size, token_counter=len, memoize=False, offsets=True)[1]
    for start, end in spans:
        overlap = text[max(0, start - settings.chunk_overlap) : start]
        if " " in overlap:
            overlap = overlap.partition(" ")[2]
        yield overlap, text[start:end]


def group_passages[T](
    items: Iterable[T], max_tokens: int, get_text: Callable[[T], str]
) -> list[list[T]]:
    """Group consecutive `items` within `max_tokens`. An oversized item gets its own group."""
    groups: list[list[T]] = []
    used_tokens = 0
    for item in items:
        token_count = count_tokens(get_text(item)) + _PASSAGE_LABEL_TOKENS
        if not groups or used_tokens + token_count > max_tokens:
            groups.append([])
            used_tokens = 0
        groups[-1].append(item)
        used_tokens += token_count
    return groups


def group_into_chunks(episodes: list[Episode], max_tokens: int) -> list[list[Episode]]:
    return group_passages(episodes, max_tokens, lambda episode: episode.passage)


def build_opening_excerpt(episodes: list[Episode], max_tokens: int) -> str:
    """Return the leading passages that fit in `max_tokens`."""
    return "\n".join(episode.passage for episode in group_into_chunks(episodes, max_tokens)[0])


def build_sampled_excerpt(episodes: list[Episode], max_tokens: int) -> str:
    """Return the opening and evenly spaced later passages, each in half of `max_tokens`."""
    opening = group_into_chunks(episodes, max_tokens // 2)[0]
    remainder = episodes[len(opening) :]
    stride = 1 + sum(count_tokens(episode.passage) for episode in remainder) * 2 // max_tokens
    lines = [episode.passage for episode in opening]
    lines += [f"[...] {episode.passage}" for episode in remainder[::stride]]
    return "\n".join(lines)
