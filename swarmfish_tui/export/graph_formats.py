"""The entity graph as Mermaid and GraphML."""

import io
import re
from collections.abc import Callable

from swarmfish_tui.export.svg.elements import remove_invalid_xml_characters
from swarmfish_tui.export.view import ExportView
from swarmfish_tui.util.text import collapse_whitespace

_MERMAID_SPECIAL_CHARACTER = re.compile(r"[^\w ,.'?!/-]")


def render_mermaid(view: ExportView) -> str:
    # Generate the node ids, because a stored id could contain Mermaid syntax.
    node_ids = {entity_id: f"n{index}" for index, entity_id in enumerate(view.entities, 1)}
    lines = [
        f"{node_ids[entity.id]}[{_quote_mermaid_text(entity.name)}]"
        for entity in view.entities.values()
    ]
    lines += [
        f"{node_ids[edge.source]} -->|{_quote_mermaid_text(edge.type)}| {node_ids[edge.target]}"
        for edge in view.edges
    ]
    lines.append(f"notice[{_quote_mermaid_text(view.notice_with_events)}]")
    lines.append("style notice fill:none,stroke:none")
    return "graph LR\n" + "".join(f"    {line}\n" for line in lines)


def render_graphml(view: ExportView) -> str:
    import networkx as nx  # Slow to load, and no other export needs it.

    graph = nx.MultiDiGraph(title=view.title, notice=view.notice_with_events)
    for entity in view.entities.values():
        graph.add_node(
            entity.id, label=entity.name, type=entity.type, description=entity.description
        )
    nx.set_node_attributes(graph, view.scope.entity_stances, "stance")
    for edge in view.edges:
        attributes = {"label": edge.type, "fact": edge.text, "since": edge.since}
        if edge.evidence is not None:
            attributes["evidence"] = edge.evidence
        graph.add_edge(edge.source, edge.target, key=edge.id, **attributes)
    buffer = io.BytesIO()
    nx.write_graphml_xml(graph, buffer)
    return remove_invalid_xml_characters(buffer.getvalue().decode())


def _quote_mermaid_text(text: str) -> str:
    line = collapse_whitespace(text) or " "
    escaped_line = _MERMAID_SPECIAL_CHARACTER.sub(lambda match: f"#{ord(match[0])};", line)
    return f'"{escaped_line}"'


GRAPH_RENDERERS: dict[str, Callable[[ExportView], str]] = {
    "mermaid": render_mermaid,
    "graphml": render_graphml,
}
