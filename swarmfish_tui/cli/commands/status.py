"""The `status` command."""

from contextlib import suppress
from typing import TYPE_CHECKING

from swarmfish_tui.cli.arguments import sim_argument
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.domain.errors import InputError

if TYPE_CHECKING:
    from swarmfish_tui.api.simulation import Simulation
    from swarmfish_tui.api.workspace import Workspace
    from swarmfish_tui.domain.metadata import SimulationMetadata
    from swarmfish_tui.domain.spend import Spend

_MAX_CAST_ROWS = 40
_LISTING_JSON_FIELDS = {
    "sim_id",
    "scenario_name",
    "status",
    "stop_reason",
    "created_at",
    "rounds_completed",
    "counts",
    "spend",
}


@define_command("status", is_short_lived=True)
@sim_argument
def show_status(context: CommandContext, sim: str | None) -> None:
    """List the simulations, or show one with its spend by role."""
    if sim:
        _print_simulation(context.output, context.workspace.open(sim))
    else:
        _print_listing(context.output, context.workspace)


def print_cast(output: CommandOutput, simulation: Simulation) -> None:
    from swarmfish_tui.util.text import format_count

    world = simulation.world
    rows = [
        (
            agent.agent_id,
            agent.name,
            f"{world.get_stance(agent.agent_id):+.1f}",
            agent.persona.role or agent.type,
        )
        for agent in list(world.personas.values())[:_MAX_CAST_ROWS]
    ]
    output.print_table(("Id", "Agent", "Stance", "Role"), rows, world.meta.proposition)
    counts = (
        format_count(len(world.personas), "agent"),
        format_count(len(world.entities), "entity", "entities"),
        format_count(len(world.relationships), "relationship"),
    )
    output.stdout.print(f"{simulation.id}: {', '.join(counts)}, on {world.meta.model_label}.")


def print_objection_count(output: CommandOutput, simulation: Simulation) -> None:
    """Print the number of open objections and the command that shows them, if there is a list."""
    from swarmfish_tui.util.text import format_count

    objection_list = simulation.world.objections
    if not objection_list.is_complete:
        return
    objections = objection_list.open_objections
    summary = format_count(len(objections), "objection")
    if new_count := sum(isinstance(objection.origin, int) for objection in objections):
        summary += f", {new_count} from the rounds"
    output.stdout.print(f"{summary}: swarmfish-tui objections {simulation.id}", soft_wrap=True)


def _is_only_listed(simulation: Simulation) -> bool:
    """Return whether the objections are listed, and casting has not been attempted."""
    meta = simulation.meta
    return (
        meta.status == "casting"
        and not meta.stop_reason
        and simulation.world.objections.is_complete
        and not simulation.is_running_elsewhere
    )


def _describe_status(workspace: Workspace, meta: SimulationMetadata) -> str:
    if meta.status == "casting":
        with suppress(InputError):
            if _is_only_listed(workspace.open(meta.sim_id)):
                return "listed"
    return meta.status


def _print_listing(output: CommandOutput, workspace: Workspace) -> None:
    listing = workspace.simulations()

    def print_text() -> None:
        rows = [
            (
                meta.sim_id,
                _describe_status(workspace, meta),
                f"{meta.rounds_completed}/{meta.max_rounds}",
                meta.cost_label,
                meta.model_label,
                meta.scenario_name or meta.stop_reason,
            )
            for meta in listing
        ]
        if rows:
            output.print_table(("Id", "Status", "Rounds", "Cost", "Model", "Name"), rows)
        else:
            output.stdout.print("No simulations yet. Try `swarmfish-tui objections price-change`.")

    json_rows = [
        {
            **meta.model_dump(include=_LISTING_JSON_FIELDS),
            "max_rounds": meta.max_rounds,
            "model": meta.model_label,
        }
        for meta in listing
    ]
    output.print_result(json_rows, print_text)


def _print_simulation(output: CommandOutput, simulation: Simulation) -> None:
    meta = simulation.meta
    total_spend = simulation.get_spend()
    spend_by_role = simulation.get_spend_by_role()
    pending_events = simulation.interventions.pending()

    def print_text() -> None:
        output.stdout.print(meta.scenario_name, style="bold")
        if _is_only_listed(simulation):
            status = f"listed, not cast yet. `swarmfish-tui run {simulation.id}` rehearses it."
        else:
            progress = f"round {meta.rounds_completed} of {meta.max_rounds}"
            status = f"{meta.status}, {progress}. {meta.stop_reason}"
        output.stdout.print(status)
        output.stdout.print(f"{simulation.path}\n", soft_wrap=True)
        if simulation.world.personas:
            print_cast(output, simulation)
        print_objection_count(output, simulation)
        if spend_by_role:
            _print_spend(output, {**spend_by_role, "total": total_spend})
        for event in pending_events:
            output.stdout.print(f"Pending for round {event.round}: {event.event}")

    fields = {
        **meta.model_dump(exclude={"background_notes", "spend"}),
        "spend": total_spend,
        "spend_by_role": spend_by_role,
        "max_rounds": meta.max_rounds,
        "pending_events": pending_events,
        "objection_count": len(simulation.world.objections.open_objections),
    }
    output.print_result(fields, print_text)


def _print_spend(output: CommandOutput, spend_by_role: dict[str, Spend]) -> None:
    rows = [
        (
            role,
            spend.calls,
            spend.input_tokens,
            spend.cache_read_tokens,
            spend.output_tokens,
            round(spend.seconds),
            spend.label,
        )
        for role, spend in spend_by_role.items()
    ]
    output.print_table(("Role", "Calls", "In", "Cached", "Out", "Seconds", "Cost"), rows)
