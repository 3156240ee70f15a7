"""The feed's rows as lines."""

from collections import Counter
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.tui.render.lines import (
    Line,
    fit_line,
    flow_items,
    highlight_matches,
    indent_lines,
    justify_line,
    make_gap,
    make_span,
    measure_line,
    render_rule,
    tint_line,
    wrap_paragraph,
)
from swarmfish_tui.tui.render.marks import render_stance
from swarmfish_tui.tui.state.feed_rows import EventRow, FeedRow, PostRow, RoundHeadingRow, TypingRow
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.util.terminal import wrap_to_width
from swarmfish_tui.util.text import collapse_whitespace, format_count

MAX_TEXT_WIDTH = 100
_MAX_NAMED_REACTIONS = 2
_MAX_REACTION_KINDS = 6
_MAX_HEADLINE_LINES = 3
_MAX_TYPING_LINES = 6
_MIN_WIDTH_FOR_CROWD_LABEL = 56
_MIN_WIDTH_FOR_OBJECTION_LABEL = 70
_MAX_RANKS = 3
_WIDTH_PER_GUIDE = 8
_BOLD = Style(bold=True)
_THOUGHT_PREFIX = "thinks: "
_REACTION_MARKS = {"agree": "✓", "like": "♥", "disagree": "✗", "anger": "‼", "concern": "?"}
_POSITIVE_REACTIONS = ("agree", "like")
_NEGATIVE_REACTIONS = ("disagree", "anger")


