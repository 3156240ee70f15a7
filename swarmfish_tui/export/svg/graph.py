"""The entity graph as SVG, for the SVG export, the PDF and the dashboard."""

from collections import Counter
from dataclasses import dataclass
from typing import TypedDict

from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.graph import Entity, Fact
from swarmfish_tui.domain.stance import get_side
from swarmfish_tui.export.svg.arrows import ArrowRouter, NodeShape, format_point
from swarmfish_tui.export.svg.elements import SvgMarkup, create_element
from swarmfish_tui.export.svg.layout import NodeBox, compute_layout
from swarmfish_tui.export.svg.style import (
    BACKGROUND_COLOR,
    GRID_COLOR,
    SIDE_COLORS,
    TEXT_COLOR,
    TypeColors,
    create_svg,
    create_text,
    estimate_cell_count,
    estimate_text_width,
)
from swarmfish_tui.export.view import ExportView, format_display_stance
from swarmfish_tui.util.terminal import truncate_to_width, wrap_to_width
from swarmfish_tui.util.text import collapse_whitespace

_DEFAULT_MAX_NODES = 300
_PROPOSITION_RADIUS = 26
_AGENT_RADIUS = 21
_ENTITY_RADIUS = 9
_NODE_GAP = 16
_LABEL_FONT_SIZE = 13
_LINE_HEIGHT = 16
_MAX_LABEL_CELLS = 20
_MAX_LABEL_LINES = 3
_MAX_ROUTED_EDGES = 90
_MARGIN = 28
_MIN_DOCUMENT_WIDTH = 760
_MAX_UNSCALED_WIDTH = 1100
_HEADER_HEIGHT = 72
_TITLE_FONT_SIZE = 22
_MAX_NOTE_LINES = 4
_LEGEND_FONT_SIZE = 12
_MAX_LEGEND_TYPES = 12
_MAX_LEGEND_CELLS = 28


class LegendEntry(TypedDict):
    name: str
    sample: SvgMarkup


@dataclass
class _GraphNode:
    entity: Entity
    stance: float | None
    """None unless the entity is an agent."""
    label_lines: tuple[str, ...]
    center: complex = 0j

    @property
    def is_proposition(self) -> bool:
        return self.entity.origin == "proposition"

    @property
    def radius(self) -> int:
        if self.is_proposition:
            return _PROPOSITION_RADIUS
        return _ENTITY_RADIUS if self.stance is None else _AGENT_RADIUS

    @property
    def shape(self) -> NodeShape:
        line_widths = (estimate_text_width(line, _LABEL_FONT_SIZE) for line in self.label_lines)
        return NodeShape(
            center=self.center,
            radius=self.radius,
            label_width=max(line_widths, default=0),
            label_height=_LINE_HEIGHT * len(self.label_lines),
        )

    @property
    def box(self) -> NodeBox:
        shape = self.shape
        width = max(2 * shape.radius, shape.label_width)
        height = 2 * shape.radius + shape.label_height
        return NodeBox(width + _NODE_GAP, height + _NODE_GAP, self.stance)


