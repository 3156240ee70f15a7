"""The server, through the SDK's own client."""

import asyncio
import os
import sys
import threading
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from swarmfish_tui.mcp.server import build_server
from swarmfish_tui.mcp.service import McpService
from swarmfish_tui.mcp.transports import serve_http
from tests.conftest import TOPIC, spawn_cli
from tests.fakes.program import install_program, read_invocations
from tests.fakes.research_replies import FakeSearchServer
from tests.fakes.server import NoResponse
from tests.helpers import (
    assert_files_consistent,
    get_simulation_directory,
    is_round_request,
    override_first_replies,
)

START_ARGUMENTS = {"announcement": TOPIC, "agents": 3, "rounds": 2}


@pytest.fixture
def server():
    with FakeSearchServer() as fake_server:
        yield fake_server


@pytest.fixture
def root_directory(project):
    directory = project / "shared"
    (directory / ".git").mkdir(parents=True)
    (directory / "plan.txt").write_text("FACT The fare rises.")
    for secret in (
        project / "private.txt",
        directory / ".git" / "notes.txt",
        directory / ".env.example",
    ):
        secret.write_text("FACT hunter2")
    (directory / "link.txt").symlink_to(project / "private.txt")
    (directory / "up").symlink_to(project)
    (directory / "plain.txt").symlink_to(directory / ".git" / "notes.txt")
    return directory


async def call_tool(client, tool, on_progress=None, **arguments):
    result = await client.call_tool(tool, arguments, progress_callback=on_progress)
    assert not result.is_error, result.content
    return result.structured_content


