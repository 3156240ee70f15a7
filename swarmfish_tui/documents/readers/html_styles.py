"""The CSS cascade, for the properties that decide which text is visible and how it reads."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from tinycss2.color3 import parse_color

from swarmfish_tui.domain.errors import InputError

MAX_CSS_CHARACTERS = 2_000_000
MAX_SELECTOR_TESTS = 200_000_000
VIEWPORT_WIDTH = 1280

type Style = Mapping[str, str]
type _Declarations = tuple[tuple[str, str, bool], ...]

_PROPERTY = re.compile(
    r"display|visibility|opacity|font-size|(max-)?(height|width)|overflow(-[xy])?|position|left|top"
    r"|clip(-path)?|text-indent|color|background(-color|-image)?|vertical-align|white-space|content"
    r"|text-decoration(-line)?|list-style(-type)?|counter-(reset|increment)|animation(-name)?"
)
_ALIASES = {
    "text-decoration-line": "text-decoration",
    "list-style-type": "list-style",
    "background-color": "background",
    "animation-name": "animation",
    "overflow-x": "overflow",
    "overflow-y": "overflow",
}
_PIXELS_PER_UNIT = {"em": 16, "rem": 16, "pt": 4 / 3, "%": 0.16, "in": 96, "cm": 38, "vw": 13}
_LENGTH = re.compile(r"(-?\d*\.?\d+)([a-z%]*)")
_PSEUDO_ELEMENT = re.compile(r"::?(before|after)$")


class Stylesheet:
    """The declarations from a document's style elements, matched to its nodes."""

    def __init__(self, tree: LexborHTMLParser, name: str, tag_count: int) -> None:
        self.is_complete = not tree.css_first('link[rel~="stylesheet"], script[src]')
        sources = [
            node.text()
            for node in tree.css("style")
            if _matches_screen(node.attributes.get("media") or "")
        ]
        if sum(map(len, sources)) > MAX_CSS_CHARACTERS:
            raise InputError(f"{name}: past the limit of {MAX_CSS_CHARACTERS:,} characters of CSS")
        classes = {
            class_name
            for node in tree.css("[class]")
            for class_name in (node.attrs["class"] or "").lower().split()
        }
        rules = [
            (selector, declarations)
            for source in sources
            for selector, declarations in _iterate_rules(tinycss2.parse_stylesheet(source))
            if _may_match(selector, classes)
        ]
        if len(rules) * tag_count > MAX_SELECTOR_TESTS:
            raise InputError(f"{name}: too many CSS rules ({len(rules):,}) for a page of this size")
        self._values: dict[tuple[int, str, bool], dict[str, str]] = defaultdict(dict)
        for selector, declarations in sorted(rules, key=lambda rule: _get_specificity(rule[0])):
            # A browser also ignores a selector that it cannot parse.
            with suppress(SelectolaxError):
                self._apply_rule(tree, selector, declarations)

    def _apply_rule(self, tree: LexborHTMLParser, selector: str, values: _Declarations) -> None:
        match = _PSEUDO_ELEMENT.search(selector)
        pseudo_element = match[1] if match else ""
        for node in tree.css(_PSEUDO_ELEMENT.sub("", selector) or "*"):
            for key, value, important in values:
                self._values[node.mem_id, pseudo_element, important][key] = value

    def get_style(self, node: LexborNode, inline: str = "", pseudo_element: str = "") -> Style:
        """Return the cascaded values for `node`, whose style attribute is `inline`."""
        style: dict[str, str] = {}
        for important in (False, True):
            style.update(self._values.get((node.mem_id, pseudo_element, important), ()))
            if inline:
                declarations = _parse_inline_style(inline)
                style.update((key, value) for key, value, flag in declarations if flag == important)
        return style


