"""Commands that read from standard input while the event loop runs."""

import signal
import subprocess
import sys
import threading

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.cli import prompts
from swarmfish_tui.cli.context import CommandContext
from tests.conftest import TOPIC

INIT_COMMAND = ("init", TOPIC, "--agents", 3, "--rounds", 2)
PAUSE_OPTIONS = ("--set", "simulation.cooldown_between_rounds=true")
INTERACTIVE_MAIN = """
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.main import main

CommandContext.can_prompt = True
main()
"""


@pytest.fixture
def cast_simulation(run_cli, server, monkeypatch):
    run_cli(*INIT_COMMAND, "--model", server.spec)
    monkeypatch.setattr(CommandContext, "can_prompt", True)


@pytest.mark.usefixtures("cast_simulation")
def test_an_invalid_event_at_a_pause_is_asked_for_again(run_cli, server):
    result = run_cli("run", *PAUSE_OPTIONS, stdin="x" * 4001 + "\nA rival closes\n")
    assert "4,000" in result.stderr
    assert "A rival closes" in server.get_requests("round")[-1].prompt


@pytest.mark.usefixtures("cast_simulation")
def test_the_pause_prompt_does_not_block_the_event_loop(run_cli, monkeypatch):
    threads = []
    monkeypatch.setattr(prompts, "read_line", lambda _: threads.append(threading.current_thread()))
    run_cli("run", *PAUSE_OPTIONS)
    assert threads
    assert threading.current_thread() not in threads
    assert Workspace().open().meta.status == "completed"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to a child")
@pytest.mark.usefixtures("cast_simulation")
def test_interrupting_a_prompt_exits_130():
    # A test run that is a background job would pass an ignored SIGINT to the child.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = [sys.executable, "-c", INTERACTIVE_MAIN, "run", *PAUSE_OPTIONS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        output = b""
        while b"Enter for none" not in output and (chunk := process.stderr.read1()):
            output += chunk
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
        assert b"Resume with `swarmfish-tui run" in process.stderr.read()


@pytest.mark.usefixtures("cast_simulation")
def test_chat_answers_until_an_empty_line(run_cli, server):
    run_cli("chat", "Mara", stdin="Why?\nAnd then?\n\nNot asked\n")
    assert len(server.get_requests("text")) == 2
