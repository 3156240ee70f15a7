"""What a default export may contain, and which files it may replace."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.domain.errors import ApprovalNeeded
from swarmfish_tui.domain.stance import format_stance, get_side
from tests.analysis import runs
from tests.conftest import TOPIC
from tests.export.helpers import EXPORT_COMMANDS, read_export_text, write_approved_run
from tests.helpers import get_simulation_directory


@pytest.fixture
def run_export(run_cli, project):
    def run_export(command, *options):
        (project / "out").unlink(missing_ok=True)
        run_cli(*command.split(), "-o", "out", *options)
        return read_export_text(project / "out")

    return run_export


@pytest.mark.parametrize("command", ["dashboard", "pdf", "export"])
def test_interviews_are_exported_only_with_include_private(project, run_export, command):
    write_approved_run(project, runs.build_toll_run())
    default_text = run_export(command)
    private_text = run_export(command, "--include-private")
    for message in ("Why the change?", "The fares did it."):
        assert message not in default_text
        assert message in private_text


@pytest.mark.parametrize("command", EXPORT_COMMANDS)
def test_events_and_user_posts_are_labelled(project, run_export, command):
    files = runs.build_toll_run()
    files["rounds/round-1.json"]["actions"][0]["model"] = "user"
    write_approved_run(project, files)
    text = run_export(command)
    assert "scripted by the author" in re.sub("</text><text[^>]*>", " ", text)
    assert "Fares double" in text
    assert all("Hypothetical" in prefix[-50:] for prefix in text.split("Fares double")[:-1])


@pytest.mark.parametrize("command", ["dashboard", "pdf"])
def test_banner_separates_the_draft_from_the_event(project, run_export, command):
    write_approved_run(project, runs.build_toll_run() | {"report.md": "Cy turned [event-1]."})
    text = run_export(command)
    expected = [
        "Simulated, not a poll",
        "The draft alone, after round 1",
        "+0.10 → +0.10",
        "With the hypothetical event, after round 2",
        "+0.10 → −0.20",
        "hypothetical event-1",
    ]
    indexes = [text.index(phrase) for phrase in expected]
    assert indexes == sorted(indexes)


@pytest.mark.parametrize("command", ["dashboard", "pdf"])
def test_outdated_report_is_excluded_until_rewritten(run_cli, server, project, run_export, command):
    run_cli("predict", TOPIC, "--rounds", 1, "--agents", 4, "--model", server.spec)
    assert "Citations traced" in run_export(command)
    run_cli("run", "--more", 1)
    assert f"report {get_simulation_directory(project).name}" in run_cli(command).stderr
    text = run_export(command)
    assert "Citations traced" not in text
    assert "after round 2" in text
    run_cli("report")
    assert "Citations traced" in run_export(command)


@pytest.mark.parametrize(("model", "is_included"), [("", True), ("test-model", False)])
def test_plugin_report_is_excluded_after_new_rounds(project, run_export, model, is_included):
    files = runs.build_legacy_run() | {"report.md": "Plugin verdict"}
    for action in files["rounds/round-1.json"]["actions"]:
        action["model"] = ""
    files["rounds/round-3.json"]["actions"][0]["model"] = model
    runs.write_run(project, files)
    assert ("Plugin verdict" in run_export("dashboard")) == is_included


@pytest.mark.parametrize("command", ["dashboard", "pdf"])
def test_stored_lessons_are_dropped(project, run_export, command):
    report = "Lead\n\n## 7. Lecciones\n\n- mem\\-001: Removed Acme\n\n## Method\n\n- Kept item"
    write_approved_run(project, runs.build_toll_run() | {"report.md": report})
    text = run_export(command)
    assert "Acme" not in text
    assert "Lecciones" not in text
    assert "Kept item" in text


@pytest.mark.parametrize("command", EXPORT_COMMANDS)
def test_output_replaces_only_an_export_of_the_same_type(run_cli, project, command):
    write_approved_run(project, runs.build_toll_run())
    draft = project / "draft.md"
    draft.write_text("My draft")
    assert "not replaced" in run_cli(*command.split(), "-o", draft, code=2).stderr
    assert draft.read_text() == "My draft"
    (project / "out").touch()
    run_cli(*command.split(), "-o", "out")
    run_cli(*command.split(), "-o", "out")
    run_cli("export" if command == "svg" else "svg", "-o", "out", code=2)


@pytest.mark.parametrize("command", EXPORT_COMMANDS)
def test_simulation_cast_with_background_needs_approval(run_cli, project, command):
    runs.write_run(project, runs.build_toll_run())
    result = run_cli(*command.split(), "--yes", code=2)
    assert f"config --approve {runs.SIM_ID}" in result.stderr
    assert not result.stdout
    assert "background" in run_cli("config", "--approve", runs.SIM_ID).stdout
    run_cli(*command.split())


@pytest.mark.parametrize("evidence", ["notes", "entities"])
def test_fork_of_background_simulation_needs_approval(run_cli, project, evidence):
    files = runs.build_toll_run()
    if evidence == "notes":
        files["graph/entities.json"] = files["graph/entities.json"][:3]
    else:
        files["meta.json"]["background_notes"] = ""
    write_approved_run(project, files)
    fork_id = json.loads(run_cli("fork", "--at", 1, "--no-run", "--json").stdout)["sim_id"]
    with pytest.raises(ApprovalNeeded):
        Workspace().open(fork_id).exports.graph_text()


def test_terminal_prompts_for_approval_once(run_cli, project, monkeypatch):
    monkeypatch.setattr(CommandContext, "can_prompt", True)
    directory = runs.write_run(project, runs.build_toll_run())
    run_cli("svg", "--yes", stdin="n\n", code=2)
    assert not (directory / "graph.svg").exists()
    assert "background" in run_cli("svg", stdin="y\n").stderr
    assert not run_cli("export").stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="requires /dev/full")
def test_full_standard_output_gives_one_error_line(project):
    write_approved_run(project, runs.build_toll_run())
    command = [sys.executable, "-m", "swarmfish_tui", "graph", "export"]
    with Path("/dev/full").open("w") as full_device:
        result = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE, text=True)
    assert result.returncode != 0
    assert len(result.stderr.splitlines()) == 1
    assert "standard output" in result.stderr


@pytest.mark.parametrize("decimals", [1, 2])
def test_displayed_stance_is_on_the_same_side(decimals):
    for thousandths in range(-1000, 1001):
        stance = thousandths / 1000
        assert get_side(float(format_stance(stance, decimals))) == get_side(stance)
