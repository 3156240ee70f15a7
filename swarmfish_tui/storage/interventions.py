"""`interventions.json`: a locked queue of interventions that every process shares."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from swarmfish_tui.domain.actions import Intervention
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.storage.record_files import RecordListFile


class InterventionQueue:
    """A simulation's interventions. Each is pending until a round sets its `played_in`."""

    def __init__(self, path: Path, lock: AbstractContextManager[Any]) -> None:
        self._file = RecordListFile(path, Intervention, "interventions")
        self._lock = lock

    def read_all(self, last_round: int) -> list[Intervention]:
        items = self._file.read_records()
        for position, item in enumerate(items, 1):
            # Format version 0 does not record which interventions were applied.
            if "played_in" not in item.model_fields_set and item.round <= last_round:
                item.played_in = item.round
            if not item.id:
                item.id = f"event-{position}"
        return items

    def read_pending(self, last_round: int) -> list[Intervention]:
        return [item for item in self.read_all(last_round) if item.played_in is None]

    def add_intervention(self, intervention: Intervention, last_round: int) -> Intervention:
        """Store `intervention` with a new id, in a round no earlier than `last_round + 1`."""
        with self._edit_items(last_round) as (items, raw_items):
            existing_ids = {item.id for item in items}
            id_number = len(items) + 1
            while f"event-{id_number}" in existing_ids:
                id_number += 1
            intervention.id = f"event-{id_number}"
            intervention.round = max(intervention.round, last_round + 1)
            raw_items.append(intervention.to_json())
        return intervention

    def update_intervention(self, event_id: str, last_round: int, **values: Any) -> None:
        with self._edit_items(last_round) as (items, raw_items):
            raw_items[_find_pending_index(items, event_id)].update(values)

    def cancel_intervention(self, event_id: str, last_round: int) -> None:
        with self._edit_items(last_round) as (items, raw_items):
            del raw_items[_find_pending_index(items, event_id)]

    def claim_for_round(self, round_number: int, *, include_pending: bool) -> list[Intervention]:
        """Return the round's interventions. With `include_pending`, first claim those due."""
        last_round = round_number - 1

        def is_due(item: Intervention) -> bool:
            return item.played_in is None and item.round <= round_number

        with self._lock:
            if include_pending and any(map(is_due, self.read_all(last_round))):
                with self._edit_items(last_round) as (items, raw_items):
                    for item, raw_item in zip(items, raw_items, strict=True):
                        if is_due(item):
                            raw_item["played_in"] = round_number
            return [item for item in self.read_all(last_round) if item.played_in == round_number]

    @contextmanager
    def _edit_items(self, last_round: int) -> Iterator[tuple[list[Intervention], list[Any]]]:
        """Yield the parsed items and their raw JSON, and then save the raw JSON."""
        with self._lock, self._file.edit_raw_items() as raw_items:
            items = self.read_all(last_round)
            for item, raw_item in zip(items, raw_items, strict=True):
                raw_item.update(id=item.id, played_in=item.played_in)
            yield items, raw_items


def _find_pending_index(items: list[Intervention], event_id: str) -> int:
    for index, item in enumerate(items):
        if item.id == event_id:
            if item.played_in is not None:
                raise InputError(f"{event_id} has already entered round {item.played_in}.")
            return index
    raise InputError(f"There is no event {event_id}.")
