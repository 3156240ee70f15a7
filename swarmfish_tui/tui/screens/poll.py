"""The screen that polls the public and the cast."""

from functools import partial

from textual import work

from swarmfish_tui.api.formatting import render_poll
from swarmfish_tui.api.validation import validate_poll
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.form import FormDialog, FormField
from swarmfish_tui.tui.render.forecasts import build_forecast_palette, convert_texts_to_lines
from swarmfish_tui.tui.render.lines import Line
from swarmfish_tui.tui.screens.forecast import ForecastScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.page_view import PageRenderer


def _parse_poll(question: str, options_text: str) -> tuple[str, list[str]]:
    return validate_poll(question, [part for part in options_text.split(";") if part.strip()])


class PollScreen(ForecastScreen):
    HELP_TITLE = "Poll"
    HELP = (
        "The question is put to each segment of the public, with its options in several orders, "
        "and to the cast. It is asked as of the round shown, so go back a round to ask it then."
    )
    BINDINGS = bind_actions({"poll.ask": "ask_question"})

    def __init__(self, state: AppState, session: SimulationSession) -> None:
        super().__init__(state, session)
        self._question = ""
        self._options_text = "Yes; No; Not sure"

    def on_mount(self) -> None:
        self.action_ask_question()

    @work(group="forecast")
    async def action_ask_question(self) -> None:
        as_of = self.session.displayed_round
        fields = [
            FormField("Question", self._question, placeholder="Will you pay?"),
            FormField("Options", self._options_text),
        ]
        text = f"As of round {as_of}. Put a semicolon between the options."
        dialog = FormDialog("Poll", text, fields, submit_values=_parse_poll)
        if values := await self.app.push_screen_wait(dialog):
            self._question, self._options_text = values
            await self.load_page("Polling", partial(self._run_poll, as_of))
        else:
            self.dismiss_if_empty()

    async def _run_poll(self, as_of: int) -> PageRenderer:
        question, options = _parse_poll(self._question, self._options_text)
        poll = await self.simulation.public.poll(question, options, as_of=as_of)

        def render_page(width: int, styles: ThemeStyles) -> list[Line]:
            texts = render_poll(poll, width, build_forecast_palette(styles))
            return convert_texts_to_lines(texts, width, styles)

        return render_page