class SvgEntityGraph:
    """The laid-out graph. `include_expired` adds expired relationships, for the dashboard."""

    def __init__(
        self,
        view: ExportView,
        config: Config,
        *,
        max_nodes: int = _DEFAULT_MAX_NODES,
        include_expired: bool = False,
    ) -> None:
        self._view = view
        self._colors = TypeColors(config, view.state.ontology)
        edges = [fact for fact in view.facts if fact.target] if include_expired else view.edges
        entities = self._rank_entities(edges)[:max_nodes]
        self._nodes = {entity.id: self._create_node(entity) for entity in entities}
        self._edges = [
            edge
            for edge in edges
            if edge.source != edge.target
            if edge.source in self._nodes and edge.target in self._nodes
        ]
        self._width, self._height = self._arrange_nodes(config.dashboard.graph_layout)

    @property
    def caption(self) -> str:
        node_count = len(self._nodes)
        entity_count = len(self._view.entities)
        measure = self._view.scope.measure
        text = f"Agents show their {measure}, and a ring in the colour of their type."
        if node_count < entity_count:
            text += (
                f" The {node_count} most connected of {entity_count:,} entities are drawn, "
                "agents first."
            )
        return text

    def build_legend(self) -> list[LegendEntry]:
        """Return entries for the sides, and for the most common entity and relationship types."""
        entries = []
        circle = {"cx": 7, "cy": 6, "r": 5}
        for side, color in SIDE_COLORS.items():
            sample = create_element("circle", class_=f"share {side}", fill=color, **circle)
            entries.append(_create_legend_entry(self._view.scope.get_side_name(side), sample))
        nodes = self._nodes.values()
        entity_types = Counter(node.entity.type for node in nodes if not node.is_proposition)
        for name, _ in entity_types.most_common(_MAX_LEGEND_TYPES):
            color = self._colors.get_color(name)
            sample = create_element("circle", fill="none", stroke=color, stroke_width=2, **circle)
            entries.append(_create_legend_entry(name, sample))
        for name, _ in Counter(edge.type for edge in self._edges).most_common(_MAX_LEGEND_TYPES):
            stroke = self._get_edge_stroke(name)
            sample = create_element("path", d="M0 6h14", stroke_width=2.5, **stroke)
            entries.append(_create_legend_entry(name, sample))
        return entries

    def render_graph(self) -> SvgMarkup:
        """Render only the graph, for a page that has its own heading and legend."""
        return create_svg(
            [self._render_body()],
            width=self._width,
            height=self._height,
            description="Who is linked to whom",
        )

    def render_document(self) -> str:
        """Render a standalone file with the title, the graph, the legend and the notice."""
        width = max(self._width, _MIN_DOCUMENT_WIDTH)
        # The text scales with a large graph, so that it is readable when the file is fitted.
        scale = max(1.0, width / _MAX_UNSCALED_WIDTH)
        text_width = width / scale - 2 * _MARGIN
        footer, footer_height = self._render_footer(text_width)
        graph_top = _HEADER_HEIGHT * scale
        footer_top = graph_top + self._height
        graph_transform = f"translate({(width - self._width) / 2:.0f} {graph_top:.0f})"
        footer_transform = f"translate(0 {footer_top:.0f}) scale({scale:.2f})"
        elements = [
            create_element("rect", width="100%", height="100%", fill=BACKGROUND_COLOR),
            create_element("g", *self._render_header(text_width), transform=f"scale({scale:.2f})"),
            create_element("g", self._render_body(), transform=graph_transform),
            create_element("g", *footer, transform=footer_transform),
        ]
        height = footer_top + (footer_height + _MARGIN) * scale
        return create_svg(elements, width=width, height=height, description=self._view.title) + "\n"

    def _rank_entities(self, edges: list[Fact]) -> list[Entity]:
        """Return the proposition, the agents and the other entities, each by descending degree."""
        degrees = Counter(entity_id for edge in edges for entity_id in (edge.source, edge.target))
        agent_stances = self._view.scope.entity_stances

        def get_sort_key(entity: Entity) -> tuple[bool, bool, int]:
            return (
                entity.origin != "proposition",
                entity.id not in agent_stances,
                -degrees[entity.id],
            )

        return sorted(self._view.entities.values(), key=get_sort_key)

    def _create_node(self, entity: Entity) -> _GraphNode:
        lines = wrap_to_width(collapse_whitespace(entity.name), _MAX_LABEL_CELLS, _MAX_LABEL_LINES)
        return _GraphNode(entity, self._view.scope.entity_stances.get(entity.id), lines)

    def _arrange_nodes(self, algorithm: str) -> tuple[float, float]:
        """Set each node's center, and return the graph's width and height."""
        indexes = {entity_id: index for index, entity_id in enumerate(self._nodes)}
        boxes = [node.box for node in self._nodes.values()]
        links = [(indexes[edge.source], indexes[edge.target]) for edge in self._edges]
        positions = compute_layout(algorithm, boxes, links)
        width = 2.0 * _MARGIN
        height = 2.0 * _MARGIN
        for node, box, (x, top) in zip(self._nodes.values(), boxes, positions, strict=True):
            node.center = complex(x + _MARGIN, top + _MARGIN + node.radius)
            width = max(width, node.center.real + box.width / 2 + _MARGIN)
            height = max(height, top + box.height + 2 * _MARGIN - _NODE_GAP)
        return width, height

    def _render_header(self, width: float) -> list[SvgMarkup]:
        title = truncate_to_width(self._view.title, estimate_cell_count(width, _TITLE_FONT_SIZE))
        rounds = self._view.scope.rounds
        subtitle = f"After round {rounds[-1].round}" if rounds else "At the start"
        return [
            create_text(title, x=_MARGIN, y=46, font_size=_TITLE_FONT_SIZE, font_weight=700),
            create_text(subtitle, x=_MARGIN, y=68, font_size=13, is_muted=True),
        ]

    def _render_footer(self, width: float) -> tuple[list[SvgMarkup], float]:
        """Return the legend and the notes, and their height."""
        view = self._view
        elements = [create_element("path", d=f"M{_MARGIN} 0h{width:.0f}", stroke=GRID_COLOR)]
        x = 0.0
        y = 26.0
        for entry in self.build_legend():
            entry_width = estimate_text_width(entry["name"], _LEGEND_FONT_SIZE) + 34
            if x + entry_width > width:
                x = 0
                y += 20
            label = create_text(entry["name"], x=19, y=10, font_size=_LEGEND_FONT_SIZE)
            transform = f"translate({format_point(complex(_MARGIN + x, y - 10))})"
            elements.append(create_element("g", entry["sample"], label, transform=transform))
            x += entry_width
        y += 4
        cell_count = estimate_cell_count(width, font_size=11)
        for note in (f"{self.caption} {view.scope.scale}", view.notice, *view.event_notes):
            y += 6
            for line in wrap_to_width(collapse_whitespace(note), cell_count, _MAX_NOTE_LINES):
                y += _LINE_HEIGHT
                elements.append(create_text(line, x=_MARGIN, y=y, font_size=11.5, is_muted=True))
        return elements, y

    def _render_body(self) -> SvgMarkup:
        is_dense = len(self._edges) > _MAX_ROUTED_EDGES
        router = ArrowRouter([] if is_dense else [node.shape for node in self._nodes.values()])
        edges = [self._render_edge(edge, router) for edge in self._edges]
        edge_group = create_element("g", *edges, class_="edges", opacity=0.4 if is_dense else 0.85)
        return create_element("g", edge_group, *map(self._render_node, self._nodes.values()))

    def _render_edge(self, edge: Fact, router: ArrowRouter) -> SvgMarkup:
        source = self._nodes[edge.source]
        target = self._nodes[edge.target]
        line, head = router.route_arrow(
            source.shape, target.shape, reserve_curve=edge.until is None
        )
        stroke = self._get_edge_stroke(edge.type)
        return create_element(
            "g",
            create_element("title", f"{source.entity.name} {edge.type} {target.entity.name}"),
            create_element("path", d=line, fill="none", stroke_width=1.6, **stroke),
            create_element("path", d=head, fill=stroke["stroke"]),
            class_="edge",
            data_fact=edge.id,
        )

    def _get_edge_stroke(self, relationship_type: str) -> dict[str, str | None]:
        """Return stroke attributes. Opposition is dashed, for readers who cannot rely on color."""
        return {
            "stroke": self._colors.get_color(relationship_type),
            "stroke_dasharray": "5 4" if relationship_type == "OPPOSES" else None,
        }

    def _render_node(self, node: _GraphNode) -> SvgMarkup:
        ring = create_element(
            "circle",
            r=node.radius,
            class_="ring",
            fill=BACKGROUND_COLOR,
            stroke=TEXT_COLOR if node.is_proposition else self._colors.get_color(node.entity.type),
            stroke_width=2.5,
        )
        return create_element(
            "g",
            create_element("title", node.entity.name),
            ring,
            *_render_node_interior(node),
            *_render_node_label(node),
            class_="node topic" if node.is_proposition else "node",
            data_entity=node.entity.id,
            text_anchor="middle",
            transform=f"translate({format_point(node.center)})",
        )


