"""The `check` command."""

import sys
from functools import partial
from typing import TYPE_CHECKING

import click

from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.prompts import ask_confirmation_async
from swarmfish_tui.domain.errors import InputError

if TYPE_CHECKING:
    from swarmfish_tui.api.types import CheckResult, Diagnosis

_STATE_LABELS = {
    "ok": ("ok", "green"),
    "warning": ("note", "yellow"),
    "failed": ("FAILED", "bold red"),
}


@define_command("check")
@click.option("--call", is_flag=True, help="Allow one small, billed test call per model.")
async def check_setup(context: CommandContext, *, call: bool) -> None:
    """Verify the API key, the models and the embedded engine."""
    from rich.text import Text

    from swarmfish_tui.api.cli_support import build_check_report

    with context.show_progress():
        checks = await context.workspace.run_checks()
    diagnoses = [
        await _diagnose_model(context, check, allow_call=call) for check in checks if check.model
    ]
    report = build_check_report(checks, diagnoses)

    def print_text() -> None:
        rows = [
            (Text(*_STATE_LABELS[check.state]), check.name, f"{check.detail} {check.fix}".strip())
            for check in report.checks
        ]
        context.output.print_table(("", "Check", "Result"), rows)
        click.echo(f"\nFor a bug report (it contains no API key):\n{report.diagnosis.detail}")
        if not (call or context.can_prompt):
            click.echo("No model was called. Pass --call for one test call per model.", err=True)

    json_rows = [*report.checks, report.diagnosis] if call else report.checks
    context.output.print_result(json_rows, print_text)
    if report.has_failure:
        sys.exit(InputError.exit_code)


async def _diagnose_model(
    context: CommandContext, check: CheckResult, *, allow_call: bool
) -> Diagnosis:
    """Make the test call if the model passed its free `check` and the user agrees."""
    probes = context.workspace.probes
    if check.state != "ok":
        return await probes.describe_model(check.model, f"{check.detail} {check.fix}")
    if not (allow_call or context.can_prompt):
        return await probes.describe_model(check.model)
    cost = await probes.estimate_cost(check.model)
    if allow_call or cost.is_free:
        click.echo(cost.description, err=True)
    elif not await ask_confirmation_async(f"{cost.description} Make it?"):
        return await probes.describe_model(check.model)
    return await context.run_with_progress(partial(probes.run, check.model))
