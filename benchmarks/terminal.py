"""The app in a pseudo-terminal. A measurement ends when the expected output is read."""

import fcntl
import os
import pty
import re
import select
import struct
import termios
import time
from pathlib import Path

import psutil

from benchmarks.runs import COMMAND

COLUMNS = 160
ROWS = 45
_SGR_PATTERN = re.compile(rb"\x1b\[[0-9;]*m")
_TIMEOUT_SECONDS = 60
_READ_SIZE = 1 << 16
_RETAINED_BYTES = 2_000
_IDLE_CPU_PERCENT = 40


class Terminal:
    def __init__(self, root, *arguments):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        # The parent's environment is not inherited, so no provider variable reaches the app.
        environment = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        environment["SWARMFISH_HOME"] = str(Path(root, "home"))
        self._start_time = time.perf_counter()
        self.process = psutil.Popen(
            [*COMMAND, *arguments],
            **dict.fromkeys(("stdin", "stdout", "stderr"), slave),
            cwd=root,
            env=environment,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()
        os.close(self._master)

    def send_keys(self, keys):
        self._start_time = time.perf_counter()
        os.write(self._master, keys.encode())
        return self

    def wait_for_output(self, pattern):
        """Return the seconds from the launch or the last key until `pattern` is output."""
        output = b""
        while not re.search(pattern, text := _SGR_PATTERN.sub(b"", output).decode(errors="ignore")):
            if time.perf_counter() > self._start_time + _TIMEOUT_SECONDS:
                raise TimeoutError(f"{pattern!r} never appeared, after {text!r}")
            if select.select([self._master], [], [], 1)[0]:
                output = output[-_RETAINED_BYTES:] + os.read(self._master, _READ_SIZE)
        return time.perf_counter() - self._start_time

    def discard_output(self, seconds):
        end = time.perf_counter() + seconds
        while (remaining_seconds := end - time.perf_counter()) > 0:
            if select.select([self._master], [], [], remaining_seconds)[0]:
                os.read(self._master, _READ_SIZE)

    def wait_until_idle(self):
        self.process.cpu_percent()
        self.discard_output(0.3)
        while self.process.cpu_percent() > _IDLE_CPU_PERCENT:
            self.discard_output(0.2)

    def quit_app(self):
        self.send_keys("\x11").wait_for_output(r"\x1b\[\?1049l")
        self.process.wait(30)
        return time.perf_counter() - self._start_time
