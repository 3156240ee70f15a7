import json
import shlex
import sys

import pytest

from swarmfish_tui import GoTo, Halt, Skip, StoppedEarly, Study, events
from tests.conftest import TOPIC
from tests.helpers import get_events

SIMULATE_STAGE = {"do": "simulate", "agents": 3, "rounds": 1}
SIZE_OPTIONS = ("--set", "simulation.max_agents=3", "--set", "simulation.max_rounds=2")


def get_stage_changes(workspace):
    return [(event.stage, event.state) for event in get_events(workspace, events.StageChanged)]


def test_the_bundled_study_resumes_after_the_cap_with_one_cast(run_cli, server):
    command = ("study", "rewrite", TOPIC, "--model", server.anthropic_spec, *SIZE_OPTIONS, "--json")
    assert "cost cap" in run_cli(*command, "--max-cost", 0.003, code=3).stderr
    stages = json.loads(run_cli(*command, "--max-cost", 5).stdout)["stages"]
    assert len(server.get_requests("framing")) == 1
    assert len(server.get_requests("persona")) == 3
    rewritten = [
        stages["rewrite"]["text"] in request.prompt for request in server.get_requests("round")
    ]
    assert rewritten == [False, False, True, True]
    assert stages["second_draft"]["sim_id"] in stages["comparison"]["text"]
    request_count = len(server.requests)
    assert json.loads(run_cli(*command).stdout)["stages"] == stages
    assert len(server.requests) == request_count


async def test_every_stage_kind_runs_in_dependency_order(workspace, server, project):
    (project / "notes.md").write_text("Harbor Books last raised its prices in May.")
    stages = {
        "facts": {"do": "research", "paths": ["notes.md"], "input": "When did prices rise?"},
        "run": SIMULATE_STAGE,
        "what_if": {
            "do": "fork",
            "of": "run",
            "at": 0,
            "input": "News about {{ stages.run.sim_id }}",
        },
        "poll": {"do": "poll", "of": "run", "input": "Stay?", "options": ["Yes", "No"]},
        "many": {"do": "ensemble", "of": "run", "runs": 2},
        "report": {"do": "report", "of": "what_if"},
        "both": {"do": "compare", "of": ["run", "what_if"]},
    }
    result = await workspace.studies.run(Study(input=TOPIC, stages=stages))
    order = get_stage_changes(workspace)
    assert order[:2] == [("facts", "started"), ("run", "started")]
    assert order.index(("what_if", "done")) < order.index(("both", "started"))
    assert all(outcome.text for outcome in result.stages.values())
    assert f"News about {result.stages['run'].sim_id}" in result.stages["report"].text
    assert result.path.read_text() == result.content


async def test_callables_replace_skip_and_halt(workspace, server):
    stages = {
        "run": {
            **SIMULATE_STAGE,
            "before": lambda event: event["value"].upper(),
            "after": lambda event: "Short",
        },
        "skipped": {"do": "report", "of": "run", "before": lambda event: Skip()},
        "last": {
            "do": "team",
            "of": "run",
            "needs": ["skipped"],
            "before": lambda event: Halt(event["value"]),
        },
    }
    with pytest.raises(StoppedEarly, match="halted the study: Short"):
        await workspace.studies.run(Study(input=TOPIC, stages=stages))
    assert TOPIC.upper() in server.requests[0].prompt
    assert not server.get_requests("lead")


async def test_backward_jumps_stop_at_max_jumps(workspace, server):
    def jump_back(event):
        return GoTo("run", f"Draft {event['jumps'] + 2}")

    stages = {"run": SIMULATE_STAGE, "judge": {"do": "team", "of": "run", "after": jump_back}}
    with pytest.raises(StoppedEarly, match="max_jumps"):
        await workspace.studies.run(Study(input="Draft 1", max_jumps=2, stages=stages))
    assert [
        f"Draft {index}" in request.prompt
        for index, request in enumerate(server.get_requests("framing"), 1)
    ] == [True] * 3


async def test_a_forward_jump_skips_intermediate_stages(workspace):
    stages = {
        "run": {**SIMULATE_STAGE, "after": lambda event: GoTo("end")},
        "middle": {"do": "report", "of": "run"},
        "end": {"do": "team", "of": "middle"},
    }
    result = await workspace.studies.run(Study(input=TOPIC, stages=stages))
    assert [outcome.skipped for outcome in map(result.stages.get, stages)] == [False, True, False]


def test_a_files_commands_need_approval(run_cli, server, project):
    command = shlex.join(
        [
            sys.executable,
            "-c",
            "import json; print(json.dumps({'action': 'replace', 'value': 'Piped in'}))",
        ]
    )
    (project / "s.yaml").write_text(
        json.dumps({"stages": {"run": {**SIMULATE_STAGE, "before": command}}})
    )
    assert (
        "asks to run `"
        in run_cli("study", "s.yaml", "--model", server.spec, "--yes", code=2).stderr
    )
    run_cli("config", "--approve", "s.yaml")
    run_cli("study", "s.yaml", "--model", server.spec)
    assert "Piped in" in server.requests[0].prompt


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ("{a: {do: simulate, needs: [b]}, b: {do: report, of: a}}", "dependency cycle"),
        ("{a: {do: report, of: b}}", "no stage b"),
        ("{a: {do: simulate, options: [x]}}", "options has no meaning"),
        ("{a: {do: simulate}, b: {do: compare, of: a}}", "two or more stages"),
        (
            "{a: {do: simulate}, b: {do: team, of: a, input: '{{ stages.c.text }}'}}",
            "stages.b.input",
        ),
        ("{a: {do: simulate, input: '{{ input.__class__.__mro__ }}'}}", "unsafe"),
        ("{a: {do: simulate}, b: {do: team, of: a, team: nobody}}", "no such team"),
    ],
)
def test_an_invalid_study_is_rejected_before_any_call(run_cli, server, project, stages, message):
    (project / "s.yaml").write_text(f"input: Hello\nstages: {stages}")
    assert message in run_cli("study", "s.yaml", "--model", server.spec, code=2).stderr
    assert not server.requests


async def test_running_a_study_does_not_modify_its_definition(workspace, server):
    study = Study(input="The original input.", stages={"run": SIMULATE_STAGE})
    await workspace.studies.run(study, TOPIC)
    assert study.input == "The original input."
    assert TOPIC in server.get_requests("framing")[0].prompt
