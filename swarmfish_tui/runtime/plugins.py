"""Discovery of installed plugins by entry point."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.llm.registry import PROVIDERS, Provider

if TYPE_CHECKING:
    from swarmfish_tui.llm.spec import ModelSpec
    from swarmfish_tui.team.hooks import Hook
    from swarmfish_tui.team.tools import Tool

ENTRY_POINT_GROUP = "swarmfish_tui.plugins"


@dataclass(frozen=True)
class BasePlugin[SimulationFacade]:
    """A plugin's contents. The type parameter keeps this layer independent of `api`."""

    providers: Mapping[str, Provider] = field(default_factory=dict)
    tools: Callable[[SimulationFacade], Iterable[Tool]] = lambda simulation: ()
    hooks: Sequence[Hook] = ()


@dataclass(frozen=True)
class TeamScope:
    """The facts about a team that the memory plugin needs for its access checks."""

    specs: tuple[ModelSpec, ...]
    """Every member's model: delegation and the scratchpad pass tool results between members."""
    is_private: bool


TEAM_SCOPE: ContextVar[TeamScope] = ContextVar("team_scope")
"""Set while plugins build a team's tools."""


@cache
def load_plugins() -> list[BasePlugin[Any]]:
    """Return the installed plugins in name order. Raise `InputError` if one fails to load."""
    plugins = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            plugin = entry.load()
            if not isinstance(plugin, BasePlugin):
                raise TypeError(f"{entry.value} is not a swarmfish_tui.Plugin")
        except Exception as error:  # Its hooks may be guards, so nothing may run without it.
            logging.getLogger(__name__).exception("Loading the plugin %s failed", entry.name)
            raise InputError(
                f"The plugin {entry.name} could not be loaded ({error!r}). Fix or uninstall it."
            ) from error
        plugins.append(plugin)
    return plugins


def register_providers() -> None:
    """Register the plugins' providers, except under a name that is already registered."""
    for plugin in load_plugins():
        for name, provider in plugin.providers.items():
            PROVIDERS.setdefault(name, provider)
