import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.documents.formats import extract_text


@pytest.mark.parametrize(
    ("source", "omission"),
    [
        ("---\nowner: legal: private\ntags:\n  - a\n---\nShown", "front matter"),
        ('+++\nowner = "private"\n+++\nShown', "front matter"),
        ("<!-- private\n\n```\nx\n```\n-->\nShown", "1 comment"),
        ("[//]: # (private\nnote)\nShown", "1 comment"),
        ("[comment]: <> (private)\nShown", "1 comment"),
        ("{>>private\nnote<<}Shown", "1 comment"),
        ("%%\nprivate\n%%\nShown", "1 comment"),
        ("<div hidden><div>a</div>\nprivate</div>\nShown", "hidden text"),
        ("![logo](data:image/png;base64,AAAA)\nShown", "1 image"),
        ("![][a]\n\n[a]: <data:image/png;base64,AAAA>\n\nShown", "1 image"),
    ],
)
def test_hidden_content_is_removed_and_line_numbers_are_kept(project, source, omission):
    (project / "a.md").write_text(source)
    assert Workspace().draft("a.md").seed.text == "Shown"
    extraction = extract_text(source.encode(), ".md", "a.md")
    assert extraction.text == "\n" * source.count("\n") + "Shown"
    assert extraction.omissions == (omission,)


@pytest.mark.parametrize(
    "source",
    [
        "---\nFares rise in May.\n---\nThank you.",
        "---\n\nNote: fares rise.\n\n---",
        "Write `<!-- a -->` or ``%% ` %%`` for a comment.",
        "```html\n<!-- a -->\n\n[//]: # (b)\n```",
        "- Item\n\n  ~~~\n  %% a %%\n  ~~~",
        "Example:\n\n    <!-- a -->",
        "Save 10%% now and 20%% later, if a <!-- b and x < y.",
        "Escaped: \\<!-- a -->",
        "[terms]: #section-2\n![chart][terms] ![map](map.png)",
        '<span title="a hidden fee">Shown</span>',
    ],
)
def test_visible_text_is_unchanged(source):
    extraction = extract_text(source.encode(), ".md", "a.md")
    assert extraction.text == source
    assert extraction.omissions == ()


def test_comment_between_code_spans_is_removed():
    assert extract_text(b"`a`<!-- `b` -->`c`", ".md", "a.md").text == "`a``c`"
