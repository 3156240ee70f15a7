"""Lessons hold nothing private, and reach only providers that may read them."""

import json
import shlex
import subprocess

import pytest

from swarmfish_tui import StoppedEarly, Workspace, events
from swarmfish_tui.domain.lessons import Lesson
from swarmfish_tui.lessons.access import LessonAccess
from swarmfish_tui.llm.spec import parse_spec
from tests.conftest import TOPIC
from tests.fakes.server import ErrorResponse, FakeServer, StreamResponse
from tests.helpers import get_events, patch_replies

MARKER = "ZEBRA"


@pytest.fixture
def other_server():
    with FakeServer() as fake_server:
        yield fake_server


@pytest.fixture
async def source(create_simulation):
    """Return a simulation on `server` from which the lesson mem-001 was derived."""
    simulation = await create_simulation(rounds=1)
    await simulation.review.set_proposition(f"Prices rise for {MARKER}")
    return simulation


def has_received_marker(server):
    return any(MARKER in recorded_request.prompt for recorded_request in server.requests)


def remove_seen_by(project, **changes):
    """Rewrite mem-001 in the format that has no `seen_by`."""
    path = project / ".swarmfish" / "memory" / "mem-001.json"
    stored = json.loads(path.read_text())
    del stored["seen_by"]
    path.write_text(json.dumps({**stored, **changes}))


def write_team(project, **members):
    agents = {
        name: {"prompt": "You help.", "tools": ["memory"], **values}
        for name, values in members.items()
    }
    (project / "team.yaml").write_text(json.dumps({"agents": agents}))


def build_tool_script(*calls):
    """Return a script that makes `calls` in each first tool turn."""

    def generate_response(recorded_request, text):
        if "calls" in (recorded_request.schema or {}).get("properties", {}) and (
            "<tool_results>" not in recorded_request.prompt
        ):
            requests = [{"tool": tool, "input": request} for tool, request in calls]
            return StreamResponse(json.dumps({"calls": requests, "answer": None}))
        return None

    return generate_response


def test_a_lesson_reaches_a_new_provider_only_after_approval(run_cli, server, other_server):
    run_cli("init", TOPIC, "--model", server.spec)
    with Workspace() as workspace:
        simulation = workspace.open()
        workspace.wait(simulation.review.set_proposition(f"Prices rise for {MARKER}"))
        workspace.delete(simulation.id)
    command = ("predict", TOPIC, "--rounds", 1, "--agents", 3, "--model", other_server.spec)
    assert "--approve mem-001" in " ".join(run_cli(*command, "--yes").stderr.split())
    assert not has_received_marker(other_server)
    assert (
        "Approved"
        in run_cli("lessons", "--approve", "mem-001", "--model", other_server.spec).stdout
    )
    run_cli(*command)
    assert has_received_marker(other_server)


@pytest.mark.usefixtures("source")
async def test_a_pool_with_one_new_provider_gets_no_lesson(
    create_simulation, workspace, server, other_server
):
    server.requests.clear()
    pool = f"{server.spec},{other_server.spec}"
    simulation = await create_simulation(play=True, rounds=1, settings={"model": pool})
    await simulation.reports.write()
    assert not has_received_marker(server)
    assert not has_received_marker(other_server)
    notice = next(
        notice for notice in get_events(workspace, events.Notice) if "mem-001" in notice.message
    )
    assert shlex.split(notice.cli_hint)[-2:] == ["--model", pool]
    assert workspace.lessons.store.get_lesson("mem-001").usage_count == 0


@pytest.mark.usefixtures("source")
async def test_stored_lessons_do_not_follow_a_model_change(
    create_simulation, workspace, server, other_server
):
    simulation = await create_simulation(play=True, rounds=1)
    assert list(simulation.meta.lessons) == ["mem-001"]
    server.script = lambda recorded_request, _: (
        ErrorResponse(402, "no credit") if recorded_request.kind == "lead" else None
    )
    with pytest.raises(StoppedEarly):
        await simulation.reports.write()
    workspace.configure({"model": other_server.spec})
    await simulation.reports.write()
    await simulation.reports.ask("Why?")
    fork = await simulation.branches.fork(1, "News.")
    await fork.reports.ask("Why?")
    await simulation.ensemble(1)
    assert other_server.get_requests("lead")
    assert not has_received_marker(other_server)
    assert any(
        "--approve mem-001" in notice.cli_hint for notice in get_events(workspace, events.Notice)
    )


