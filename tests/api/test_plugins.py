import json
import os
import subprocess
import sys

from tests.conftest import TOPIC, spawn_cli

PYPROJECT_TOML = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "parrot"
version = "1"
[project.entry-points."swarmfish_tui.plugins"]
parrot = "parrot:PLUGIN"
"""
PLUGIN_SOURCE = """
from pathlib import Path
from types import SimpleNamespace
from swarmfish_tui import Hook, Plugin, Provider, Route, Tool
from tests.fakes.replies import FakeReplyGenerator, get_call_kind

class ParrotRoute(Route):
    async def check(self, timeout): ...
    async def close(self): ...
    async def stream(self, request, exchange):
        schema = request.schema
        kind = get_call_kind(schema)
        recorded_request = SimpleNamespace(prompt=request.prompt.text, schema=schema, kind=kind)
        exchange.add(FakeReplyGenerator().generate_reply(recorded_request))
        exchange.finished = True

async def convert_to_uppercase(text):
    return text.upper()

def record_output(event):
    Path("tool-output.txt").write_text(event["value"])

PLUGIN = Plugin(
    providers={"parrot": Provider("parrot:ParrotRoute")},
    tools=lambda simulation: [Tool("shout", "shouts; give text", convert_to_uppercase)],
    hooks=[Hook("after_tool", record_output)],
)
"""


def test_installed_plugin_adds_a_provider_a_tool_and_a_hook(project, tmp_path, pytestconfig):
    source = tmp_path / "parrot"
    site = tmp_path / "site"
    source.mkdir()
    (source / "pyproject.toml").write_text(PYPROJECT_TOML)
    (source / "parrot.py").write_text(PLUGIN_SOURCE)
    pip_arguments = [
        "install",
        "-q",
        "--no-index",
        "--no-build-isolation",
        "--no-deps",
        "--target",
        site,
        source,
    ]
    subprocess.run([sys.executable, "-m", "pip", *pip_arguments], check=True)
    (project / "loud.md").write_text("---\ntools: [shout]\n---\nYou shout.")
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(site), str(pytestconfig.rootpath)]),
    }

    def run_command(*arguments):
        process = spawn_cli(*arguments, env=environment)
        stdout, stderr = process.communicate()
        assert process.returncode == 0, stderr
        return stdout

    assert "on grey" in run_command(
        "predict", TOPIC, "--agents", 3, "--rounds", 1, "--model", "parrot:grey"
    )
    assert (
        "[act-" in json.loads(run_command("ask", "Why?", "--team", "loud.md", "--json"))["markdown"]
    )
    assert (project / "tool-output.txt").read_text() == "PRICE TRUST"
