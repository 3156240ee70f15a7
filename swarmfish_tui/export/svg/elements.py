"""Construction of SVG elements, with all text escaped."""

import re
from html import escape

_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class SvgMarkup(str):
    """Markup that is already escaped. `create_element` escapes any other string."""


def create_element(name: str, /, *children: object, **attributes: object) -> SvgMarkup:
    """Return an element. `stroke_width` becomes `stroke-width`, and `class_` becomes `class`.

    An attribute whose value is None is omitted.
    """
    attribute_text = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escape_value(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return SvgMarkup(f"<{name}{attribute_text}>{''.join(map(_escape_value, children))}</{name}>")


def remove_invalid_xml_characters(text: str) -> str:
    return _INVALID_XML_CHARACTER.sub("", text)


def _escape_value(value: object) -> str:
    if isinstance(value, SvgMarkup):
        return value
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".")
    return escape(remove_invalid_xml_characters(str(value)))
