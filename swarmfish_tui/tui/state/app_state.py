"""The state that every screen shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.signal import Signal
from textual.timer import Timer

from swarmfish_tui.api.workspace import Workspace
from swarmfish_tui.tui.bindings import Keymap
from swarmfish_tui.tui.state.activity import ActivityTracker

if TYPE_CHECKING:
    from swarmfish_tui.tui.state.run_controller import RunController

_TICK_SECONDS = 0.25


class AppState:
    """The workspace, the effective config, the running jobs and the open simulation."""

    def __init__(self, app: App[Any], workspace: Workspace) -> None:
        self._app = app
        self._tick_timer: Timer | None = None
        self.workspace = workspace
        self.config = workspace.config
        self.keymap = Keymap(self.config.tui.keys)
        self.activity = ActivityTracker()
        self.default_model = ""
        """The model spec with which the form for a new simulation opens."""
        self.run_controller: RunController | None = None
        """The controller of the open simulation, if there is one."""
        self.tick_signal: Signal[None] = Signal(app, "tick")
        """Published periodically while a job runs, and when the config is reloaded."""

    def reload_config(self) -> None:
        """Read the config of the open simulation, or else that of the workspace."""
        if self.run_controller:
            self.config = self.run_controller.session.simulation.config
        else:
            self.config = self.workspace.config
        self._publish_tick()

    @contextmanager
    def track_job(self, label: str) -> Iterator[None]:
        """Show `label` in the status bar for the duration of the block."""
        if self._tick_timer is None:
            self._tick_timer = self._app.set_interval(_TICK_SECONDS, self._publish_tick)
        self._tick_timer.resume()
        try:
            with self.activity.track_job(label):
                self._publish_tick()
                yield
        finally:
            if not self.activity.jobs:
                self._tick_timer.pause()
            self._publish_tick()

    def _publish_tick(self) -> None:
        self.tick_signal.publish(None)
