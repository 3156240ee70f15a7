"""One measured run of the product, through its real command, or of OASIS."""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.endpoint import PERSONA_CHARACTERS, create_endpoint, set_latency
from tests.fakes.replies import generate_sentence

COMMAND = [sys.executable, "-m", "swarmfish_tui"]
ANNOUNCEMENT = generate_sentence(random.Random(0), 120)
UNCAPPED_FLAGS = ("--set", "limits.max_unpriced_tokens=999999999")
_CLEARED_VARIABLE_PATTERN = re.compile(
    r"(ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_API|OLLAMA|SWARMFISH)_|PYTHONDONTWRITE"
)


@dataclass
class RunMeasurement:
    """`seconds` and `cpu` cover the rounds, from the start of the first; start-up is left out."""

    actions: int
    requests: list
    seconds: float
    cpu: float
    megabytes: float = 0
    files: dict = field(default_factory=dict)

    @property
    def tokens_per_action(self):
        return sum(request.input_tokens for request in self.requests) / self.actions

    @property
    def cpu_ms_per_action(self):
        return 1_000 * self.cpu / self.actions


@contextmanager
def create_sandbox(**variables):
    """Yield `subprocess` options: an empty project, without the user's keys or settings."""
    with tempfile.TemporaryDirectory() as root:
        environment = {
            name: value
            for name, value in os.environ.items()
            if not _CLEARED_VARIABLE_PATTERN.match(name)
        }
        yield {"cwd": root, "env": {**environment, "SWARMFISH_HOME": f"{root}/home", **variables}}


def run_command(process_options, *arguments):
    completed = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **process_options
    )
    if completed.returncode:
        raise SystemExit(completed.stderr[-2_000:])
    return completed.stdout


def measure_swarmfish(agents, rounds, *flags, has_latency=False):
    with create_endpoint() as server, create_sandbox() as process_options:
        flags = (*flags, *UNCAPPED_FLAGS)
        size = ("--agents", agents, "--rounds", rounds, "--seed", 1)
        run_command(process_options, "init", ANNOUNCEMENT, *size, "--model", server.spec, *flags)
        server.requests.clear()
        set_latency(server, has_latency)
        process = psutil.Popen(
            [*COMMAND, "run", "--json", *flags], stdout=subprocess.PIPE, **process_options
        )
        started = None
        memory = 0
        for line in process.stdout:
            # Sampled, since a child's own recorded peak starts at the size of its parent.
            memory = max(memory, process.memory_info().rss)
            if not started and line.startswith(b'{"type":"round_started"'):
                started = (time.monotonic(), sum(process.cpu_times()[:2]))
            elif line.startswith(b'{"type":"status_changed"') and b'completed",' in line:
                seconds = time.monotonic() - started[0]
                cpu = sum(process.cpu_times()[:2]) - started[1]
        process.wait()
        (directory,) = Path(process_options["cwd"]).glob(".swarmfish/simulations/*")
        files = {
            name: (directory / name).read_text()
            for name in ("actions.jsonl", "summaries.json", "graph/memory-updates.json")
        }
        return RunMeasurement(agents * rounds, server.requests, seconds, cpu, memory / 1e6, files)


def measure_oasis(python, agents, rounds, concurrency=30, has_latency=False):
    rng = random.Random(1)
    fixed = {"bio": "", "mbti": "INTJ", "gender": "female", "age": 40, "country": "UK"}
    profiles = [
        {
            **fixed,
            "username": f"user{n}",
            "persona": generate_sentence(rng, 400)[:PERSONA_CHARACTERS],
        }
        for n in range(agents)
    ]
    with (
        create_endpoint(tool_calls=True) as server,
        create_sandbox(HF_HUB_OFFLINE="1") as process_options,
    ):
        set_latency(server, has_latency)
        root = Path(process_options["cwd"])
        (root / "profiles.json").write_text(json.dumps(profiles))
        driver = Path(__file__).with_name("oasis_driver.py")
        arguments = (python, driver, f"{server.url}/v1", "profiles.json", rounds, concurrency)
        completed = subprocess.run(
            [*map(str, arguments)], capture_output=True, text=True, **process_options
        )
        if completed.returncode:
            raise SystemExit(completed.stderr[-2_000:])
        return RunMeasurement(
            agents * rounds, server.requests, **json.loads((root / "measured.json").read_text())
        )
