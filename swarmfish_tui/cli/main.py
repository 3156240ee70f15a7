"""The entry point. Commands import the engine only when they run, which keeps `--help` fast."""

from typing import override

import click

from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.commands import (
    app,
    background,
    cast,
    check,
    config,
    explore,
    export,
    forecast,
    history,
    interact,
    mcp,
    objections,
    report,
    research,
    scoring,
    simulate,
    status,
)
from swarmfish_tui.cli.context import CommandContext

_SHORT_HELP_LENGTH = 65
_COMMANDS_BY_SECTION: dict[str, list[click.Command]] = {
    "Start here": [
        objections.list_objections,
        simulate.run_prediction,
        app.open_app,
        export.export_dashboard,
        check.check_setup,
    ],
    "Step by step": [
        simulate.estimate_cost,
        simulate.init_simulation,
        simulate.run_simulation,
        interact.inject_event,
        interact.interview_agent,
        report.write_report,
        report.ask_question,
        background.review_background,
        cast.manage_casts,
        status.show_status,
    ],
    "Forecast": [
        forecast.show_public,
        forecast.run_poll,
        forecast.fork_simulation,
        forecast.compare_simulations,
        forecast.run_ensemble,
    ],
    "Measure accuracy": [scoring.resolve_prediction, scoring.run_backtest, scoring.manage_lessons],
    "Explore and share": [
        explore.query_actions,
        explore.query_graph,
        explore.show_metrics,
        export.export_pdf,
        export.export_svg,
        export.export_csv,
    ],
    "Research and automate": [research.run_research, research.run_study, mcp.serve_mcp],
    "Set up": [
        history.manage_history,
        config.write_starter_files,
        config.show_config,
        config.list_providers,
    ],
}


class _SectionedGroup(click.Group):
    """A group whose help lists the commands by section, before the options."""

    @override
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _COMMANDS_BY_SECTION.items():
            rows = [
                (f"{command.name:<10}", command.get_short_help_str(_SHORT_HELP_LENGTH))
                for command in commands
            ]
            with formatter.section(title):
                formatter.write_dl(rows)
        click.Command.format_options(self, ctx, formatter)


@define_command(
    "swarmfish-tui",
    cls=_SectionedGroup,
    invoke_without_command=True,
    commands=[command for commands in _COMMANDS_BY_SECTION.values() for command in commands],
)
def _open_home_screen(context: CommandContext) -> None:
    """Find the objections to an announcement, and rehearse it against its stakeholders.

    \b
      swarmfish-tui objections draft.docx  list the objections to your draft
      swarmfish-tui predict price-change   rehearse an example, with a report
      swarmfish-tui                        open the terminal app
    """
    if click.get_current_context().invoked_subcommand is None:
        app.launch_app(context, open_simulation=False)


main = click.version_option(package_name="swarmfish-tui")(_open_home_screen)
