"""JSON files that hold a list of records, at the top level or wrapped in an object."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from swarmfish_tui.domain.record import Record, format_validation_error, validate_leniently
from swarmfish_tui.storage.files import (
    build_corruption_error,
    read_json,
    write_atomically,
    write_json,
)

_ITEMS_PLACEHOLDER = "\0items"


def parse_record[R: Record](model: type[R], data: Any, path: Path) -> R:
    """Validate `data` leniently. On failure, raise a CorruptFileError that names `path`."""
    try:
        return validate_leniently(model, data)
    except ValidationError as error:
        raise build_corruption_error(path, format_validation_error(error)) from error


class RecordListFile[R: Record]:
    """A list of records. In a legacy file it may be the value of `wrapper_key` in an object."""

    def __init__(self, path: Path, model: type[R], wrapper_key: str) -> None:
        self.path = path
        self._model = model
        self._wrapper_key = wrapper_key

    def read_records(self) -> list[R]:
        return [parse_record(self._model, item, self.path) for item in self.read_raw_items()]

    def read_raw_items(self) -> list[Any]:
        return self._get_items(read_json(self.path, []))

    def write_records(self, records: list[R]) -> None:
        write_json(self.path, records)

    @contextmanager
    def edit_raw_items(self) -> Iterator[list[Any]]:
        """Yield the items exactly as stored, and then save them. Unedited values are preserved."""
        document = read_json(self.path, [], verbatim=True)
        yield self._get_items(document)
        write_json(self.path, document)

    def _get_items(self, document: Any) -> list[Any]:
        if isinstance(document, dict):
            first_list = next((item for item in document.values() if isinstance(item, list)), None)
            document = document.get(self._wrapper_key, first_list)
        if not isinstance(document, list):
            raise build_corruption_error(self.path, "it holds no list")
        return document


class _RoundNumber(Record):
    round: int


class PerRoundFile[R: Record](RecordListFile[R]):
    """One record for each round. A long run saves often, so encoded records are cached."""

    def __init__(self, path: Path, model: type[R], wrapper_key: str) -> None:
        super().__init__(path, model, wrapper_key)
        self._encoded_items: list[tuple[int, bytes]] = []
        self._prefix = b""
        self._suffix = b""
        self._cached_version: tuple[int, int] | None = None

    def save_record(self, round_number: int, record: R) -> None:
        """Insert `record` in round order, replacing any record of the same round."""
        if self._cached_version != self._get_file_version():
            self._load_cache()
        self._cached_version = None
        items = [item for item in self._encoded_items if item[0] != round_number]
        index = next((i for i, item in enumerate(items) if item[0] > round_number), len(items))
        items.insert(index, (round_number, to_json(record)))
        self._encoded_items = items
        body = b",\n".join(encoded for _, encoded in items)
        write_atomically(self.path, b"%s[\n%s\n]%s\n" % (self._prefix, body, self._suffix))
        self._cached_version = self._get_file_version()

    def _get_file_version(self) -> tuple[int, int]:
        """Return the modification time and size, which reveal another process's write."""
        if not self.path.exists():
            return 0, 0
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size

    def _load_cache(self) -> None:
        document = read_json(self.path, [], verbatim=True)
        items = self._get_items(document)
        self._encoded_items = [
            (parse_record(_RoundNumber, item, self.path).round, to_json(item)) for item in items
        ]
        items[:] = [_ITEMS_PLACEHOLDER]
        self._prefix, _, self._suffix = to_json(document).partition(to_json(items))