def _render_node_interior(node: _GraphNode) -> list[SvgMarkup]:
    if node.stance is not None:
        fill = SIDE_COLORS[get_side(node.stance)]
        stance_text = create_text(
            format_display_stance(node.stance, 1),
            x=0,
            y=4,
            font_size=11.5,
            class_="number",
            fill=BACKGROUND_COLOR,
            font_weight=700,
        )
        return [
            create_element("circle", r=node.radius - 4, class_="stance", fill=fill),
            stance_text,
        ]
    if node.is_proposition:
        return [create_element("circle", r=node.radius - 9, class_="ink", fill=TEXT_COLOR)]
    return []


def _render_node_label(node: _GraphNode) -> list[SvgMarkup]:
    is_emphasized = node.stance is not None or node.is_proposition
    elements = []
    for line_number, line in enumerate(node.label_lines, 1):
        y = node.radius + _LINE_HEIGHT * line_number
        width = estimate_text_width(line, _LABEL_FONT_SIZE) * 0.94
        background = create_element(
            "rect",
            class_="backing",
            fill=BACKGROUND_COLOR,
            opacity=0.82,
            x=-width / 2,
            y=y - 12,
            width=width,
            height=_LINE_HEIGHT,
            rx=4,
        )
        text = create_text(
            line,
            x=0,
            y=y,
            font_size=_LABEL_FONT_SIZE,
            class_="ink name",
            font_weight=600 if is_emphasized else 400,
        )
        elements += [background, text]
    return elements


def _create_legend_entry(name: str, sample: SvgMarkup) -> LegendEntry:
    label = truncate_to_width(name.replace("_", " ").lower(), _MAX_LEGEND_CELLS)
    return {"name": label, "sample": create_svg([sample], width=14, height=12, description=label)}
