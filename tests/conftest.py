import os
import re
import subprocess
import sys

import platformdirs
import pytest
from click.testing import CliRunner
from hypothesis import settings

from swarmfish_tui import Workspace
from swarmfish_tui.cli.main import main
from tests.fakes.server import FakeServer

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

_CLEARED_VARIABLE_PATTERN = re.compile(
    r"(ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_API|OLLAMA|CLAUDE|SWARMFISH)_|NO_COLOR|COLUMNS|FORCE_COLOR"
)
_HUB_URL = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
TOPIC = "Harbor Books will raise its prices by a fifth, says Mara Quill, to pay for Reader Pro."


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty project as the working directory, without the user's keys or settings."""
    for name in filter(_CLEARED_VARIABLE_PATTERN.match, list(os.environ)):
        monkeypatch.delenv(name)
    root = tmp_path / "project"
    home = tmp_path / "home"
    root.mkdir()
    home.mkdir()
    # A fake reply depends on its prompt, and a round's prompt contains the simulated time.
    (home / "config.yaml").write_text(
        "limits: {backoff_seconds: 0.005}\ndashboard: {auto_open: false}\n"
        "simulation: {start_time: '2027-01-04 09:00'}\n"
    )
    monkeypatch.setenv("SWARMFISH_HOME", str(home))
    monkeypatch.setenv("SWARMFISH_CACHE", str(tmp_path / "cache"))
    # A test without a fake server must not reach a real endpoint.
    for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OLLAMA_HOST", "HF_ENDPOINT"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def real_hub(monkeypatch):
    """Lets a test download a real model, into a cache that outlives it."""
    monkeypatch.setenv("HF_ENDPOINT", _HUB_URL)
    monkeypatch.setenv("SWARMFISH_CACHE", platformdirs.user_cache_dir("swarmfish-tui-tests"))


@pytest.fixture
def server():
    with FakeServer() as fake_server:
        yield fake_server


@pytest.fixture
async def workspace(server):
    """Every role is the fake, on the OpenAI route. `emitted_events` collects the events."""
    async with Workspace(model=server.spec) as workspace:
        workspace.emitted_events = []
        workspace.events.subscribe(workspace.emitted_events.append)
        yield workspace


@pytest.fixture
def create_simulation(workspace):
    """A coroutine function that creates and casts a simulation; `play=True` also runs it."""

    async def create_and_cast(*inputs, play=False, settings=None, agents=4, rounds=3, **options):
        workspace.configure(settings or {})
        draft = workspace.draft(
            *(inputs or [TOPIC]), agents=agents, rounds=rounds, **{"seed": 7, **options}
        )
        simulation = await workspace.create(draft)
        await (simulation.run() if play else simulation.cast())
        return simulation

    return create_and_cast


@pytest.fixture
def run_cli():
    """Runs a command in this process, and checks its exit code. Not for use in async tests."""

    def invoke_command(*arguments, code=0, stdin=None):
        result = CliRunner().invoke(
            main, [str(word) for word in arguments], input=stdin, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    return invoke_command


def spawn_cli(*arguments, **options):
    """Start the command in a subprocess."""
    command = [sys.executable, "-m", "swarmfish_tui", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )
