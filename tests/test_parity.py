"""The command line, the API and MCP store and return the same results for the same requests."""

import asyncio
import json
import re
from contextlib import chdir

import pytest
from mcp import Client
from pydantic_core import to_json

from swarmfish_tui import Workspace
from swarmfish_tui.mcp.server import build_server
from swarmfish_tui.mcp.service import McpService
from tests.conftest import TOPIC
from tests.fakes.research_replies import FakeSearchServer
from tests.helpers import read_json_lines

SIZES = {"agents": 3, "rounds": 1, "seed": 7}
SCENARIO = {"name": "Prices", "seed": TOPIC, "variants": {"Apologetic": f"Sorry. {TOPIC}"}}
EVENT = "A rival cuts its prices."
AGENT_ID = "agent-001"
QUESTION = "Will you stay?"
POLL_OPTIONS = ["Yes", "No"]
RESEARCH_OPTIONS = {"workers": 2, "round2": "critique"}
LISTING_KEYS = ("scenario_name", "status", "rounds_completed")
VOLATILE_TEXT = re.compile(
    r"sim-\d{8}-[0-9a-f]{4}"
    r"|\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)?"
    rf"|(?<=interview/{AGENT_ID}/)[0-9a-f]+"
)


@pytest.fixture
def server():
    with FakeSearchServer() as fake_server:
        yield fake_server


def format_options(values):
    return [f"--{name}={value}" for name, value in values.items()]


def run_through_cli(run_cli, model):
    def run_json(*arguments):
        return json.loads(run_cli(*arguments, "--model", model, "--json").stdout)

    run_cli("predict", "scenario.yaml", *format_options(SIZES), "--model", model)
    results = {"report": run_json("report")["markdown"], "event": run_json("inject", EVENT)}
    run_cli("run", "--more", 1)
    results["answer"] = run_json("chat", AGENT_ID, "--message", QUESTION)["answer"]
    poll = run_json("poll", QUESTION, *(f"--option={option}" for option in POLL_OPTIONS))
    sim_id = poll.pop("sim_id")
    research = run_json("research", QUESTION, "--path", "notes", *format_options(RESEARCH_OPTIONS))
    results |= {"poll": poll, "sources": research["sources"], "listing": run_json("status")}
    results["objections"] = run_json("objections", sim_id)
    results["first_list"] = run_json("objections", TOPIC, "--history", "notes")
    return sim_id, results


async def run_through_api(model):
    async with Workspace(model=model) as workspace:
        prediction = await workspace.predict("scenario.yaml", **SIZES)
        simulation = workspace.open(prediction.sim_id)
        results = {
            "report": prediction.content,
            "event": simulation.interventions.inject(EVENT).to_json(),
        }
        await simulation.run(more=1)
        results["answer"] = await simulation.interviews.ask(AGENT_ID, QUESTION)
        results["poll"] = (await simulation.public.poll(QUESTION, POLL_OPTIONS)).to_json()
        research = await workspace.research.ask(QUESTION, ["notes"], **RESEARCH_OPTIONS)
        results["sources"] = research.to_json()["sources"]
        results["listing"] = [meta.to_json() for meta in workspace.simulations()]
        results["objections"] = simulation.objections.read().to_output(simulation.id)
        listed = await workspace.create(workspace.draft(TOPIC, history=["notes"]))
        results["first_list"] = (await listed.objections.build()).to_output(listed.id)
        return simulation.id, results