@pytest.mark.usefixtures("source")
async def test_a_team_members_provider_needs_approval(
    create_simulation, workspace, server, other_server, project
):
    simulation = await create_simulation(play=True, rounds=1)
    write_team(project, solo={"model": other_server.spec})
    workspace.configure({"model": None})
    for request in workspace.list_pending_approvals("team.yaml"):
        request.approve()
    other_server.script = build_tool_script(
        ("memory_search", "prices"), ("memory_read", "mem-001"), ("load_skill", "mem-001")
    )
    await simulation.reports.write(team="team.yaml")
    await simulation.reports.ask("Why?", "team.yaml")
    assert any(
        "mem-001 is not approved" in recorded_request.prompt
        for recorded_request in other_server.requests
    )
    assert not has_received_marker(other_server)


async def test_memory_tools_store_nothing_during_a_follow_up(
    create_simulation, workspace, server, project
):
    workspace.lessons.add("Typed by the user")
    simulation = await create_simulation(play=True, rounds=1)
    write_team(project, solo={})
    skill = json.dumps({"purpose": MARKER, "steps": MARKER, "tools": []})
    server.script = build_tool_script(
        ("memory_write", MARKER), ("memory_edit", f"mem-001 {MARKER}"), ("save_skill", skill)
    )
    await simulation.reports.ask(f"What about {MARKER}?", "team.yaml")
    assert len(get_events(workspace, events.ToolCalled)) >= 3
    assert [lesson.content for lesson in workspace.lessons.store.list_lessons()] == [
        "Typed by the user"
    ]


async def test_a_simulation_with_background_yields_no_lesson(
    create_simulation, workspace, server, project
):
    (project / "memo.txt").write_text("The buyer is secret.")
    simulation = await create_simulation(rounds=1, background=[project / "memo.txt"])
    await simulation.review.remove("agent-002")
    await simulation.run()
    server.script = patch_replies(
        "review", lambda reply, _: reply.update(passes=False, problem="vague")
    )
    await simulation.reports.write()
    simulation.predictions.resolve("pred-1", happened=True)
    write_team(project, solo={})
    server.script = build_tool_script(("memory_write", MARKER))
    await simulation.reports.write(team="team.yaml")
    assert workspace.lessons.store.list_lessons() == []


@pytest.mark.parametrize("state", ["intact", "deleted", "seed", "notes", "typed"])
async def test_a_lesson_without_seen_by_is_checked_against_its_source(
    source, create_simulation, workspace, server, other_server, project, state
):
    remove_seen_by(project, **({"source": "user@2026-01-01"} if state == "typed" else {}))
    if state == "deleted":
        workspace.delete(source.id)
    elif state == "notes":
        source.store.update_metadata(source.meta, background_notes="Secret.")
    elif state == "seed":
        path = source.path / "seed.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), "background": [{"text": "x"}]}))
    server.requests.clear()
    await create_simulation()
    await create_simulation(settings={"model": other_server.spec})
    assert has_received_marker(server) == (state in ("intact", "typed"))
    assert has_received_marker(other_server) == (state == "typed")
    assert MARKER in workspace.lessons.store.get_lesson("mem-001").content


def test_approval_covers_one_text_at_one_address(project):
    lesson = Lesson(id="mem-001", content="Text", seen_by=[])
    assert LessonAccess(project, [parse_spec("local")]).is_permitted(lesson)
    access = LessonAccess(project, [parse_spec("haiku")])
    for request in access.get_missing_approvals(lesson):
        request.approve()
    assert access.is_permitted(lesson)
    assert not access.is_permitted(lesson.model_copy(update={"content": "Other text"}))
    assert not access.is_permitted(lesson.model_copy(update={"steps": "New steps"}))
    assert not LessonAccess(project, [parse_spec("claude-cli")]).is_permitted(lesson)


def test_git_ignores_new_and_existing_lessons(run_cli, project):
    def is_ignored():
        command = ["git", "check-ignore", "-q", ".swarmfish/memory/mem-001.json"]
        return subprocess.run(command, check=False).returncode == 0

    subprocess.run(["git", "init", "-q"], check=True)
    run_cli("lessons", "--add", "Teachers resent rises")
    assert is_ignored()
    (project / ".swarmfish" / ".gitignore").write_text("simulations/\n")
    run_cli("lessons")
    assert is_ignored()
