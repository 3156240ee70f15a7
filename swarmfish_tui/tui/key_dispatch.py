"""Keeping keys in order when they arrive faster than the screen changes.

Textual forwards each key to the focused widget at once, and runs a binding only after the key has
bubbled back to the app. Text typed right after a key that opens a dialog would run other bindings.
"""

import asyncio
from typing import Any

from textual.app import App
from textual.events import Key
from textual.screen import Screen
from textual.widget import Widget

from swarmfish_tui.tui.base_screen import BaseScreen
from swarmfish_tui.tui.bindings import get_node_bindings
from swarmfish_tui.tui.widgets.path_input import CompletingInput

_LOOP_ITERATIONS_TO_PUSH_SCREEN = 5
_FOCUS_POLL_SECONDS = 0.005
_MAX_FOCUS_POLLS = 100


async def dispatch_key_immediately(app: App[Any], event: Key) -> bool:
    """Run the binding of `event` now, unless the focused widget may handle the key itself.

    Return whether a binding ran.
    """
    screen = app.screen
    if not isinstance(screen, BaseScreen) or _may_handle_key(app.focused, event.key):
        return False
    entry = screen.active_bindings.get(event.key)
    if entry is None or not await app.run_action(entry.binding.action, entry.node):
        return False
    if app.message_queue_size:
        await _wait_for_focus(app, screen)
    return True


def _may_handle_key(focused: Widget | None, key: str) -> bool:
    if key in ("tab", "shift+tab"):
        return isinstance(focused, CompletingInput) and focused.may_complete
    # Only lists, pages and panes declare our bindings, and they have no other key handlers.
    return focused is None or not get_node_bindings(focused)


async def _wait_for_focus(app: App[Any], previous_screen: Screen[Any]) -> None:
    """Wait until a widget has the focus, if the action pushed a screen."""
    for _ in range(_LOOP_ITERATIONS_TO_PUSH_SCREEN):
        await asyncio.sleep(0)
    for _ in range(_MAX_FOCUS_POLLS):
        if app.screen is previous_screen or app.focused:
            return
        await asyncio.sleep(_FOCUS_POLL_SECONDS)
