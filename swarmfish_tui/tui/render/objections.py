"""The rows of the objection list, and the full page of one objection."""

from collections.abc import Mapping
from dataclasses import dataclass

from rich.style import Style

from swarmfish_tui.domain.objections import HistoryComment, Objection, WelcomedPoint
from swarmfish_tui.domain.uptake import Uptake
from swarmfish_tui.tui.render.lines import (
    Line,
    indent_lines,
    justify_line,
    make_cell,
    make_gap,
    make_span,
    measure_line,
    wrap_paragraph,
)
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.util.text import collapse_whitespace, format_count

WELCOMED_MARK = "✓"
_SEVERITY_MARKS = {"high": "●●●", "medium": "●●○", "low": "●○○"}
_KIND_DESCRIPTIONS = {
    "wording": "wording: new words answer it",
    "omission": "omission: a new fact answers it",
    "policy": "policy: only a new decision answers it",
}
_RANK_WIDTH = 2
_PREFIX_WIDTH = 7
_LABEL_WIDTH = 13
_MIN_WIDTH_FOR_KIND = 60
_MIN_WIDTH_FOR_LABEL_COLUMN = 50
_MAX_PREVIEW_ITEMS = 2
_MAX_PREVIEW_LINES = 2


def get_severity_style(objection: Objection, styles: ThemeStyles) -> Style:
    if objection.status == "dismissed":
        return styles.faint
    return {"high": styles.error, "medium": styles.warning, "low": styles.muted}[objection.severity]


def render_objection_summary(
    objection: Objection, width: int, styles: ThemeStyles, *, max_lines: int = 1
) -> list[Line]:
    """Render the rank, the severity and the text. A `max_lines` of 0 is unlimited."""
    is_open = objection.status == "open"
    text_style = styles.text if max_lines else styles.strong
    prefix = [
        make_span((str(objection.rank) if is_open else "×").rjust(_RANK_WIDTH), styles.muted),
        make_span(
            f" {_SEVERITY_MARKS[objection.severity]} ", get_severity_style(objection, styles)
        ),
    ]
    lines = wrap_paragraph(
        objection.text,
        width - measure_line(prefix),
        text_style if is_open else styles.muted,
        max_lines=max_lines,
    )
    return indent_lines(prefix, lines or [[]])