async def run_through_mcp(model):
    async with (
        Workspace(model=model) as workspace,
        Client(build_server(McpService(workspace))) as client,
    ):

        async def call_tool(name, **arguments):
            result = await client.call_tool(name, arguments)
            assert not result.is_error, result.content
            return result.structured_content

        async def run_job(name, **arguments):
            return (await call_tool(name, **arguments, wait_seconds=120))["result"]

        status = await call_tool(
            "start_simulation", scenario="scenario.yaml", **SIZES, wait_seconds=120
        )
        sim_id = status["sim_id"]
        results = {
            "report": (await run_job("report", sim_id=sim_id))["markdown"],
            "event": await call_tool("inject_event", sim_id=sim_id, event=EVENT),
        }
        await run_job("continue_simulation", sim_id=sim_id, more_rounds=1)
        interview = await run_job("interview", sim_id=sim_id, agent=AGENT_ID, question=QUESTION)
        results["answer"] = interview["answer"]
        results["poll"] = await run_job(
            "poll", sim_id=sim_id, question=QUESTION, options=POLL_OPTIONS
        )
        research = await run_job("research", question=QUESTION, paths=["notes"], **RESEARCH_OPTIONS)
        results["sources"] = research["sources"]
        results["listing"] = (await call_tool("list_simulations"))["simulations"]
        results["objections"] = remove_counts(await run_job("objections", sim_id=sim_id))
        results["first_list"] = remove_counts(
            await run_job("objections", announcement=TOPIC, history=["notes"])
        )
        return sim_id, results


def remove_counts(result):
    """Return an MCP list of objections without the counts that only MCP adds."""
    del result["objections_left_out"]
    for objection in result["objections"]:
        for key in ("action_count", "agent_count", "history_count"):
            del objection[key]
    return result


def normalize_value(value):
    """Return `value` as plain JSON data, without random ids and timestamps."""
    return json.loads(VOLATILE_TEXT.sub("*", to_json(value).decode()))


def list_steps(directory):
    return sorted(entry["step"] for entry in read_json_lines(directory / "journal.jsonl"))


def collect_results(root, run_use_cases):
    """Run the use cases in a new project. Return their results, and the variants' actions."""
    (root / "notes").mkdir(parents=True)
    (root / "scenario.yaml").write_text(json.dumps(SCENARIO))
    (root / "notes" / "readers.txt").write_text("FACT Most readers stayed after the last rise.")
    (root / "notes" / "rivals.txt").write_text("FACT Rivals charge less.")
    with chdir(root):
        sim_id, results = run_use_cases()
    simulations_directory = root / ".swarmfish" / "simulations"
    directory = simulations_directory / sim_id
    (research_directory,) = (root / ".swarmfish" / "research").glob("res-*")
    (row,) = [row for row in results["listing"] if row["sim_id"] == sim_id]
    results |= {
        "listing": {key: row[key] for key in LISTING_KEYS},
        "actions": read_json_lines(directory / "actions.jsonl"),
        "steps": list_steps(directory),
        "report.md": (directory / "report.md").read_text(),
        "research_id": research_directory.name,
        "research_steps": list_steps(research_directory),
    }
    for name in ("summaries.json", "interventions.json", "chat-history.json"):
        results[name] = json.loads((directory / name).read_text())
    variants = [
        read_json_lines(path / "actions.jsonl")
        for path in simulations_directory.glob("sim-*")
        if path.name not in (sim_id, results["first_list"]["sim_id"])
    ]
    return normalize_value(results), normalize_value(variants)


def test_the_front_ends_give_the_same_results(run_cli, server, tmp_path):
    model = server.spec
    api_results, api_variants = collect_results(
        tmp_path / "api", lambda: asyncio.run(run_through_api(model))
    )
    cli_results, cli_variants = collect_results(
        tmp_path / "cli", lambda: run_through_cli(run_cli, model)
    )
    mcp_results, mcp_variants = collect_results(
        tmp_path / "mcp", lambda: asyncio.run(run_through_mcp(model))
    )

    assert any("critique" in step for step in api_results["research_steps"])
    assert api_results["listing"]["rounds_completed"] == 2
    assert len(api_variants) == 1
    assert api_results["first_list"]["objections"][0]["history_ids"]
    for key, expected in api_results.items():
        assert cli_results[key] == expected, key
        assert mcp_results[key] == expected, key
    assert cli_variants == api_variants
    assert mcp_variants == []  # MCP has no tool that compares variants.
