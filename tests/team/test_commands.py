"""Child processes: the runner, the environment filter and the behaviour on Windows."""

import asyncio
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from swarmfish_tui.llm.environment import build_child_environment
from swarmfish_tui.team.commands import run_command
from swarmfish_tui.util import process


@pytest.fixture
def simulated_windows(monkeypatch):
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform="win32"))


@pytest.mark.usefixtures("simulated_windows")
def test_a_backslash_is_a_path_separator_on_windows():
    arguments = process.split_command(r'wc docs\a#1.md "C:\My Files\b.md"')
    assert arguments == ["wc", r"docs\a#1.md", r"C:\My Files\b.md"]


async def test_shell_syntax_in_batch_file_arguments_is_rejected(project):
    with pytest.raises(ValueError, match="shell syntax"):
        await run_command(["build.CMD", "a&echo"], directory=project, timeout=5)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.02)


@pytest.mark.parametrize(("platform", "suffix"), [("win32", "&& echo done"), (sys.platform, "&")])
async def test_an_interrupted_command_leaves_no_descendant(project, monkeypatch, platform, suffix):
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform=platform))
    script = "import os, time\nopen('pid', 'w').write(str(os.getpid()))\ntime.sleep(60)"
    (project / "my hook.py").write_text(script)
    pid_path = project / "pid"
    command = f'"{sys.executable}" "my hook.py" {suffix}'
    task = asyncio.create_task(run_command(command, directory=project, timeout=50))
    await wait_until(lambda: pid_path.exists() and pid_path.read_text())
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await wait_until(lambda: not is_running(int(pid_path.read_text())))


async def test_output_is_truncated_without_blocking_the_process(project):
    result = await process.run_process(
        [sys.executable, "-c", "print(input() * 100_000); raise SystemExit(3)"],
        directory=project,
        environment=build_child_environment(),
        stdin="abc",
        timeout=30,
        max_output_bytes=4,
    )
    assert result == process.ProcessResult(exit_code=3, stdout="abca", stderr="")


@pytest.mark.parametrize(
    ("name", "options", "is_inherited"),
    [
        ("UNRELATED_TOKEN", {}, True),
        ("SWARMFISH_MODEL", {}, True),
        ("SWARMFISH_MODEL", {"removed_prefixes": ("SWARMFISH_",)}, False),
        ("SWARMFISH_MCP_TOKEN", {}, False),
        ("GEMINI_API_KEY", {}, False),
        ("GEMINI_API_KEY", {"allowed_keys": ["GEMINI_API_KEY"]}, True),
        ("ANTHROPIC_API_KEY", {"allowed_prefixes": ("ANTHROPIC_",)}, False),
        ("CLAUDE_CODE_OAUTH_TOKEN", {"allowed_prefixes": ("CLAUDE_",)}, True),
        ("CLAUDE_CODE_OAUTH_TOKEN", {"allowed_prefixes": ("CODEX_",)}, False),
    ],
)
def test_the_child_environment_excludes_credentials(monkeypatch, name, options, is_inherited):
    monkeypatch.setenv(name, "made-up-value")
    assert (name in build_child_environment(**options)) is is_inherited
