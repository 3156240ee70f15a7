"""An entity's facts as lines, and its neighborhood as a diagram."""

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from swarmfish_tui.domain.graph import STANCE_EDGES, Fact, KnowledgeGraph
from swarmfish_tui.tui.render.lines import (
    Line,
    center_line,
    indent_lines,
    justify_line,
    make_gap,
    make_span,
    measure_line,
    wrap_paragraph,
)
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.util.terminal import truncate_to_width

_SIDES_BY_EDGE_TYPE = {edge_type: side for side, edge_type in STANCE_EDGES.items()}
# The glyphs for the left and the right side, by whether a junction connects upwards, downwards,
# to a neighbor and to the center.
_JUNCTIONS = {
    (False, False, True, True): "──",
    (False, True, True, False): "╮╭",
    (True, False, True, False): "╯╰",
    (True, True, True, False): "┤├",
    (True, True, True, True): "┼┼",
    (True, True, False, True): "├┤",
    (True, True, False, False): "││",
}
_MIN_NAME_WIDTH = 8
_BOX_PADDING = 4
_BOX_HEIGHT = 3
_MAX_SIDE_WIDTH = 60
_TRUNK_WIDTH = 3
_MAX_CONNECTOR_WIDTH = 24
_CONNECTOR_PADDING = 5


def get_neighbor_id(fact: Fact, entity_id: str) -> str:
    return fact.target if fact.source == entity_id else fact.source


def _get_edge_style(fact: Fact, styles: ThemeStyles) -> Style:
    side = _SIDES_BY_EDGE_TYPE.get(fact.type)
    return next((style for name, style in styles.sides.items() if name == side), styles.primary)


def _format_edge_type(fact: Fact) -> str:
    return fact.type.lower().replace("_", " ")


def _render_badge(fact: Fact, *, graph: KnowledgeGraph, as_of: int, styles: ThemeStyles) -> Line:
    if fact.until is not None:
        return [make_span(f"expired r{fact.until}", styles.muted)]
    if not fact.since:
        return []
    replaces_edge = bool(fact.target) and any(
        other.until == fact.since and other.source == fact.source and other.target == fact.target
        for other in graph.get_facts(fact.source)
    )
    is_changed = bool(fact.change) or replaces_edge
    if fact.since == as_of:
        return [make_span("changed" if is_changed else "new", styles.warning + Style(bold=True))]
    return [make_span(f"changed r{fact.since}" if is_changed else f"r{fact.since}", styles.muted)]


def render_fact(
    fact: Fact,
    *,
    entity_id: str,
    graph: KnowledgeGraph,
    as_of: int,
    width: int,
    max_lines: int,
    styles: ThemeStyles,
) -> list[Line]:
    """Render a fact or a relationship of `entity_id`, in at most `max_lines` + 1 lines."""
    badge = _render_badge(fact, graph=graph, as_of=as_of, styles=styles)
    text_style = styles.text
    edge_style = _get_edge_style(fact, styles)
    if fact.until is not None:
        text_style = styles.muted + Style(strike=True)
        edge_style = text_style
    if not fact.target:
        bullet = make_span("• ", styles.muted)
        text_width = width - measure_line([bullet, *badge]) - 1
        body = wrap_paragraph(fact.text, text_width, text_style, max_lines=max_lines + 1)
        lines = indent_lines([bullet], body or [[]])
        return [justify_line(lines[0], badge, width), *lines[1:]]
    neighbor = make_span(graph.get_name(get_neighbor_id(fact, entity_id)), text_style)
    edge_type = make_span(_format_edge_type(fact), edge_style)
    if fact.source == entity_id:
        heading = [make_span("→ ", edge_style), edge_type, make_gap(1), neighbor]
    else:
        heading = [make_span("← ", edge_style), neighbor, make_gap(1), edge_type]
    lines = [justify_line(heading, badge, width)]
    if max_lines:
        body = wrap_paragraph(fact.text, width - 2, styles.muted, max_lines=max_lines)
        lines += indent_lines([make_gap(2)], body)
    return lines


