"""Resolving Word's styles and list definitions."""

from swarmfish_tui.documents.readers.composition import BLACK, WHITE
from swarmfish_tui.documents.readers.elements import (
    MAX_INHERITANCE_DEPTH,
    TRUE_VALUES,
    Element,
    find_child,
    get_attribute,
    get_tag,
    get_value,
    is_enabled,
    iter_children,
)
from swarmfish_tui.documents.readers.numbering import MAX_LIST_LEVEL, ListCounter, ListLevel

type Properties = dict[str, str]

_TOGGLE_PROPERTIES = ("vanish", "strike")
_HIGHLIGHT_COLORS = {"black": BLACK, "white": WHITE, "none": ""}


def read_shading(parent: Element | None) -> str:
    """Return the color of the `shd` in `parent`, "pattern" if it has two, or "" if it has none."""
    shading = find_child(parent, "shd")
    pattern = get_value(shading, default="clear")
    if pattern not in ("clear", "nil", "solid"):
        return "pattern"
    color = get_attribute(shading, "color" if pattern == "solid" else "fill", "auto")
    return "" if color == "auto" or pattern == "nil" else color.upper()


def has_no_contrast(properties: Properties, background: str) -> bool:
    """Return whether a run has the color of its highlight, its shading or else `background`."""
    color = properties.get("color", "auto")
    if highlight := properties.get("highlight"):
        # The automatic color adapts to shading, but not to a highlight.
        return highlight == (BLACK if color == "auto" else color.upper())
    return color.upper() == (properties.get("shd") or background)


def _read_properties(element: Element | None) -> Properties:
    """Return the relevant settings of a run's `rPr`. A setting that is off has an empty value."""
    if element is None:
        return {}
    properties = {}
    for child in element:
        tag = get_tag(child)
        if tag in ("vanish", "strike", "dstrike"):
            properties[tag] = "on" if is_enabled(child) else ""
        elif tag in ("vertAlign", "position", "rStyle", "color"):
            properties[tag] = get_value(child)
        elif tag == "highlight":
            properties[tag] = _HIGHLIGHT_COLORS.get(get_value(child), get_value(child))
        elif tag == "shd":
            properties[tag] = read_shading(element)
        elif tag == "rFonts" and (font := get_attribute(child, "ascii")):
            properties["font"] = font
    return properties


class WordStyles:
    def __init__(self, root: Element | None) -> None:
        self._styles = {get_attribute(s, "styleId"): s for s in iter_children(root, "style")}
        self._defaults = _read_properties(find_child(root, "docDefaults", "rPrDefault", "rPr"))
        self._cache: dict[tuple[str, ...], Properties] = {}
        self.default_paragraph_style = ""
        for style_id, style in self._styles.items():
            is_default = get_attribute(style, "default") in TRUE_VALUES
            if is_default and get_attribute(style, "type") == "paragraph":
                self.default_paragraph_style = style_id

    def get_ancestry(self, style_id: str) -> list[Element]:
        """Return the style and the styles that it is based on, nearest first."""
        ancestry: list[Element] = []
        while style_id in self._styles and len(ancestry) < MAX_INHERITANCE_DEPTH:
            ancestry.append(self._styles[style_id])
            style_id = get_value(ancestry[-1], "basedOn")
        return ancestry

    def resolve_paragraph_shading(self, properties: Element | None, style_id: str) -> str:
        sources = [properties, *(find_child(s, "pPr") for s in self.get_ancestry(style_id))]
        return next((read_shading(s) for s in sources if find_child(s, "shd") is not None), "")

    def resolve_run(self, element: Element | None, *style_ids: str) -> Properties:
        """Return the effective settings of an `rPr` within its table and paragraph styles."""
        direct = _read_properties(element)
        key = (*style_ids, direct.get("rStyle", ""))
        if key not in self._cache:
            combined: Properties = {}
            for style_id in key:
                inherited: Properties = {}
                for style in reversed(self.get_ancestry(style_id)):
                    inherited |= _read_properties(find_child(style, "rPr"))
                # Between style types, a toggle property inverts the earlier value.
                for name in inherited.keys() & _TOGGLE_PROPERTIES:
                    inherited[name] = "on" if inherited[name] != combined.get(name, "") else ""
                combined |= inherited
            self._cache[key] = self._defaults | combined
        return self._cache[key] | direct


