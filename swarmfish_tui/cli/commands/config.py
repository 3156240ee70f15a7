"""The `setup`, `providers` and `config` commands."""

from collections.abc import Iterator
from typing import Any

import click

from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.prompts import ask_confirmation
from swarmfish_tui.domain.errors import InputError

_PROVIDER_STATE_STYLES = {"usable": "green", "unusable": "dim", "unknown": "yellow"}


@define_command("setup")
def write_starter_files(context: CommandContext) -> None:
    """Write a config and an example scenario into .swarmfish/."""
    workspace = context.workspace
    files = workspace.write_starter_files().items()
    lines = [
        f"{'Wrote' if is_new else 'Kept '} {path.relative_to(workspace.root)}"
        for path, is_new in files
    ]
    lines.append("Next: swarmfish-tui predict .swarmfish/scenarios/example.yaml")
    context.output.print_result(
        [{"path": str(path), "created": is_new} for path, is_new in files],
        lambda: context.output.print_lines(lines),
    )


@define_command("providers")
def list_providers(context: CommandContext) -> None:
    """Show which providers are usable, and what the others need."""
    statuses = context.workspace.list_providers()

    def print_text() -> None:
        from rich.text import Text

        rows = [
            (
                status.provider,
                Text(status.state, _PROVIDER_STATE_STYLES[status.state]),
                status.default_model.rpartition("/")[2],
                "own" if status.web_search else "SearXNG",
                f"{status.detail} {status.cli_hint}".strip(),
            )
            for status in statuses
        ]
        context.output.print_table(("Provider", "State", "Default model", "Search", "Detail"), rows)

    context.output.print_result(statuses, print_text)


@define_command("config")
@click.argument("subject", required=False, metavar="[FILE|SIM]")
@click.option(
    "--approve", is_flag=True, help="Approve the requests of the project, a file or a simulation."
)
@click.option(
    "--schema", metavar="NAME", help="Print a JSON Schema: config, scenario, team or study."
)
def show_config(
    context: CommandContext, subject: str | None, *, approve: bool, schema: str | None
) -> None:
    """Validate the settings and show the source of each."""
    if schema:
        from swarmfish_tui.api.cli_support import build_json_schema

        context.output.print_json(build_json_schema(schema))
    elif approve:
        _approve_requests(context, subject)
    else:
        _print_settings(context, subject)


def _print_settings(context: CommandContext, subject: str | None) -> None:
    workspace = context.workspace
    output = context.output
    settings = workspace.build_settings()
    requests = [str(request) for request in workspace.list_pending_approvals(subject)]
    values = {**settings.config.model_dump(mode="json"), "models": workspace.get_role_models()}
    ignored_keys = [key for layer in settings.layers for key in layer.ignored_keys]

    def print_text() -> None:
        rows = []
        for key, value in _flatten_settings(values):
            origin = settings.find_origin(key)
            source = origin.source.removeprefix(f"{workspace.root}/") if origin else "default"
            rows.append((key, _format_setting(value), source))
        output.print_table(("Setting", "Value", "From"), rows)
        if ignored_keys:
            keys = ", ".join(ignored_keys)
            output.stdout.print(f"Accepted from the SwarmFish plugin, with no effect here: {keys}")
        for request in requests:
            output.stdout.print(f"Needs `config --approve`: {request}", style="yellow")

    output.print_result(
        {"config": values, "no_effect": ignored_keys, "needs_approval": requests}, print_text
    )


def _approve_requests(context: CommandContext, subject: str | None) -> None:
    approved_texts = []
    # One approval, such as of a redirect, can reveal another request.
    while requests := context.workspace.list_pending_approvals(subject):
        for request in requests:
            if context.can_prompt and not ask_confirmation(f"{request}. Allow it?"):
                raise InputError("Not approved.")
            request.approve()
            approved_texts.append(str(request))
    lines = [f"Approved: {text}" for text in approved_texts] or ["Nothing needs approval."]
    context.output.print_result(
        {"approved": approved_texts}, lambda: context.output.print_lines(lines)
    )


def _flatten_settings(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each leaf of `values` with its dotted key."""
    for key, value in values.items():
        if isinstance(value, dict) and value:
            yield from _flatten_settings(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _format_setting(value: Any) -> str:
    match value:
        case None:
            return "auto"
        case bool():
            return str(value).lower()
        case list():
            names = [item.get("name", item) if isinstance(item, dict) else item for item in value]
            return ", ".join(map(str, names))
    return str(value)
