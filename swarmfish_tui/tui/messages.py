"""Requests that screens and widgets post to the app."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.message import Message

if TYPE_CHECKING:
    from swarmfish_tui.api.simulation import Simulation


@dataclass
class CopyRequested(Message):
    """Copy `text` to the clipboard. `description` names it in the notification."""

    text: str
    description: str


class HomeRequested(Message):
    """Close every screen and show the home screen."""


@dataclass
class OpenRequested(Message):
    """Call `load_simulation` in a thread, then show its result."""

    load_simulation: Callable[[], Simulation]
    autoplay: bool = False


@dataclass
class ShowRequested(Message):
    """Show a simulation that was just created, and start to list its objections and cast it."""

    simulation: Simulation
