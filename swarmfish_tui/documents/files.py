"""Documents from a file or a directory."""

from collections.abc import Callable, Iterator
from pathlib import Path

from swarmfish_tui.config.user_files import read_user_file
from swarmfish_tui.documents.formats import READER_MODULES, extract_prose
from swarmfish_tui.documents.secrets import ENV_TEMPLATES, is_secret
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.input_summary import SkippedFile
from swarmfish_tui.domain.limits import MAX_DIRECTORY_FILES, MAX_FILE_BYTES
from swarmfish_tui.domain.scenario import Document
from swarmfish_tui.util.text import strip_controls

_SKIPPED_DIRECTORIES = ("node_modules", "__pycache__", "__MACOSX", "site-packages")


def read_unless_secret(path: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    if is_secret(path) or is_secret(path.resolve()):
        raise InputError(f"{path}: files of this name hold credentials, and are never read")
    return read_user_file(path, max_bytes)


def read_file(path: Path, name: str = "") -> Document:
    extraction = extract_prose(read_unless_secret(path), path.suffix, str(path))
    return Document(
        strip_controls(name or path.name), extraction.text, omissions=extraction.omissions
    )


def list_files(
    directory: Path,
    max_count: int = MAX_DIRECTORY_FILES,
    *,
    documents_only: bool = False,
    on_skip: Callable[[Path, str], None] = lambda path, reason: None,
) -> list[Path]:
    """Return the files in order, without secrets, hidden files, Word's lock files and links."""
    files = []
    for parent, subdirectories, names in directory.walk():
        for name in sorted(subdirectories):
            subdirectories.remove(name)
            if name.startswith(".") or name in _SKIPPED_DIRECTORIES:
                on_skip(parent / name, "hidden or generated")
            else:
                subdirectories.append(name)
        for name in sorted(names):
            if reason := _get_skip_reason(parent / name, documents_only):
                on_skip(parent / name, reason)
            else:
                files.append(parent / name)
        if len(files) > max_count:
            raise InputError(f"{directory}: holds more than the limit of {max_count:,} files")
    return files


def _get_skip_reason(path: Path, documents_only: bool) -> str | None:
    if is_secret(path):
        return "may hold credentials"
    if path.name.startswith((".", "~$")) and path.name not in ENV_TEMPLATES:
        return "hidden or generated"
    if path.is_symlink():
        return "link"
    if documents_only and path.suffix.lower() not in READER_MODULES:
        return "not a document format"
    return None


def read_path(path: Path, skipped: list[SkippedFile]) -> Iterator[Document]:
    """Yield one document at a time, so that a caller can stop at its limit."""
    if not path.is_dir():
        if not (document := read_file(path)).text:
            raise InputError(f"{path}: holds no text")
        yield document
        return

    def record_skip(file: Path, reason: str) -> None:
        skipped.append(SkippedFile(strip_controls(file.relative_to(path).as_posix()), reason))

    has_text = False
    for file in list_files(path, documents_only=True, on_skip=record_skip):
        document = read_file(file, file.relative_to(path).as_posix())
        if document.text:
            has_text = True
            yield document
        else:
            record_skip(file, "no text")
    if not has_text:
        raise InputError(f"{path}: holds no document with text ({', '.join(READER_MODULES)})")
