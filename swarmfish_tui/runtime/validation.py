"""Validation of the arguments that a user enters. Each function raises `InputError`."""

from collections.abc import Sequence

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.limits import MAX_MESSAGE_CHARACTERS
from swarmfish_tui.util.text import collapse_whitespace, normalize_text, strip_controls

MAX_RUNS = 200
_MIN_POLL_OPTIONS = 2
_MAX_POLL_OPTIONS = 12
_MAX_OPTION_CHARACTERS = 300


def validate_user_text(text: str, name: str) -> str:
    """Return `text` without control characters or padding. Errors refer to it as `name`."""
    text = strip_controls(text).strip()
    if not text:
        raise InputError(f"The {name} is empty.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise InputError(
            f"The {name} is longer than the limit of {MAX_MESSAGE_CHARACTERS:,} characters."
        )
    return text


def validate_user_line(text: str, name: str) -> str:
    """Return `text` validated as by `validate_user_text`, on a single line."""
    return collapse_whitespace(validate_user_text(text, name))


def validate_run_count(runs: int) -> int:
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"The number of runs must be from 1 to {MAX_RUNS}, not {runs}.")
    return runs


def validate_poll(question: str, options: Sequence[str]) -> tuple[str, list[str]]:
    """Return the question and the options, each on a single line."""
    question = validate_user_line(question, "question")
    options = [validate_user_line(option, "option") for option in options]
    if not _MIN_POLL_OPTIONS <= len(options) <= _MAX_POLL_OPTIONS:
        raise InputError(
            f"A poll needs {_MIN_POLL_OPTIONS} to {_MAX_POLL_OPTIONS} options, not {len(options)}."
        )
    if len(set(map(normalize_text, options))) < len(options):
        raise InputError("Two of the options are the same.")
    if max(map(len, options)) > _MAX_OPTION_CHARACTERS:
        raise InputError(
            f"An option is longer than the limit of {_MAX_OPTION_CHARACTERS} characters."
        )
    return question, options
