import pytest

from swarmfish_tui.analysis.search import SearchIndex, extract_terms, has_term

INFLECTIONS = [
    ("policy", "policies"),
    ("running", "run"),
    ("fees", "fee"),
    ("using", "use"),
    ("taxes", "tax"),
    ("possibility", "possible"),
    ("dying", "dying"),
    ("Café", "cafe"),
]


@pytest.mark.parametrize(("first", "second"), INFLECTIONS)
def test_inflections_match_in_both_directions(first, second):
    assert SearchIndex([f"The {second}."]).search(first, 1)
    assert SearchIndex([f"The {first}."]).search(second, 1)
    assert has_term(second, extract_terms(first)[0])


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("subscr", "subscription", True),
        ("Preis", "Preiserhöhung", True),
        ("涨价", "车票涨价了", True),
        ("car", "carbon", False),
        ("rate", "separate", False),
        ("policy", "police", False),
    ],
)
def test_only_a_long_term_matches_as_a_prefix(query, text, expected):
    assert bool(SearchIndex([text]).search(query, 1)) == expected


def test_rarer_terms_rank_higher():
    texts = ["toll road", "toll fare", "bus lane", ""]
    assert [index for index, _ in SearchIndex(texts).search("toll bus", 9)] == [2, 0, 1]