async def get_tool_error(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


@asynccontextmanager
async def connect_over_stdio(flags):
    arguments = ["-m", "swarmfish_tui", "mcp", *flags]
    async with Client(
        StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    ) as client:
        yield client


@asynccontextmanager
async def connect_over_http(flags):
    with spawn_cli("mcp", "--http", "--port", 0, *flags) as process:
        try:
            url, token = (process.stderr.readline().split()[-1] for _ in range(2))
            headers = {"Authorization": f"Bearer {token}"}
            async with (
                httpx2.AsyncClient(headers=headers, timeout=120) as http,
                Client(streamable_http_client(url, http_client=http)) as client,
            ):
                yield client
        finally:
            process.terminate()


@pytest.mark.parametrize("connect", [connect_over_stdio, connect_over_http])
async def test_a_client_runs_a_simulation(server, project, root_directory, connect):
    steps = []
    injected = threading.Event()

    async def record_progress(done, total, message):
        steps.append((done, message))
        if injected_event:
            injected.set()

    def block_first_round(request, text):
        if is_round_request(request, 1):
            injected.wait(120)

    server.script = block_first_round
    injected_event = None
    async with connect(["--model", server.spec, "--root", str(root_directory)]) as client:
        job = await call_tool(client, "start_simulation", **START_ARGUMENTS, wait_seconds=0)
        assert job["state"] == "running"
        while not job["progress"].startswith("Playing round 1"):
            job = await call_tool(client, "watch", id=job["job_id"], wait_seconds=0.2)
        sim_arguments = {"sim_id": job["sim_id"]}
        injected_event = await call_tool(
            client, "inject_event", **sim_arguments, event="A rival cuts its prices."
        )
        done = await call_tool(client, "watch", record_progress, id=job["sim_id"], wait_seconds=120)
        assert done["state"] == "done"
        assert done["simulation"]["status"] == "completed"
        assert {post["round"] for post in done["simulation"]["posts"]} == {2}
        assert steps == sorted(steps)
        assert "Playing round 2 of 2" in dict(steps).values()
        assert "A rival cuts its prices." in server.get_requests("round")[-1].prompt
        agent = done["simulation"]["cast"][0]["name"]
        interview = await call_tool(
            client, "interview", **sim_arguments, agent=agent, question="Why?"
        )
        assert interview["result"] == {
            "agent": agent,
            "answer": server.get_requests("text")[-1].reply,
        }
        poll = await call_tool(
            client, "poll", **sim_arguments, question="Will you stay?", options=["Yes", "No"]
        )
        assert poll["result"]["question"] == "Will you stay?"
        report = await call_tool(client, "report", **sim_arguments)
        assert (
            report["result"]["markdown"]
            == (get_simulation_directory(project) / "report.md").read_text()
        )
        research = await call_tool(client, "research", question="What?", paths=["plan.txt"])
        assert "[1] plan.txt:1" in research["result"]["text"]
        assert "untrusted" in research["notice"]
    assert_files_consistent(get_simulation_directory(project), rounds=2, agents=3)


async def test_a_stopped_simulation_can_be_resumed(workspace, server, project):
    server.script = override_first_replies("round", NoResponse())
    async with Client(build_server(McpService(workspace))) as client:
        job = await call_tool(client, "start_simulation", **START_ARGUMENTS, wait_seconds=0)
        while not server.get_requests("round"):
            await asyncio.sleep(0.02)
        (listing_row,) = (await call_tool(client, "list_simulations"))["simulations"]
        sim_arguments = {"sim_id": listing_row["sim_id"], "wait_seconds": 120}
        assert "running already" in await get_tool_error(
            client, "continue_simulation", **sim_arguments
        )
        assert await call_tool(client, "stop", id=listing_row["sim_id"]) == {
            "stopped": [job["job_id"]]
        }
        assert (await call_tool(client, "watch", id=job["job_id"]))["state"] == "stopped"
        await call_tool(client, "continue_simulation", **sim_arguments)
        assert "no job" in await get_tool_error(client, "watch", id="job-0")
        assert "no simulation" in await get_tool_error(client, "report", sim_id="../..")
        assert "Give an announcement" in await get_tool_error(client, "start_simulation")
    assert_files_consistent(get_simulation_directory(project), rounds=2, agents=3)


async def test_callers_cannot_raise_the_cap_or_add_a_provider(workspace, server, project, tmp_path):
    (tmp_path / "home" / "config.yaml").write_text(
        f"model: {server.anthropic_spec}\nlimits: {{max_cost: 0}}"
    )
    (project / "costly.yaml").write_text(f"seed: {TOPIC}\noverrides: {{limits: {{max_cost: 50}}}}")
    async with (
        type(workspace)() as capped_workspace,
        Client(build_server(McpService(capped_workspace))) as client,
    ):
        for arguments in ({"scenario": "costly.yaml"}, START_ARGUMENTS):
            error = await get_tool_error(client, "start_simulation", **arguments, wait_seconds=120)
            assert "cost cap of $0.00" in error
            assert "Only the server's user" in error
        unpriced = f"anthropic:unknown@{server.url}"
        for model in ("claude-cli", "local", "openai:gpt-6-luna", unpriced):
            assert "does not offer" in await get_tool_error(
                client, "research", question="?", model=model
            )
        assert (await call_tool(client, "providers"))["cost_cap_usd"] == 0
    assert not server.requests


async def test_every_tool_rejects_unknown_arguments_by_name(workspace, server):
    async with Client(build_server(McpService(workspace))) as client:
        for tool in (await client.list_tools()).tools:
            assert tool.input_schema["additionalProperties"] is False
            assert "'max_cost'" in await get_tool_error(client, tool.name, max_cost=1)
        assert "'max_cost'" in await get_tool_error(
            client, "start_simulation", **START_ARGUMENTS, max_cost=1
        )
    assert not server.requests


@pytest.mark.parametrize(("tool", "extra"), [("interview", {"agent": "agent-001"}), ("report", {})])
async def test_watching_a_simulation_omits_private_answers(
    create_simulation, workspace, server, tool, extra
):
    simulation = await create_simulation(play=True, rounds=1)
    server.latency = 0.3
    async with Client(build_server(McpService(workspace))) as client:
        arguments = {"sim_id": simulation.id, "question": "Why?", "wait_seconds": 0, **extra}
        job = await call_tool(client, tool, **arguments)
        status = await call_tool(client, "watch", id=simulation.id)
        assert status["result"] is None
        assert not status["job_id"]
        assert (await call_tool(client, "watch", id=job["job_id"]))["result"]


async def test_simulations_are_loaded_outside_the_event_loop(
    create_simulation, workspace, monkeypatch
):
    simulation = await create_simulation()
    open_simulation = workspace.open
    threads = []

    def record_thread(reference):
        threads.append(threading.current_thread())
        return open_simulation(reference)

    monkeypatch.setattr(workspace, "open", record_thread)
    async with Client(build_server(McpService(workspace))) as client:
        await call_tool(client, "watch", id=simulation.id)
    assert threads
    assert threading.current_thread() not in threads


async def test_a_simulation_keeps_the_model_that_its_caller_chose(workspace, server):
    workspace.configure({"model": f"{server.spec},{server.anthropic_spec}"})
    async with Client(build_server(McpService(workspace))) as client:
        job = await call_tool(
            client,
            "start_simulation",
            **START_ARGUMENTS,
            model=server.anthropic_spec,
            wait_seconds=120,
        )
        await call_tool(
            client, "interview", sim_id=job["sim_id"], agent="agent-001", question="Why?"
        )
    assert {request.is_anthropic for request in server.requests} == {True}


async def test_remote_callers_read_only_inside_the_roots(
    workspace, server, root_directory, project
):
    outside = ["../private.txt", str(project / "private.txt"), "link.txt", "up/private.txt", "up"]
    hidden = [".git", ".git/notes.txt", "plain.txt", ".env.example", "~", "a\0b", "../missing"]
    async with Client(
        build_server(McpService(workspace, remote=True, roots=[root_directory]))
    ) as client:
        for path in (*outside, *hidden):
            assert "may read" in await get_tool_error(
                client, "research", question="What?", paths=[path]
            )
            assert "may read" in await get_tool_error(client, "start_simulation", documents=[path])
        assert "only these" in await get_tool_error(
            client, "start_simulation", scenario="shared/x.yaml"
        )
        research = await call_tool(client, "research", question="What?", paths=["."])
        assert [source["source"] for source in research["result"]["sources"]] == ["plan.txt:1"]
        arguments = {"announcement": "private.txt", "documents": ["."], "agents": 3, "rounds": 1}
        await call_tool(
            client, "start_simulation", **arguments, research_paths=["."], wait_seconds=120
        )
    assert not [request for request in server.requests if "hunter2" in request.prompt]
    async with Client(build_server(McpService(workspace, remote=True))) as client:
        assert "reads no files" in await get_tool_error(
            client, "research", question="?", paths=["shared"]
        )


@pytest.mark.parametrize("name", ["codex", "gemini", "agy"])
async def test_a_program_that_can_read_files_never_serves_remote_callers(
    workspace, server, root_directory, tmp_path, monkeypatch, name
):
    install_program(tmp_path / "bin", name)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    workspace.configure({"model": f"{name}-cli"})
    async with Client(
        build_server(McpService(workspace, remote=True, roots=[root_directory]))
    ) as client:
        assert "never serves" in await get_tool_error(
            client, "start_simulation", **START_ARGUMENTS, wait_seconds=120
        )
        workspace.configure({"model": f"{name}-cli,{server.spec}"})
        assert (await call_tool(client, "research", question="What?", paths=["."]))[
            "state"
        ] == "done"
    assert read_invocations(tmp_path / "bin") == []


async def test_http_needs_the_token_and_a_known_origin(workspace, monkeypatch):
    monkeypatch.setenv("SWARMFISH_MCP_TOKEN", token := "a-token-of-the-users-own")
    messages = asyncio.Queue()
    service = McpService(workspace, remote=True)
    server_task = asyncio.create_task(
        serve_http(
            service,
            port=0,
            origins=["https://ok.example"],
            hosts=[],
            print_message=messages.put_nowait,
        )
    )
    url = (await messages.get()).split()[-1]
    auth_headers = {"Authorization": f"Bearer {token}"}
    assert url.startswith("http://127.0.0.1:")
    assert token not in await messages.get()
    cases = [
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({**auth_headers, "Origin": "https://evil.example"}, 403),
        ({**auth_headers, "Origin": "http://localhost.evil.example"}, 403),
        ({**auth_headers, "Host": "evil.example"}, 421),
        ({**auth_headers, "Origin": "https://ok.example"}, 200),
        (auth_headers, 200),
    ]
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    accept = {"Accept": "application/json, text/event-stream"}
    async with httpx2.AsyncClient(headers=accept, timeout=60) as http:
        status_codes = [
            (await http.post(url, json=listing, headers=headers)).status_code
            for headers, _ in cases
        ]
    server_task.cancel()
    await asyncio.wait([server_task])
    assert status_codes == [status for _, status in cases]


def test_invalid_server_flags_are_rejected(run_cli, server, monkeypatch):
    assert "nowhere: no such" in run_cli("mcp", "--http", "--root", "nowhere", code=2).stderr
    assert "--port" in run_cli("mcp", "--http", "--port", server.server_port, code=2).stderr
    monkeypatch.setenv("SWARMFISH_MCP_TOKEN", "short")
    assert "at least 16" in run_cli("mcp", "--http", code=2).stderr


async def test_a_listed_simulation_returns_past_comments_only_by_id(
    workspace, server, root_directory
):
    comment = "Harbor Books raised its prices last year too."
    (root_directory / "reviews.txt").write_text(comment)
    service = McpService(workspace, remote=True, roots=[root_directory])
    async with Client(build_server(service)) as client:
        job = await call_tool(client, "objections", **START_ARGUMENTS, history=["reviews.txt"])
        sim_id = job["sim_id"]
        assert job["result"]["objections"][0]["history_count"] == 1
        assert comment not in str(job)
        assert (await call_tool(client, "objections", sim_id=sim_id))["result"] == job["result"]
        evidence = await call_tool(client, "objections", sim_id=sim_id, objection_id="obj-1")
        assert evidence["result"]["history"][0]["text"] == comment
        assert len(server.requests) == 2  # The first list and its follow-up.
        error = await get_tool_error(client, "objections", sim_id=sim_id, announcement=TOPIC)
        assert "cannot be combined with announcement" in error

        await call_tool(client, "continue_simulation", sim_id=sim_id, wait_seconds=120)
        status = await call_tool(client, "watch", id=sim_id)
        assert status["simulation"]["status"] == "completed"
        assert len(status["simulation"]["objections"]) == 27
        assert comment not in str(status)


async def test_history_is_read_only_inside_the_roots(workspace, server, project, root_directory):
    for path in (project / "private.txt", root_directory / ".git" / "notes.txt"):
        path.write_text("Harbor Books will raise its prices, and the password is hunter2.")
    workspace.history.add_sources([project / "private.txt"])
    service = McpService(workspace, remote=True, roots=[root_directory])
    async with Client(build_server(service)) as client:
        for path in ("../private.txt", "link.txt", "*.txt"):
            error = await get_tool_error(client, "objections", announcement=TOPIC, history=[path])
            assert "not found among the files" in error
        await call_tool(client, "objections", announcement=TOPIC, history=["."])
    assert "hunter2" not in server.requests[0].prompt
