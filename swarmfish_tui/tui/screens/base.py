"""The base class of the screens that fill the terminal."""

from swarmfish_tui.tui.base_screen import BaseScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.tasks import TaskRunner


class FullScreen[T](BaseScreen[T]):
    """A screen with access to the app's state, and a runner for its jobs."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.tasks = TaskRunner(self.app, state)

    def action_back(self) -> None:
        self.dismiss()

    def action_quit(self) -> None:
        self.app.exit()
