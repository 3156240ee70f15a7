import asyncio
import errno
import json
import os
import tempfile
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from swarmfish_tui import Workspace
from swarmfish_tui.domain.errors import FileWriteError
from tests.conftest import TOPIC
from tests.helpers import (
    assert_files_consistent,
    assert_no_step_billed_twice,
    get_simulation_directory,
    snapshot_directory,
)


@pytest.fixture
def directory(run_cli, server, project):
    run_cli("init", TOPIC, "--agents", 3, "--rounds", 3, "--model", server.spec)
    run_cli("run")
    return get_simulation_directory(project)


@pytest.mark.parametrize("name", ["actions.jsonl", "journal.jsonl"])
def test_a_truncated_last_line_is_reported_and_repaired(run_cli, directory, name):
    (directory / name).write_bytes((directory / name).read_bytes()[:-25])
    assert name.partition(".")[0] in run_cli("run", "--more", 1).stderr
    assert_files_consistent(directory, rounds=4, agents=3)
    assert_no_step_billed_twice(directory)


@pytest.mark.parametrize("damage", [b'{"round": 2, "act', b"", b"[]", b'{"round": 2}', b"\xff\xfe"])
def test_a_corrupt_round_is_reported_without_changing_files(run_cli, directory, damage):
    (directory / "rounds" / "round-2.json").write_bytes(damage)
    before = snapshot_directory(directory)
    assert "round-2.json is damaged" in run_cli("run", "--more", 1, code=2).stderr
    assert snapshot_directory(directory) == before


def test_removed_rounds_are_rebuilt_without_model_calls(run_cli, server, directory):
    log = (directory / "actions.jsonl").read_bytes()
    request_count = len(server.requests)
    (directory / "rounds" / "round-2.json").unlink()
    assert "round-2.json is damaged (it is missing)" in run_cli("run", code=2).stderr
    (directory / "rounds" / "round-3.json").unlink()
    run_cli("run")
    assert (directory / "actions.jsonl").read_bytes() == log
    assert len(server.requests) == request_count


def test_a_newer_format_is_rejected_and_listed_as_unreadable(run_cli, directory):
    metadata = json.loads((directory / "meta.json").read_text())
    (directory / "meta.json").write_text(json.dumps({**metadata, "format_version": 99}))
    assert "format_version 99" in run_cli("run", code=2).stderr
    assert "unreadable" in run_cli("status").stdout


def test_a_full_disk_stops_resumably(run_cli, directory):
    before = snapshot_directory(directory)
    with mock.patch("os.fsync", side_effect=OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))):
        assert "No space left on device" in run_cli("run", "--more", 1, code=3).stderr
    assert snapshot_directory(directory) == before
    run_cli("run", "--more", 1)
    assert_files_consistent(directory, rounds=4, agents=3)


CRASH_STRATEGY = st.tuples(
    st.integers(1, 25), st.sampled_from(["", "actions.jsonl", "journal.jsonl"]), st.booleans()
)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(CRASH_STRATEGY, max_size=5))
def test_any_sequence_of_commits_crashes_and_resumes_is_consistent(server, tmp_path, crashes):
    async def run_with_crashes(root):
        injected_count = 0
        async with Workspace(root, model=server.spec) as workspace:
            await workspace.create(workspace.draft(TOPIC, agents=3, rounds=4, seed=1))
            for write_count, truncated_file, should_inject in crashes:
                simulation = workspace.open()
                if should_inject:
                    injected_count += bool(simulation.interventions.inject("News"))
                # The disk fails after `write_count` writes.
                with mock.patch(
                    "os.fsync", side_effect=[None] * write_count + [OSError(errno.EIO, "I/O")] * 99
                ):
                    try:
                        await simulation.run()
                    except FileWriteError:
                        with (simulation.path / (truncated_file or "unused")).open("ab") as file:
                            file.write(b'{"half": "a li')
            simulation = workspace.open()
            await simulation.run()
        applied_count = sum(len(item.events) for item in simulation.world.rounds.values())
        assert applied_count + len(simulation.interventions.pending()) == injected_count
        return simulation.path

    directory = asyncio.run(run_with_crashes(tempfile.mkdtemp(dir=tmp_path)))
    assert_files_consistent(directory, rounds=4, agents=3)
    assert_no_step_billed_twice(directory)
