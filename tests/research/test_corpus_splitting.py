"""Splitting a corpus into passages and shards."""

import pytest

from swarmfish_tui.documents.corpus import TextFile
from swarmfish_tui.research.passages import split_into_passages
from swarmfish_tui.research.shards import get_line_ranges, split_into_shards


def build_passages(line_count):
    """Return one passage of 10 characters for each line."""
    return split_into_passages([TextFile("a.txt", ["x" * 10] * line_count)], 10, by_sentence=False)


def test_a_sentence_keeps_the_lines_that_it_spans():
    lines = ["", "Gulls nest on the north pier all summer. From May the", "fare is 7 pounds."]
    (passage,) = split_into_passages([TextFile("a.md", lines)], 200, by_sentence=True)
    assert [str(snippet.source) for snippet in passage.parts] == ["a.md:2", "a.md:2-3"]


def test_a_long_line_is_split_at_spaces():
    passages = split_into_passages(
        [TextFile("a.txt", ["one two three four"])], 10, by_sentence=False
    )
    assert [passage.text for passage in passages] == ["one two ", "three four"]


def test_a_markdown_heading_starts_a_passage():
    lines = ["# Fares", "x" * 30, "# Piers", "y"]
    passages = split_into_passages([TextFile("a.md", lines)], 100, by_sentence=False)
    assert [passage.heading for passage in passages] == ["Fares", "Piers"]


@pytest.mark.parametrize(
    ("max_characters", "min_count", "expected_sizes"),
    [(100, 1, [6]), (100, 3, [2, 2, 2]), (40, 1, [3, 3]), (100, 9, [1] * 6)],
)
def test_shards_have_similar_sizes(max_characters, min_count, expected_sizes):
    shards = split_into_shards(build_passages(6), max_characters, min_count)
    assert [len(shard) for shard in shards] == expected_sizes


def test_line_ranges_exclude_the_passages_that_a_shard_omits():
    passages = build_passages(5)
    ranges = get_line_ranges([passages[4], passages[0], passages[1]])
    assert [str(reference) for reference in ranges] == ["a.txt:1-2", "a.txt:5"]
