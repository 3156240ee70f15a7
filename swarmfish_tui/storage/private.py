"""A simulation's `private/` directory: the background, and all that is derived from it.

An import contract keeps this module away from casting, rounds, reports and exports.
"""

from dataclasses import asdict
from typing import override

from swarmfish_tui.domain.background import BackgroundCheck
from swarmfish_tui.domain.scenario import Document
from swarmfish_tui.domain.spend import JournalEntry
from swarmfish_tui.storage.files import (
    build_corruption_error,
    read_json,
    reject_symlink,
    wrap_write_errors,
    write_json,
)
from swarmfish_tui.storage.journal import Journal
from swarmfish_tui.storage.record_files import parse_record
from swarmfish_tui.storage.simulation_store import SimulationStore


class PrivateJournal(Journal):
    """A journal of private replies. Only their cost is copied to the simulation's journal."""

    def __init__(self, store: SimulationStore) -> None:
        super().__init__(store.path / "private" / "journal.jsonl")
        self._main_journal = store.journal

    @override
    def append_entry(self, entry: JournalEntry) -> None:
        self._main_journal.append_entry(entry.model_copy(update={"text": "", "problem": ""}))
        with wrap_write_errors(self.path):
            self.path.parent.mkdir(exist_ok=True)
        super().append_entry(entry)


class PrivateStore:
    """The background documents and the result of the background check."""

    def __init__(self, store: SimulationStore) -> None:
        self._store = store
        self.path = store.path / "private"
        self._background_path = self.path / "background.json"
        self._check_path = self.path / "background-check.json"

    def has_background(self) -> bool:
        return self._background_path.exists() or bool(self.read_background())

    def read_background(self) -> list[Document]:
        """Return the background documents, which an earlier release kept in `seed.json`."""
        reject_symlink(self.path)
        path = self._background_path
        if not path.exists():
            path = self._store.seed_path
        try:
            return [Document(**item) for item in read_json(path, {}).get("background", [])]
        except (TypeError, AttributeError) as error:
            raise build_corruption_error(path, "it holds no list of documents") from error

    def write_background(self, documents: list[Document]) -> None:
        if documents:
            write_json(self._background_path, {"background": list(map(asdict, documents))})

    def read_check(self) -> BackgroundCheck | None:
        if not self._check_path.exists():
            return None
        return parse_record(BackgroundCheck, read_json(self._check_path), self._check_path)

    def write_check(self, check: BackgroundCheck) -> None:
        write_json(self._check_path, check)

    def copy_to(self, branch: SimulationStore) -> None:
        """Copy the background and its check to a branch, where twists can be accepted again."""
        target = PrivateStore(branch)
        target.write_background(self.read_background())
        if check := self.read_check():
            for suggestion in check.suggestions:
                if suggestion.kind == "twist":
                    suggestion.accepted = False
            target.write_check(check)
