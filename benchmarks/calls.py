"""Each call of the Python API, in a process that has made it once on the small simulation."""

import inspect
import os
import time
from unittest.mock import patch

from benchmarks.commands import ARGUMENTS
from benchmarks.projects import SIZES, copy_project, format_size_columns
from swarmfish_tui import Workspace
from swarmfish_tui.services.explore import VIEWS


def _compare_with_latest(workspace, simulation):
    return workspace.compare(simulation.id, workspace.simulations()[0].sim_id)


def _list_calls(workspace, simulation):
    yield "workspace.open", workspace.open
    yield "workspace.simulations", workspace.simulations
    yield "world.stances", simulation.world.get_stances
    yield "world.graph", simulation.world.build_graph
    yield "objections.read", simulation.objections.read
    yield "spend", simulation.get_spend
    for view in VIEWS:
        argument = ARGUMENTS.get(view.argument, "")
        yield f"explore: {view.name}", lambda: simulation.explore.table(view.name, argument)  # noqa: B023
    for name in ("csv", "svg", "graph", "pdf"):
        yield f"exports.{name}", getattr(simulation.exports, name)
    yield "exports.dashboard", lambda: simulation.exports.dashboard(show=False)
    yield "interventions.inject", lambda: simulation.interventions.inject("News")
    yield "interventions.suggest", simulation.interventions.suggest
    yield "interviews.ask", lambda: simulation.interviews.ask("agent-007", "Why?")
    yield "interviews.ask_everyone", lambda: simulation.interviews.ask_everyone("Why?")
    yield "public.view", simulation.public.view
    yield "public.poll", lambda: simulation.public.poll("Stay?", ["Yes", "No"])
    yield "predictions.resolve", lambda: simulation.predictions.resolve("pred-1", True)
    yield "reports.write", lambda: simulation.reports.write(fresh=True)
    yield "ask", lambda: simulation.ask("Why?")
    yield (
        "branches.fork",
        lambda: simulation.branches.fork(simulation.world.last_round - 1, play=False),
    )
    yield (
        "branches.fork, played",
        lambda: simulation.branches.fork(simulation.world.last_round - 1, "News"),
    )
    yield "branches.compare", lambda: _compare_with_latest(workspace, simulation)
    yield "run, one more round", lambda: simulation.run(more=1)


def _time_calls(options, size):
    with (
        copy_project(options.keep, size) as (process_options, model),
        patch.dict(os.environ, process_options["env"], clear=True),
        Workspace(
            process_options["cwd"], model=model, settings={"limits.max_unpriced_tokens": 10**9}
        ) as workspace,
    ):
        run = workspace.open()
        column = {}
        workspace.wait(run.prepare_engine("interaction"))
        for name, call in _list_calls(workspace, run):
            if options.only.search(name):
                started = time.perf_counter()
                if inspect.iscoroutine(result := call()):
                    workspace.wait(result)
                column[name] = time.perf_counter() - started
        return column


def measure_api(options):
    _time_calls(options, SIZES[0])  # Pays for the imports.
    yield from format_size_columns([_time_calls(options, size) for size in SIZES])