@dataclass(frozen=True, kw_only=True)
class ObjectionRenderer:
    session: SimulationSession
    styles: ThemeStyles
    width: int
    history: Mapping[str, HistoryComment]

    def render_collapsed(self, objection: Objection, max_lines: int) -> list[Line]:
        tags = self._render_tags(objection)
        text_width = self.width - measure_line(tags) - 1
        first, *rest = render_objection_summary(
            objection, text_width, self.styles, max_lines=max_lines
        )
        return [justify_line(first, tags, self.width), *rest]

    def render_expanded(self, objection: Objection, *, is_complete: bool = False) -> list[Line]:
        """Render every field. Without `is_complete`, posts and past comments are abridged."""
        styles = self.styles
        uptake = self.session.compute_uptake(objection)
        pinned_texts = [f"{item.agent_name}: “{item.text}”" for item in objection.pinned_answers]
        post_texts = [
            f"{action.agent_name}, round {action.round}: “{action.content}”"
            for action in uptake.actions
        ]
        fields = self._render_field("Who", objection.who)
        fields += self._render_field("Would accept", objection.remedy)
        if is_complete and objection.quote:
            fields += self._render_field("Draft says", f"“{objection.quote}”")
        fields += self._render_field("Kind", _KIND_DESCRIPTIONS[objection.kind], styles.muted)
        fields += self._render_field("Origin", _describe_origin(objection), styles.muted)
        if self.session.displayed_round:
            fields += self._render_field(
                "Taken up by", self._describe_uptake(uptake), is_abridged=not is_complete
            )
        for label, texts in (
            ("Pinned", pinned_texts),
            ("Posts", post_texts),
            ("Said before", self._list_history_texts(objection)),
        ):
            fields += self._render_quotations(label, texts, is_complete=is_complete)
        summary = render_objection_summary(objection, self.width, styles, max_lines=0)
        return summary + indent_lines([make_gap(self._indent)], fields)

    def render_welcomed(self, point: WelcomedPoint, *, max_lines: int) -> list[Line]:
        """Render a welcomed point. A `max_lines` of 0 expands it."""
        styles = self.styles
        prefix = [make_gap(1), make_cell(WELCOMED_MARK, _PREFIX_WIDTH - 1, styles.success)]
        style = styles.text if max_lines else styles.strong
        text = wrap_paragraph(point.text, self.width - _PREFIX_WIDTH, style, max_lines=max_lines)
        lines = indent_lines(prefix, text or [[]])
        if not max_lines:
            lines += indent_lines([make_gap(self._indent)], self._render_field("Who", point.who))
        return lines

    @property
    def _indent(self) -> int:
        return _PREFIX_WIDTH if self.width >= _MIN_WIDTH_FOR_LABEL_COLUMN else 1

    def _render_tags(self, objection: Objection) -> Line:
        styles = self.styles
        if objection.status == "dismissed":
            return [make_span(" dismissed", styles.muted)]
        tags = []
        if isinstance(objection.origin, int):
            tags.append(make_span(f" new in {objection.origin}", styles.accent))
        if agent_count := self.session.compute_uptake(objection).agent_count:
            tags.append(make_span(f" ↑{agent_count}", styles.primary))
        if self.width >= _MIN_WIDTH_FOR_KIND:
            tags.append(make_span(f" {objection.kind:>8}", styles.muted))
        return tags

    def _render_field(
        self, label: str, text: str, style: Style | None = None, *, is_abridged: bool = False
    ) -> list[Line]:
        lines = wrap_paragraph(
            collapse_whitespace(text),
            self.width - self._indent - _LABEL_WIDTH,
            style or self.styles.text,
            max_lines=_MAX_PREVIEW_LINES if is_abridged else 0,
        )
        return indent_lines([make_cell(label, _LABEL_WIDTH, self.styles.primary)], lines)

    def _render_quotations(self, label: str, texts: list[str], *, is_complete: bool) -> list[Line]:
        visible_texts = texts if is_complete else texts[:_MAX_PREVIEW_ITEMS]
        lines: list[Line] = []
        for text in visible_texts:
            lines += self._render_field(
                "" if lines else label, text, self.styles.aside, is_abridged=not is_complete
            )
        if hidden_count := len(texts) - len(visible_texts):
            lines += self._render_field("", f"and {hidden_count} more", self.styles.muted)
        return lines

    def _describe_uptake(self, uptake: Uptake) -> str:
        if not uptake.agent_count:
            return "nobody so far"
        agent_ids = uptake.raiser_ids + uptake.endorser_ids
        names = ", ".join(map(self.session.get_agent_name, agent_ids))
        agents = format_count(len(self.session.world.personas), "agent")
        return f"{uptake.agent_count} of {agents}: {names}"

    def _list_history_texts(self, objection: Objection) -> list[str]:
        texts = []
        for comment in filter(None, map(self.history.get, objection.history_ids)):
            citation = ", ".join(filter(None, (comment.source, comment.date)))
            texts.append(f"“{comment.text}” ({citation})" if citation else f"“{comment.text}”")
        return texts


def _describe_origin(objection: Objection) -> str:
    if isinstance(objection.origin, int):
        text = f"first raised in round {objection.origin}"
    else:
        text = "added by you" if objection.origin == "user" else "read from the draft"
    if objection.history_ids:
        text += f" · {format_count(len(objection.history_ids), 'past comment')}"
    return f"{text} · dismissed" if objection.status == "dismissed" else text