def is_hidden(style: Style) -> bool:
    """Return True if `style` hides an element and all of its descendants."""
    if style.get("display") == "none":
        return True
    if parse_length(style.get("opacity")) == 0 and "animation" not in style:
        return True
    if style.get("overflow") in ("hidden", "clip"):
        sizes = (parse_length(style.get(k)) for k in ("height", "max-height", "width", "max-width"))
        if any(size is not None and size <= 1 for size in sizes):
            return True
    offsets = ["text-indent"]
    if style.get("position") in ("absolute", "fixed", "relative"):
        offsets += ["left", "top"]
        if re.fullmatch(r"rect\(([01](px)?[ ,]*){4}\)", style.get("clip", "")):
            return True
    return any((parse_length(style.get(key)) or 0) <= -999 for key in offsets)


def parse_length(value: str | None) -> float | None:
    """Return `value` in approximate pixels, or None if it is not a plain length."""
    match = _LENGTH.fullmatch(value) if value else None
    return float(match[1]) * _PIXELS_PER_UNIT.get(match[2], 1) if match else None


@lru_cache(maxsize=256)
def parse_rgba(value: str) -> tuple[float, ...] | None:
    color = parse_color(value)
    return tuple(color) if isinstance(color, tuple) else None


@lru_cache(maxsize=1024)
def _parse_inline_style(source: str) -> _Declarations:
    return _parse_declarations(source[:20_000])


def _parse_declarations(source: str | list[Any]) -> _Declarations:
    declarations = []
    for item in tinycss2.parse_blocks_contents(source):
        if item.type == "declaration" and _PROPERTY.fullmatch(item.lower_name):
            value = tinycss2.serialize(token for token in item.value if token.type != "comment")
            key = _ALIASES.get(item.lower_name, item.lower_name)
            value = value.strip() if key == "content" else value.strip().lower()
            declarations.append((key, value, item.important))
    return tuple(declarations)


def _iterate_rules(rules: Iterable[Any]) -> Iterator[tuple[str, _Declarations]]:
    for rule in rules:
        if rule.type == "qualified-rule" and (declarations := _parse_declarations(rule.content)):
            selectors = [""]
            for token in rule.prelude:
                if token == ",":
                    selectors.append("")
                elif token.type != "comment":
                    selectors[-1] += token.serialize()
            yield from ((selector.strip(), declarations) for selector in selectors)
        elif rule.type == "at-rule" and rule.content:
            keyword = rule.lower_at_keyword
            condition = tinycss2.serialize(rule.prelude).strip()
            if (
                keyword == "layer"
                or (keyword == "supports" and not condition.startswith("not"))
                or (keyword == "media" and _matches_screen(condition))
            ):
                yield from _iterate_rules(tinycss2.parse_rule_list(rule.content))


def _matches_screen(media_queries: str) -> bool:
    """Evaluate a media query list for a light desktop screen of VIEWPORT_WIDTH pixels."""
    return any(
        all(map(_matches_condition, query.removeprefix("not ").split(" and ")))
        != query.startswith("not ")
        for query in map(str.strip, media_queries.lower().split(","))
    )


def _matches_condition(condition: str) -> bool:
    if "width" in condition and (length := _LENGTH.search(condition)):
        is_upper_bound = bool(re.search(r"max-|width\s*<", condition))
        return ((parse_length(length[0]) or 0) >= VIEWPORT_WIDTH) == is_upper_bound
    return condition.removeprefix("only ").strip() in ("", "all", "screen")


def _may_match(selector: str, classes: set[str]) -> bool:
    """Return False if `selector` requires a class that is not in `classes`."""
    if re.search(r"[(\[\\]", selector):
        return True
    return bool(selector) and classes.issuperset(re.findall(r"\.([\w-]+)", selector.lower()))


def _get_specificity(selector: str) -> tuple[int, int, int]:
    selector = re.sub(r"\\.|:where\([^)]*\)|:(?:not|is)\b|(?<=\[)[^\]]*", "", selector)
    return (
        selector.count("#"),
        len(re.findall(r"[.\[:]", selector)),
        len(re.findall(r"(?:^|[\s>+~(])[a-zA-Z]", selector)),
    )
