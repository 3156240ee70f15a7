"""The pure functions behind the screens, dialogs and widgets."""

import pytest

from swarmfish_tui.domain.actions import ChatMessage
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.tui.dialogs.form import parse_whole_number
from swarmfish_tui.tui.dialogs.persona import parse_stance
from swarmfish_tui.tui.screens.interview import group_exchanges
from swarmfish_tui.tui.screens.report import find_source_text, link_citations
from swarmfish_tui.tui.widgets.path_input import complete_path, split_paths
from swarmfish_tui.tui.widgets.result_table import allocate_column_widths


@pytest.mark.parametrize(
    ("content_widths", "available_width", "expected"),
    [([5, 8], 40, [5, 8]), ([100, 4, 100], 44, [20, 4, 20]), ([9, 9], 1, [2, 2])],
)
def test_wide_columns_share_the_remaining_width(content_widths, available_width, expected):
    assert allocate_column_widths(content_widths, available_width) == expected


@pytest.mark.parametrize("text", ["", "-1", "1.5", "²", "9" * 9])
def test_parse_whole_number_names_the_invalid_value(text):
    with pytest.raises(InputError, match=f"The round must be a whole number.*{text!r}"):
        parse_whole_number(text, "The round")


@pytest.mark.parametrize("text", ["", "nan", "1.1", "for"])
def test_parse_stance_rejects_values_outside_the_range(text):
    with pytest.raises(InputError):
        parse_stance(text)


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("[act-1-1]", "[↗act-1-1](#act-1-1)"),
        (r"\[act-1-1\]", "[↗act-1-1](#act-1-1)"),
        ("[act-9-9]", "[act-9-9]"),
        ("[fig-1]", "[fig-1](#fig-1)"),
        ("[note]", "[note]"),
    ],
)
def test_link_citations(markdown, expected):
    assert link_citations(markdown, {"act-1-1"}) == expected


@pytest.mark.parametrize(("source_id", "expected"), [("fig-1", " Mean: +0.2"), ("fig-2", None)])
def test_find_source_text_uses_the_last_link(source_id, expected):
    markdown = "See [fig-1](#fig-1).\n\n- [fig-1](#fig-1) Mean: \\+0.2"
    assert find_source_text(markdown, source_id) == expected


def test_repeated_question_to_one_agent_starts_a_new_exchange():
    history = [
        ChatMessage.model_construct(agent_id=agent_id, role=role, content=content, round=1)
        for agent_id in ("a", "b", "a")
        for role, content in (("user", "Why?"), ("agent", "Because."))
    ]
    assert [list(exchange.answers) for exchange in group_exchanges(history)] == [["a", "b"], ["a"]]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("dra", "drafts/"),
        ("drafts/", "drafts/launch.md"),
        ("drafts/.", "drafts/.hidden"),
        ("a.md, dra", "a.md, drafts/"),
        ("missing/", None),
        ("~no-such-user/", None),
    ],
)
def test_complete_path(project, value, expected):
    (project / "drafts").mkdir()
    (project / "drafts" / "launch.md").touch()
    (project / "drafts" / ".hidden").touch()
    assert complete_path(value, project) == expected


@pytest.mark.parametrize(
    ("text", "expected"), [(" ", []), ("a, b.md", ["a, b.md"]), ("a, c.md,", ["a", "c.md"])]
)
def test_split_paths_keeps_an_existing_path_with_a_comma(project, text, expected):
    (project / "a, b.md").touch()
    assert split_paths(text, project) == expected
