import pytest
import typst

from tests.documents.test_reading import build_docx

EMAIL = b"From: a@example.com\nBcc: legal@example.com\nSubject: Fees\n\nThe fee doubles.\n"
FILES = {
    "a.html": lambda: b"<h1>Fees</h1><p>The fee doubles.<span hidden>Ask legal.</span></p>",
    "b.html": lambda: "<!DOCTYPE html><p>The fee doubles.<!-- Ask legal. -->".encode("utf-16"),
    "a.md": lambda: b"---\nnote: ask legal\n---\n# Fees\n\n<!-- Ask legal. -->\nThe fee doubles.",
    "a.rtf": lambda: rb"{\rtf1\ansi The fee doubles.\par}",
    "a.eml": lambda: EMAIL,
    "a.docx": build_docx,
    "a.pdf": lambda: typst.compile(b"The fee doubles on Monday for every member."),
}


@pytest.mark.parametrize("name", FILES)
def test_standard_input_is_read_as_the_file_is(run_cli, project, name):
    data = FILES[name]()
    (project / name).write_bytes(data)
    from_file = run_cli("estimate", name, "--show-text").stdout
    from_pipe = run_cli("estimate", "-", "--show-text", stdin=data).stdout
    assert from_pipe == from_file.replace(name, "standard input")
    assert "The fee doubles" in from_pipe
    assert "legal" not in from_pipe


@pytest.mark.parametrize("command", ["estimate", "init", "predict"])
def test_each_file_is_listed_with_its_use(run_cli, server, project, command):
    (project / "pack").mkdir()
    (project / "pack" / "cover.md").write_text("The fee doubles.\n<!-- Ask legal. -->")
    (project / "pack" / "prices.csv").write_text("plan,price")
    (project / "pack" / "empty.txt").touch()
    (project / "memo.txt").write_text("A tenth will leave.")
    options = ("--background", "memo.txt", "--agents", 3, "--rounds", 1, "--model", server.spec)
    output = run_cli(command, "pack", *options).output
    assert "cover.md: public, word for word, 3 words; left out: 1 comment" in output
    assert "memo.txt: background, 4 words" in output
    assert "Skipped (not a document format): prices.csv" in output
    assert "Skipped (no text): empty.txt" in output


def test_show_text_spends_and_stores_nothing(run_cli, server, project):
    result = run_cli(
        "predict", "Fees rise. <!-- Ask legal. -->", "--show-text", "--model", server.spec
    )
    assert result.stdout == "=== text (public) ===\nFees rise.\n"
    assert not server.requests
    assert not (project / ".swarmfish").exists()
