"""The `backtest`, `resolve` and `lessons` commands."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from swarmfish_tui.cli.arguments import sim_argument
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.resume import SAME_COMMAND
from swarmfish_tui.domain.errors import CasesNotDownloadedError, InputError

if TYPE_CHECKING:
    from swarmfish_tui.api.types import BacktestResult, RecallResult

_DATE_LENGTH = len("2000-01-01")


@define_command("backtest")
@click.argument("cases", required=False, type=Path, metavar="[CASES.jsonl]")
@click.option("--limit", type=int, metavar="N", help="Score a sample of N cases.")
@click.option("--seed", default=0, metavar="N", help="The sample's random seed.  [default: 0]")
@click.option(
    "--rounds", type=int, metavar="N", help="For objections: rounds to rehearse. 0 skips it."
)
@click.option("--judge", metavar="MODEL", help="For objections: the model that matches them.")
async def run_backtest(
    context: CommandContext,
    *,
    cases: Path | None,
    limit: int | None,
    seed: int,
    rounds: int | None,
    judge: str | None,
) -> None:
    """Score a model on real objections or polls.

    A score on polls is saved as the model's record. Without a file, it asks to download the Polis
    open data. --yes allows the download.
    """
    output = context.output
    workspace = context.workspace

    async def score_model(*, download: bool) -> BacktestResult | RecallResult:
        return await context.run_with_progress(
            lambda: workspace.backtest(
                cases, limit=limit, seed=seed, download=download, rounds=rounds, judge=judge
            ),
            has_many_runs=True,
        )

    context.resume_command = SAME_COMMAND
    try:
        result = await score_model(download=context.flags.yes)
    except CasesNotDownloadedError as error:
        if not await context.confirm_download(error.summary):
            raise
        result = await score_model(download=True)

    def print_text() -> None:
        output.print_markdown(result.markdown)
        output.stdout.print(f"Cost: {workspace.spent.label}.")

    output.print_result({**result.to_json(), "spend": workspace.spent}, print_text)


@define_command("resolve", is_short_lived=True)
@sim_argument
@click.option(
    "--prediction", "prediction_id", metavar="ID", help="Such as pred-1. Omit it to list them."
)
@click.option("--outcome", type=click.Choice(["yes", "no"], case_sensitive=False))
def resolve_prediction(
    context: CommandContext, sim: str | None, prediction_id: str | None, outcome: str | None
) -> None:
    """Record a prediction's outcome, and show the Brier score."""
    if (prediction_id is None) != (outcome is None):
        raise InputError("Give --prediction and --outcome together, or neither to list them.")
    output = context.output
    simulation = context.workspace.open(sim)
    lesson = None
    if prediction_id is not None:
        _, lesson = simulation.predictions.resolve(prediction_id, happened=outcome == "yes")
    predictions = simulation.predictions.list_predictions()
    brier_score = context.workspace.compute_brier_score()

    def print_text() -> None:
        rows = [
            (
                item.id,
                item.made_at[:_DATE_LENGTH],
                item.probability_label,
                item.outcome,
                item.statement,
                item.horizon,
            )
            for item in predictions
        ]
        if rows:
            output.print_table(("Id", "Made", "Chance", "Outcome", "Prediction", "Horizon"), rows)
        else:
            output.stdout.print(
                f"{simulation.id} has no predictions. `swarmfish-tui report` creates them."
            )
        output.stdout.print(brier_score.label)
        if lesson:
            output.stdout.print(f"Learned {lesson.id}: {lesson.content}")

    output.print_result(
        {
            "sim_id": simulation.id,
            "predictions": predictions,
            "brier": brier_score,
            "lesson": lesson,
        },
        print_text,
    )


@define_command("lessons")
@click.argument("query", nargs=-1, metavar="[QUERY]")
@click.option("--add", metavar="TEXT", help="Add a lesson.")
@click.option("--corrects", metavar="ID", help="With --add: the lesson that was wrong.")
@click.option("--remove", metavar="ID", help="Delete a lesson.")
@click.option(
    "--approve", multiple=True, metavar="ID", help="Let --model's provider read a lesson."
)
@click.option("--archived", is_flag=True, help="List the lessons archived for low confidence.")
def manage_lessons(
    context: CommandContext,
    *,
    query: tuple[str, ...],
    add: str | None,
    corrects: str | None,
    remove: str | None,
    approve: tuple[str, ...],
    archived: bool,
) -> None:
    """List, search, add, approve or remove lessons."""
    from swarmfish_tui.util.text import strip_controls

    if sum([bool(query), add is not None, remove is not None, bool(approve), archived]) > 1:
        raise InputError("Give only one of QUERY, --add, --remove, --approve and --archived.")
    if corrects and add is None:
        raise InputError("--corrects needs --add, with the corrected lesson.")
    output = context.output
    service = context.workspace.lessons
    scores = {}
    with context.show_progress():
        if add is not None:
            title = "Added"
            lessons = [service.add(add, corrects)]
        elif remove is not None:
            title = "Removed"
            lessons = [service.store.remove_lesson(strip_controls(remove))]
        elif approve:
            lessons = [service.store.get_lesson(strip_controls(lesson_id)) for lesson_id in approve]
            for lesson in lessons:
                service.approve(lesson.id)
            title = f"Approved for {', '.join(service.get_access().addresses)}"
        elif query:
            title = "Best first"
            matches = service.store.search_lessons(" ".join(query))
            lessons = [lesson for lesson, _ in matches]
            scores = {lesson.id: round(score, 3) for lesson, score in matches}
        else:
            title = ""
            lessons = service.store.list_lessons(archived=archived)

    def print_text() -> None:
        rows = [
            (item.id, item.type, item.confidence, item.usage_count, item.content)
            for item in lessons
        ]
        if rows:
            output.print_table(("Id", "From", "Confidence", "Uses", "Lesson"), rows, title)
        else:
            output.stdout.print(
                "No lessons found. They come from `resolve`, the reviewer and --add."
            )

    output.print_result(
        [{**lesson.to_json(), "score": scores.get(lesson.id)} for lesson in lessons], print_text
    )
