"""Rendering a styled HTML tree as plain text."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from selectolax.lexbor import LexborNode

from swarmfish_tui.documents.readers.extraction import CHECKED_BOX, UNCHECKED_BOX
from swarmfish_tui.documents.readers.html_markers import LIST_TYPES, CssCounters, format_marker
from swarmfish_tui.documents.readers.html_styles import (
    Style,
    Stylesheet,
    is_hidden,
    parse_length,
    parse_rgba,
)
from swarmfish_tui.documents.readers.html_tables import TableCell, TableFormatter, parse_integer
from swarmfish_tui.documents.readers.markup import (
    FIXED_SPACE,
    LINE_BOUNDARY,
    PARAGRAPH_BOUNDARY,
    mark_text,
    resolve_boundaries,
    resolve_marks,
)

_PARAGRAPH_TAG = re.compile(
    r"p|h[1-6]|[oud]l|menu|table|blockquote|pre|hr|address|article|aside|section|header|footer"
    r"|main|nav|figure|form|fieldset|details|dialog"
)
_LINE_TAGS = {"div", "dt", "dd", "center", "caption", "figcaption", "legend", "summary", "text"}
_SKIPPED_TAGS = {"template", "title", "desc", "defs", "metadata", "datalist", "annotation", "xml"}
_MEDIA_TAGS = {
    **dict.fromkeys(("img", "canvas"), "image"),
    **dict.fromkeys(("iframe", "object", "embed", "video", "audio"), "embedded frame"),
}
# Control characters, zero-width padding, soft hyphens and icon-font glyphs.
_INVISIBLE = re.compile("[\x00-\x08\xad\u034f\u200b\ufeff\ue000-\uf8ff]|(?<!\\S)[\u200c\u200d]+")
_WHITESPACE = re.compile(r"[ \t\r\n\f\xa0]+")


@dataclass
class _ListState:
    number: int = 1
    step: int = 1
    style: str = "disc"


@dataclass(frozen=True)
class _Context:
    """The state that an element inherits."""

    invisible: bool = False
    zero_size: bool = False
    color: tuple[float, ...] | None = None
    background: tuple[float, ...] | None = None
    struck: bool = False
    raised: bool = False
    white_space: str = "normal"
    list_state: _ListState = field(default_factory=_ListState)
    in_list_item: bool = False
    rows: list[list[TableCell]] | None = None

    @property
    def hides_text(self) -> bool:
        has_no_contrast = self.color and (self.color == self.background or self.color[3] == 0)
        return self.invisible or self.zero_size or bool(has_no_contrast)


class TextRenderer:
    def __init__(self, stylesheet: Stylesheet, name: str, omitted: Counter[str]) -> None:
        self._stylesheet = stylesheet
        self._omitted = omitted
        self._counters = CssCounters()
        self._tables = TableFormatter(name)

    def render_document(self, body: LexborNode) -> str:
        context = _Context(background=parse_rgba("white") if self._stylesheet.is_complete else None)
        text = resolve_boundaries(self._render_element(body.parent or body, context, 0))
        return resolve_marks(text).replace(FIXED_SPACE, " ")

    def _render_element(self, node: LexborNode, parent: _Context, depth: int) -> str:
        tag = node.tag or ""
        attributes = node.attributes
        if tag in _SKIPPED_TAGS or "data-review-comment" in attributes:
            return ""
        style = self._stylesheet.get_style(node, attributes.get("style") or "")
        is_closed = "hidden" in attributes or (tag == "dialog" and "open" not in attributes)
        # Pages hide their root until a script has loaded, so the root is always displayed.
        if depth > 1 and (is_closed or (style and is_hidden(style))):
            self._omitted["hidden text"] += bool(node.text().strip())
            return ""
        if tag in _MEDIA_TAGS:
            self._omitted[_MEDIA_TAGS[tag]] += attributes.get("width") not in ("0", "1")
            return ""
        if tag == "br":
            return "\n"
        context = _inherit_context(parent, node, style)
        if tag in ("input", "select", "textarea"):
            return self._render_text(f" {_read_control(node)} ", context)
        self._counters.apply_style(style, depth)
        prefix = self._render_generated(node, "before", context, depth + 1)
        parts = []
        for child in node.iter(include_text=True):
            if child.is_text_node:
                parts.append(self._render_text(child.text_content or "", context))
            elif child.is_element_node:
                parts.append(self._render_element(child, context, depth + 1))
            elif child.is_comment_node:
                # Conditional comments and framework markers contain no author's text.
                self._omitted["comment"] += bool(re.match(r"<!--\s*\w", child.html or ""))
        parts.append(self._render_generated(node, "after", context, depth + 1))
        self._counters.close_scope(depth + 1)
        display = style.get("display", "")
        text = (" " if "flex" in display or "grid" in display else "").join(parts)
        if tag == "li":
            return _format_list_item(node, style, parent.list_state, prefix=prefix, content=text)
        return self._format_element(node, display, context, prefix + text)

    def _format_element(self, node: LexborNode, display: str, context: _Context, text: str) -> str:
        tag = node.tag or ""
        if tag in ("td", "th") and context.rows:
            context.rows[-1].append(TableCell(node, resolve_boundaries(text)))
            return ""
        if tag == "table":
            text += PARAGRAPH_BOUNDARY + self._tables.format_rows(node, context.rows or [])
        if tag == "q":
            return f"“{text}”"
        if display in ("inline", "contents"):
            return text
        if tag == "button" or display == "table-cell":
            return f" {text} "
        if _PARAGRAPH_TAG.fullmatch(tag):
            is_sublist = context.in_list_item and tag in ("ol", "ul")
            boundary = LINE_BOUNDARY if is_sublist else PARAGRAPH_BOUNDARY
            return boundary + text + boundary
        if tag in _LINE_TAGS or display in ("block", "flex", "grid", "list-item", "table-row"):
            return LINE_BOUNDARY + text + LINE_BOUNDARY
        return text

    def _render_generated(self, node: LexborNode, side: str, context: _Context, depth: int) -> str:
        style = self._stylesheet.get_style(node, pseudo_element=side)
        if "content" not in style or is_hidden(style):
            return ""
        self._counters.apply_style(style, depth)
        text = self._counters.format_content(style["content"], node.attributes)
        return self._render_text(text, _apply_style(context, style))

    def _render_text(self, text: str, context: _Context) -> str:
        text = _INVISIBLE.sub("", text)
        if context.hides_text and text.strip():
            self._omitted["hidden text"] += 1
            return " "
        if context.white_space in ("pre", "pre-wrap", "break-spaces"):
            text = text.replace(" ", FIXED_SPACE)
        elif context.white_space != "pre-line":
            text = _WHITESPACE.sub(" ", text)
        return mark_text(text, struck=context.struck, raised=context.raised)


def _inherit_context(context: _Context, node: LexborNode, style: Style) -> _Context:
    attributes = node.attributes
    defaults = {}
    match node.tag:
        case "s" | "del" | "strike":
            defaults["text-decoration"] = "line-through"
        case "sup":
            context = replace(context, raised=True)
        case "pre" | "textarea":
            defaults["white-space"] = "pre"
        case "a" if "href" in attributes:
            defaults["color"] = "blue"
        case "font" if attributes.get("color"):
            defaults["color"] = attributes["color"] or ""
        case "table":
            context = replace(context, rows=[])
        case "tr" if context.rows is not None:
            context.rows.append([])
        case "li":
            context = replace(context, in_list_item=True)
        case "ol" | "ul" | "menu":
            context = replace(context, list_state=_start_list(node, style))
    if "bgcolor" in attributes:
        defaults["background"] = attributes["bgcolor"] or ""
    if "background" in attributes:
        defaults["background-image"] = "url()"
    return _apply_style(context, {**defaults, **style}) if style or defaults else context


def _apply_style(context: _Context, style: Style) -> _Context:
    if "visibility" in style:
        context = replace(context, invisible=style["visibility"] in ("hidden", "collapse"))
    if "font-size" in style:
        size = parse_length(style["font-size"])
        context = replace(context, zero_size=size is not None and size <= 1)
    if style.get("color", "inherit") != "inherit":
        context = replace(context, color=parse_rgba(style["color"]))
    background = style.get("background", "none")
    if style.get("background-image", "none") != "none" or "gradient" in background:
        context = replace(context, color=None, background=None)
    elif background not in ("none", "transparent", "inherit"):
        context = replace(context, background=parse_rgba(background))
    elif style.get("position") in ("absolute", "fixed"):
        context = replace(context, background=None)
    if "line-through" in style.get("text-decoration", ""):
        context = replace(context, struck=True)
    alignment = style.get("vertical-align")
    is_shifted = style.get("position") == "relative" and (parse_length(style.get("top")) or 0) < -3
    is_offset = is_shifted or (parse_length(alignment) or 0) > 3
    is_inline = style.get("display", "inline") == "inline"
    if alignment == "super" or (is_offset and is_inline and "font-size" in style):
        context = replace(context, raised=True)
    if "white-space" in style:
        context = replace(context, white_space=style["white-space"])
    return context


def _start_list(node: LexborNode, style: Style) -> _ListState:
    attributes = node.attributes
    is_reversed = "reversed" in attributes
    start = sum(child.tag == "li" for child in node.iter()) if is_reversed else 1
    default_style = "decimal" if node.tag == "ol" else "disc"
    return _ListState(
        parse_integer(attributes.get("start"), start),
        -1 if is_reversed else 1,
        _get_list_style(node, style, default_style),
    )


def _get_list_style(node: LexborNode, style: Style, default: str) -> str:
    declared = re.sub(r"inside|outside|inherit", "", style.get("list-style", "")).strip()
    return declared or LIST_TYPES.get(node.attributes.get("type") or "", default)


def _format_list_item(
    node: LexborNode, style: Style, state: _ListState, prefix: str, content: str
) -> str:
    number = parse_integer(node.attributes.get("value"), state.number)
    state.number = number + state.step
    marker = format_marker(number, _get_list_style(node, style, state.style))
    text = re.sub(r"\n(?!\n)", "\n" + 2 * FIXED_SPACE, resolve_boundaries(content))
    return f"{LINE_BOUNDARY}{marker}{prefix} {text}{LINE_BOUNDARY}" if text else ""


def _read_control(node: LexborNode) -> str:
    """Return the value that a form control displays."""
    attributes = node.attributes
    if node.tag == "textarea":
        return node.text()
    if node.tag == "select":
        options = node.css("option[selected]") or node.css("option")[:1]
        return ", ".join(option.text().strip() for option in options)
    control_type = (attributes.get("type") or "").lower()
    if control_type in ("checkbox", "radio"):
        return CHECKED_BOX if "checked" in attributes else UNCHECKED_BOX
    if control_type in ("hidden", "password", "image", "file"):
        return ""
    return attributes.get("value") or attributes.get("placeholder") or ""
