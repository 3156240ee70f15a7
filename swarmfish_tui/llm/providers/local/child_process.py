"""Long-running Python child processes that send JSON lines and exit with their parent."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any

import psutil

from swarmfish_tui.util.text import strip_controls, truncate_text

_POLL_INTERVAL_SECONDS = 0.25
_READ_SIZE_BYTES = 65_536
_STDERR_TAIL_LINES = 4
_MAX_STDERR_TAIL_LENGTH = 500


class ChildProcess:
    """The parent's handle on a child process."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._stderr_tail: deque[str] = deque(maxlen=_STDERR_TAIL_LINES)
        self._stderr_task = asyncio.create_task(self._collect_stderr())

    @classmethod
    async def start_module(
        cls,
        module: str,
        config: Mapping[str, Any],
        *,
        default_environment: Mapping[str, str] | None = None,
    ) -> ChildProcess:
        """Run `python -m module`, which receives `config` from `read_parent_config`."""
        creation_flags = 0
        if sys.platform == "win32":  # Like a new session, this keeps Ctrl+C from the child.
            creation_flags = subprocess.CREATE_NEW_PROCESS_GROUP
        # -P keeps the working directory, which is untrusted, off the import path.
        command = [sys.executable, "-P", "-m", module]
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**(default_environment or {}), **os.environ},
            start_new_session=True,
            creationflags=creation_flags,
        )
        assert process.stdin
        process.stdin.write(json.dumps({**config, "parent_pid": os.getpid()}).encode() + b"\n")
        process.stdin.close()
        return cls(process)

    @property
    def is_running(self) -> bool:
        return self._process.returncode is None

    async def read_messages(self) -> AsyncIterator[dict[str, Any]]:
        """Yield what the child passes to `send_message`, skipping other output."""
        assert self._process.stdout
        async for line in self._process.stdout:
            if line.startswith(b'{"'):
                yield json.loads(line)

    async def read_stderr_tail(self) -> str:
        """Wait for the child to exit. Return its last lines of stderr, or else its exit status."""
        await self._stderr_task
        exit_code = await self._process.wait()
        tail = truncate_text(strip_controls(" ".join(self._stderr_tail)), _MAX_STDERR_TAIL_LENGTH)
        return tail or f"exit status {exit_code}"

    async def kill_process(self) -> None:
        """Kill the child, and wait for it to exit."""
        with suppress(ProcessLookupError):
            self._process.kill()
        await self.read_stderr_tail()

    async def _collect_stderr(self) -> None:
        assert self._process.stderr
        while chunk := await self._process.stderr.read(_READ_SIZE_BYTES):
            lines = chunk.decode(errors="replace").splitlines()
            self._stderr_tail.extend(line.strip() for line in lines)


def read_parent_config() -> dict[str, Any]:
    """Return the config that the parent sent, and make this process exit when the parent does."""
    config: dict[str, Any] = json.loads(sys.stdin.readline())
    parent_pid = config.pop("parent_pid")
    threading.Thread(target=_exit_with_process, args=[parent_pid], daemon=True).start()
    return config


def _exit_with_process(pid: int) -> None:
    # This polls because, on Windows, a thread that reads stdin deadlocks the import of NumPy.
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_INTERVAL_SECONDS)
    os._exit(0)


def send_message(**fields: Any) -> None:
    """Send `fields` to the parent."""
    print(json.dumps(fields), flush=True)
