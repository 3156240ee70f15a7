"""The `objections` command."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from swarmfish_tui.cli.arguments import SIMULATION_ID_PREFIX, InputCommand, combine_decorators
from swarmfish_tui.cli.columns import choose_column
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.inputs import SimulationInput, create_simulation, input_options, read_input
from swarmfish_tui.cli.resume import SAME_COMMAND, ResumeCommand
from swarmfish_tui.domain.errors import AmbiguousColumnError, InputError

if TYPE_CHECKING:
    from swarmfish_tui.api.simulation import Simulation
    from swarmfish_tui.cli.progress import ProgressReporter
    from swarmfish_tui.domain.objections import Objection

_SIMULATION_ID_PATTERN = re.compile(r"sim-\d{8}-[0-9a-f]{4}")
# A word that is probably a simulation id, even if its prefix, case or a separator is wrong.
_ID_LIKE_PATTERN = re.compile(r"sim[-_]?\d[\w-]*|[a-z]{0,4}[-_]?\d{7,9}[-_][0-9a-z]{1,5}", re.I)
_ID_SUFFIX_PATTERN = re.compile(r"[0-9a-f]{4}")
_ADD_DETAILS = ("quote", "who", "severity", "kind", "remedy")
_ACTIONS = ("objection_id", "add", "dismiss", "restore", "merge", "rank", "pin", "unpin", "actual")
_DEPENDENT_OPTIONS = {"add": _ADD_DETAILS, "actual": ("actual_column", "remember")}

_list_options = combine_decorators(
    click.option("--id", "objection_id", metavar="ID", help="Show one objection's evidence."),
    click.option("--comments", is_flag=True, help="Show the text of supporting past comments."),
    click.option("--add", metavar="TEXT", help="Add your own objection."),
    click.option("--quote", metavar="WORDS", help="With --add: the draft's words that provoke it."),
    click.option("--who", metavar="TEXT", help="With --add: who raises it."),
    click.option("--severity", metavar="LEVEL", help="With --add: low, medium or high."),
    click.option("--kind", metavar="KIND", help="With --add: wording, omission or policy."),
    click.option("--remedy", metavar="TEXT", help="With --add: what would satisfy them."),
    click.option("--dismiss", multiple=True, metavar="ID", help="Omit it from the report."),
    click.option("--restore", multiple=True, metavar="ID", help="Reopen a dismissed objection."),
    click.option("--merge", nargs=2, metavar="ID INTO_ID", help="Merge the first into the second."),
    click.option("--rank", type=(str, int), metavar="ID N", help="Move an objection to rank N."),
    click.option(
        "--pin", nargs=2, metavar="ID AGENT", help="Share the agent's last interview answer."
    ),
    click.option("--unpin", multiple=True, metavar="ID", help="Make its pinned answers private."),
    click.option(
        "--actual", multiple=True, metavar="PATH", help="Compare the list with real reactions."
    ),
    click.option(
        "--actual-column", multiple=True, metavar="NAME", help="With --actual: a text column."
    ),
    click.option("--remember", is_flag=True, help="With --actual: add them to the history."),
)


@dataclass(frozen=True, kw_only=True)
class _ListOptions:
    """The options that apply to an existing list."""

    objection_id: str | None
    add: str | None
    quote: str | None
    who: str | None
    severity: str | None
    kind: str | None
    remedy: str | None
    dismiss: tuple[str, ...]
    restore: tuple[str, ...]
    merge: tuple[str, str] | None
    rank: tuple[str, int] | None
    pin: tuple[str, str] | None
    unpin: tuple[str, ...]
    actual: tuple[str, ...]
    actual_column: tuple[str, ...]
    remember: bool

    def select_values(self, *names: str) -> dict[str, Any]:
        """Return the options among `names` that were given."""
        return _select_given_values({name: getattr(self, name) for name in names})

    def validate_combination(self) -> None:
        actions = self.select_values(*_ACTIONS)
        if len(actions) > 1:
            raise InputError(f"Pass only one of {_format_flags(actions)}.")
        for action, names in _DEPENDENT_OPTIONS.items():
            if action not in actions and (dependents := self.select_values(*names)):
                raise InputError(f"--{action} is required with {_format_flags(dependents)}.")


@define_command("objections", cls=InputCommand)
@click.argument("inputs", nargs=-1, metavar="[INPUT... | SIM]")
@input_options
@_list_options
def list_objections(
    context: CommandContext, *, inputs: tuple[str, ...], comments: bool, **options: Any
) -> None:
    """List the objections that a draft will meet, ranked.

    INPUT is a topic in quotes, documents, a directory, a URL, - for standard input, a scenario
    file, or an example: price-change, congestion-charge or licence-change. It creates a simulation
    without a cast, which `run` continues.

    With SIM, or without an argument for the latest simulation, it shows or edits the stored list.
    An ID looks like obj-3.
    """
    list_options = _ListOptions(
        **{field.name: options.pop(field.name) for field in fields(_ListOptions)}
    )
    list_options.validate_combination()
    actions = list_options.select_values(*_ACTIONS)
    reference = _find_simulation_reference(context, inputs)
    if inputs and reference is None:
        if actions:
            raise InputError(
                f"{_format_flags(actions)} applies to a simulation, and {inputs[0]!r} is not a "
                "simulation id. Repeat the option for each value."
            )
        with context.show_progress() as reporter:
            simulation_input = read_input(context, inputs=inputs, **options)
            context.run_event_loop(
                _create_list(context, reporter, simulation_input, shows_comments=comments)
            )
        return
    if creation_options := _select_given_values(options):
        raise InputError(
            f"INPUT is required with {_format_flags(creation_options)}, "
            "which cannot change an existing simulation."
        )
    if reference is None and not context.workspace.simulations():
        raise InputError("There is no simulation yet. Give a topic, a document or a scenario file.")
    simulation = context.workspace.open(reference)
    if list_options.actual:
        context.run_event_loop(
            _compare_actual(context, simulation, list_options, shows_comments=comments)
        )
    elif list_options.objection_id is not None:
        _print_evidence(context, simulation, list_options.objection_id)
    elif actions:
        _edit_list(context, simulation, list_options, shows_comments=comments)
    else:
        _show_list(context, simulation, shows_comments=comments)


def _find_simulation_reference(context: CommandContext, inputs: tuple[str, ...]) -> str | None:
    """Return the argument that is meant as a simulation id, even if no such simulation exists."""
    for argument in map(str.strip, inputs):
        name = Path(argument).name
        if os.path.lexists(argument):
            is_reference = bool(_SIMULATION_ID_PATTERN.fullmatch(name))
        else:
            name = argument
            is_prefix = argument.startswith(SIMULATION_ID_PREFIX) and len(argument.split()) == 1
            is_reference = bool(_ID_LIKE_PATTERN.fullmatch(name)) or (
                is_prefix and len(inputs) == 1
            )
        if is_reference and len(inputs) > 1:
            raise InputError(f"{name} is a simulation id, so it must be the only argument.")
        if is_reference:
            return name
    if len(inputs) == 1 and _ID_SUFFIX_PATTERN.fullmatch(inputs[0]):
        for meta in context.workspace.simulations():
            if meta.sim_id.endswith(inputs[0]):
                raise InputError(f"{inputs[0]} is only the end of an id. Give {meta.sim_id}.")
    return None


async def _create_list(
    context: CommandContext,
    reporter: ProgressReporter,
    simulation_input: SimulationInput,
    *,
    shows_comments: bool,
) -> None:
    simulation = await create_simulation(context, simulation_input)
    await _build_list(context, reporter, simulation, shows_comments=shows_comments)


async def _build_list(
    context: CommandContext,
    reporter: ProgressReporter,
    simulation: Simulation,
    *,
    shows_comments: bool,
) -> None:
    from swarmfish_tui.cli.objection_output import ObjectionPrinter

    context.resume_command = ResumeCommand(("objections", simulation.id))
    printer = ObjectionPrinter(context.output, simulation, shows_comments=shows_comments)
    if simulation.world.rounds:  # The uptake is unknown until every round is matched.
        await context.run_with_download_prompt(simulation.objections.build)
    else:
        reporter.shows_objections = False
        with printer.stream_objections(context.workspace.events, reporter.hide_bar):
            await context.run_with_download_prompt(simulation.objections.build)
    reporter.hide_bar()
    context.output.print_result(_build_document(simulation), printer.print_list)
    _print_next_step(context, simulation)


def _show_list(context: CommandContext, simulation: Simulation, *, shows_comments: bool) -> None:
    from swarmfish_tui.cli.objection_output import ObjectionPrinter

    if simulation.objections.read().is_complete:
        printer = ObjectionPrinter(context.output, simulation, shows_comments=shows_comments)
        context.output.print_result(_build_document(simulation), printer.print_list)
        _print_next_step(context, simulation)
        return
    with context.show_progress() as reporter:
        context.run_event_loop(
            _build_list(context, reporter, simulation, shows_comments=shows_comments)
        )


def _print_evidence(context: CommandContext, simulation: Simulation, objection_id: str) -> None:
    from swarmfish_tui.cli.objection_output import ObjectionPrinter

    service = simulation.objections
    objection = service.read().get_objection(objection_id)
    document = {
        "sim_id": simulation.id,
        "objection": objection,
        "history": service.read_history(objection.id),
        "actions": service.compute_uptake(objection.id).actions,
    }
    printer = ObjectionPrinter(context.output, simulation)
    context.output.print_result(document, lambda: printer.print_evidence(objection))


def _edit_list(
    context: CommandContext, simulation: Simulation, options: _ListOptions, *, shows_comments: bool
) -> None:
    """Apply the edit, and print the objections that it changed. --json prints the whole list."""
    from swarmfish_tui.cli.objection_output import ObjectionPrinter

    changed_ids = dict.fromkeys(objection.id for objection in _apply_edit(simulation, options))
    objections = map(simulation.world.objections.get_objection, changed_ids)
    printer = ObjectionPrinter(context.output, simulation, shows_comments=shows_comments)
    context.output.print_result(
        _build_document(simulation), lambda: printer.print_objections(objections)
    )


def _apply_edit(simulation: Simulation, options: _ListOptions) -> list[Objection]:
    service = simulation.objections
    if options.add is not None:
        return [service.add(options.add, **options.select_values(*_ADD_DETAILS))]
    if options.merge:
        return [service.merge(*options.merge)]
    if options.rank:
        return [service.move(*options.rank)]
    if options.pin:
        return [service.pin(*options.pin)]
    objection_list = service.read()
    if objection_list.is_complete:
        for objection_id in (*options.dismiss, *options.restore, *options.unpin):
            objection_list.get_objection(objection_id)  # An unknown id must change nothing.
    return [
        *map(service.dismiss, options.dismiss),
        *map(service.restore, options.restore),
        *map(service.unpin, options.unpin),
    ]


async def _compare_actual(
    context: CommandContext, simulation: Simulation, options: _ListOptions, *, shows_comments: bool
) -> None:
    from swarmfish_tui.cli.actual_output import print_actual_comparison
    from swarmfish_tui.util.concurrency import run_in_daemon_thread

    columns = [*options.actual_column]
    context.resume_command = SAME_COMMAND
    compare_reactions = partial(
        simulation.objections.compare_actual,
        options.actual,
        column=columns,
        remember=options.remember,
    )
    while True:
        try:
            comparison = await context.run_with_progress(compare_reactions)
            break
        except AmbiguousColumnError as error:
            ask_for_column = partial(
                choose_column, error, option="--actual-column", can_prompt=context.can_prompt
            )
            columns.append(await run_in_daemon_thread(ask_for_column))
        except InputError as error:
            error.cli_hint = error.cli_hint.replace("--history-column", "--actual-column")
            raise
    context.output.print_result(
        comparison.to_json(),
        lambda: print_actual_comparison(context.output, comparison, shows_comments=shows_comments),
    )
    if options.remember:
        context.output.stderr.print("The reactions are now part of the project's history.")


def _build_document(simulation: Simulation) -> dict[str, Any]:
    return simulation.world.objections.to_output(simulation.id)


def _print_next_step(context: CommandContext, simulation: Simulation) -> None:
    if context.flags.as_json:
        return
    if simulation.world.rounds:
        next_step = f"swarmfish-tui report {simulation.id}"
    else:
        next_step = f"swarmfish-tui run {simulation.id} to rehearse"
    context.output.stderr.print(f"\nNext: {next_step}, or `open` for the app.", soft_wrap=True)


def _select_given_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in values.items()
        if value is not None and value is not False and value != ()
    }


def _format_flags(values: Mapping[str, Any]) -> str:
    """Return the flags of the parameters in `values`."""
    parameters = click.get_current_context().command.params
    return ", ".join(parameter.opts[0] for parameter in parameters if parameter.name in values)
