"""Rate-limited notifications of the objections that rounds raise."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.timer import Timer

from swarmfish_tui.util.terminal import truncate_to_width

if TYPE_CHECKING:
    from swarmfish_tui.domain.objections import Objection

_BATCH_SECONDS = 0.2
_NOTIFICATION_SECONDS = 5
_MAX_TEXT_WIDTH = 100


class ObjectionAnnouncer:
    """Shows at most one notification at a time. Objections that arrive meanwhile share the next."""

    def __init__(self, app: App[Any], get_list_key: Callable[[], str]) -> None:
        """`get_list_key` returns the key that opens the list on the active screen, or ""."""
        self._app = app
        self._get_list_key = get_list_key
        self._pending: list[Objection] = []
        self._timer: Timer | None = None

    def add_objection(self, objection: Objection) -> None:
        self._pending.append(objection)
        if self._timer is None:
            self._timer = self._app.set_timer(_BATCH_SECONDS, self._notify_pending)

    def clear_pending(self) -> None:
        self._pending.clear()

    def _notify_pending(self) -> None:
        self._timer = None
        # The timer can fire during shutdown, after the screens are gone.
        if not self._pending or not self._app.screen_stack:
            return
        count = len(self._pending)
        title = "New objection" if count == 1 else f"{count} new objections"
        if list_key := self._get_list_key():
            title += f" · {list_key} shows the list"
        self._app.notify(
            truncate_to_width(self._pending[0].text, _MAX_TEXT_WIDTH),
            title=title,
            timeout=_NOTIFICATION_SECONDS,
        )
        self.clear_pending()
        self._timer = self._app.set_timer(_NOTIFICATION_SECONDS, self._notify_pending)
