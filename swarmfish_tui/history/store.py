"""The project's `history/` directory, which holds the redacted comments of each source."""

import re
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from swarmfish_tui.domain.history import HistorySource
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.domain.record import format_validation_error, get_timestamp
from swarmfish_tui.storage.files import (
    build_corruption_error,
    read_json,
    read_text,
    reject_symlink,
    wrap_write_errors,
    write_atomically,
    write_json,
)
from swarmfish_tui.storage.gitignore import ensure_gitignore
from swarmfish_tui.storage.record_files import parse_record
from swarmfish_tui.util.text import strip_json_controls

_METADATA_FILE_NAME = re.compile(r"src-[0-9a-f]+\.json")


class HistoryStore:
    """Two files for each source: `ID.json`, which commits it, and `ID.comments.json`."""

    def __init__(self, project_directory: Path) -> None:
        self.path = project_directory / "history"

    def list_sources(self) -> list[HistorySource]:
        """Return the sources, oldest first."""
        reject_symlink(self.path)
        sources = [
            parse_record(HistorySource, read_json(path), path).model_copy(update={"id": path.stem})
            for path in self.path.glob("src-*.json")
            if _METADATA_FILE_NAME.fullmatch(path.name)
        ]
        return sorted(sources, key=lambda source: (source.added_at, source.id))

    def read_comments(self, source_id: str) -> list[HistoryComment]:
        path = self._get_comments_path(source_id)
        try:
            document = strip_json_controls(read_text(path))
            return TypeAdapter(list[HistoryComment]).validate_json(document)
        except ValidationError as error:
            remedy = f"Remove the source {source_id} from the history, and add it again."
            raise build_corruption_error(path, format_validation_error(error), remedy) from error

    def write_source(self, source: HistorySource, comments: list[HistoryComment]) -> HistorySource:
        """Store a source, replacing any earlier version from the same path."""
        outdated_sources = [
            item
            for item in self.list_sources()
            if item.path == source.path and item.id != source.id
        ]
        source = source.model_copy(update={"added_at": get_timestamp()})
        write_atomically(self.path / ".gitignore", "*\n")
        ensure_gitignore(self.path.parent)
        write_atomically(self._get_comments_path(source.id), to_json(comments), private=True)
        write_json(self.path / f"{source.id}.json", source)
        for outdated_source in outdated_sources:
            self.delete_source(outdated_source.id)
        return source

    def delete_source(self, source_id: str) -> None:
        for path in (self.path / f"{source_id}.json", self._get_comments_path(source_id)):
            with wrap_write_errors(path):
                path.unlink(missing_ok=True)

    def _get_comments_path(self, source_id: str) -> Path:
        return self.path / f"{source_id}.comments.json"
