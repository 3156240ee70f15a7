"""The files to research: every document and text file under some paths, split into lines."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from swarmfish_tui.config.user_files import read_user_file
from swarmfish_tui.documents.files import list_files
from swarmfish_tui.documents.formats import READER_MODULES, TEXT_SUFFIXES, extract_text
from swarmfish_tui.documents.roots import AllowedRoots
from swarmfish_tui.documents.secrets import is_secret
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.limits import MAX_FILE_BYTES
from swarmfish_tui.util.text import collapse_whitespace, format_count, split_words, strip_controls

_MAX_FILES = 20_000
_MAX_CHARACTERS = 50_000_000
_MAX_LISTED_SKIPS = 3
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY")


@dataclass(frozen=True)
class TextFile:
    name: str
    lines: list[str]
    is_extracted: bool = False
    """Whether the text was extracted from a formatted document."""


@dataclass
class Corpus:
    files: list[TextFile] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """The name of each skipped file, with the reason."""

    @property
    def skip_summary(self) -> str:
        if not self.skipped:
            return ""
        reasons = "; ".join(reason.rstrip(".") for reason in self.skipped[:_MAX_LISTED_SKIPS])
        ending = "; ..." if len(self.skipped) > _MAX_LISTED_SKIPS else "."
        return f"Skipped {format_count(len(self.skipped), 'file')}: {reasons}{ending}"


def read_corpus(
    paths: Sequence[str | Path],
    base_directory: Path,
    roots: AllowedRoots | None = None,
    *,
    private_paths: Sequence[Path] = (),
    private_texts: Sequence[str] = (),
) -> Corpus:
    """Read the files under `paths`. One that is private or unreadable is listed as skipped."""
    private_words = [split_words(text) for text in private_texts]
    corpus = Corpus()
    names_by_path = {}
    for path, name in _list_named_files(paths, base_directory, roots):
        if is_secret(path) or is_secret(path.resolve()):
            corpus.skipped.append(f"{name}: files of this name hold credentials")
        elif name:
            names_by_path[path.resolve()] = name
    character_count = 0
    for path, name in names_by_path.items():
        try:
            text = extract_text(read_user_file(path, MAX_FILE_BYTES), path.suffix, name).text
        except InputError as error:
            corpus.skipped.append(str(error).replace(str(path), name))
            continue
        is_private_copy = bool(private_words) and split_words(text) in private_words
        if is_private_copy or any(map(path.is_relative_to, private_paths)):
            corpus.skipped.append(f"{name}: is background")
        elif _PRIVATE_KEY.search(text):
            corpus.skipped.append(f"{name}: holds a private key")
        elif text.strip():
            suffix = path.suffix.lower()
            is_extracted = suffix in READER_MODULES and suffix not in TEXT_SUFFIXES
            corpus.files.append(TextFile(name, text.split("\n"), is_extracted=is_extracted))
            character_count += len(text) - text.count("\n")
            if character_count > _MAX_CHARACTERS:
                raise InputError(
                    f"The files hold more than the limit of {_MAX_CHARACTERS:,} characters. "
                    "Give narrower paths."
                )
    if not corpus.files:
        message = f"{', '.join(map(str, paths))}: there is no text to research."
        raise InputError(f"{message} {corpus.skip_summary}".strip())
    return corpus


def _list_named_files(
    paths: Sequence[str | Path], base_directory: Path, roots: AllowedRoots | None
) -> Iterator[tuple[Path, str]]:
    """Yield each file with a short, unique name, which is empty if `roots` excludes the file."""
    for requested_path in paths:
        if roots:
            top_path = roots.resolve_path(requested_path)
        else:
            top_path = _resolve_local_path(requested_path, base_directory)
        files = list_files(top_path, _MAX_FILES) if top_path.is_dir() else [top_path]
        for path in files:
            if roots:
                name = roots.get_display_name(path)
            elif path.is_relative_to(base_directory):
                name = path.relative_to(base_directory).as_posix()
            elif len(paths) == 1:
                name = path.relative_to(top_path.parent).as_posix()
            else:
                name = path.as_posix()
            yield path, collapse_whitespace(strip_controls(name))


def _resolve_local_path(requested_path: str | Path, base_directory: Path) -> Path:
    # Unlike Path.expanduser, this does not raise for an unknown user.
    expanded_path = os.path.expanduser(requested_path)  # noqa: PTH111
    path = Path(os.path.normpath(base_directory / expanded_path))
    if not str(requested_path).strip() or not path.exists():
        raise InputError(f"{requested_path or 'An empty path'}: no such file or directory")
    return path
