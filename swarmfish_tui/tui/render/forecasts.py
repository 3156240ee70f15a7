"""The public view, polls, comparisons and ensembles, as lines."""

from collections.abc import Iterable, Sequence
from itertools import batched
from typing import TYPE_CHECKING

from rich.console import Console
from rich.segment import Segment
from rich.text import Text

from swarmfish_tui.api.formatting import (
    ChartPalette,
    format_difference,
    format_value,
    render_fan_chart,
    render_stacked_bar,
)
from swarmfish_tui.domain.calibration import ModelCalibration
from swarmfish_tui.tui.render.lines import (
    Line,
    fit_line,
    indent_lines,
    join_columns,
    make_cell,
    make_gap,
    make_span,
    measure_line,
    render_rule,
    wrap_paragraph,
)
from swarmfish_tui.tui.render.marks import SIDE_MARKS, render_meter
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.util.text import format_count

if TYPE_CHECKING:
    from swarmfish_tui.api.types import (
        Comparison,
        ComparisonGroup,
        Ensemble,
        MeanDifference,
        PublicView,
    )

_CONSOLE = Console()
_MIN_GROUP_WIDTH = 34
_GROUP_SPACING = 3
_MIN_LABEL_WIDTH = 10
_CELL_SPACING = 2
_BAR_LABEL_WIDTH = 5
_OBJECTION_METER_WIDTH = 10
_FINDING_MARKS = {"beyond noise": "●", "within noise": "○", "cannot tell": "?"}
_CALIBRATION_SUFFIXES = {"tested": "", "listed": ", not backtested"}


def build_forecast_palette(styles: ThemeStyles) -> ChartPalette:
    return ChartPalette(
        sides={str(side): style for side, style in styles.sides.items()},
        accent=styles.primary,
        strong=styles.strong,
        muted=styles.muted,
        warning=styles.warning,
        faint=styles.faint,
        mean=styles.strong + styles.get_tinted_background("primary", 0.5),
    )


def convert_texts_to_lines(texts: Iterable[Text], width: int, styles: ThemeStyles) -> list[Line]:
    """Wrap each Rich text to `width`, with the theme's text style as the default."""
    return [
        list(Segment.apply_style(_convert_to_segments(line), styles.text))
        for text in texts
        for line in text.wrap(_CONSOLE, width)
    ]


def _convert_to_segments(text: Text) -> Iterable[Segment]:
    # Rich omits the base style of a text that has no spans.
    return Segment.apply_style(text.render(_CONSOLE), _CONSOLE.get_style(text.style or "none"))


def render_public_summary(view: PublicView, width: int, styles: ThemeStyles) -> list[Line]:
    """Render a heading, the engagement shares and the opinion shares, one line each."""
    show_numbers = view.calibration.gives_numbers
    suffix = _CALIBRATION_SUFFIXES.get(view.calibration.verdict, ", illustrative")
    heading = make_span(f"Crowd{suffix}", styles.muted if show_numbers else styles.warning)
    lines = [render_rule([heading], width, styles.faint)]
    for label, shares in (("loud", view.engagement_shares), ("held", view.overall)):
        if not shares:
            continue
        percentage = [make_span(f" {shares[-1]:4.0%} for", styles.muted)] if show_numbers else []
        bar_width = width - _BAR_LABEL_WIDTH - measure_line(percentage)
        bar = render_stacked_bar(shares, bar_width, build_forecast_palette(styles))
        label_cell = make_cell(label, _BAR_LABEL_WIDTH, styles.muted)
        lines.append([label_cell, *_convert_to_segments(bar), *percentage])
    return lines


def _render_table(
    headings: Sequence[str], body: Sequence[Sequence[Segment]], width: int, styles: ThemeStyles
) -> list[Line]:
    """Render right-aligned value columns after a label column, which is truncated to fit.

    `headings` has no entry for the label column.
    """
    rows = [[make_span(heading, styles.title) for heading in ("", *headings)], *body]
    label_width, *value_widths = (
        max(cell.cell_length for cell in column) for column in zip(*rows, strict=True)
    )
    available_width = width - sum(value_widths) - _CELL_SPACING * len(value_widths)
    label_width = max(_MIN_LABEL_WIDTH, min(label_width, available_width))
    lines = []
    for label, *cells in rows:
        line = fit_line([label], label_width)
        for cell, column_width in zip(cells, value_widths, strict=True):
            line += [make_gap(column_width + _CELL_SPACING - cell.cell_length), cell]
        lines.append(line)
    return lines


def _render_calibration(
    calibration: ModelCalibration | None, width: int, styles: ThemeStyles
) -> list[Line]:
    if calibration is None:
        return wrap_paragraph("There is no public here, only the cast.", width, styles.muted)
    style = styles.muted if calibration.verdict == "tested" else styles.warning
    return wrap_paragraph(calibration.summary, width, style)


