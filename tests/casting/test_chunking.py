"""Splitting a seed into episodes, chunks and excerpts."""

import pytest

from swarmfish_tui.casting.chunking import (
    build_opening_excerpt,
    build_sampled_excerpt,
    group_into_chunks,
    split_into_episodes,
)
from swarmfish_tui.config.models import GraphSettings
from swarmfish_tui.domain.graph import Episode
from swarmfish_tui.domain.scenario import Document, Seed
from swarmfish_tui.util.text import count_tokens

TEXT = " ".join(f"Clause {index} sets a fee." for index in range(40))
# Each passage costs 10 tokens, and 14 with its label.
EPISODES = [Episode(content=f"{index:02}".ljust(35, ".")) for index in range(20)]


def split_documents(*documents, chunk_overlap=20):
    settings = GraphSettings(chunk_size=100, chunk_overlap=chunk_overlap)
    return split_into_episodes(Seed(announcement=list(documents), background=[]), settings)


@pytest.mark.parametrize("chunk_overlap", [0, 20, 50])
def test_passages_cover_the_text_exactly_once(chunk_overlap):
    episodes = split_documents(Document("a", TEXT), chunk_overlap=chunk_overlap)
    assert " ".join(episode.passage for episode in episodes) == TEXT
    assert max(len(episode.content) for episode in episodes) <= 100


def test_an_overlap_starts_at_a_word_boundary():
    for episode in split_documents(Document("a", TEXT))[1:]:
        assert episode.overlap > 0
        assert f" {episode.content}" in TEXT


def test_episodes_are_numbered_across_documents():
    episodes = split_documents(Document("a", "First."), Document("b", "Second.", ["https://b"]))
    assert [episode.id for episode in episodes] == ["seed-1", "seed-2"]
    assert [episode.source for episode in episodes] == ["a", "b"]
    assert [episode.sources for episode in episodes] == [[], ["https://b"]]
    assert episodes[1].overlap == 0


@pytest.mark.parametrize(
    ("max_tokens", "expected_sizes"),
    [(1, [1] * 5), (27, [1] * 5), (28, [2, 2, 1]), (70, [5])],
)
def test_chunks_are_filled_up_to_max_tokens(max_tokens, expected_sizes):
    chunks = group_into_chunks(EPISODES[:5], max_tokens)
    assert [len(chunk) for chunk in chunks] == expected_sizes
    assert [episode for chunk in chunks for episode in chunk] == EPISODES[:5]


def test_the_opening_excerpt_is_the_first_chunk():
    assert build_opening_excerpt(EPISODES, 28) == f"{EPISODES[0].passage}\n{EPISODES[1].passage}"


def test_the_sampled_excerpt_includes_late_passages():
    excerpt = build_sampled_excerpt(EPISODES, 100)
    lines = excerpt.splitlines()
    assert lines[:3] == [episode.passage for episode in EPISODES[:3]]
    assert lines[3:] == [f"[...] {episode.passage}" for episode in EPISODES[3::4]]
    assert count_tokens(excerpt) <= 100
