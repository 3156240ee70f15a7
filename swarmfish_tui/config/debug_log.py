"""The debug log: tracebacks without exception messages, which can quote a key or a document."""

import logging
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import override

from swarmfish_tui.config.paths import get_log_path
from swarmfish_tui.util.text import collapse_whitespace, strip_controls, truncate_text

_MAX_FILE_BYTES = 500_000
_BACKUP_COUNT = 1
_MAX_SUMMARY_LENGTH = 200


class _RedactingFormatter(logging.Formatter):
    @override
    def format(self, record: logging.LogRecord) -> str:
        """Format `record` without its arguments, and without the cached traceback text."""
        header = f"{self.formatTime(record)} {record.levelname} {record.name}: {record.msg}"
        error = record.exc_info[1] if record.exc_info else None
        return "\n".join([header, *_format_exception(error, set())])


def _format_exception(error: BaseException | None, seen_ids: set[int]) -> Iterator[str]:
    """Yield the frames and type of `error`, then those of its cause and its group's members."""
    if error is None or id(error) in seen_ids:
        return
    seen_ids.add(id(error))
    yield "Traceback (most recent call last):"
    yield from (frame.rstrip() for frame in traceback.format_tb(error.__traceback__))
    errno = error.errno if isinstance(error, OSError) else None
    detail = f": {os.strerror(errno)}" if isinstance(errno, int) else ""
    yield f"{type(error).__module__}.{type(error).__qualname__}{detail}"
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for cause in (error.__cause__ or error.__context__, *members):
        if lines := list(_format_exception(cause, seen_ids)):
            yield from ("Caused by:", *lines)


class _QuietFileHandler(RotatingFileHandler):
    """A handler that creates its directory with the first record, and never prints an error."""

    @override
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            Path(self.baseFilename).parent.mkdir(parents=True, exist_ok=True)
        super().emit(record)

    @override
    def handleError(self, record: logging.LogRecord) -> None:
        """Discard `record`. The default prints a traceback over the terminal app."""


@contextmanager
def enable_debug_log() -> Iterator[None]:
    """Write this package's log records to the debug log, which the first record creates."""
    handler = _QuietFileHandler(
        get_log_path(),
        maxBytes=_MAX_FILE_BYTES,
        backupCount=_BACKUP_COUNT,
        encoding="utf-8",
        errors="replace",
        delay=True,
    )
    handler.setFormatter(_RedactingFormatter())
    logger = logging.getLogger("swarmfish_tui")
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()


def describe_unexpected_error(error: BaseException) -> str:
    """Return one line about a logged `error`, and one with the log's path."""
    summary = collapse_whitespace(strip_controls(f"{type(error).__name__}: {error}"))
    summary = truncate_text(summary, _MAX_SUMMARY_LENGTH).removesuffix(":")
    path = get_log_path()
    if not path.is_file():
        return f"Unexpected error: {summary}\nThe debug log could not be written: {path}"
    return f"Unexpected error: {summary}\nThe traceback is in {path}"
