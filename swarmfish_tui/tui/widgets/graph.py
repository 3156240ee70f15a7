"""The graph pane: the knowledge graph, one entity at a time."""

import re
from dataclasses import dataclass
from typing import NamedTuple, override

from textual.message import Message

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.graph import Entity, Fact
from swarmfish_tui.domain.metadata import SimulationStatus
from swarmfish_tui.tui.bindings import Keymap, bind_actions
from swarmfish_tui.tui.render.lines import (
    Line,
    justify_line,
    make_span,
    render_rule,
    wrap_paragraph,
)
from swarmfish_tui.tui.render.posts import FeedRowRenderer
from swarmfish_tui.tui.render.relations import NeighborhoodDiagram, get_neighbor_id, render_fact
from swarmfish_tui.tui.state.feed_rows import PostRow
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.widgets.pane import ListPane
from swarmfish_tui.util.text import format_count, normalize_text

_ACTION_ID_PATTERN = re.compile(r"act-\d+-\d+")
_MIN_HEIGHT_FOR_TEXT = 10
_MIN_HEIGHT_FOR_EVIDENCE = 30
_MIN_WIDTH_FOR_DIAGRAM = 50
_EVIDENCE_HEIGHT = 7
_MAX_TEXT_LINES = 2
_MAX_ZOOMED_TEXT_LINES = 6


class _HistoryEntry(NamedTuple):
    entity_id: str
    """Empty for the list of all entities."""
    cursor: int


