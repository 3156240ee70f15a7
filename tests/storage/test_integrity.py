import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from swarmfish_tui import InputError, Workspace
from swarmfish_tui.storage.simulation_store import SimulationStore
from swarmfish_tui.tui.state.trends import StanceTrends
from tests.conftest import TOPIC
from tests.helpers import assert_files_consistent, get_simulation_directory, snapshot_directory

# Runs a command that stops itself when it first flushes a file whose name holds argv[1].
STOPPING_COMMAND = """
import os, pathlib, signal, sys
from swarmfish_tui.cli.main import main
replace = pathlib.Path.replace
def stop_and_replace(path, target):
    if sys.argv[1] in path.name:
        os.kill(os.getpid(), signal.SIGSTOP)
    return replace(path, target)
pathlib.Path.replace = stop_and_replace
main(sys.argv[2:])
"""


@pytest.fixture
def directory(run_cli, server, project):
    run_cli("init", TOPIC, "--agents", 3, "--rounds", 3, "--model", server.spec)
    run_cli("run")
    return get_simulation_directory(project)


@pytest.mark.parametrize(
    "name", ["personas/agent-002.json", "graph/entities.json", "rounds/round-3.json"]
)
def test_no_figure_is_computed_without_a_stored_file(run_cli, directory, name):
    (directory / name).unlink()
    before = snapshot_directory(directory)
    assert "completed" not in run_cli("status").stdout
    for command in (["query", "stats"], ["dashboard"]):
        assert Path(name).name in run_cli(*command, code=2).stderr
    assert snapshot_directory(directory) == before


def test_missing_last_rounds_are_listed_as_partial_and_rebuilt(run_cli, server, directory):
    request_count = len(server.requests)
    (directory / "rounds" / "round-3.json").unlink()
    (metadata,) = Workspace().simulations()
    assert metadata.status == "partial"
    assert metadata.rounds_completed == 2
    assert metadata.max_rounds == 3
    run_cli("run")
    assert len(server.requests) == request_count
    assert_files_consistent(directory, rounds=3, agents=3)


def test_stored_stances_are_clamped_for_every_reader(directory):
    path = directory / "rounds" / "round-3.json"
    round_data = json.loads(path.read_text())
    for action in round_data["actions"]:
        action["action"] = {"content": "Yes", "sentiment": 7}
    path.write_text(json.dumps(round_data))
    state = Workspace().open().world
    assert state.get_mean_stance() == 1
    assert StanceTrends(state).get_snapshot(3).mean == 1


def test_a_nan_stance_is_read_as_zero(tmp_path):
    path = tmp_path / "round-1.json"
    path.write_text('{"round": 1, "actions": [{"agent_id": "a", "action": {"sentiment": NaN}}]}')
    round_record = SimulationStore(tmp_path).rounds.read_round(1, path)
    assert round_record.actions[0].stated_stance == 0


def test_delete_holds_the_run_lock_until_the_directory_is_renamed(run_cli, directory, monkeypatch):
    rename = Path.rename

    def rename_if_locked(path, target):
        with (
            pytest.raises(InputError, match="another process"),
            SimulationStore(directory).acquire_run_lock(),
        ):
            pass
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", rename_if_locked)
    Workspace().delete(directory.name)
    assert not list(directory.parent.iterdir())


@pytest.mark.parametrize(
    ("file_name", "command"),
    [
        ("entities.json", ["fork", "--at", "1", "--inject", "News"]),
        ("out.html", ["dashboard", "-o", "out.html"]),
        ("round-4.json", ["run", "--more", "1"]),
    ],
)
def test_temporary_entries_are_removed_only_after_their_process_dies(
    run_cli, project, directory, file_name, command
):
    unrelated = project / ".notes.txt.999999999.tmp"
    unrelated.touch()
    process = subprocess.Popen([sys.executable, "-c", STOPPING_COMMAND, file_name, *command])
    try:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        temporary_paths = set(project.rglob("*.tmp"))
        run_cli("setup")
        run_cli("dashboard", "-o", "first.html")
        assert temporary_paths != {unrelated}
        assert set(project.rglob("*.tmp")) == temporary_paths
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
    run_cli("run")
    run_cli("dashboard", "-o", "second.html")
    assert list(project.rglob("*.tmp")) == [unrelated]


def test_the_previous_releases_idle_drafts_are_removed(run_cli, directory):
    idle, recent = (directory.with_name(f".sim-20270101-000{n}.draft") for n in (1, 2))
    for draft in (idle, recent):
        draft.mkdir()
        (draft / "seed.json").touch()
    os.utime(idle, (0, 0))
    (directory / ".seed.json.999999999.tmp").touch()
    run_cli("run")
    assert not idle.exists()
    assert recent.exists()
    assert list(directory.glob("*.tmp")) == []
