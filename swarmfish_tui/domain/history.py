"""The sources of a project's history, and the limits on their size."""

import hashlib
from collections.abc import Sequence

from pydantic import Field

from swarmfish_tui.domain.record import Record

MAX_HISTORY_FILE_BYTES = 100_000_000
MAX_HISTORY_BYTES = 200_000_000
MAX_HISTORY_COMMENTS = 500_000
MAX_PASSAGE_CHARACTERS = 600

type ColumnSelection = str | Sequence[str] | None
"""The headings of the columns that hold comments. None means that they are detected."""


class HistorySource(Record):
    """A file, directory or research result whose comments have been read."""

    id: str = ""
    """`src-` and a hash of the comments."""
    name: str
    path: str = ""
    comment_count: int = 0
    columns: list[str] = Field(default_factory=list)
    """The headings of the columns that were read as comments."""
    file_hashes: list[str] = Field(default_factory=list)
    added_at: str = ""


def compute_text_hash(text: str) -> str:
    """Return the hash by which a file's text is compared with a background document's."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
