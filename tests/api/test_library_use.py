"""The package as programs use it."""

import annotationlib
import inspect
import json
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import jsonschema
import pytest
import yaml

import swarmfish_tui
from swarmfish_tui import InvalidFile, Scenario, Workspace, events
from swarmfish_tui.domain.errors import ApprovalNeeded
from swarmfish_tui.services.schemas import SCHEMA_NAMES
from tests.conftest import TOPIC
from tests.helpers import get_events

ROOT = Path(__file__).parents[2]
API_PAGE = (ROOT / "docs" / "api.md").read_text()
SIGNATURE_PATTERN = re.compile(
    r"^- `(await )?(workspace|simulation)\.([\w.]+)(\([^`]*)`", re.MULTILINE
)
EXAMPLES = [
    pytest.param(code, id=f"{page}-{index}")
    for page in ("api.md", "automation.md")
    for index, code in enumerate(
        re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    )
]


def format_signature(function):
    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    return signature.format(quote_annotation_strings=False)


@pytest.mark.parametrize("code", EXAMPLES)
def test_documentation_example_runs_without_textual(code, server, monkeypatch):
    monkeypatch.setenv("SWARMFISH_MODEL", server.anthropic_spec)
    script = f"{code}\nimport sys\nassert 'textual' not in sys.modules"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert process.stderr == ""


async def test_blocking_calls_work_inside_a_running_loop(server):
    with Workspace(model=server.anthropic_spec) as workspace:
        result = workspace.wait(workspace.predict(Scenario(seed=TOPIC), agents=3, rounds=2))
        simulation = workspace.open(result.sim_id)
        assert result.content == simulation.reports.read()
        assert result.cost == simulation.get_spend().cost
        assert result.input_tokens == simulation.get_spend().input_tokens
        for event in workspace.follow(simulation.run(more=50)):
            if isinstance(event, events.RoundCommitted):
                break
        assert workspace.open().meta.status == "partial"


def test_invalid_scenario_lists_its_problems(server):
    with Workspace(model=server.spec) as workspace:
        with pytest.raises(InvalidFile) as error_info:
            workspace.load_scenario("name: x\ninterventions: [{round: 0, event: y}]")
        assert [field for field, _ in error_info.value.problems] == [
            "seed",
            "interventions.0.round",
        ]


def test_loaded_scenario_needs_approval(server):
    with Workspace(model=server.spec) as workspace:
        scenario = workspace.load_scenario("seed: Hello\noverrides: {limits: {max_cost: 99}}")
        with pytest.raises(ApprovalNeeded):
            workspace.wait(workspace.predict(scenario))


@pytest.mark.parametrize("log_bodies", [False, True])
async def test_bodies_are_logged_only_with_log_bodies(create_simulation, workspace, log_bodies):
    await (await create_simulation(play=True, rounds=1, settings={"log_bodies": log_bodies})).ask(
        "Why?"
    )
    started = get_events(workspace, events.CallStarted)
    finished = get_events(workspace, events.CallFinished)
    bodies = (
        [event.prompt for event in started]
        + [event.reply for event in finished]
        + [event.output for event in get_events(workspace, events.ToolCalled)]
    )
    assert len(started) == len(finished)
    assert {bool(body) for body in bodies} == {log_bodies}


def test_every_export_is_importable():
    for name in swarmfish_tui.__all__:
        assert getattr(swarmfish_tui, name)


def test_every_export_is_documented():
    for name in swarmfish_tui.__all__:
        assert re.search(rf"`{name}\b", API_PAGE), name


def test_every_event_is_documented():
    for event_class in events.Event.__subclasses__():
        assert f"`{event_class.__new__(event_class).type}`" in API_PAGE


async def test_documented_signatures_match_the_code(create_simulation, workspace):
    objects = {"workspace": workspace, "simulation": await create_simulation()}
    rows = SIGNATURE_PATTERN.findall(API_PAGE)
    assert rows
    for await_keyword, object_name, attribute_path, signature in rows:
        method = attrgetter(attribute_path)(objects[object_name])
        assert " ".join(signature.split()) == format_signature(method), attribute_path
        assert bool(await_keyword) == inspect.iscoroutinefunction(method), attribute_path


@pytest.mark.parametrize("name", SCHEMA_NAMES)
def test_published_schema_matches_the_models_and_bundled_files(run_cli, name):
    schema = json.loads((ROOT / "schemas" / f"{name}.json").read_text())
    assert schema == json.loads(run_cli("config", "--schema", name).stdout)
    bundled_patterns = {
        "scenario": "scenarios/*.yaml",
        "team": "templates/teams/*.yaml",
        "study": "scenarios/studies/*.yaml",
    }
    for path in ROOT.glob(bundled_patterns.get(name, "templates/default-config.yaml")):
        jsonschema.validate(yaml.safe_load(path.read_text()) or {}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"nonsense": 1}, schema)
