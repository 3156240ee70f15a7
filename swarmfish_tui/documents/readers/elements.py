"""XML lookups by local name, because strict and transitional OOXML differ in namespaces."""

from collections.abc import Iterator

from lxml import etree

type Element = etree._Element

MAX_INHERITANCE_DEPTH = 50
TRUE_VALUES = ("1", "true", "on")


def get_tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def get_attribute(element: Element | None, name: str, default: str = "") -> str:
    if element is not None:
        for key, value in element.items():
            if key.rpartition("}")[2] == name:
                return value
    return default


def get_attributes(element: Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def get_relationship_id(element: Element) -> str:
    """Return `r:id`, which can appear beside an unqualified `id`."""
    return next((value for key, value in element.items() if key.endswith("}id")), "")


def find_child(element: Element | None, *path: str) -> Element | None:
    for tag in path:
        if element is None:
            break
        element = next(element.iterchildren(f"{{*}}{tag}"), None)
    return element


def iter_children(element: Element | None, *tags: str) -> Iterator[Element]:
    """Yield the children that have one of `tags`, or all children if there are no `tags`."""
    if element is None:
        return iter(())
    return element.iterchildren(*(f"{{*}}{tag}" for tag in tags))


def iter_descendants(element: Element | None, *tags: str) -> Iterator[Element]:
    if element is None:
        return iter(())
    return element.iterdescendants(*(f"{{*}}{tag}" for tag in tags))


def get_value(element: Element | None, *path: str, default: str = "") -> str:
    """Return the `val` attribute of the element at `path`."""
    return get_attribute(find_child(element, *path), "val", default)


def is_enabled(element: Element | None, *path: str) -> bool:
    """Return the on/off property at `path`. An element with no `val` is on."""
    setting = find_child(element, *path)
    return setting is not None and get_attribute(setting, "val", "1") in TRUE_VALUES