class GraphInspector(ListPane[Entity | Fact]):
    BORDER_TITLE = "4 Graph"
    HELP_TITLE = "Graph"
    HELP = (
        "What is known about the selected entity as of the round shown, newest first. → is a "
        "relation of its own, ← one that points at it, and • a fact. Those of this round are "
        "marked new or changed; expired ones are struck through. Zoom for a picture."
    )
    BINDINGS = bind_actions(
        {
            "graph.follow": "open_row",
            "graph.retrace": "go_back",
            "graph.evidence": "show_evidence",
            "graph.entities": "toggle_entity_list",
        }
    )

    @dataclass
    class PostRequested(Message):
        """Show the post that is the evidence for a fact."""

        action_id: str

    def __init__(self, session: SimulationSession, keymap: Keymap, *, id: str) -> None:
        super().__init__(session, keymap, id=id)
        self._shows_all_entities = False
        self._entity_id = ""
        """The entity whose facts are the rows. Empty while the rows are entities."""
        self._history: list[_HistoryEntry] = []

    @property
    def _is_zoomed(self) -> bool:
        return self.has_class("-zoomed")

    @property
    def _current_fact(self) -> Fact | None:
        return self.current_row if isinstance(self.current_row, Fact) else None

    @override
    def handle_change(self, change: SessionChange) -> None:
        session = self.session
        is_casting = session.world.meta.status == SimulationStatus.CASTING
        has_selection = session.entity_id in session.graph.entities
        if self._shows_all_entities or self.search_text or is_casting or not has_selection:
            self._show_entities()
        else:
            self._show_facts()

    def _show_entities(self) -> None:
        self._entity_id = ""
        query = normalize_text(self.search_text)
        entities = [
            entity
            for entity in self.session.graph.entities.values()
            if query in normalize_text(f"{entity.name} {entity.type}")
        ]
        selected_id = self.session.entity_id
        indexes = (index for index, entity in enumerate(entities) if entity.id == selected_id)
        self.set_rows(entities, next(indexes, 0))
        self.set_caption(
            format_count(len(entities), "entity", "entities"),
            f"“{self.search_text}”" if self.search_text else "",
        )

    def _show_facts(self) -> None:
        graph = self.session.graph
        cursor = None if self._entity_id == self.session.entity_id else 0
        self._entity_id = self.session.entity_id
        facts = sorted(
            graph.get_facts(self._entity_id),
            key=lambda fact: (fact.until is not None, -fact.since),
        )
        self.set_rows(facts, cursor)
        if self._history and self._history[-1].entity_id:
            self.set_caption(f"from {graph.get_name(self._history[-1].entity_id)}")
        else:
            self.set_caption(format_count(len(facts), "fact"))

    def _find_evidence_post(self) -> Action | None:
        fact = self._current_fact
        match = _ACTION_ID_PATTERN.search(fact.evidence) if fact else None
        return self.session.world.actions.get(match[0]) if match else None

    @override
    def render_header(self, width: int, height: int) -> list[Line]:
        graph = self.session.graph
        entity = graph.entities.get(self._entity_id)
        if entity is None:
            return []
        styles = self.theme_styles
        kind = "proposition" if entity.origin == "proposition" else entity.type
        name = make_span(entity.name, styles.strong)
        lines = [justify_line([name], [make_span(kind, styles.muted)], width)]
        if height >= _MIN_HEIGHT_FOR_TEXT:
            lines += wrap_paragraph(
                entity.description, width, styles.aside, max_lines=_MAX_TEXT_LINES
            )
            lines.append([])
        if self._is_zoomed and width >= _MIN_WIDTH_FOR_DIAGRAM:
            diagram = NeighborhoodDiagram(
                entity_id=entity.id,
                graph=graph,
                selected_fact=self._current_fact,
                width=width,
                height=height * 2 // 5,
                styles=styles,
            )
            lines += [*diagram.render_lines(), [], [make_span("─" * width, styles.faint)]]
        return lines

    @override
    def render_footer(self, width: int, height: int) -> list[Line]:
        """Show the evidence for the selected fact, if the pane is zoomed."""
        if not self._is_zoomed or not self._entity_id or height < _MIN_HEIGHT_FOR_EVIDENCE:
            return []
        styles = self.theme_styles
        lines: list[Line] = []
        if post := self._find_evidence_post():
            renderer = FeedRowRenderer(
                session=self.session, styles=styles, width=width, show_rounds=True
            )
            lines.append(render_rule([make_span("Evidence", styles.primary)], width, styles.faint))
            lines += renderer.render_row(PostRow(post))[: _EVIDENCE_HEIGHT - 1]
        return lines + [[]] * (_EVIDENCE_HEIGHT - len(lines))

    @override
    def render_row(self, row: Entity | Fact, width: int) -> list[Line]:
        if isinstance(row, Entity):
            return [self._render_entity(row, width)]
        max_lines = 0
        if self._is_zoomed:
            max_lines = _MAX_ZOOMED_TEXT_LINES
        elif self.drawn_size.height >= _MIN_HEIGHT_FOR_TEXT:
            max_lines = _MAX_TEXT_LINES
        return render_fact(
            row,
            entity_id=self._entity_id,
            graph=self.session.graph,
            as_of=self.session.displayed_round,
            width=width,
            max_lines=max_lines,
            styles=self.theme_styles,
        )

    def _render_entity(self, entity: Entity, width: int) -> Line:
        styles = self.theme_styles
        facts = self.session.graph.get_facts(entity.id)
        as_of = self.session.displayed_round
        has_new_fact = as_of > 0 and any(fact.since == as_of for fact in facts)
        left = [make_span(entity.name, styles.text), make_span(f"  {entity.type}", styles.muted)]
        right = [
            make_span("new " if has_new_fact else "", styles.warning),
            make_span(str(len(facts)), styles.muted),
        ]
        return justify_line(left, right, width)

    @override
    def get_empty_text(self) -> str:
        if self._entity_id:
            return "Nothing is known about it yet."
        return "No entity matches." if self.search_text else "The graph will appear here."

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "go_back" or bool(self._history)

    @override
    def clear_filter(self) -> bool:
        if self._shows_all_entities and not self.search_text:
            self.action_toggle_entity_list()
            return True
        return super().clear_filter()

    @override
    def action_open_row(self) -> None:
        row = self.current_row
        if isinstance(row, Fact) and not row.target:
            self.action_show_evidence()
        elif row:
            self._history.append(_HistoryEntry(self._entity_id, self.cursor))
            entity_id = row.id if isinstance(row, Entity) else get_neighbor_id(row, self._entity_id)
            self._open_entity(entity_id)

    def action_go_back(self) -> None:
        entry = self._history.pop()
        self._open_entity(entry.entity_id)
        self.move_cursor(entry.cursor)

    def _open_entity(self, entity_id: str) -> None:
        self._shows_all_entities = not entity_id
        self.search_text = ""
        if entity_id:
            self.session.select_entity(entity_id)
        self.handle_change(SessionChange.SELECTION)
        self.refresh_bindings()

    def action_toggle_entity_list(self) -> None:
        self._shows_all_entities = not self._shows_all_entities
        self.handle_change(SessionChange.SELECTION)

    def action_show_evidence(self) -> None:
        fact = self._current_fact
        if fact is None:
            return
        if post := self._find_evidence_post():
            self.post_message(self.PostRequested(post.id))
        elif fact.since:
            self.notify(f"Round {fact.since} gave no post as evidence. {fact.evidence}".strip())
        else:
            self.notify("This comes from casting, not from a post.")
