"""`journal.jsonl`: every finished model request. It is the cost ledger and the resume log."""

from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from swarmfish_tui.domain.spend import JournalEntry, Spend
from swarmfish_tui.storage.files import append_json_lines, read_text, reject_symlink
from swarmfish_tui.util.text import strip_controls


class Journal:
    """A journal file. Each query first reads any new lines, including another process's."""

    def __init__(self, path: Path, lock: AbstractContextManager[Any] | None = None) -> None:
        self.path = path
        self._lock = lock or nullcontext()
        self._offset = 0
        self._latest_entries: dict[str, JournalEntry] = {}
        self._total_spend = Spend()
        self._spend_by_role: dict[str, Spend] = defaultdict(Spend)

    @property
    def total_spend(self) -> Spend:
        self._read_new_entries()
        return self._total_spend

    @property
    def spend_by_role(self) -> dict[str, Spend]:
        self._read_new_entries()
        return dict(self._spend_by_role)

    @property
    def has_partial_line(self) -> bool:
        """Whether the last line is truncated. Meaningful only while the run lock is held."""
        with self._lock:
            self._read_new_entries()
            return self._has_unread_bytes()

    def append_entry(self, entry: JournalEntry) -> None:
        with self._lock:
            append_json_lines(self.path, [entry])

    def get_latest_entry(self, step: str) -> JournalEntry | None:
        """Return the last reply received for `step`, ignoring requests that failed in transit."""
        self._read_new_entries()
        return self._latest_entries.get(step)

    def has_reply_with_prefix(self, prefix: str) -> bool:
        """Return whether any step whose name starts with `prefix` has a reply to resume from."""
        self._read_new_entries()
        return any(
            step.startswith(prefix) and entry.outcome != "rejected"
            for step, entry in self._latest_entries.items()
        )

    def read_entries(self) -> list[JournalEntry]:
        """Return every valid entry, in order."""
        if not self.path.exists():
            return []
        entries = []
        for line in read_text(self.path).split("\n"):
            with suppress(ValidationError):
                entries.append(JournalEntry.model_validate_json(line))
        return entries

    def _has_unread_bytes(self) -> bool:
        return self.path.exists() and self.path.stat().st_size != self._offset

    def _read_new_entries(self) -> None:
        if not self._has_unread_bytes():
            return
        reject_symlink(self.path)
        with self.path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                try:
                    entry = JournalEntry.model_validate_json(line)
                except ValidationError:
                    if not line.endswith(b"\n"):
                        return  # Another process may still be writing it.
                else:
                    self._total_spend.add_entry(entry)
                    self._spend_by_role[strip_controls(entry.role)].add_entry(entry)
                    if entry.outcome != "failed":
                        self._latest_entries[entry.step] = entry
                self._offset += len(line)
