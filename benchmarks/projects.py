"""A small and a large finished simulation, made by the real command, to time things on."""

import multiprocessing
import shutil
from contextlib import contextmanager
from pathlib import Path

from benchmarks.endpoint import create_endpoint, set_latency
from benchmarks.runs import ANNOUNCEMENT, UNCAPPED_FLAGS, create_sandbox, run_command

SIZES = ((15, 10), (1_000, 100))
HEADING = ("Actions", "".join(f"{agents * rounds:>10,}" for agents, rounds in SIZES))


@contextmanager
def serve_in_subprocess(server):
    """Run `server` in a subprocess, so that its CPU time is not counted."""
    process = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
    process.start()
    try:
        yield server.spec
    finally:
        process.kill()
        server.server_close()


def _get_or_create_project(cache_directory, agents, rounds):
    project = cache_directory / f"{agents}x{rounds}"
    if not project.exists():
        with serve_in_subprocess(create_endpoint()) as model, create_sandbox() as process_options:
            size = ("--agents", agents, "--rounds", rounds, "--seed", 1)
            run_command(
                process_options, "predict", ANNOUNCEMENT, *size, "--model", model, *UNCAPPED_FLAGS
            )
            shutil.copytree(Path(process_options["cwd"], ".swarmfish"), project)
    return project


@contextmanager
def copy_project(cache_directory, size, has_latency=False):
    """Yield a sandbox with the simulation of `size`, and the model spec for it."""
    original = _get_or_create_project(cache_directory, *size)
    server = create_endpoint()
    set_latency(server, has_latency)
    with serve_in_subprocess(server) as model, create_sandbox() as process_options:
        shutil.copytree(original, Path(process_options["cwd"], ".swarmfish"))
        yield process_options, model


def format_size_columns(columns):
    """Yield table rows from one mapping of names to seconds for each size."""
    yield HEADING
    for name in columns[0]:
        yield name, "".join(f"{1_000 * column[name]:>7,.0f} ms" for column in columns)
