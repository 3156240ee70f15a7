"""Printing the comparison of a list of objections with the real reactions."""

from collections.abc import Sequence

from swarmfish_tui.cli.objection_output import ParagraphWriter
from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.domain.actual_reactions import ActualComparison, RaisedObjection
from swarmfish_tui.util.text import format_count, truncate_text

_MAX_EXAMPLE_LENGTH = 220


def print_actual_comparison(
    output: CommandOutput, comparison: ActualComparison, *, shows_comments: bool
) -> None:
    """Print one reaction for each objection or, with `shows_comments`, all of them."""
    writer = ParagraphWriter(output)
    writer.write_paragraph(_format_summary(comparison))
    for title, items in (("Caught", comparison.caught), ("Missed", comparison.missed)):
        _print_heading(writer, title, len(items))
        _print_raised_objections(writer, items, shows_comments=shows_comments)
    _print_heading(writer, "Never raised", len(comparison.never_raised))
    for objection in comparison.never_raised:
        writer.write_paragraph(f"{objection.id}: {objection.text}", prefix="  - ")


def _format_summary(comparison: ActualComparison) -> str:
    reactions = format_count(comparison.reaction_count, "reaction")
    if comparison.compared_count < comparison.reaction_count:
        reactions = f"a sample of {comparison.compared_count:,} of the {reactions}"
    raised_count = len(comparison.caught) + len(comparison.missed)
    if not raised_count:
        return f"No objection was found in {reactions}."
    objections = format_count(raised_count, "objection")
    return f"The list caught {len(comparison.caught)} of the {objections} raised in {reactions}."


def _print_heading(writer: ParagraphWriter, title: str, count: int) -> None:
    writer.write_paragraph()
    writer.write_paragraph(f"{title} ({count})", "bold")


def _print_raised_objections(
    writer: ParagraphWriter, items: Sequence[RaisedObjection], *, shows_comments: bool
) -> None:
    for item in items:
        reactions = format_count(len(item.reactions), "reaction")
        writer.write_paragraph(
            f"{item.objection.id} ({reactions}): {item.objection.text}", prefix="  - "
        )
        texts = [reaction.text for reaction in item.reactions]
        if not shows_comments:
            texts = [truncate_text(text, _MAX_EXAMPLE_LENGTH) for text in texts[:1]]
        for text in texts:
            writer.write_list_item(f"“{text}”", "dim")
