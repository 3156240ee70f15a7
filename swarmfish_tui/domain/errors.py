"""The errors that a user can encounter. Each message gives the cause and the remedy."""

from collections.abc import Sequence
from typing import Literal, Protocol


class SwarmfishError(Exception):
    """Base of the errors that front ends show without a traceback.

    The message suits every front end. `cli_hint` names the flag or command that helps.
    """

    exit_code = 3

    def __init__(self, message: str = "", *, cli_hint: str = "") -> None:
        super().__init__(message)
        self.cli_hint = cli_hint

    def format_with_hint(self) -> str:
        """Return the message followed by `cli_hint`."""
        separator = "\n" if "\n" in str(self) else " "
        return f"{self}{separator}{self.cli_hint}".strip()


class InputError(SwarmfishError):
    """Bad input or configuration. Nothing was changed."""

    exit_code = 2


class InvalidFile(InputError):
    """A scenario or config that fails validation. `problems` holds (field, message) pairs."""

    def __init__(self, source: str, problems: list[tuple[str, str]]) -> None:
        self.source = source
        self.problems = problems
        lines = [f"{field}: {message}" if field else message for field, message in problems]
        super().__init__(f"{source}: " + "\n  ".join(lines))


class AmbiguousColumnError(InputError):
    """The comments in the table at `path` could be in any of `columns`, most likely first."""

    def __init__(self, path: str, columns: list[str]) -> None:
        self.path = path
        self.columns = columns
        names = ", ".join(f"“{column}”" for column in columns)
        super().__init__(
            f"{path}: the column of comments is ambiguous. The candidates are {names}.",
            cli_hint="Name it with --history-column.",
        )


class Approvable(Protocol):
    def approve(self) -> None: ...


class ApprovalNeeded(InputError):
    """An untrusted file requests an action that only the user can approve."""

    def __init__(self, requests: Sequence[Approvable]) -> None:
        self.requests = requests
        super().__init__(
            "This needs your approval:" + "".join(f"\n  - {request}" for request in requests),
            cli_hint="If you trust it, run `swarmfish-tui config --approve`, followed by the "
            "file or simulation id if that is what asks. "
            "Your own --model or --max-cost overrides it.",
        )


class DownloadRequiredError(InputError):
    """The embedded model is not on this machine, and the user has not agreed to download it."""

    def __init__(self, model: str, size: int) -> None:
        self.model = model
        self.size = size
        self.summary = f"{model} must be downloaded once ({size / 1e9:.1f} GB)"
        super().__init__(
            f"{self.summary}.", cli_hint="Pass --yes to agree, or name another with --model."
        )


class CasesNotDownloadedError(InputError):
    """The backtest cases are not on this machine, and the user has not agreed to download them."""

    def __init__(self, source_url: str) -> None:
        self.summary = (
            f"The cases come from the Polis open data (CC BY 4.0, a few MB) at {source_url}"
        )
        super().__init__(
            f"{self.summary}.", cli_hint="Pass --yes to download it, or name a file of cases."
        )


class ModelUnusableError(InputError):
    """A model failed its check, before anything was spent."""


class MissingApiKeyError(ModelUnusableError):
    """The provider of `model` has no API key, or refused it."""

    def __init__(self, message: str, *, model: str, cli_hint: str = "") -> None:
        super().__init__(message, cli_hint=cli_hint)
        self.model = model


class CorruptFileError(InputError):
    """A stored file cannot be read. It is left unchanged."""


class SimulationLockedError(InputError):
    """Another process is running this simulation."""


class StoppedEarly(SwarmfishError):
    """Work stopped early. The finished part is saved, and the rest can be resumed."""


class HookHaltError(StoppedEarly):
    """A hook halted the work, or a guard hook failed."""


class CostCapReached(StoppedEarly):
    """The next call could exceed a cap: that of the simulation `sim_id`, or else the process's."""

    def __init__(
        self,
        summary: str,
        *,
        setting: Literal["max_cost", "max_unpriced_tokens"],
        limit: float,
        sim_id: str,
    ) -> None:
        self.summary = summary
        self.setting = setting
        self.limit = limit
        self.sim_id = sim_id
        if setting == "max_cost":
            cli_hint = "To go on, raise it with --max-cost USD."
        else:
            cli_hint = f"To go on, raise it with --set limits.{setting}=N."
        super().__init__(summary, cli_hint=cli_hint)


class FileWriteError(StoppedEarly):
    """A file could not be written. Earlier files are intact."""


class ProviderUnavailableError(StoppedEarly):
    """The provider cannot serve any call: a bad key, no credit, or no answer after retries."""


class ApiKeyRejectedError(ProviderUnavailableError):
    """The provider of `model` refused its API key during a run."""

    def __init__(self, message: str, *, model: str, cli_hint: str = "") -> None:
        super().__init__(message, cli_hint=cli_hint)
        self.model = model


class ContentRefusedError(StoppedEarly):
    """The model or its provider's content filter declined a request, which is not sent again."""


class InvalidReplyError(StoppedEarly):
    """The model's reply was invalid, even after one repair request."""


class RoundRetriesExhaustedError(StoppedEarly):
    """Every attempt at a round failed to get a valid reply."""


class PromptTooLongError(StoppedEarly):
    """The server's context cannot hold the prompt."""
