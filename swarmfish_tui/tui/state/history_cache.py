"""Reusing the form's history files between estimates, because reading them can take seconds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from swarmfish_tui.domain.errors import SwarmfishError

if TYPE_CHECKING:
    from swarmfish_tui.api.types import Draft


class HistoryCache:
    """The result or the error of the latest read. It is thread-safe.

    Use it for estimates only. It does not detect a change inside a directory, or to the text of
    the announcement or the background, which history must exclude.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._key: object = None
        self._result: Draft | SwarmfishError | None = None

    def load_draft(
        self, read_draft: Callable[..., Draft], history_paths: Sequence[Path], options_key: object
    ) -> Draft:
        """Call `read_draft`, which takes the keywords of `Workspace.draft`.

        History is read again only if `options_key` or a file in `history_paths` has changed.
        """
        if not history_paths:
            return read_draft()
        # This raises every error that is unrelated to history, so that none of them is cached.
        draft = read_draft(history=(), use_project_history=False)
        key = (options_key, [(path, _get_file_version(path)) for path in history_paths])
        with self._lock:
            if self._result is None or key != self._key:
                try:
                    self._result = read_draft()
                except SwarmfishError as error:
                    self._result = error
                self._key = key
            result = self._result
        if isinstance(result, SwarmfishError):
            raise result.with_traceback(None)
        return replace(draft, history=result.history, skipped=result.skipped)


def _get_file_version(path: Path) -> tuple[int, int] | None:
    """Return the modification time and the size of `path`, or None if it is inaccessible."""
    try:
        status = path.stat()
    except OSError, ValueError:
        return None
    return status.st_mtime_ns, status.st_size
