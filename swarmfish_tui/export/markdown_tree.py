"""A report's Markdown as a tree that contains only text, for the dashboard and the PDF.

A node is a string, or a dict with a `tag` and `children`. Raw HTML stays text, and a link or an
image is reduced to its text.
"""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from swarmfish_tui.domain.citation_ids import CITATION_ID_PATTERN
from swarmfish_tui.forecast.injections import USER_POST_LABEL

type MarkdownNode = dict[str, Any]

_CITATION = re.compile(rf"\[({CITATION_ID_PATTERN})\]")
_ALLOWED_TAGS = {
    *("h1", "h2", "h3", "h4", "h5", "h6", "p", "blockquote", "ul", "ol", "li"),
    *("table", "tr", "th", "td", "strong", "em", "s"),
}
_LESSON_PREFIX = re.compile(r"mem-\d+:")
_SOURCE_ENTRY_TAGS = ("li", "p", "tr")
# Both Jinja and Typst limit recursion.
_MAX_DEPTH = 12


@dataclass(frozen=True, kw_only=True)
class ExportedReport:
    blocks: list[MarkdownNode]
    has_prose: bool
    """False if no report is current. `blocks` then holds only the objection list, if any."""


def parse_report(markdown: str, question: str, user_post_ids: Container[str]) -> list[MarkdownNode]:
    """Return the report's blocks, without its lessons, its title and `question`."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # Without `text_join`, an escaped bracket is a separate token and cannot start a citation.
    parser.disable(["reference", "autolink", "text_join"])
    root = _create_node("root")
    _append_tokens([root], parser.parse(markdown))
    blocks = _remove_lessons(root["children"])
    _mark_source_definitions(blocks)
    _label_citations(blocks, user_post_ids)
    _group_item_details(blocks)
    if blocks and blocks[0]["tag"] == "h1":
        del blocks[0]
    if blocks and "".join(map(str, blocks[0]["children"])) == question:
        del blocks[0]
    return blocks


def iterate_nodes(nodes: Iterable[MarkdownNode | str]) -> Iterator[MarkdownNode]:
    """Yield each node that is not a string, and its descendants, in document order."""
    for node in nodes:
        if isinstance(node, dict):
            yield node
            yield from iterate_nodes(node["children"])


def _create_node(tag: str, *children: MarkdownNode | str, **attributes: object) -> MarkdownNode:
    return {"tag": tag, "children": list(children), **attributes}


def _append_tokens(stack: list[MarkdownNode], tokens: list[Token]) -> None:
    """Append `tokens` to the innermost open node in `stack`."""
    for token in tokens:
        parent = stack[-1]
        if token.nesting < 0:
            stack.pop()
        elif token.nesting > 0:
            if token.tag in _ALLOWED_TAGS and not token.hidden and len(stack) < _MAX_DEPTH:
                child = _create_node(token.tag, start=int(token.attrs.get("start", 1)))
                parent["children"].append(child)
                stack.append(child)
            else:
                stack.append(parent)
        elif token.children is not None:
            _append_tokens(stack, token.children)
        else:
            parent["children"] += _convert_leaf_token(token)


def _convert_leaf_token(token: Token) -> Iterator[MarkdownNode | str]:
    match token.type:
        case "text":
            # `split` puts the captured ids at the odd indexes.
            for index, part in enumerate(_CITATION.split(token.content)):
                if part:
                    yield _create_node("cite", id=part) if index % 2 else part
        case "fence" | "code_block":
            yield _create_node("pre", token.content.rstrip("\n"))
        case "code_inline":
            yield _create_node("code", token.content)
        case "hr" | "hardbreak":
            yield _create_node(token.tag)
        case "softbreak":
            yield " "
        case _:
            yield token.content


def _get_text(node: MarkdownNode | str) -> str:
    return node if isinstance(node, str) else "".join(map(_get_text, node["children"]))


def _remove_lessons(blocks: list[MarkdownNode]) -> list[MarkdownNode]:
    """Remove the list of lessons that earlier releases wrote, with its heading in any language."""
    remaining_blocks: list[MarkdownNode] = []
    for block in blocks:
        is_lesson_list = block["tag"] == "ul" and any(
            _LESSON_PREFIX.match(_get_text(item)) for item in block["children"]
        )
        if not is_lesson_list:
            remaining_blocks.append(block)
        elif remaining_blocks and remaining_blocks[-1]["tag"] == "h2":
            remaining_blocks.pop()
    return remaining_blocks


def _group_item_details(blocks: list[MarkdownNode]) -> None:
    """Wrap the lines after a numbered item's bold first line in a `small` node."""
    items = (item for block in blocks if block["tag"] == "ol" for item in block["children"])
    for item in items:
        for node in (item, *item["children"][:1]):
            if isinstance(node, str):
                continue
            match [child for child in node["children"] if child != ""]:
                case [{"tag": "strong"} as title, {"tag": "br"}, *details]:
                    node["children"] = [title, _create_node("small", *details)]


def _mark_source_definitions(blocks: list[MarkdownNode]) -> None:
    """Set `defines` on the last citation of each id that starts an entry, and `defined` on all."""
    definitions: dict[str, MarkdownNode] = {}
    for node in iterate_nodes(blocks):
        if node["tag"] in _SOURCE_ENTRY_TAGS and (citation := _find_leading_citation(node)):
            definitions[citation["id"]] = citation
    for node in iterate_nodes(blocks):
        if node["tag"] == "cite":
            node["defines"] = definitions.get(node["id"]) is node
            node["defined"] = node["id"] in definitions


def _find_leading_citation(node: MarkdownNode | str) -> MarkdownNode | None:
    while isinstance(node, dict) and node["children"]:
        node = node["children"][0]
    return node if isinstance(node, dict) and node["tag"] == "cite" else None


def _label_citations(blocks: list[MarkdownNode], user_post_ids: Container[str]) -> None:
    """Set each citation's displayed text, which marks the sources that the user injected."""
    for parent in iterate_nodes(blocks):
        for node, next_node in pairwise([*parent["children"], ""]):
            if isinstance(node, str) or node["tag"] != "cite":
                continue
            node["label"] = node["id"]
            # Only a report from an earlier release lacks a label of its own.
            if _get_text(next_node).lower().startswith((" (", " hypothetical")):
                continue
            if node["id"].startswith("event-"):
                node["label"] = f"hypothetical {node['id']}"
            elif node["id"] in user_post_ids:
                node["label"] += f", {USER_POST_LABEL}"