class NeighborhoodDiagram:
    """An entity in a box, with its incoming edges on the left and outgoing ones on the right."""

    def __init__(
        self,
        *,
        entity_id: str,
        graph: KnowledgeGraph,
        selected_fact: Fact | None,
        width: int,
        height: int,
        styles: ThemeStyles,
    ) -> None:
        self._entity_id = entity_id
        self._graph = graph
        self._selected_fact = selected_fact
        self._width = width
        self._styles = styles
        edges = [fact for fact in reversed(graph.get_facts(entity_id)) if fact.is_current_edge]
        self._incoming = [edge for edge in edges if edge.source != entity_id]
        self._outgoing = [edge for edge in edges if edge.source == entity_id]
        self._name = truncate_to_width(graph.get_name(entity_id), max(_MIN_NAME_WIDTH, width // 5))
        self._box_width = cell_len(self._name) + _BOX_PADDING
        self._spoke_width = min(_MAX_SIDE_WIDTH, (width - self._box_width) // 2) - _TRUNK_WIDTH
        self._max_edges = max(1, height - 1)
        edge_count = min(self._max_edges, max(len(self._incoming), len(self._outgoing)))
        self._row_step = 2 if edge_count * 2 - 1 <= self._max_edges else 1
        self._row_count = max(_BOX_HEIGHT, (edge_count - 1) * self._row_step + 1)
        self._middle_row = self._row_count // 2

    def render_lines(self) -> list[Line]:
        left_lines = self._render_side(self._incoming, is_left=True)
        right_lines = self._render_side(self._outgoing, is_left=False)
        lines = [
            center_line(left_lines[row] + self._render_box_row(row) + right_lines[row], self._width)
            for row in range(self._row_count)
        ]
        hidden_count = len(self._incoming[self._max_edges :] + self._outgoing[self._max_edges :])
        if hidden_count:
            note = make_span(f"and {hidden_count} more, listed below", self._styles.muted)
            lines.append(center_line([note], self._width))
        return lines

    def _render_box_row(self, row: int) -> Line:
        style = self._styles.accent
        border = "─" * (self._box_width - 2)
        if row == self._middle_row - 1:
            return [Segment(f"╭{border}╮", style)]
        if row == self._middle_row + 1:
            return [Segment(f"╰{border}╯", style)]
        if row == self._middle_row:
            right_edge = Segment(" ├" if self._outgoing else " │", style)
            return [Segment("│ ", style), Segment(self._name, self._styles.strong), right_edge]
        return [make_gap(self._box_width)]

    def _render_side(self, edges: list[Fact], *, is_left: bool) -> list[Line]:
        visible_edges = edges[: self._max_edges]
        if self._selected_fact in edges[self._max_edges :]:
            visible_edges[-1] = self._selected_fact
        first_row = (self._row_count - (len(visible_edges) - 1) * self._row_step) // 2
        edges_by_row = {
            first_row + index * self._row_step: edge for index, edge in enumerate(visible_edges)
        }
        lines = []
        for row in range(self._row_count):
            trunk = self._format_trunk(row, list(edges_by_row), is_left=is_left)
            spoke = [make_gap(self._spoke_width)]
            if row in edges_by_row:
                spoke = self._render_spoke(edges_by_row[row], is_left=is_left)
            trunk_segment = Segment(trunk, self._styles.muted)
            lines.append([*spoke, trunk_segment] if is_left else [trunk_segment, *spoke])
        return lines

    def _format_trunk(self, row: int, edge_rows: list[int], *, is_left: bool) -> str:
        """Return one row of the vertical line that joins a side's edges to the box."""
        top_row = min([self._middle_row, *edge_rows])
        bottom_row = max([self._middle_row, *edge_rows])
        if not edge_rows or not top_row <= row <= bottom_row:
            return " " * _TRUNK_WIDTH
        is_middle = row == self._middle_row
        connections = (row > top_row, row < bottom_row, row in edge_rows, is_middle)
        glyphs = _JUNCTIONS.get(connections, "┬┬" if row < bottom_row else "┴┴")
        if is_left:
            return glyphs[0] + ("─▶" if is_middle else "  ")
        return ("──" if is_middle else "  ") + glyphs[1]

    def _render_spoke(self, edge: Fact, *, is_left: bool) -> Line:
        """Return a neighbor's name and the labeled connector to it."""
        styles = self._styles
        is_selected = edge is self._selected_fact
        connector_width = min(_MAX_CONNECTOR_WIDTH, self._spoke_width // 2 + 1)
        edge_type = truncate_to_width(_format_edge_type(edge), connector_width - _CONNECTOR_PADDING)
        label = f" {edge_type} "
        dash = "━" if is_selected else "─"
        dash_count = connector_width - cell_len(label) - 1
        connector = dash * (dash_count // 2) + label + dash * (dash_count - dash_count // 2)
        name_width = self._spoke_width - connector_width - 1
        full_name = self._graph.get_name(get_neighbor_id(edge, self._entity_id))
        name_style = styles.title if is_selected else styles.text
        name = Segment(truncate_to_width(full_name, name_width), name_style)
        padding = make_gap(name_width - name.cell_length)
        edge_style = _get_edge_style(edge, styles)
        if is_left:
            return [padding, name, Segment(f" {connector}{dash}", edge_style)]
        return [Segment(f"{connector}▶ ", edge_style), name, padding]
