"""The report as PDF. Typst receives the run as JSON, so no text is parsed as markup."""

import json
import re

import typst

from swarmfish_tui.analysis.scope import compute_rounded_mean
from swarmfish_tui.config.models import Config
from swarmfish_tui.config.paths import TEMPLATES_DIRECTORY
from swarmfish_tui.domain.stance import get_side
from swarmfish_tui.export.markdown_tree import ExportedReport, MarkdownNode, iterate_nodes
from swarmfish_tui.export.svg import style
from swarmfish_tui.export.svg.chart import SvgStanceChart
from swarmfish_tui.export.svg.graph import SvgEntityGraph
from swarmfish_tui.export.view import ExportView, format_display_stance
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

# With more nodes, the labels would be too small on an A4 page.
_MAX_NODES = 26
_MAX_AGENTS = 40
_CHART_WIDTH = 720
_MAX_EVENT_CHARACTERS = 400
_MAX_NAME_CHARACTERS = 80
_MAX_ROLE_CHARACTERS = 140
_CJK_CHARACTER = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_CJK_FONT_NAME = re.compile(
    "CJK|Han |Hei|Song|SimSun|PingFang|Hiragino|Meiryo|Yu Gothic|Malgun|WenQuanYi|Fallback"
    r"|Unicode|\b(SC|TC|JP|KR)$"
)


class PdfDocument:
    """A run and its report, as input for `templates/report.typ`."""

    def __init__(self, view: ExportView, config: Config, report: ExportedReport) -> None:
        self._input_json = json.dumps(
            _build_template_input(view, config, report), ensure_ascii=False
        )
        self._fonts = typst.Fonts()

    @property
    def is_cjk_font_missing(self) -> bool:
        """Whether it has Chinese, Japanese or Korean text, and the system has no font for it."""
        has_font = any(map(_CJK_FONT_NAME.search, self._fonts.families()))
        return not has_font and bool(_CJK_CHARACTER.search(self._input_json))

    def render_pdf(self) -> bytes:
        template = str(TEMPLATES_DIRECTORY / "report.typ")
        return typst.compile(template, font_paths=self._fonts, sys_inputs={"run": self._input_json})


def _build_template_input(
    view: ExportView, config: Config, report: ExportedReport
) -> dict[str, object]:
    chart = SvgStanceChart(view.scope, _CHART_WIDTH)
    graph = SvgEntityGraph(view, config, max_nodes=_MAX_NODES)
    opening, sections, sources = _split_report(report.blocks)
    agent_count = len(view.scope.stances)
    cast_note = ""
    if agent_count > _MAX_AGENTS:
        cast_note = f"The {_MAX_AGENTS} of {agent_count:,} agents that moved most."
    return {
        **view.build_overview(),
        "fonts": style.FONTS,
        "colors": {
            "text": style.TEXT_COLOR,
            "muted": style.MUTED_COLOR,
            "grid": style.GRID_COLOR,
            "event": style.EVENT_COLOR,
            **{str(side): color for side, color in style.SIDE_COLORS.items()},
        },
        "has_prose": report.has_prose,
        "opening": opening,
        "report": sections,
        "sources": sources,
        "interviews": _serialize_interviews(view),
        "chart": {"svg": chart.render_chart(), "caption": chart.caption},
        "graph": {
            "svg": graph.render_graph(),
            "caption": graph.caption,
            "legend": graph.build_legend(),
        },
        "rounds": _serialize_rounds(view),
        "cast": _serialize_cast(view),
        "cast_note": cast_note,
    }


def _serialize_interviews(view: ExportView) -> list[dict[str, object]]:
    return [
        {
            "name": name,
            "messages": [
                {"is_question": message.role == "user", "text": message.content}
                for message in messages
            ],
        }
        for name, messages in view.group_interviews().items()
    ]


def _serialize_rounds(view: ExportView) -> list[dict[str, object]]:
    scope = view.scope
    return [
        {
            "round": str(record.round),
            "mean": format_display_stance(
                compute_rounded_mean(scope.history[record.round].values())
            ),
            "headline": scope.get_headline(record.round),
            "events": [
                f"Hypothetical event: {truncate_text(event.event, _MAX_EVENT_CHARACTERS)}"
                for event in record.events
            ],
        }
        for record in scope.rounds
    ]


def _serialize_cast(view: ExportView) -> list[dict[str, object]]:
    """Return the agents whose stance changed most, in descending order of final stance."""
    agents = view.stance_changes
    selected = set(sorted(agents, key=lambda agent: -abs(agent.end - agent.start))[:_MAX_AGENTS])
    return [
        {
            "name": truncate_text(agent.name, _MAX_NAME_CHARACTERS),
            "role": truncate_text(collapse_whitespace(agent.role), _MAX_ROLE_CHARACTERS),
            "start": format_display_stance(agent.start),
            "end": format_display_stance(agent.end),
            "side": get_side(agent.end),
        }
        for agent in agents
        if agent in selected
    ]


def _split_report(
    report: list[MarkdownNode],
) -> tuple[list[MarkdownNode], list[MarkdownNode], list[MarkdownNode]]:
    """Return the opening, the sections and the sources, between which the figures are placed."""
    section_starts = [index for index, block in enumerate(report) if index and block["tag"] == "h2"]
    if not section_starts:
        return report, [], []
    has_sources = any(node.get("defines") for node in iterate_nodes(report[section_starts[-1] :]))
    sources_start = section_starts[-1] if has_sources else len(report)
    opening_end = section_starts[0]
    return report[:opening_end], report[opening_end:sources_start], report[sources_start:]
