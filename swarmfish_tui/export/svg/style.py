"""The colors and fonts that the figures share. The dashboard overrides colors by CSS class."""

import re
import zlib
from collections.abc import Iterable

from rich.cells import cell_len

from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.graph import Ontology
from swarmfish_tui.domain.stance import Side
from swarmfish_tui.export.svg.elements import SvgMarkup, create_element

TEXT_COLOR = "#1c2430"
MUTED_COLOR = "#5d6878"
GRID_COLOR = "#dde2e9"
BACKGROUND_COLOR = "#ffffff"
EVENT_COLOR = "#a8690a"
SIDE_COLORS: dict[Side, str] = {"for": "#13866b", "undecided": "#727d8d", "against": "#cf4a41"}
FONTS = (
    "Inter",
    "Helvetica Neue",
    "Segoe UI",
    "Liberation Sans",
    "Arial",
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "PingFang SC",
    "Microsoft YaHei",
)
_EMS_PER_CELL = 0.56
_FALLBACK_COLORS = (
    "#5aa9e6",
    "#f2a65a",
    "#b48ead",
    "#6cc5a1",
    "#e07a8b",
    "#c9a227",
    "#7f8fe0",
    "#8aa35c",
)
_BUILT_IN_TYPE_COLORS = {"undecided_on": "#9aa5b1", "member_of": "#5aa9e6"}
_COLOR_PATTERN = re.compile(r"#(?:[0-9a-fA-F]{3}){1,2}|[a-z]{3,20}")


class TypeColors:
    """The color of each entity or relationship type. Only hex codes and names are accepted."""

    def __init__(self, config: Config, ontology: Ontology) -> None:
        self._colors_by_type = dict(_BUILT_IN_TYPE_COLORS)
        for definitions in (
            ontology.entity_types,
            ontology.relationship_types,
            config.entity_types,
            config.relationship_types,
        ):
            for definition in definitions:
                if _COLOR_PATTERN.fullmatch(definition.color):
                    self._colors_by_type[definition.name.casefold()] = definition.color

    def get_color(self, type_name: str) -> str:
        """Return the type's configured color, or else a stable one derived from its name."""
        key = type_name.casefold()
        fallback_color = _FALLBACK_COLORS[zlib.crc32(key.encode()) % len(_FALLBACK_COLORS)]
        return self._colors_by_type.get(key, fallback_color)


def estimate_text_width(text: str, font_size: float) -> float:
    """Estimate the width in pixels, since the reader's font is unknown."""
    return cell_len(text) * font_size * _EMS_PER_CELL


def estimate_cell_count(width: float, font_size: float) -> int:
    """Estimate how many narrow characters fit in `width` pixels."""
    return int(width / estimate_text_width("x", font_size))


def create_text(
    text: str, *, x: float, y: float, font_size: float, is_muted: bool = False, **attributes: object
) -> SvgMarkup:
    defaults = {
        "class_": "muted" if is_muted else "ink",
        "fill": MUTED_COLOR if is_muted else TEXT_COLOR,
    }
    return create_element("text", text, x=x, y=y, font_size=font_size, **defaults | attributes)


def create_svg(
    children: Iterable[SvgMarkup], *, width: float, height: float, description: str
) -> SvgMarkup:
    return create_element(
        "svg",
        *children,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        width=round(width),
        height=round(height),
        font_family=", ".join(FONTS) + ", sans-serif",
        role="group",
        aria_label=description,
    )
