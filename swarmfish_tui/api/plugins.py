"""The object through which an installed package adds providers, tools and hooks."""

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.runtime.plugins import BasePlugin


class Plugin(BasePlugin[Simulation]):
    """The target of an entry point in the group `swarmfish_tui.plugins`."""
