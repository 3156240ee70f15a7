"""Parsing of backtest cases and of the forecast model's replies."""

import json

import pytest

from swarmfish_tui.domain.errors import InvalidFile
from swarmfish_tui.forecast.backtest.cases import read_cases
from swarmfish_tui.forecast.opinions import OpinionSharesReply, parse_segment_shares
from swarmfish_tui.forecast.probabilities import convert_to_probabilities
from tests.forecast.helpers import build_poll_topics, write_cases

TOPICS = build_poll_topics(2, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encoding_and_blank_lines_do_not_change_the_cases(tmp_path, encoding):
    path = tmp_path / "encoded.jsonl"
    path.write_bytes("\r\n\r\n".join(map(json.dumps, TOPICS)).encode(encoding))
    assert read_cases(path) == read_cases(write_cases(tmp_path / "plain.jsonl", TOPICS))


def test_line_separator_in_a_string_does_not_end_the_line(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text(json.dumps(TOPICS[0] | {"credit": "A\u2028B"}, ensure_ascii=False), "utf-8")
    assert len(read_cases(path)) == 1


@pytest.mark.parametrize(
    "text",
    [json.dumps(TOPICS), json.dumps(TOPICS[0], indent=2), "# Cases", "[" * 200_000],
    ids=["array", "indented", "comment", "nested"],
)
def test_other_formats_are_rejected(tmp_path, text):
    path = tmp_path / "cases.jsonl"
    path.write_text(text)
    with pytest.raises(InvalidFile, match=r"(?s)line 1.*must be JSON Lines"):
        read_cases(path)


def parse_answers(percentages_by_name):
    answers = [{"group": name, "percent": row} for name, row in percentages_by_name.items()]
    return parse_segment_shares(OpinionSharesReply(answers=answers), ["Café", "Bar"], 2)


@pytest.mark.parametrize(
    "answers", [{"bar": [50, 50], "CAFE": [25, 75]}, {"Uno": [1, 3], "Dos": [2, 2]}]
)
def test_segment_shares_match_by_name_or_position(answers):
    assert parse_answers(answers) == [[0.25, 0.75], [0.5, 0.5]]


@pytest.mark.parametrize("percentages", [[], [100], [0, 0], [-1, 50], [101, 0]])
def test_invalid_percentages_are_rejected(percentages):
    with pytest.raises(ValueError, match="must be 2 numbers"):
        parse_answers({"Café": percentages, "Bar": [50, 50]})


def test_missing_segment_is_rejected():
    with pytest.raises(ValueError, match="must cover Café; Bar"):
        parse_answers({"Café": [50, 50], "Pub": [50, 50]})


@pytest.mark.parametrize(
    ("values", "expected"), [([80, 1], [0.8, 0.01]), ([1, 0.6], [1, 0.6]), ([1, 1], [0.01, 0.01])]
)
def test_probabilities_may_be_percentages_or_fractions(values, expected):
    assert convert_to_probabilities(values) == expected
