"""Scenarios, projects, stored simulations and model output come from other people."""

import json
import os
import shutil
from pathlib import Path

import pytest

from swarmfish_tui.domain.errors import CorruptFileError, InputError
from tests.conftest import TOPIC
from tests.fakes.server import ErrorResponse, FakeServer, StreamResponse
from tests.helpers import get_simulation_directory, patch_replies

SIZE_OPTIONS = ("--agents", 3, "--rounds", 1)


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_project_endpoint_needs_approval_of_its_exact_text(run_cli, server, project):
    config = write_file(project / ".swarmfish" / "config.yaml", f"model: {server.spec}")
    assert (
        f"send your text to fake at {server.url}" in run_cli("init", TOPIC, "--yes", code=2).stderr
    )
    assert json.loads(run_cli("check", "--json", code=2).stdout)[-1]["name"] == "Approval"
    assert not server.requests
    run_cli("config", "--approve")
    run_cli("init", TOPIC, *SIZE_OPTIONS)
    config.write_text(f"model: openai:another@{server.url}/v1")
    run_cli("init", TOPIC, code=2)
    assert not list(project.rglob("approvals"))


@pytest.mark.parametrize(
    ("text", "expected_request"),
    [
        ("seed: Hi\noverrides: {limits: {max_cost: 50}}", "raise the cost cap to $50"),
        ("seed: Hi\noverrides: {limits: {max_unpriced_tokens: 9000000}}", "raise the token cap"),
        ("seed: {path: ../private.txt}", "outside its folder"),
        ("seed: {path: link.txt}", "outside its folder"),
        ("seed: Hi\nbackground: [{path: ../private.txt}]", "outside its folder"),
        ("seed: {type: url, path: 'URL/page'}", "private address"),
    ],
)
def test_scenario_needs_approval_for_extra_access(run_cli, server, project, text, expected_request):
    server.pages["/page"] = (200, {"content-type": "text/plain"}, b"A page")
    scenario = write_file(project / "theirs" / "s.yaml", text.replace("URL", server.url))
    (project / "theirs" / "link.txt").symlink_to(write_file(project / "private.txt", "Private"))
    command = ("init", "theirs/s.yaml", *SIZE_OPTIONS, "--model", server.spec, "--yes")
    assert expected_request in run_cli(*command, code=2).stderr
    assert not server.requests
    assert expected_request in run_cli("config", "--approve", scenario).stdout
    run_cli(*command)
    run_cli("run")


def test_scenario_can_lower_the_cost_cap(run_cli, server, project):
    write_file(project / "low.yaml", "seed: Hi\noverrides: {limits: {max_cost: 0}}")
    assert (
        "cost cap of $0.00"
        in run_cli("init", "low.yaml", "--model", server.anthropic_spec, code=3).stderr
    )


def test_scenario_needs_approval_to_download_a_model(run_cli, project):
    write_file(project / "fetch.yaml", "seed: Hi\noverrides: {model: 'local:acme/huge'}")
    assert "load the model acme/huge" in run_cli("init", "fetch.yaml", "--yes", code=2).stderr


def test_foreign_simulation_needs_approval_before_any_call(run_cli, server, project):
    run_cli("init", TOPIC, *SIZE_OPTIONS, "--model", server.spec)
    shutil.rmtree(Path(os.environ["SWARMFISH_HOME"]) / "approvals")
    sim_id = get_simulation_directory(project).name
    request_count = len(server.requests)
    run_cli("status", sim_id)
    run_cli("run", code=2)
    run_cli("chat", "Mara", "-m", "Hi", code=2)
    assert len(server.requests) == request_count
    run_cli("config", "--approve", sim_id)
    run_cli("run")


def test_stored_models_ignore_later_environment_changes(run_cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    run_cli("init", TOPIC, *SIZE_OPTIONS, "--model", "openai:fake")
    with FakeServer() as hosted:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{hosted.url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", hosted.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-hosted")
        monkeypatch.setenv("SWARMFISH_MODEL", "haiku")
        run_cli("run")
        run_cli("report")
        assert not hosted.requests


def test_api_key_reaches_only_its_provider(run_cli, server, tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "sk-very-secret")
    for model in (server.spec, server.anthropic_spec):
        run_cli("init", TOPIC, *SIZE_OPTIONS, "--model", model)
    assert not any("very-secret" in str(request.headers) for request in server.requests)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    server.key = "sk-very-secret"
    run_cli("init", TOPIC, *SIZE_OPTIONS, "--model", "openai:fake")
    server.script = lambda request, text: ErrorResponse(
        400, f"Bad request from {request.headers['authorization']}"
    )
    assert "very-secret" not in run_cli("run", code=3).output
    assert not any(
        b"very-secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    )


def test_endpoint_url_with_credentials_is_rejected(run_cli):
    assert (
        "plain http(s) URL"
        in run_cli("init", TOPIC, "--model", "openai:x@http://me:pw@127.0.0.1:9", code=2).stderr
    )


HOSTILE_TEXT = "[/oops] [link=x]\x1b]0;title\x07\x1b[2J {{ 7*7 }} ../../x"


def test_markup_and_escape_sequences_are_treated_as_text(run_cli, server, project, tmp_path):
    def insert_hostile_text(request, text):
        if request.kind in ("stakeholders", "framing", "round"):
            return StreamResponse(
                text.replace("Mara Quill", json.dumps(HOSTILE_TEXT)[1:-1]).replace(
                    "The change", json.dumps(HOSTILE_TEXT)[1:-1]
                )
            )
        return StreamResponse(HOSTILE_TEXT) if request.kind == "text" else None

    server.script = insert_hostile_text
    output = run_cli(
        "init", f"{TOPIC} {HOSTILE_TEXT}", *SIZE_OPTIONS, "--model", server.spec
    ).output
    for command in (
        ["inject", HOSTILE_TEXT],
        ["run"],
        ["status"],
        ["status", "sim-"],
        ["chat", "oops", "-m", HOSTILE_TEXT],
        ["report"],
    ):
        output += run_cli(*command).output
    assert "[/oops] [link=x]" in output
    assert "\x1b" not in output
    assert "{{ 7*7 }}" in server.get_requests("round")[0].prompt
    assert not list(tmp_path.rglob("x*"))


async def test_templates_render_in_the_sandbox(create_simulation, project):
    write_file(
        project / ".swarmfish" / "templates" / "ontology-generator.md", "{{ ''.__class__.__mro__ }}"
    )
    with pytest.raises(InputError, match=r"ontology-generator\.md.*unsafe"):
        await create_simulation()


async def test_symbolic_links_are_rejected(create_simulation, workspace, project, tmp_path):
    simulation = await create_simulation()
    outside = write_file(tmp_path / "outside.txt", "Private")
    link = project / ".swarmfish" / "templates" / "round-prompt.md"
    link.parent.mkdir()
    link.symlink_to(outside)
    with pytest.raises(InputError, match="may not be a link"):
        await simulation.run()
    (simulation.path / "report.md").symlink_to(outside)
    with pytest.raises(CorruptFileError, match="is a link"):
        workspace.open()


async def test_oversized_mood_is_truncated(create_simulation, server):
    server.chunk_size = 10_000
    server.script = patch_replies(
        "round", lambda reply, request: [turn.update(mood="x" * 900) for turn in reply["actions"]]
    )
    world = (await create_simulation(play=True, rounds=1)).world
    assert len(world.get_mood("agent-001")) < 50
