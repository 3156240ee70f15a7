"""Comparisons, ensembles and backtests as Markdown. No model is called."""

from collections.abc import Iterable, Iterator

from swarmfish_tui.domain.calibration import ArmScore, BacktestArm, BacktestScore, ModelCalibration
from swarmfish_tui.forecast.comparison import Comparison, ComparisonGroup, MeanDifference
from swarmfish_tui.forecast.ensemble import Ensemble
from swarmfish_tui.forecast.measures import format_difference, format_value
from swarmfish_tui.util.text import escape_markdown, format_count

_ARM_NAMES: dict[BacktestArm, str] = {
    "direct": "One direct prompt",
    "segments": "Segments, no rounds",
    "swarm": "Full swarm",
}
_BACKTEST_CAVEAT = (
    "Published cases predate current models' training, so a model may have seen them, and none "
    "tests how a discussion unfolds. Intervals are 95%, and treat cases as independent."
)


def format_markdown_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """Format a table from cells that are already escaped."""
    header_cells = list(header)
    lines = [header_cells, ["---"] * len(header_cells), *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def format_comparison_markdown(comparison: Comparison) -> str:
    rows = [
        [
            escape_markdown(row.label),
            *(format_value(mean, is_share=row.is_share) for mean in row.means),
            *(_format_mean_difference(item, is_share=row.is_share) for item in row.differences),
        ]
        for row in comparison.rows
    ]
    blocks = [
        f"# {escape_markdown(comparison.title)}: compared after round {comparison.round}",
        f"**{escape_markdown(comparison.verdict)}**",
        "\n".join(map(_format_group_summary, comparison.sides)),
        format_markdown_table(["", *comparison.column_labels], rows),
        _format_calibration_note(comparison.calibration),
        *(escape_markdown(note.replace("`", "")) for note in comparison.notes),
        *(block for group in comparison.sides for block in _format_group_factions(group)),
        "*All quotes are simulated. Noise is how much runs differ, not how wrong they may be.*",
    ]
    return _join_blocks(blocks)


def _format_mean_difference(difference: MeanDifference, *, is_share: bool) -> str:
    text = format_difference(difference.gap, is_share=is_share)
    if difference.reach is not None:
        text += f" ± {format_difference(difference.reach, is_share=is_share).removeprefix('+')}"
    text += f", {difference.finding}"
    return f"**{text}**" if difference.finding == "beyond noise" else text


def _format_group_summary(group: ComparisonGroup) -> str:
    details = f"{escape_markdown(group.sim_id)}, {format_count(group.runs, 'run')}"
    lines = [f"- **{group.label}**: {escape_markdown(group.change)} ({details})"]
    lines += [f"  - {escape_markdown(event)}" for event in group.events]
    return "\n".join(lines)


def _format_group_factions(group: ComparisonGroup) -> Iterator[str]:
    yield f"## {group.label}: the cast{'' if group.runs == 1 else ' in its first run'}"
    for side, names in group.factions.items():
        if not names:
            continue
        yield f"**{side.capitalize()}**: {escape_markdown(', '.join(names))}"
        if side in group.arguments:
            yield f"> {escape_markdown(group.arguments[side])}"


def format_ensemble_markdown(ensemble: Ensemble, chart: str = "") -> str:
    """Format `ensemble`, with `chart`, the fan chart as plain text, if it is given."""
    runs = format_count(len(ensemble.runs), "run")
    rows = [(escape_markdown(row.label), *row.cells) for row in ensemble.rows]
    objections = "\n".join(
        f"- **{len(objection.runs)} of {runs}**: {escape_markdown(objection.text)}. "
        f"“{escape_markdown(objection.example)}”"
        for objection in ensemble.objections
    )
    blocks = [
        f"# {escape_markdown(ensemble.title)}: after round {ensemble.rows[0].round}",
        escape_markdown(ensemble.summary),
        f"```\n{chart}\n```" if chart else "",
        format_markdown_table(["", "Mean", "90% range", "Runs"], rows),
        f"{ensemble.range_note} {_format_calibration_note(ensemble.calibration)}",
        *_format_model_families(ensemble),
        "## How often each objection arose",
        objections or "None was found.",
        "*A model matched posts to objections; code counted the runs. Quotes are simulated.*",
    ]
    return _join_blocks(blocks)


def _format_model_families(ensemble: Ensemble) -> list[str]:
    if not ensemble.families:
        return []
    header = ["", *map(escape_markdown, ensemble.families[0].means), "Disagree"]
    rows = [(escape_markdown(row.label), *row.cells) for row in ensemble.families]
    return [
        "## Where model families disagree",
        format_markdown_table(header, rows),
        "Families disagree when every run of one lies above every run of another.",
    ]


def format_backtest_markdown(
    scores: Iterable[BacktestScore], calibration: ModelCalibration, save_status: str
) -> str:
    blocks = [
        f"# Backtest of {escape_markdown(calibration.model)}",
        *(block for score in scores for block in _format_score(score)),
        _BACKTEST_CAVEAT,
        f"{escape_markdown(save_status)} {_format_calibration_note(calibration)}",
    ]
    return _join_blocks(blocks)


def _format_score(score: BacktestScore) -> Iterator[str]:
    is_polls = score.form == "polls"
    cases = format_count(score.cases, "question" if is_polls else "message")
    yield f"## {score.form.capitalize()}: {cases}, {format_count(score.topics, 'topic')}"

    header = ["Arm", "Error", "After shrinkage", "Kept"]
    if not is_polls:
        header.append("Correlation")
    guess_name = "Uniform guess" if is_polls else "Constant guess"
    rows = (_format_arm_cells(arm, arm_score, guess_name) for arm, arm_score in score.arms.items())
    yield format_markdown_table(header, (cells[: len(header)] for cells in rows))

    swarm = score.arms["swarm"]
    summary = (
        "Errors are in points; lower is better. Sampling noise alone would give "
        f"{score.sampling_noise:.1f}. The shrunk swarm gains {swarm.gain.format_label()} on the "
        f"guess: it {'beats' if score.beats_guessing else 'is not shown to beat'} guessing."
    )
    if score.topics == 1:
        summary += " With one topic, shrinkage cannot be tried on another."
    yield summary

    biases = [f"{escape_markdown(name)} {bias:+.0f}" for name, bias in swarm.group_bias.items()]
    if biases:
        yield f"The swarm's signed error on the first option, by group: {', '.join(biases)}."
    failure_counts = [
        f"{_ARM_NAMES[arm]} {arm_score.unanswered}"
        for arm, arm_score in score.arms.items()
        if arm_score.unanswered
    ]
    if failure_counts:
        yield f"No usable reply, scored as the guess: {', '.join(failure_counts)}."
    if score.credits:
        yield f"*Data: {escape_markdown('; '.join(score.credits))}.*"


def _format_arm_cells(arm: BacktestArm, score: ArmScore, guess_name: str) -> list[str]:
    if arm == "guess":
        return [guess_name, score.error.format_label(), "", "", ""]
    return [
        _ARM_NAMES[arm],
        score.error.format_label(),
        score.shrunk.format_label(),
        f"{score.shrinkage:.2f}",
        score.correlation.format_label(2) if score.correlation else "none",
    ]


def _format_calibration_note(calibration: ModelCalibration | None) -> str:
    if calibration is None:
        return "There is no public here, so these are the cast's figures."
    # The hint is fixed text with a code span, so only the summary needs escaping.
    return f"{escape_markdown(calibration.summary)} {calibration.cli_hint}".strip()


def _join_blocks(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
