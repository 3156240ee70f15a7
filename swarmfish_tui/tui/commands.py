"""The command palette's entries for key bindings."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from textual.actions import parse as parse_action
from textual.app import SystemCommand
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widget import Widget

from swarmfish_tui.tui.bindings import BINDING_SPECS, Keymap, get_node_bindings, is_list_binding


def get_enabled_bindings(node: DOMNode) -> list[Binding]:
    bindings = []
    for binding in get_node_bindings(node):
        _, action, parameters = parse_action(binding.action)
        if node.check_action(action, parameters):
            bindings.append(binding)
    return bindings


def build_palette_commands(screen: Screen[Any], keymap: Keymap) -> Iterator[SystemCommand]:
    """Yield a command for each enabled binding of the app, `screen` and all of its widgets."""
    listed_titles = {BINDING_SPECS["app.command_palette"].title}
    for node in (screen.app, screen, *screen.query("*")):
        for binding in get_enabled_bindings(node):
            if binding.tooltip in listed_titles or is_list_binding(binding.id):
                continue
            listed_titles.add(binding.tooltip)
            keys = " or ".join(keymap.get_keys(binding.id or ""))
            title = f"{binding.tooltip}  ({keys})" if keys else binding.tooltip
            yield SystemCommand(title, "", partial(run_binding, node, binding))


async def run_binding(node: DOMNode, binding: Binding) -> None:
    """Focus `node` if possible, and run the action of `binding` on it."""
    if isinstance(node, Widget) and node.focusable:
        node.focus()
    await node.app.run_action(binding.action, node)
