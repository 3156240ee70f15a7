"""Loading team files."""

import pytest

from swarmfish_tui import InputError
from swarmfish_tui.team.definition import load_team


@pytest.mark.parametrize(
    ("text", "expected_prompt", "expected_tools"),
    [
        ("You check.", "You check.", []),
        ("---\ntools: [shell]\n---\nYou check.", "You check.", ["shell"]),
        ("\n--- \ntools: [shell]\n---\n\nOne.\n---\nTwo.\n", "One.\n---\nTwo.", ["shell"]),
    ],
)
def test_the_markdown_body_is_the_prompt(project, text, expected_prompt, expected_tools):
    path = project / "legal.md"
    path.write_text(text)
    member = load_team(path).agents["legal"]
    assert member.prompt == expected_prompt
    assert member.tools == expected_tools


@pytest.mark.parametrize("text", ["---\ntools: [shell]\nYou check.", "--- a\n---\nb: c\n---\nText"])
def test_malformed_front_matter_is_rejected(project, text):
    path = project / "legal.md"
    path.write_text(text)
    with pytest.raises(InputError, match=r"legal\.md: the front matter"):
        load_team(path)
