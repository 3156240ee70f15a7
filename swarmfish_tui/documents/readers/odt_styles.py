"""Resolving OpenDocument styles, list styles and form controls."""

import re

from swarmfish_tui.documents.readers.composition import WHITE
from swarmfish_tui.documents.readers.elements import (
    MAX_INHERITANCE_DEPTH,
    Element,
    find_child,
    get_attribute,
    get_attributes,
    get_tag,
    iter_children,
    iter_descendants,
)
from swarmfish_tui.documents.readers.numbering import ListLevel
from swarmfish_tui.documents.readers.symbols import format_checkbox

type Properties = dict[str, str]

_NUMBER_FORMATS = {
    "": "none",
    "a": "lowerLetter",
    "A": "upperLetter",
    "i": "lowerRoman",
    "I": "upperRoman",
    "01": "decimalZero",
    "1st": "ordinal",
    "一": "chineseCounting",
    "①": "decimalEnclosedCircle",
}
_PAGE_PROPERTY_TAGS = (
    "page-layout-properties",
    "drawing-page-properties",
    "header-footer-properties",
)
_PROPERTY_NAMES = {
    *("display", "text-position", "text-line-through-style", "font-name"),
    *("color", "background-color", "use-window-font-color"),
}


def find_page_color(*roots: Element | None) -> str:
    """Return white, or "" if a page background or a floating shape could lie behind text."""
    for root in roots:
        for element in iter_descendants(root, *_PAGE_PROPERTY_TAGS):
            attributes = get_attributes(element)
            is_filled = attributes.get("fill", "none") != "none"
            if is_filled or attributes.get("background-color", "transparent") != "transparent":
                return ""
        if root is not None and root.xpath("//@*[local-name()='anchor-type'][.!='as-char']"):
            return ""
    return f"#{WHITE}"


def has_no_contrast(properties: Properties) -> bool:
    if properties.get("use-window-font-color") == "true" or "color" not in properties:
        return False
    background = properties.get("background-color", "transparent")
    if background == "transparent":
        background = properties.get("block-color", "")
    return properties["color"].upper() == background.upper()


def is_superscript(properties: Properties) -> bool:
    return re.match(r"super|\+?0*[1-9]", properties.get("text-position", "")) is not None


def read_control_value(control: Element) -> str:
    """Return what a form control displays."""
    attributes = get_attributes(control)
    tag = get_tag(control)
    if tag in ("checkbox", "radio"):
        names = ("current-state", "current-selected")
        is_checked = any(attributes.get(name) in ("checked", "true") for name in names)
        return f"{format_checkbox(is_checked)} {attributes.get('label', '')}"
    if tag == "listbox":
        options = [get_attributes(option) for option in iter_children(control, "option")]
        return ", ".join(o.get("label", "") for o in options if o.get("current-selected") == "true")
    if tag in ("password", "hidden"):
        return ""
    return attributes.get("current-value") or attributes.get("label") or attributes.get("value", "")


def read_fieldmark_value(fieldmark: Element) -> str:
    """Return the value of a legacy Word checkbox or drop-down that LibreOffice preserved."""
    parameters = [(get_attribute(p, "name"), get_attribute(p, "value")) for p in fieldmark]
    if get_attribute(fieldmark, "type").endswith("FORMCHECKBOX"):
        return format_checkbox(("Checkbox_Checked", "true") in parameters)
    entries = dict(enumerate(value for name, value in parameters if name == "Dropdown_ListEntry"))
    return entries.get(int(dict(parameters).get("Dropdown_Selected", "0")), "")


def _read_level(element: Element, index: int) -> ListLevel:
    attributes = get_attributes(element)
    if get_tag(element).endswith(("bullet", "image")):
        font = get_attributes(next(iter_children(element, "text-properties"), element))
        font_name = font.get("font-name") or font.get("font-family", "").strip("'")
        return ListLevel("bullet", attributes.get("bullet-char", ""), font=font_name)
    first_index = max(index + 1 - int(attributes.get("display-levels", "1")), 0)
    counters = ".".join(f"%{number + 1}" for number in range(first_index, min(index + 1, 10)))
    number_format = _NUMBER_FORMATS.get(attributes.get("num-format", "").split(",")[0], "decimal")
    if number_format == "none":
        counters = ""
    template = f"{attributes.get('num-prefix', '')}{counters}{attributes.get('num-suffix', '')}"
    return ListLevel(
        number_format,
        re.sub(r"(%\d+)%", r"\1", attributes.get("num-list-format", "")) or template,
        start=int(attributes.get("start-value", "1")),
        is_legal=attributes.get("is-legal") == "true",
    )


class OdtStyles:
    """The styles in scope for one part. Automatic styles are local to their part."""

    def __init__(self, styles_root: Element | None, part_root: Element | None) -> None:
        self._styles: dict[tuple[str, str], Element] = {}
        self._cache: dict[tuple[str, str], Properties] = {}
        self._fonts = {
            get_attribute(font, "name"): get_attribute(font, "font-family").strip("'")
            for font in iter_children(find_child(part_root, "font-face-decls"))
        }
        self.list_styles: dict[str, dict[int, ListLevel]] = {}
        self.outline_name = "Outline"
        containers = (find_child(styles_root, "styles"), find_child(part_root, "automatic-styles"))
        for container in containers:
            for style in iter_children(container, "style"):
                self._styles[get_attribute(style, "family"), get_attribute(style, "name")] = style
            for style in iter_descendants(container, "list-style", "outline-style"):
                name = get_attribute(style, "name", "Outline")
                if get_tag(style) == "outline-style":
                    self.outline_name = name
                levels = {int(get_attribute(level, "level", "1")) - 1: level for level in style}
                self.list_styles[name] = {i: _read_level(level, i) for i, level in levels.items()}

    def resolve_style(self, family: str, element: Element) -> Properties:
        """Return the inherited settings of the style that `element` names."""
        key = (family, get_attribute(element, "style-name"))
        if key not in self._cache:
            properties: Properties = {}
            style = self._styles.get(key)
            for _ in range(MAX_INHERITANCE_DEPTH):
                if style is None:
                    break
                attributes = get_attributes(style)
                own = {
                    k: v
                    for k, v in attributes.items()
                    if k.endswith(("list-style-name", "page-name"))
                }
                for child in iter_children(style, "text-properties", "table-properties"):
                    own |= {k: v for k, v in get_attributes(child).items() if k in _PROPERTY_NAMES}
                if "color" in own:
                    own.setdefault("use-window-font-color", "false")
                block = find_child(style, "paragraph-properties")
                if color := get_attribute(block, "background-color"):
                    own["block-color"] = color
                properties = own | properties
                style = self._styles.get((family, attributes.get("parent-style-name", "")))
            if font := properties.get("font-name"):
                properties["font-name"] = self._fonts.get(font, font)
            self._cache[key] = properties
        return self._cache[key]
