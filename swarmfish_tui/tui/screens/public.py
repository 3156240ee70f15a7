"""The screen that shows the public's engagement against its opinion."""

from swarmfish_tui.api.formatting import render_public_view
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.render.forecasts import build_forecast_palette, convert_texts_to_lines
from swarmfish_tui.tui.render.lines import Line, wrap_paragraph
from swarmfish_tui.tui.screens.forecast import ForecastScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles


class PublicScreen(ForecastScreen):
    HELP_TITLE = "The public"
    HELP = (
        "A model states what each segment thinks, at the start and after each event. A numeric "
        "crowd is sampled from that, and sees, likes and shares the cast's posts. Its members are "
        "not model agents. Figures appear only for a model whose record allows them."
    )
    BINDINGS = bind_actions(
        {"public.earlier": "show_previous_round", "public.later": "show_next_round"}
    )

    def __init__(self, state: AppState, session: SimulationSession) -> None:
        super().__init__(state, session)
        self.page_renderer = self._render_public

    def on_mount(self) -> None:
        self.session.changed_signal.subscribe(self, lambda _: self.page_view.refresh_page())

    def _render_public(self, width: int, styles: ThemeStyles) -> list[Line]:
        if view := self.session.public_view:
            texts = render_public_view(view, width, build_forecast_palette(styles))
            return convert_texts_to_lines(texts, width, styles)
        names = ", ".join(segment.name for segment in self.simulation.public.segments)
        text = f"Opinions are stated in round 1, for: {names}." if names else "This has no public."
        return wrap_paragraph(text, width, styles.muted)

    def action_show_previous_round(self) -> None:
        self.session.select_round(self.session.displayed_round - 1)

    def action_show_next_round(self) -> None:
        self.session.select_round(self.session.displayed_round + 1)