@dataclass(kw_only=True)
class FeedRowRenderer:
    session: SimulationSession
    styles: ThemeStyles
    width: int
    show_thoughts: bool = False
    query: str = ""
    show_platforms: bool = False
    show_rounds: bool = False

    def render_row(self, row: FeedRow) -> list[Line]:
        match row:
            case RoundHeadingRow():
                return self._render_heading(row.round)
            case EventRow():
                return self._render_event(row.event.event)
            case TypingRow():
                return self._render_typing(row.agent_id)
            case PostRow():
                return self._render_post(row)

    def render_spacer(self, row: FeedRow) -> list[Line]:
        """Return the line above `row`, through which its thread's guides continue."""
        if isinstance(row, PostRow) and row.guides:
            return [[self._render_guides((*row.guides[:-1], True))]]
        return [[]]

    def _render_heading(self, round_number: int) -> list[Line]:
        styles = self.styles
        label_style = styles.title + styles.get_tinted_background("primary", 0.2)
        label = make_span(f" Round {round_number} ", label_style)
        if round_number > self.session.displayed_round:
            note = make_span(" in play", styles.aside)
            return [render_rule([label, note], self.width, styles.faint)]
        summary = self.session.world.summaries.get(round_number)
        if summary is None or not summary.headline:
            return [render_rule([label], self.width, styles.faint)]
        text_width = self.width - label.cell_length - 1
        headline = wrap_paragraph(
            summary.headline, text_width, styles.title, max_lines=_MAX_HEADLINE_LINES
        )
        lines = indent_lines([label, make_gap(1)], headline)
        return [*lines[:-1], render_rule(lines[-1], self.width, styles.faint)]

    def _render_event(self, text: str) -> list[Line]:
        marker = make_span(" ⚡ ", self.styles.warning)
        text_width = min(self.width - marker.cell_length - 1, MAX_TEXT_WIDTH)
        body = wrap_paragraph(text, text_width, self.styles.warning + _BOLD)
        background = self.styles.get_tinted_background("warning", 0.12)
        return [
            tint_line(fit_line(line, self.width), background)
            for line in indent_lines([marker], body)
        ]

    def _render_typing(self, agent_id: str) -> list[Line]:
        styles = self.styles
        live_round = self.session.displayed_live_round
        text = live_round.partial_texts.get(agent_id, "") if live_round else ""
        text_rows = wrap_to_width(text, min(self.width - 1, MAX_TEXT_WIDTH))[-_MAX_TYPING_LINES:]
        name = make_span(self.session.get_agent_name(agent_id), styles.strong)
        lines = [[name, make_span(" is writing…", styles.aside)]]
        lines += [[make_span(text_row, styles.muted)] for text_row in text_rows]
        lines[-1].append(make_span("▍", styles.primary))
        return lines

    def _render_post(self, post: PostRow) -> list[Line]:
        first_prefix: Line = []
        prefix: Line = []
        if post.guides:
            branch = Segment("├ " if post.guides[-1] else "╰ ", self.styles.faint)
            first_prefix = [self._render_guides(post.guides[:-1]), branch]
            prefix = [self._render_guides(post.guides)]
        width = self.width - measure_line(prefix)
        heading = justify_line(self._render_byline(post), self._render_tags(post), width)
        body = self._render_body(post, min(width, MAX_TEXT_WIDTH))
        body += flow_items(self._render_response_counts(post.action), width)
        return [first_prefix + heading, *(prefix + line for line in body)]

    def _render_body(self, post: PostRow, width: int) -> list[Line]:
        styles = self.styles
        action = post.action
        lines: list[Line] = []
        if post.is_context:
            excerpt = collapse_whitespace(action.content)
            lines = wrap_paragraph(excerpt, width, styles.muted, max_lines=1)
        elif action.kind != "react":
            lines = wrap_paragraph(action.content, width, styles.text)
        lines = [highlight_matches(line, self.query, styles.match) for line in lines]
        if self.show_thoughts and action.thinking and not post.is_context:
            style = styles.accent + Style(italic=True)
            thought = wrap_paragraph(action.thinking, width - len(_THOUGHT_PREFIX), style)
            lines += indent_lines([make_span(_THOUGHT_PREFIX, styles.accent)], thought)
        return lines

    def _render_guides(self, guides: tuple[bool, ...]) -> Segment:
        # A very deep thread shows only its nearest guides, which leaves width for the text.
        visible_guides = guides[-max(2, self.width // _WIDTH_PER_GUIDE) :]
        text = "".join("│ " if has_sibling else "  " for has_sibling in visible_guides)
        return Segment(text, self.styles.faint)

    def _render_byline(self, post: PostRow) -> Line:
        styles = self.styles
        action = post.action
        name_style = styles.muted + _BOLD if post.is_context else styles.strong
        if action.agent_id == self.session.agent_id:
            name_style = styles.accent + Style(bold=True, underline=True)
        name = action.agent_name or self.session.get_agent_name(action.agent_id)
        line = highlight_matches([make_span(name, name_style)], self.query, styles.match)
        payload = action.action
        if payload is None:
            return [*line, make_span(" sat out", styles.muted)]
        if payload.sentiment is not None:
            line += [make_gap(1), render_stance(payload.sentiment, styles)]
        if action.kind == "dm":
            recipient = self.session.get_agent_name(payload.target or "")
            line.append(make_span(f" → {recipient}", styles.muted))
        elif action.kind == "share":
            line.append(make_span(" ↻ shared", styles.primary))
        elif action.kind == "react":
            line += [make_gap(1), self._render_reaction(payload.content)]
        return line

    def _render_tags(self, post: PostRow) -> Line:
        styles = self.styles
        action = post.action
        tags = []
        if action.kind == "dm":
            style = styles.accent + styles.get_tinted_background("accent", 0.18)
            tags.append(make_span(" private ", style))
        if action.model == "user":
            style = styles.warning + styles.get_tinted_background("warning", 0.15)
            tags.append(make_span(" your words ", style))
        objections = self.session.objections.list_raised_by(action)
        if ranks := [f"#{item.rank}" for item in objections if item.status == "open"]:
            label = " objection" if self.width >= _MIN_WIDTH_FOR_OBJECTION_LABEL else ""
            tags.append(make_span(f"{label} {' '.join(ranks[:_MAX_RANKS])}", styles.warning))
        if self.show_platforms and action.action:
            tags.append(make_span(f" {action.action.platform}", styles.muted))
        if post.is_context or self.show_rounds:
            return [*tags, make_span(f" round {action.round}", styles.muted)]
        engagement = self.session.world.get_engagement(action, self.session.displayed_round)
        if engagement.views:
            label = " crowd" if self.width >= _MIN_WIDTH_FOR_CROWD_LABEL else ""
            text = f"{label} ♥{engagement.likes:,} ↻{engagement.shares:,}"
            tags.append(make_span(text, styles.muted))
        return tags

    def _render_response_counts(self, action: Action) -> list[Line]:
        styles = self.styles
        responses = self.session.get_responses(action.id)
        reactions = [response for response in responses if response.kind == "react"]
        if len(reactions) <= _MAX_NAMED_REACTIONS:
            items = [
                [
                    self._render_reaction(reaction.content),
                    make_span(f": {reaction.agent_name}", styles.muted),
                ]
                for reaction in reactions
            ]
        else:
            reaction_counts = Counter(reaction.content for reaction in reactions)
            items = [
                [self._render_reaction(name, count)]
                for name, count in reaction_counts.most_common(_MAX_REACTION_KINDS)
            ]
        kind_counts = Counter(response.kind for response in responses)
        if kind_counts["share"]:
            shares = format_count(kind_counts["share"], "share")
            items.append([make_span(f"↻ {shares}", styles.primary)])
        if items and kind_counts["reply"]:
            replies = format_count(kind_counts["reply"], "reply", "replies")
            items.append([make_span(replies, styles.muted)])
        return items

    def _render_reaction(self, name: str, count: int | None = None) -> Segment:
        if name in _POSITIVE_REACTIONS:
            style = self.styles.success
        elif name in _NEGATIVE_REACTIONS:
            style = self.styles.error
        else:
            style = self.styles.warning
        label = name if count is None else f"{count} {name}"
        return make_span(f"{_REACTION_MARKS.get(name, '!')} {label}", style)
