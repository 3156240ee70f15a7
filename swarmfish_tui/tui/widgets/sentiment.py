"""The sentiment pane: a chart of the cast's stance by round."""

from typing import override

from rich.segment import Segment
from textual import events

from swarmfish_tui.domain.stance import Side, format_stance, get_side_name
from swarmfish_tui.tui.bindings import Keymap, bind_actions
from swarmfish_tui.tui.render.chart import BAND_OPACITY, ChartSeries, StanceChart
from swarmfish_tui.tui.render.forecasts import render_public_summary
from swarmfish_tui.tui.render.lines import (
    Line,
    flow_items,
    indent_lines,
    make_gap,
    make_span,
    wrap_paragraph,
)
from swarmfish_tui.tui.render.marks import SIDE_MARKS
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.widgets.pane import Pane
from swarmfish_tui.util.terminal import truncate_to_width

_MIN_HEIGHT_FOR_LEGEND = 10
_MIN_HEIGHT_FOR_PUBLIC = 15
_MIN_HEIGHT_FOR_EVENTS = 18
_HEIGHT_PER_EVENT = 9
_MAX_LEGEND_NAME_WIDTH = 18
_MARGIN_WIDTH = 1


class Sentiment(Pane):
    BORDER_TITLE = "3 Sentiment"
    HELP_TITLE = "Sentiment"
    HELP = (
        "Stance toward the proposition, from -1 to +1, by round. The thick line (μ) is the cast's "
        "mean, and the shading is one standard deviation either side. Dotted lines are the "
        "factions: the agents who began for (▲), undecided (◆) or against (▼). The thin line (●) "
        "is the selected agent, and ⚡ marks an event. Click the chart to travel to a round."
    )
    BINDINGS = bind_actions({"sentiment.factions": "toggle_factions"})

    def __init__(self, session: SimulationSession, keymap: Keymap, *, id: str) -> None:
        super().__init__(session, keymap, id=id)
        self._shows_factions = True
        self._chart: StanceChart | None = None

    @override
    def handle_change(self, change: SessionChange) -> None:
        snapshot = self.session.stance_snapshot
        if snapshot.stances:
            measure = "mean stance" if self.session.world.meta.proposition else "plain sentiment"
            self.set_caption(f"{measure} {format_stance(snapshot.mean)} ± {snapshot.deviation:.2f}")
        self.refresh_content()

    @override
    def draw_lines(self, width: int, height: int) -> list[Line]:
        width -= 2 * _MARGIN_WIDTH
        if self.session.stance_snapshot.stances:
            lines = self._render_chart(width, height)
        else:
            lines = wrap_paragraph("Stances will appear here.", width, self.theme_styles.muted)
        return indent_lines([make_gap(_MARGIN_WIDTH)], lines)

    def _render_chart(self, width: int, height: int) -> list[Line]:
        session = self.session
        styles = self.theme_styles
        series = self._build_series()
        injected_events = [
            (round_record.round, event.event)
            for round_record in session.world.get_rounds(session.displayed_round)
            for event in round_record.events
        ]
        header: list[Line] = []
        footer: list[Line] = []
        if height >= _MIN_HEIGHT_FOR_LEGEND:
            header = self._render_side_counts(width)
            footer = flow_items(self._render_legend_items(series), width)
        if height >= _MIN_HEIGHT_FOR_EVENTS:
            for round_number, text in injected_events[-(height // _HEIGHT_PER_EVENT) :]:
                marker = make_span(f"⚡{round_number} ", styles.warning)
                footer.append([marker, make_span(text, styles.muted)])
        if height >= _MIN_HEIGHT_FOR_PUBLIC and session.public_view:
            footer += render_public_summary(session.public_view, width, styles)
        self._chart = StanceChart(
            width=width,
            height=height - len(header) - len(footer),
            round_count=max(session.world.meta.max_rounds, session.world.last_round),
            styles=styles,
        )
        snapshots = session.trends.get_snapshots(session.displayed_round)
        self._chart.shade_band(
            [snapshot.mean - snapshot.deviation for snapshot in snapshots],
            [snapshot.mean + snapshot.deviation for snapshot in snapshots],
        )
        self._chart.plot_series(series)
        for round_number, _ in injected_events:
            self._chart.mark_event(round_number)
        return header + self._chart.render_lines(session.displayed_round) + footer

    def _build_series(self) -> list[ChartSeries]:
        """Return the factions, the selected agent and the mean, in drawing order."""
        session = self.session
        styles = self.theme_styles
        snapshots = session.trends.get_snapshots(session.displayed_round)
        series = [
            ChartSeries(
                name=self._get_side_name(side),
                values=[snapshot.faction_means[side] for snapshot in snapshots],
                style=styles.sides[side],
                marker=marker,
                pattern="dotted",
            )
            for side, marker in SIDE_MARKS.items()
            if self._shows_factions and side in session.trends.factions
        ]
        if session.agent_id:
            name = session.get_agent_name(session.agent_id)
            agent = ChartSeries(
                name=truncate_to_width(name, _MAX_LEGEND_NAME_WIDTH),
                values=session.trends.get_agent_history(session.agent_id, session.displayed_round),
                style=styles.accent,
                marker="●",
            )
            series.append(agent)
        means = [snapshot.mean for snapshot in snapshots]
        mean = ChartSeries(
            name="mean", values=means, style=styles.title, marker="μ", pattern="thick"
        )
        return [*series, mean]

    def _get_side_name(self, side: Side) -> str:
        return get_side_name(side, self.session.world.meta.proposition)

    def _render_legend_items(self, series: list[ChartSeries]) -> list[Line]:
        styles = self.theme_styles

        def render_item(item: ChartSeries) -> Line:
            sample = make_span(item.legend_sample, item.style)
            return [sample, make_span(f" {item.name}", styles.muted)]

        band = make_span("  ", styles.get_tinted_background("primary", BAND_OPACITY))
        items = [render_item(series[-1]), [band, make_span(" spread", styles.muted)]]
        items += [render_item(item) for item in series if item.pattern == "solid"]
        if factions := [item for item in series if item.pattern == "dotted"]:
            names = [make_span(f" {item.marker}{item.name}", item.style) for item in factions]
            items.append([make_span(f"{factions[0].legend_sample} began", styles.muted), *names])
        return items

    def _render_side_counts(self, width: int) -> list[Line]:
        """Show the number of agents on each side, as text and as a stacked bar."""
        side_counts = self.session.stance_snapshot.side_counts
        labels = []
        bar = []
        cumulative_count = 0
        start = 0
        for side, marker in SIDE_MARKS.items():
            style = self.theme_styles.sides[side]
            cumulative_count += side_counts[side]
            end = round(cumulative_count / sum(side_counts.values()) * width)
            bar.append(Segment(("┅" if side == "undecided" else "━") * (end - start), style))
            label = f"{marker} {side_counts[side]} {self._get_side_name(side)}"
            labels.append([make_span(label, style)])
            start = end
        return [*flow_items(labels, width), bar]

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and self._chart and not self.session.is_replaying:
            self.session.select_round(self._chart.get_round_at(offset.x - _MARGIN_WIDTH))

    def action_toggle_factions(self) -> None:
        self._shows_factions = not self._shows_factions
        self.refresh_content()
