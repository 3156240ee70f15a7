"""Atomic writes, file locks, and reads that report which file is corrupt."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import from_json, to_json

from swarmfish_tui.domain.errors import CorruptFileError, FileWriteError
from swarmfish_tui.storage.temporary import (
    get_temporary_path,
    mark_in_use,
    remove_stale_entries,
    retry_while_locked,
)
from swarmfish_tui.util.text import strip_json_controls

# Too large to scan on every write. `SimulationStore.acquire_run_lock` removes their stale files.
_LARGE_DIRECTORIES = ("personas", "rounds")
_DEFAULT_MODE = 0o666
_PRIVATE_MODE = 0o600


@contextmanager
def wrap_write_errors(path: Path) -> Iterator[None]:
    """Convert an OSError to a FileWriteError that names `path`."""
    try:
        yield
    except OSError as error:
        raise FileWriteError(
            f"Could not write {path}: {error.strerror}. What was saved before is intact; "
            "fix the cause and try again."
        ) from error


def write_atomically(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """Replace the whole file at `path`, or leave it unchanged.

    An existing file keeps its mode. With `private`, only the owner can read a new one.
    """
    temporary_path = get_temporary_path(path)
    if path.parent.name not in _LARGE_DIRECTORIES:
        remove_stale_entries(path.parent, path.name)
    with wrap_write_errors(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary_path.unlink(missing_ok=True)
            with (
                _create_replacement(temporary_path, path, private=private) as file,
                mark_in_use(temporary_path),
            ):
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            retry_while_locked(lambda: temporary_path.replace(path))
        except BaseException:
            temporary_path.unlink(missing_ok=True)
            raise


def _create_replacement(temporary_path: Path, target: Path, *, private: bool) -> BinaryIO:
    """Create `temporary_path` with a mode that is never more permissive than the final one."""
    target_exists = target.is_file()
    if target_exists:
        mode = target.stat().st_mode & (stat.S_IRWXU | stat.S_IRWXG | stat.S_IRWXO)
    else:
        mode = _PRIVATE_MODE if private else _DEFAULT_MODE
    file = open(temporary_path, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    if target_exists:
        with suppress(OSError):  # Some file systems have no modes.
            os.fchmod(file.fileno(), mode)  # Undoes the umask.
    return file


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, to_json(value, indent=2) + b"\n")


def append_json_lines(path: Path, values: list[Any], *, fsync: bool = True) -> None:
    lines = b"".join(to_json(value) + b"\n" for value in values)
    reject_symlink(path)
    with wrap_write_errors(path), path.open("ab+") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # End a partial line, so that only that line is lost.
                lines = b"\n" + lines
        file.write(lines)
        file.flush()
        if fsync:
            os.fsync(file.fileno())


@contextmanager
def acquire_file_lock(path: Path) -> Iterator[None]:
    """Hold the inter-process lock file at `path`."""
    from filelock import FileLock  # Slow to import, and read-only commands need no lock.

    reject_symlink(path)
    with wrap_write_errors(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path):
            yield


def reject_symlink(path: Path) -> None:
    """Raise CorruptFileError for a link, which could redirect reads and writes to any file."""
    if path.is_symlink():
        raise CorruptFileError(f"{path} is a link. A simulation may hold only plain files.")


def read_text(path: Path) -> str:
    reject_symlink(path)
    try:
        return retry_while_locked(path.read_bytes).decode("utf-8-sig")
    except OSError as error:
        raise build_corruption_error(path, str(error.strerror)) from error
    except UnicodeDecodeError as error:
        raise build_corruption_error(path, "not UTF-8 text") from error


def read_json(path: Path, default: Any = None, *, verbatim: bool = False) -> Any:
    """Return the file's value, or `default` if it does not exist.

    Control characters are removed, unless it is read `verbatim` in order to be written back.
    """
    if not path.exists():
        return default
    text = read_text(path)
    try:
        if verbatim:
            return json.loads(text)
        return from_json(strip_json_controls(text), allow_inf_nan=False)
    except (ValueError, RecursionError) as error:
        raise build_corruption_error(path, str(error)) from error


def build_corruption_error(
    path: Path, cause: str, remedy: str = "Restore or repair it."
) -> CorruptFileError:
    return CorruptFileError(f"{path} is damaged ({cause}). Nothing was changed. {remedy}")
