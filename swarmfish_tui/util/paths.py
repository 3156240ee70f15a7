"""Path containment, and distinguishing a file name from a topic."""

import os
import re
from pathlib import Path

from swarmfish_tui.util.text import is_url

_MAX_PATH_LENGTH = 1_000
_KNOWN_EXTENSIONS = frozenset(
    (
        *("txt", "text", "rst", "md", "markdown", "html", "htm", "xhtml", "pdf", "epub", "tex"),
        *("doc", "docx", "odt", "rtf", "pages", "ppt", "pptx", "odp", "key", "eml", "msg"),
        *("xls", "xlsx", "ods", "csv", "tsv", "json", "yaml", "yml", "zip", "png", "jpg", "jpeg"),
    )
)
_PATH_PREFIX = re.compile(r"(\.{1,2}|~|[A-Za-z]:)?[/\\]")
_EXTENSION = re.compile(r"[^\s.]\.([A-Za-z][A-Za-z0-9]{0,7})\Z")
_SENTENCE_BOUNDARY = re.compile(r"[a-z]{4}[.!?] +[A-Z]|[。！？，]")
_JAVASCRIPT_PRODUCT = re.compile(r"[A-Z][a-z]+\.js\Z")
_SLUG = re.compile(r"[a-z0-9]+(-[a-z0-9]+)+|[^\W_]+(_[\w-]+)+")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")


def is_inside_directory(path: Path, directory: Path, *, allow_hidden: bool = True) -> bool:
    """Return whether `path` is `directory` or below it, after resolving links and `..` in both.

    Without `allow_hidden`, no component below `directory` may start with a dot.
    """
    real_path = Path(os.path.realpath(path))
    real_directory = Path(os.path.realpath(directory))
    if not real_path.is_relative_to(real_directory):
        return False
    parts = real_path.relative_to(real_directory).parts
    return allow_hidden or not any(part.startswith(".") for part in parts)


def looks_like_path(text: str) -> bool:
    """Return whether `text` reads as the name of a file, directory or website."""
    text = text.strip().strip("\"'“”‘’")
    if not text or "\n" in text or len(text) > _MAX_PATH_LENGTH or is_url(text.split()[-1]):
        return False
    if _PATH_PREFIX.match(text):
        return True
    if _SENTENCE_BOUNDARY.search(text):
        return False
    is_single_token = len(text.split()) == 1
    if extension := _EXTENSION.search(text):
        if is_single_token:
            return not _JAVASCRIPT_PRODUCT.search(text)
        return _resembles_known_extension(extension[1].lower())
    if not is_single_token or _UNSPACED_SCRIPT.search(text):
        return False
    return "/" in text or "\\" in text or bool(_SLUG.fullmatch(text))


def _resembles_known_extension(extension: str) -> bool:
    """Return whether `extension` is known, allowing transposed letters as in `dcox`."""
    return any(sorted(extension) == sorted(candidate) for candidate in _KNOWN_EXTENSIONS)