def _read_level(element: Element) -> ListLevel:
    fallback = find_child(element, "AlternateContent", "Fallback")
    return ListLevel(
        number_format=get_value(element, "numFmt") or get_value(fallback, "numFmt"),
        template="" if is_enabled(element, "rPr", "vanish") else get_value(element, "lvlText"),
        start=int(get_value(element, "start", default="0")),
        font=get_attribute(find_child(element, "rPr", "rFonts"), "ascii"),
        restart_level=int(get_value(element, "lvlRestart") or MAX_LIST_LEVEL),
        is_legal=is_enabled(element, "isLgl"),
    )


class WordList:
    """One `num`. Lists with the same abstract definition share a counter."""

    def __init__(self, instance: Element, definition: Element, counter: ListCounter) -> None:
        self.counter = counter
        self.levels: dict[int, ListLevel] = {}
        self.style_levels: dict[str, int] = {}
        self.pending_starts: dict[int, int] = {}
        overrides = list(iter_children(instance, "lvlOverride"))
        for parent in (definition, *overrides):
            for level in iter_children(parent, "lvl"):
                index = int(get_attribute(level, "ilvl", "0"))
                self.levels[index] = _read_level(level)
                if style_id := get_value(level, "pStyle"):
                    self.style_levels[style_id] = index
        for override in overrides:
            index = int(get_attribute(override, "ilvl", "0"))
            if (start := get_value(override, "startOverride")) and index in self.levels:
                self.pending_starts[index] = int(start)
                self.levels[index] = self.levels[index]._replace(start=int(start))


class WordNumbering:
    def __init__(self, root: Element | None, styles: WordStyles) -> None:
        self._styles = styles
        self._lists: dict[str, WordList] = {}
        definitions = {
            get_attribute(definition, "abstractNumId"): definition
            for definition in iter_children(root, "abstractNum")
        }
        linked_ids = {get_value(item, "styleLink"): key for key, item in definitions.items()}
        counters: dict[str, ListCounter] = {}
        for instance in iter_children(root, "num"):
            definition_id = get_value(instance, "abstractNumId")
            if list_style := get_value(definitions.get(definition_id), "numStyleLink"):
                definition_id = linked_ids.get(list_style, definition_id)
            if definition_id in definitions:
                counter = counters.setdefault(definition_id, ListCounter())
                word_list = WordList(instance, definitions[definition_id], counter)
                self._lists[get_attribute(instance, "numId")] = word_list

    def advance_list(self, properties: Element | None, style_id: str) -> tuple[str, int]:
        """Count the paragraph that has the `pPr` `properties`. Return its label and level."""
        ancestry = self._styles.get_ancestry(style_id)
        sources = [find_child(properties, "numPr")]
        sources += [find_child(style, "pPr", "numPr") for style in ancestry]
        list_id = next(filter(None, (get_value(source, "numId") for source in sources)), "")
        word_list = self._lists.get(list_id)
        if word_list is None:
            return "", 0
        candidates = [get_value(sources[0], "ilvl")]
        for style, source in zip(ancestry, sources[1:], strict=True):
            candidates.append(str(word_list.style_levels.get(get_attribute(style, "styleId"), "")))
            candidates.append(get_value(source, "ilvl"))
        index = min(max(int(next(filter(None, candidates), "0")), 0), MAX_LIST_LEVEL)
        start = word_list.pending_starts.pop(index, None)
        return word_list.counter.advance_level(word_list.levels, index, start), index