def _render_difference(
    difference: MeanDifference, styles: ThemeStyles, *, is_share: bool
) -> Segment:
    text = format_difference(difference.gap, is_share=is_share)
    if difference.reach is not None:
        unsigned_margin = format_difference(difference.reach, is_share=is_share)[1:]
        text += f" ±{unsigned_margin}"
    style = styles.title if difference.finding == "beyond noise" else styles.muted
    return make_span(f"{text} {_FINDING_MARKS[difference.finding]}", style)


def render_comparison(comparison: Comparison, width: int, styles: ThemeStyles) -> list[Line]:
    """Render the verdict, the table of differences and one column for each group."""
    rows = []
    for row in comparison.rows:
        texts = [row.label, *(format_value(mean, is_share=row.is_share) for mean in row.means)]
        cells = [make_span(text, styles.text) for text in texts]
        cells += [
            _render_difference(difference, styles, is_share=row.is_share)
            for difference in row.differences
        ]
        rows.append(cells)
    legend = "   ".join(f"{mark} {finding}" for finding, mark in _FINDING_MARKS.items())
    lines = [
        *wrap_paragraph(comparison.verdict, width, styles.strong),
        [],
        *_render_table(comparison.column_labels, rows, width=width, styles=styles),
        [make_span(legend, styles.muted)],
        *_render_calibration(comparison.calibration, width, styles),
    ]
    for note in comparison.notes:
        lines += wrap_paragraph(note, width, styles.warning)
    column_count = max(1, min(len(comparison.sides), width // _MIN_GROUP_WIDTH))
    column_width = (width + _GROUP_SPACING) // column_count - _GROUP_SPACING
    for groups in batched(comparison.sides, column_count, strict=False):
        columns = [_render_group(group, column_width, styles) for group in groups]
        lines += [[], *(line[:-1] for line in join_columns(columns, column_width, _GROUP_SPACING))]
    return lines


def _render_group(group: ComparisonGroup, width: int, styles: ThemeStyles) -> list[Line]:
    heading = [
        make_span(f" {group.label} ", styles.title + styles.get_tinted_background("primary", 0.2)),
        make_span(f" {format_count(group.runs, 'run')}", styles.muted),
    ]
    lines = [render_rule(heading, width, styles.faint)]
    lines += wrap_paragraph(group.change, width, styles.strong, max_lines=2)
    for event in group.events:
        lines += wrap_paragraph(event, width, styles.warning, max_lines=3)
    for faction, names in group.factions.items():
        if not names:
            continue
        prefix = [make_span(f"{SIDE_MARKS[faction]} ", styles.sides[faction])]
        body_width = width - measure_line(prefix)
        argument = group.arguments.get(faction, "")
        body = wrap_paragraph(", ".join(names), body_width, styles.sides[faction])
        body += wrap_paragraph(argument, body_width, styles.muted, max_lines=5)
        lines += [[], *indent_lines(prefix, body)]
    return lines


def render_ensemble(
    ensemble: Ensemble, width: int, styles: ThemeStyles, *, chart_height: int
) -> list[Line]:
    """Render the fan chart, with a plot of `chart_height` lines, then the tables and objections."""
    palette = build_forecast_palette(styles)
    chart = render_fan_chart(ensemble.fan, width, chart_height, palette=palette)
    rows = [
        [make_span(text, styles.text) for text in (row.label, *row.cells)] for row in ensemble.rows
    ]
    return [
        *wrap_paragraph(ensemble.summary, width, styles.strong),
        *convert_texts_to_lines(chart, width, styles),
        [],
        *_render_table(("Mean", "90% range", "Runs"), rows, width=width, styles=styles),
        *wrap_paragraph(ensemble.range_note, width, styles.muted),
        *_render_calibration(ensemble.calibration, width, styles),
        *_render_model_families(ensemble, width, styles),
        [],
        *_render_objections(ensemble, width, styles),
    ]


def _render_model_families(ensemble: Ensemble, width: int, styles: ThemeStyles) -> list[Line]:
    if not ensemble.families:
        return []
    headings = (*ensemble.families[0].means, "Disagree")
    rows = [
        [make_span(text, styles.text) for text in (row.label, *row.cells)]
        for row in ensemble.families
    ]
    return [[], *_render_table(headings, rows, width=width, styles=styles)]


def _render_objections(ensemble: Ensemble, width: int, styles: ThemeStyles) -> list[Line]:
    heading = make_span("How often each objection arose", styles.title)
    lines = [render_rule([heading], width, styles.faint)]
    if not ensemble.objections:
        return [*lines, [make_span("None was found.", styles.muted)]]
    run_count = len(ensemble.runs)
    for objection in ensemble.objections:
        fraction = len(objection.runs) / run_count
        frequency = f" {len(objection.runs):>{len(str(run_count))}}/{run_count} "
        prefix = [
            *render_meter(fraction, _OBJECTION_METER_WIDTH, style=styles.error, styles=styles),
            make_span(frequency, styles.text),
        ]
        body_width = width - measure_line(prefix)
        body = wrap_paragraph(objection.text, body_width, styles.strong)
        body += wrap_paragraph(objection.example, body_width, styles.muted, max_lines=2)
        lines += indent_lines(prefix, body)
    return lines
