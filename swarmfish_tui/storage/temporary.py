"""Temporary files and directories, and removing those that a killed process left behind."""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_OWN_NAME = r"\..+\.(\d+)\.swarmfish\.tmp"
# The names that the previous release used.
_LEGACY_FILE_NAME = r"\.{target}\.(\d+)\.tmp"
_LEGACY_DIRECTORY_NAME = r"\.sim-[\w-]+\.(?:draft|deleted)"
_MAX_IDLE_SECONDS = 600
_LOCK_RETRY_DELAYS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4)


def get_temporary_path(target: Path) -> Path:
    """Return a hidden sibling of `target` whose name holds this process's id."""
    return target.with_name(f".{target.name[:50]}.{os.getpid()}.swarmfish.tmp")


def retry_while_locked[T](operation: Callable[[], T]) -> T:
    """Call `operation`, and on Windows retry a PermissionError for about a second.

    There, a reader or a virus scanner blocks a rename, and a rename blocks a reader.
    """
    if sys.platform == "win32":
        for delay in _LOCK_RETRY_DELAYS:
            with suppress(PermissionError):
                return operation()
            time.sleep(delay)
    return operation()


@contextmanager
def mark_in_use(path: Path) -> Iterator[bool]:
    """Lock `path`, since a process id means nothing in another container.

    Yields False if another holder has the lock. Without `flock` support, yields True.
    """
    descriptor = None
    is_acquired = True
    try:
        if sys.platform != "win32":
            import fcntl

            try:
                descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                is_acquired = not isinstance(error, BlockingIOError)
        yield is_acquired
    finally:
        if descriptor is not None:
            os.close(descriptor)


def remove_stale_entries(directory: Path, target_name: str | None = None) -> None:
    """Remove the temporary entries of `directory` that no live process owns.

    Other programs also write `.NAME.PID.tmp`, so `target_name` limits those to one NAME.
    """
    target = ".+" if target_name is None else re.escape(target_name)
    pattern = "|".join((_OWN_NAME, _LEGACY_FILE_NAME.format(target=target), _LEGACY_DIRECTORY_NAME))
    with suppress(OSError):
        for path in directory.glob(".*"):
            if match := re.fullmatch(pattern, path.name):
                with suppress(OSError):
                    _remove_if_stale(path, match[1] or match[2])


def remove_entry(path: Path) -> None:
    """Remove a file, a symbolic link or a directory tree."""
    if path.is_dir(follow_symlinks=False):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _remove_if_stale(path: Path, process_id: str | None) -> None:
    is_idle = time.time() - path.lstat().st_mtime > _MAX_IDLE_SECONDS
    if is_idle or (process_id and _has_exited(int(process_id))):
        with mark_in_use(path) as is_acquired:
            if is_acquired:
                remove_entry(path)


def _has_exited(process_id: int) -> bool:
    if sys.platform == "win32":  # There, signal 0 is Ctrl+C.
        return False
    try:
        os.kill(process_id, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False
