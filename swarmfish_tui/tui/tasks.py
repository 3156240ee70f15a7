"""Running jobs that can fail or need consent, with a recovery dialog for each error."""

import logging
from collections.abc import Awaitable, Callable
from math import isfinite, nan
from typing import Any

from textual.app import App

from swarmfish_tui.config.debug_log import describe_unexpected_error
from swarmfish_tui.domain.errors import (
    ApiKeyRejectedError,
    ApprovalNeeded,
    ContentRefusedError,
    CostCapReached,
    DownloadRequiredError,
    InputError,
    InvalidReplyError,
    MissingApiKeyError,
    ModelUnusableError,
    PromptTooLongError,
    ProviderUnavailableError,
    RoundRetriesExhaustedError,
    SwarmfishError,
)
from swarmfish_tui.domain.spend import format_dollars
from swarmfish_tui.tui.dialogs.common import ChoiceDialog, InputDialog, confirm_action
from swarmfish_tui.tui.model_selection import choose_model, prompt_for_api_key
from swarmfish_tui.tui.state.app_state import AppState

logger = logging.getLogger(__name__)

_PERSISTENT_MODEL_ERRORS = (
    ModelUnusableError,
    DownloadRequiredError,
    ContentRefusedError,
    PromptTooLongError,
)
_TRANSIENT_MODEL_ERRORS = (ProviderUnavailableError, InvalidReplyError, RoundRetriesExhaustedError)


def _get_recovery_options(error: Exception) -> dict[str, str]:
    """Return the error dialog's buttons. The first is the default."""
    options = {}
    if isinstance(error, MissingApiKeyError | ApiKeyRejectedError):
        options["key"] = "Enter a key"
    if isinstance(error, _PERSISTENT_MODEL_ERRORS):
        options["model"] = "Change model"
    if not isinstance(error, InputError):
        options["retry"] = "Try again"
    if isinstance(error, _TRANSIENT_MODEL_ERRORS):
        options["model"] = "Change model"
    return options


class TaskRunner:
    """Runs jobs on behalf of screens. Call its coroutines from a worker."""

    def __init__(self, app: App[Any], state: AppState) -> None:
        self._app = app
        self._state = state

    def run_and_notify_errors(self, job: Callable[[], object]) -> bool:
        """Run a quick `job` that uses no model, and return whether it succeeded."""
        try:
            job()
        except SwarmfishError as error:
            self._app.notify(str(error), severity="error")
            return False
        return True

    async def run_job(self, label: str, job: Callable[[], Awaitable[object]]) -> bool:
        """Run `job`, retrying whenever the user resolves its error. Return whether it finished."""
        while True:
            try:
                with self._state.track_job(label):
                    await job()
                return True
            except Exception as error:
                if not isinstance(error, SwarmfishError):
                    logger.exception("A job failed")
                # An unexpected exception must not close the app during a billed run.
                if not await self._recover_from_error(error):
                    return False

    async def _recover_from_error(self, error: Exception) -> bool:
        """Show the dialog for `error`, and return whether to retry the job."""
        match error:
            case DownloadRequiredError():
                from swarmfish_tui.tui.dialogs.model_form import confirm_download

                if await confirm_download(self._app, self._state.workspace, error):
                    return True
            case ApprovalNeeded():
                return await self._request_approval(error)
            case CostCapReached():
                return await self.prompt_for_cap(error)
        return await self._show_error_dialog(error)

    async def _request_approval(self, error: ApprovalNeeded) -> bool:
        requests = "\n".join(f"• {request}" for request in error.requests)
        text = f"{requests}\n\nAllow this only if you expected it, and trust its source."
        title = "This needs your approval"
        if not await confirm_action(self._app, title, text, verb="Allow", risky=True):
            return False
        return all(self.run_and_notify_errors(request.approve) for request in error.requests)

    async def _show_error_dialog(self, error: Exception) -> bool:
        title = "That did not work"
        text = str(error)
        if not isinstance(error, SwarmfishError):
            title = "Something unexpected went wrong"
            text = f"{describe_unexpected_error(error)}\n\nFinished work is saved."
        while True:
            dialog = ChoiceDialog(
                title, text, _get_recovery_options(error), cancel_label="Close", is_alert=True
            )
            answer = await self._app.push_screen_wait(dialog)
            if answer == "key" and isinstance(error, MissingApiKeyError | ApiKeyRejectedError):
                is_resolved = await prompt_for_api_key(self._app, self._state, error.model)
            elif answer == "model":
                is_resolved = await choose_model(self._app, self._state)
            else:
                return answer == "retry"
            if is_resolved:
                return True

    async def prompt_for_cap(self, error: CostCapReached | None = None) -> bool:
        """Ask for a new cap: the one that `error` names, or else the process's cost cap."""
        workspace = self._state.workspace
        setting = error.setting if error else "max_cost"
        limit = error.limit if error else self._state.config.limits.max_cost
        unit = "US dollars" if setting == "max_cost" else "tokens"
        text = f"{workspace.spent.label} of {format_dollars(limit)} is spent since the app opened."
        if error:
            text = error.summary

        def apply_cap(value: str) -> None:
            try:
                amount = float(value.lstrip("$").replace(",", ""))
            except ValueError:
                amount = nan
            if not isfinite(amount) or amount < 0:
                raise InputError(f"Give a number of {unit}.")
            if error and amount <= error.limit:
                raise InputError(
                    f"The new cap must be above the current cap of {error.limit:,g} {unit}."
                )
            workspace.set_cap(setting, amount, error.sim_id if error else "")

        default_limit = max(1, limit * 2) if error else limit
        default_text = f"{default_limit:.2f}".removesuffix(".00")
        title = "Raise the cap?" if error else "Cost cap"
        dialog = InputDialog(
            title, f"{text}\n\nNew cap, in {unit}:", default_text, submit_value=apply_cap
        )
        is_changed = await self._app.push_screen_wait(dialog) is not None
        self._state.reload_config()
        return is_changed
