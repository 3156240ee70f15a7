"""The app's two themes, and the Rich styles that are derived from any theme."""

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from swarmfish_tui.domain.stance import Side, get_side

DARK_THEME = Theme(
    name="swarmfish-dark",
    primary="#6cb6ff",
    secondary="#8b9dc3",
    accent="#c9a2ff",
    success="#4fd6b0",
    error="#ff8585",
    warning="#f5c86b",
    foreground="#dbe4f0",
    background="#0d1420",
    surface="#151f30",
    panel="#1e2b42",
    variables={"input-selection-background": "#6cb6ff 35%"},
)
LIGHT_THEME = Theme(
    name="swarmfish-light",
    primary="#0b62c4",
    secondary="#4d5f82",
    accent="#7a3fd1",
    success="#08785c",
    error="#c4302f",
    warning="#946200",
    foreground="#1b2636",
    background="#fbfaf7",
    surface="#efede6",
    panel="#e0ddd3",
    dark=False,
    variables={"input-selection-background": "#0b62c4 25%"},
)


_COLOR_NAMES = ("background", "foreground", "primary", "accent", "success", "error", "warning")


class ThemeStyles:
    """The styles for lines of text, from a theme's CSS `variables`."""

    def __init__(self, variables: dict[str, str]) -> None:
        self._colors = {name: Color.parse(variables[name]) for name in _COLOR_NAMES}
        self.text = self._make_text_style("foreground", 0.93)
        self.strong = self._make_text_style("foreground") + Style(bold=True)
        self.muted = self._make_text_style("foreground", 0.64)
        self.faint = self._make_text_style("foreground", 0.28)
        self.aside = self.muted + Style(italic=True)
        self.primary = self._make_text_style("primary")
        self.title = self.primary + Style(bold=True)
        self.accent = self._make_text_style("accent")
        self.warning = self._make_text_style("warning")
        self.error = self._make_text_style("error")
        self.success = self._make_text_style("success")
        self.sides: dict[Side, Style] = {
            "for": self.success,
            "undecided": self.muted,
            "against": self.error,
        }
        self.match = self.warning + Style(reverse=True)

    def get_stance_style(self, value: float) -> Style:
        return self.sides[get_side(value)]

    def get_tinted_background(self, color_name: str, opacity: float) -> Style:
        """Return the background color with `color_name` blended in at `opacity`."""
        return Style(bgcolor=self._blend_color(color_name, opacity).rich_color)

    def _make_text_style(self, name: str, opacity: float = 1.0) -> Style:
        return Style(color=self._blend_color(name, opacity).rich_color)

    def _blend_color(self, name: str, opacity: float) -> Color:
        return self._colors["background"].blend(self._colors[name], opacity, 1.0)


_STYLES_BY_THEME: dict[str, ThemeStyles] = {}


def get_theme_styles(theme: Theme) -> ThemeStyles:
    """Return the styles of `theme`, which are computed once."""
    if theme.name not in _STYLES_BY_THEME:
        _STYLES_BY_THEME[theme.name] = ThemeStyles(theme.to_color_system().generate())
    return _STYLES_BY_THEME[theme.name]
