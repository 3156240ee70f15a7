"""The base class of the public, poll, comparison and ensemble screens."""

from collections.abc import Awaitable, Callable
from typing import override

from textual.app import ComposeResult

from swarmfish_tui.api.validation import validate_run_count
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import InputDialog
from swarmfish_tui.tui.dialogs.form import parse_whole_number
from swarmfish_tui.tui.messages import CopyRequested
from swarmfish_tui.tui.render.lines import Line, wrap_paragraph
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.page_view import PageRenderer, PageView
from swarmfish_tui.tui.widgets.status import StatusBar

_COPY_WIDTH = 100
_MAX_PAGE_WIDTH = 130


def _parse_run_count(text: str) -> int:
    return validate_run_count(parse_whole_number(text, "The number of runs"))


class ForecastScreen(FullScreen[None]):
    """One page that a cancellable job computes. The screen closes if it ends up with no page."""

    BINDINGS = bind_actions(
        {"forecast.copy": "copy_page", "forecast.back": "back", "forecast.quit": "quit"}
    )
    AUTO_FOCUS = "PageView"

    def __init__(self, state: AppState, session: SimulationSession) -> None:
        super().__init__(state)
        self.session = session
        self.simulation = session.simulation
        self.page_renderer: PageRenderer | None = None
        self.page_view = PageView(self._render_page, classes="pane")
        self.page_view.border_title = self.HELP_TITLE
        self._is_busy = False

    @override
    def compose(self) -> ComposeResult:
        yield StatusBar(self.state)
        yield self.page_view
        yield KeyFooter()

    def _render_page(self, width: int, styles: ThemeStyles) -> list[Line]:
        if self.page_renderer:
            return self.page_renderer(min(width - 1, _MAX_PAGE_WIDTH), styles)
        if self._is_busy:
            text = "Working. Escape stops it, and what is finished is kept."
            return wrap_paragraph(text, width, styles.muted)
        return []

    async def load_page(
        self, label: str, compute_page: Callable[[], Awaitable[PageRenderer | None]]
    ) -> None:
        """Run `compute_page` as the job `label`, and display its result."""

        async def store_page() -> None:
            self.page_renderer = await compute_page()

        self._set_busy(is_busy=True)
        try:
            await self.tasks.run_job(label, store_page)
        finally:
            self._set_busy(is_busy=False)
        self.dismiss_if_empty()

    def dismiss_if_empty(self) -> None:
        if self.page_renderer is None:
            self.dismiss()

    def _set_busy(self, *, is_busy: bool) -> None:
        self._is_busy = is_busy
        if self.page_view.is_attached:
            self.page_view.refresh_page()
            self.page_view.action_first()
            self.refresh_bindings()

    async def prompt_for_run_count(self, text: str, default: int) -> int | None:
        """Return the number of runs that the user enters, or None if they cancel."""
        dialog = InputDialog("How many runs?", text, str(default), submit_value=_parse_run_count)
        answer = await self.app.push_screen_wait(dialog)
        return _parse_run_count(answer) if answer else None

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "copy_page":
            return self.page_renderer is not None
        return not self._is_busy or action in ("back", "quit")

    @override
    def get_binding_label(self, action: str) -> str:
        return "stop" if action == "back" and self._is_busy else ""

    def action_copy_page(self) -> None:
        lines = self._render_page(_COPY_WIDTH, self.theme_styles)
        text = "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)
        self.post_message(CopyRequested(text, self.HELP_TITLE.lower()))

    @override
    def action_back(self) -> None:
        """Cancel the job, and close the screen unless that job was replacing a page."""
        self.workers.cancel_node(self)
        if not (self._is_busy and self.page_renderer):
            self.dismiss()
