"""Running a child process to completion, with a timeout and bounded output."""

import asyncio
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

_READ_SIZE_BYTES = 65_536
_CMD_SYNTAX_PATTERN = re.compile(r'[&|<>^%!"\r\n]')


@dataclass(frozen=True)
class ProcessResult:
    exit_code: int
    stdout: str
    stderr: str


def split_command(command: str) -> list[str]:
    """Split `command` into arguments. On Windows, a backslash is a path separator."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""
    return list(lexer)


def is_batch_file(program: str | Path) -> bool:
    """Return whether Windows would run `program` through cmd.exe."""
    return str(program).lower().rstrip(". ").endswith((".bat", ".cmd"))


async def run_process(
    command: str | Sequence[str | Path],
    *,
    directory: Path,
    environment: Mapping[str, str],
    stdin: str = "",
    timeout: float,
    max_output_bytes: int,
) -> ProcessResult:
    """Run a string in the shell, or a sequence without one.

    Each output stream is truncated to `max_output_bytes`. After `timeout` seconds or on
    cancellation, the process and its descendants are killed.
    Raise TimeoutError, OSError or ValueError.
    """
    options: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "cwd": directory,
        "env": environment,
        "start_new_session": True,
    }
    if isinstance(command, str):
        process = await asyncio.create_subprocess_shell(command, **options)
    else:
        _validate_batch_arguments(command)
        process = await asyncio.create_subprocess_exec(*command, **options)
    assert process.stdin
    try:
        async with asyncio.timeout(timeout):
            process.stdin.write(stdin.encode())
            process.stdin.close()
            stdout, stderr = await asyncio.gather(
                _read_stream(process.stdout, max_output_bytes),
                _read_stream(process.stderr, max_output_bytes),
            )
            return ProcessResult(await process.wait(), stdout, stderr)
    except BaseException:
        if process.returncode is None:
            _kill_process_tree(process.pid)
        _kill_process_group(process.pid)
        await process.wait()
        raise


def _validate_batch_arguments(command: Sequence[str | Path]) -> None:
    program, *arguments = command
    if is_batch_file(program) and _CMD_SYNTAX_PATTERN.search("".join(map(str, arguments))):
        raise ValueError(f"The arguments of the batch file {program} contain shell syntax.")


async def _read_stream(stream: asyncio.StreamReader | None, max_bytes: int) -> str:
    """Read `stream` to its end, so that the process cannot block, and return its first part."""
    output = bytearray()
    while stream and (chunk := await stream.read(_READ_SIZE_BYTES)):
        output += chunk[: max_bytes - len(output)]
    return output.decode(errors="replace")


def _kill_process_tree(pid: int) -> None:
    """Kill the process and its descendants, including those in other process groups."""
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (*parent.children(recursive=True), parent):
            with suppress(psutil.Error):
                process.kill()


def _kill_process_group(group_id: int) -> None:
    """Kill the group, which includes descendants whose parent has exited."""
    if sys.platform != "win32":
        # macOS raises PermissionError for a group that has only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group_id, signal.SIGKILL)
