"""`objections.json`, which a run and any number of other processes can change."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from swarmfish_tui.domain.objections import ObjectionList
from swarmfish_tui.storage.files import build_corruption_error, read_json, write_json
from swarmfish_tui.storage.record_files import parse_record

_ID_PATTERN = re.compile(r"obj-[1-9][0-9]{0,8}")


class ObjectionFile:
    def __init__(self, path: Path, lock: AbstractContextManager[None]) -> None:
        self.path = path
        self._lock = lock

    def read_list(self) -> ObjectionList:
        """Return the stored list, which is empty and incomplete if there is no file."""
        objection_list = parse_record(ObjectionList, read_json(self.path, {}), self.path)
        self._validate_ids(objection_list)
        _recompute_derived_fields(objection_list)
        return objection_list

    def write_list(self, objection_list: ObjectionList) -> None:
        write_json(self.path, objection_list)

    @contextmanager
    def edit_list(self) -> Iterator[ObjectionList]:
        """Yield the stored list under the write lock, and save it unless the block raises."""
        with self._lock:
            objection_list = self.read_list()
            yield objection_list
            self.write_list(objection_list)

    def _validate_ids(self, objection_list: ObjectionList) -> None:
        seen_ids: set[str] = set()
        for index, objection in enumerate(objection_list.objections):
            field = f"objections.{index}.id"
            if not _ID_PATTERN.fullmatch(objection.id):
                cause = f"{field} must have the form obj-3, not {objection.id!r}"
                raise build_corruption_error(self.path, cause)
            if objection.id in seen_ids:
                raise build_corruption_error(self.path, f"{field} duplicates {objection.id}")
            seen_ids.add(objection.id)


def _recompute_derived_fields(objection_list: ObjectionList) -> None:
    """Recompute the ranks and `last_number`, which a manual edit can leave inconsistent."""
    objection_list.objections.sort(key=lambda objection: objection.status != "open")
    for rank, objection in enumerate(objection_list.objections, 1):
        objection.rank = rank
        objection_list.last_number = max(objection_list.last_number, objection.number)
