"""A project stored by the first release opens whole, resumes, and repeats no finished work."""

import hashlib
import json
import tarfile
from pathlib import Path

import pytest

from swarmfish_tui import ApprovalNeeded, Workspace
from tests.compatibility.build_project import PORT, SETTINGS, TOPIC
from tests.helpers import assert_files_consistent, assert_no_step_billed_twice, snapshot_directory


def write_stored_approval(home_directory, meta, url):
    """Write the approval that the first release stored for a simulation's model."""
    request = (
        f"{meta['sim_id']} (made {meta['created_at']})",
        f"send your text to fake at {url}/v1",
    )
    path = home_directory / "approvals" / hashlib.sha256(repr(request).encode()).hexdigest()
    path.parent.mkdir(exist_ok=True)
    path.touch()


@pytest.fixture
async def workspace(project, server, monkeypatch, tmp_path):
    """The stored project, with its model's address replaced by that of `server`."""
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(project)
    for path in project.glob(".swarmfish/simulations/*/meta.json"):
        path.write_text(path.read_text().replace(f":{PORT}/", f":{server.server_port}/"))
        write_stored_approval(tmp_path / "home", json.loads(path.read_text()), server.url)
    monkeypatch.setenv("SWARMFISH_MODEL", server.spec)
    async with Workspace(settings=SETTINGS) as opened:
        yield opened


def open_by_name(workspace, name):
    (meta,) = (meta for meta in workspace.simulations() if meta.scenario_name == name)
    return workspace.open(meta.sim_id)


def test_every_simulation_opens_whole_and_unchanged(workspace, project):
    files_before = snapshot_directory(project)
    metas = workspace.simulations()
    assert len(metas) == 8
    for meta in metas:
        simulation = workspace.open(meta.sim_id)
        stored_actions = (simulation.path / "actions.jsonl").read_text().splitlines()
        assert len(simulation.world.actions) == len(stored_actions) > 0
        assert len(simulation.world.personas) == 3
    assert snapshot_directory(project) == files_before


def test_interviews_predictions_and_lessons_are_kept(workspace):
    simulation = open_by_name(workspace, "finished")
    assert simulation.interviews.history()[0].content == "Why do you care?"
    assert simulation.predictions.list_predictions()[0].happened
    assert [lesson.type for lesson in workspace.lessons.store.list_lessons()] == [
        "correction",
        "outcome",
    ]


async def test_finished_rounds_and_reports_are_not_repeated(workspace, server):
    simulation = open_by_name(workspace, "finished")
    stored_report = simulation.reports.path.read_text()
    await simulation.run()
    assert await simulation.reports.write() == stored_report
    assert not server.requests


async def test_a_poll_is_answered_from_the_journal(workspace, server):
    poll = await open_by_name(workspace, "finished").public.poll("Will you stay?", ["Yes", "No"])
    assert len(poll.agent_answers) == 3
    assert not server.requests


async def test_an_ensemble_reuses_its_runs(workspace, server):
    await open_by_name(workspace, "finished").ensemble(2)
    assert len(workspace.simulations()) == 8
    assert not server.requests


async def test_a_study_reuses_its_stages(workspace, server):
    result = await workspace.studies.run("rewrite", TOPIC)
    assert list(result.stages) == ["draft", "rewrite", "second_draft", "comparison"]
    assert not server.requests


async def test_an_interrupted_run_resumes(workspace, server):
    simulation = open_by_name(workspace, "interrupted")
    await simulation.run(3)
    assert len(server.get_requests("round")) == 2
    assert_files_consistent(simulation.path, rounds=3, agents=3)
    assert_no_step_billed_twice(simulation.path)


def test_a_fork_is_compared_with_its_parent(workspace):
    parent = open_by_name(workspace, "finished")
    assert "A rival cuts its prices" in workspace.compare(parent.id).markdown


def test_an_export_has_the_stored_report_without_its_lessons(workspace):
    simulation = open_by_name(workspace, "finished")
    assert "resent prices" in simulation.reports.read()
    page = simulation.exports.dashboard(show=False).read_text()
    assert "Most will accept it" in page
    assert "resent prices" not in page


async def test_a_cast_made_from_background_needs_approval_to_export(workspace, server):
    simulation = open_by_name(workspace, "background")
    with pytest.raises(ApprovalNeeded):
        simulation.exports.csv()
    await simulation.reports.write()
    assert not any("warehouse" in request.prompt for request in server.requests)
    await simulation.background.check()
    assert "warehouse" in server.get_requests("discrepancies")[0].prompt
    assert json.loads((simulation.path / "seed.json").read_text())["background"]
