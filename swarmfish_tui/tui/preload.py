"""Importing modules after the first paint, so that no later action waits for them."""

from importlib import import_module

_MODULE_NAMES = (
    "swarmfish_tui.tui.screens.simulation",
    "swarmfish_tui.tui.screens.draft",
    "swarmfish_tui.tui.dialogs.command_palette",
    "swarmfish_tui.tui.screens.new_simulation",
    "swarmfish_tui.tui.screens.inject",
    "swarmfish_tui.tui.screens.interview",
    "swarmfish_tui.tui.screens.report",
    "swarmfish_tui.services.interventions",
    "swarmfish_tui.casting.pipeline",
    "swarmfish_tui.simulation.runner",
    "swarmfish_tui.forecast.audience",
)


def preload_modules() -> None:
    for module_name in _MODULE_NAMES:
        import_module(module_name)
