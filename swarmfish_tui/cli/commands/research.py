"""The `research` and `study` commands."""

from functools import partial
from typing import Any

import click

from swarmfish_tui.cli.arguments import Decorator, combine_decorators
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.resume import SAME_COMMAND
from swarmfish_tui.domain.research_options import RESEARCH_OPTIONS, OptionInfo


def _build_option(name: str, option: OptionInfo) -> Decorator:
    return click.option(
        f"--{name.removesuffix('_url').replace('_', '-')}",
        name,
        type=click.Choice(option.choices) if option.choices else option.value_type,
        metavar=option.placeholder,
        help=option.description,
    )


@define_command("research")
@click.argument("words", nargs=-1, metavar="QUESTION")
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Research these files.")
@click.option("--angle", "angles", multiple=True, metavar="TEXT", help="Your own sub-question.")
@combine_decorators(*(_build_option(name, option) for name, option in RESEARCH_OPTIONS.items()))
async def run_research(context: CommandContext, words: tuple[str, ...], **options: Any) -> None:
    """Answer a question from files or the web, with traced sources."""
    from swarmfish_tui.api.cli_support import render_research_sections

    output = context.output
    context.resume_command = SAME_COMMAND
    research = context.workspace.research
    result = await context.run_with_progress(lambda: research.ask(" ".join(words), **options))

    def print_text() -> None:
        *sections, (_, footer) = render_research_sections(result)
        print_paragraph = partial(output.stdout.print, soft_wrap=not output.stdout.is_terminal)
        for heading, text in sections:
            if heading:
                print_paragraph(heading, style="bold")
            print_paragraph(f"{text}\n")
        print_paragraph(footer, style="dim")
        output.stderr.print(f"Saved in {research.path / result.id}", style="dim", soft_wrap=True)

    output.print_result(result, print_text)


@define_command("study")
@click.argument("file")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("--fresh", is_flag=True, help="Restart the study instead of resuming it.")
def run_study(context: CommandContext, *, file: str, inputs: tuple[str, ...], fresh: bool) -> None:
    """Run or resume a study of several stages.

    FILE is a study file, or `rewrite`: simulate a draft, have a team rewrite it against the top
    objections, simulate again, and compare. INPUT, as for `predict`, replaces the study's input.
    """
    output = context.output
    studies = context.workspace.studies
    context.resume_command = SAME_COMMAND
    with context.show_progress():
        # Loading can read standard input, so it precedes the event loop.
        study = studies.load_study(file, *inputs)
        result = context.run_event_loop(
            context.run_with_download_prompt(lambda: studies.run(study, fresh=fresh))
        )

    def print_text() -> None:
        output.print_markdown(result.content)
        output.stdout.print(f"Saved in {result.path}", soft_wrap=True)

    output.print_result(result, print_text)
