"""Applying a chosen model or a typed API key to the open form or simulation."""

from typing import Any

from textual.app import App

from swarmfish_tui.domain.errors import SwarmfishError
from swarmfish_tui.tui.dialogs.common import InputDialog
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.util.concurrency import run_in_daemon_thread

_DEFAULT_HOSTED_MODEL = "haiku"


class HasModelField:
    """Mixin for a screen with its own model and API key fields."""

    def get_model_spec(self) -> str:
        """Return the model spec in the model field."""
        raise NotImplementedError

    def set_model(self, model: str) -> None:
        raise NotImplementedError

    def clear_key_field(self) -> None:
        """Clear the key field, without removing the key from the workspace."""
        raise NotImplementedError


def _find_form(app: App[Any]) -> HasModelField | None:
    return next((screen for screen in app.screen_stack if isinstance(screen, HasModelField)), None)


def find_hosted_model(app: App[Any], state: AppState) -> str:
    """Return the spec of the hosted model that a typed API key applies to."""
    models = list(state.config.models.values())
    if form := _find_form(app):
        models.insert(0, form.get_model_spec())
    return next(
        (model for model in models if model and not model.startswith("local")),
        _DEFAULT_HOSTED_MODEL,
    )


async def choose_model(app: App[Any], state: AppState) -> bool:
    """Open the picker, and return whether a model was chosen."""
    # Both modules load the engine, which the first paint does not need.
    from swarmfish_tui.tui.dialogs.model_picker import ModelPickerDialog
    from swarmfish_tui.tui.state.session import SessionChange

    session = state.run_controller.session if state.run_controller else None
    simulation = session.simulation if session else None
    if simulation:
        try:
            simulation.require_model_changeable()
        except SwarmfishError as error:
            app.notify(str(error), severity="error")
            return False
    if form := _find_form(app):
        form.clear_key_field()
    choices = await run_in_daemon_thread(lambda: state.workspace.catalog.list_providers())
    model = await app.push_screen_wait(ModelPickerDialog(state, choices, simulation))
    if model is None:
        return False
    if session:
        state.reload_config()
        session.publish_change(SessionChange.STATUS)
        app.notify(f"This simulation now uses {session.simulation.meta.model_label}.")
        return True
    state.default_model = model
    if form:
        form.set_model(model)
    else:
        app.notify(f"New simulations will use {model}.")
    return True


async def prompt_for_api_key(app: App[Any], state: AppState, model: str) -> bool:
    """Ask for the API key of `model`, and return whether one was entered."""
    text = f"For {model}. It is held in memory, and goes only to that provider."

    def apply_key(key: str) -> None:
        state.workspace.use_key(key, model)
        if form := _find_form(app):
            form.clear_key_field()

    dialog = InputDialog("API key", text, password=True, submit_value=apply_key)
    return await app.push_screen_wait(dialog) is not None
