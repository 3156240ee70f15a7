"""Saving the cast under a name that the user enters."""

from functools import partial
from typing import Any

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.tui.dialogs.common import InputDialog, confirm_action
from swarmfish_tui.tui.screens.base import FullScreen


def _to_cast_name(text: str) -> str:
    """Replace whitespace, which a cast name cannot contain, with hyphens."""
    return "-".join(text.split())


async def prompt_and_save_cast(screen: FullScreen[Any], simulation: Simulation) -> None:
    """Ask for a name, and confirm before replacing a saved cast."""

    def save_if_new(text: str) -> None:
        name = _to_cast_name(text)
        if name not in existing_names:
            simulation.review.save(name)

    existing_names: list[str] = []
    casts = screen.state.workspace.casts
    if not screen.tasks.run_and_notify_errors(
        lambda: existing_names.extend(cast.name for cast in casts.list_casts())
    ):
        return
    text = "Who each agent is will be saved. Their reactions are written again for each draft."
    dialog = InputDialog("Save the cast", f"{text}\n\nName:", submit_value=save_if_new)
    entered_text = await screen.app.push_screen_wait(dialog)
    if entered_text is None:
        return
    name = _to_cast_name(entered_text)
    if name in existing_names:
        text = f"A cast named {name} exists."
        if not await confirm_action(screen.app, "Replace it?", text, verb="Replace", risky=True):
            return
        replace_cast = partial(simulation.review.save, name, replace=True)
        if not screen.tasks.run_and_notify_errors(replace_cast):
            return
    screen.notify(f"Saved the cast as {name}. A new simulation offers it under Options.")
