"""Creating, finding, listing and deleting the simulation directories of a project."""

import secrets
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from swarmfish_tui.domain.actions import Intervention
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.history import compute_text_hash
from swarmfish_tui.domain.metadata import SimulationMetadata, SimulationStatus
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.domain.scenario import Seed
from swarmfish_tui.storage.files import wrap_write_errors, write_atomically, write_json
from swarmfish_tui.storage.gitignore import ensure_gitignore
from swarmfish_tui.storage.integrity import check_stored_files
from swarmfish_tui.storage.private import PrivateStore
from swarmfish_tui.storage.simulation_store import SimulationStore
from swarmfish_tui.storage.temporary import (
    get_temporary_path,
    mark_in_use,
    remove_entry,
    remove_stale_entries,
    retry_while_locked,
)
from swarmfish_tui.util.text import strip_controls

_MAX_LISTED_MATCHES = 6


class SimulationRepository:
    """The `simulations/` directory of a project."""

    def __init__(self, project_directory: Path) -> None:
        self._project_directory = project_directory
        self.path = project_directory / "simulations"

    def ensure_directory(self) -> None:
        """Create the directory and the project's `.gitignore`, and remove stale drafts."""
        with wrap_write_errors(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        ensure_gitignore(self._project_directory)
        remove_stale_entries(self.path)

    def generate_id(self) -> str:
        while True:
            sim_id = f"sim-{date.today():%Y%m%d}-{secrets.token_hex(2)}"
            if not (self.path / sim_id).exists():
                return sim_id

    @contextmanager
    def create_draft(self, sim_id: str) -> Iterator[SimulationStore]:
        """Yield a store in a hidden directory, which is renamed to `sim_id` on success."""
        self.ensure_directory()
        draft_path = get_temporary_path(self.path / sim_id)
        try:
            with wrap_write_errors(draft_path):
                for name in ("graph", "personas", "rounds"):
                    (draft_path / name).mkdir(parents=True)
                with mark_in_use(draft_path):
                    yield SimulationStore(draft_path)
                    retry_while_locked(lambda: draft_path.rename(self.path / sim_id))
        finally:
            shutil.rmtree(draft_path, ignore_errors=True)

    def create_simulation(
        self,
        metadata: SimulationMetadata,
        seed: Seed,
        events: list[Intervention],
        history: Sequence[HistoryComment] = (),
    ) -> SimulationStore:
        with self.create_draft(metadata.sim_id) as draft:
            for file in (draft.summaries, draft.chat, draft.memory_updates):
                write_json(file.path, [])
            write_atomically(draft.rounds.action_log_path, "")
            write_json(draft.interventions_path, events)
            draft.write_seed(seed)
            if history:
                draft.history.write_records(list(history))
            PrivateStore(draft).write_background(seed.background)
            write_json(draft.metadata_path, metadata)
        return SimulationStore(self.path / metadata.sim_id)

    def list_metadata(self) -> list[SimulationMetadata]:
        """Return every simulation, newest first. One that fails to load is `unreadable`."""
        entries = [_read_listing_entry(path) for path in self._list_directories()]
        return sorted(entries, key=_get_creation_time, reverse=True)

    def collect_background_hashes(self) -> dict[str, str]:
        """Map the hash of each background document's text to a simulation that has it.

        Only hashes are returned, so that no caller can read the background.
        """
        sim_ids_by_hash: dict[str, str] = {}
        for directory in sorted(self._list_directories()):
            with suppress(InputError):  # A corrupt simulation must not block the others.
                for document in PrivateStore(SimulationStore(directory)).read_background():
                    sim_ids_by_hash.setdefault(compute_text_hash(document.text), directory.name)
        return sim_ids_by_hash

    def find_simulation(self, reference: str | None) -> SimulationStore:
        """Find a simulation by id or unique prefix. None means the latest that is not a branch."""
        if reference is None:
            return SimulationStore(self.path / self._find_latest_id())
        sim_ids = [path.name for path in self._list_directories()]
        if reference in sim_ids:
            return SimulationStore(self.path / reference)
        matches = sorted(sim_id for sim_id in sim_ids if sim_id.startswith(reference))
        if len(matches) == 1:
            return SimulationStore(self.path / matches[0])
        if matches:
            candidates = ", ".join(matches[:_MAX_LISTED_MATCHES])
            raise InputError(f"{reference} could be {candidates}. Give more of the id.")
        raise InputError(
            f"There is no simulation {reference}.", cli_hint="`swarmfish-tui status` lists them."
        )

    def delete_simulation(self, store: SimulationStore) -> None:
        temporary_path = get_temporary_path(store.path)
        # Windows cannot rename a directory with an open file in it, which also excludes a run.
        can_rename_locked = sys.platform != "win32"
        with wrap_write_errors(store.path):
            with store.acquire_run_lock():
                if can_rename_locked:
                    store.path.rename(temporary_path)
            if not can_rename_locked:
                retry_while_locked(lambda: store.path.rename(temporary_path))
            with mark_in_use(temporary_path):
                remove_entry(temporary_path)

    def _list_directories(self) -> list[Path]:
        return [path.parent for path in self.path.glob("sim-*/meta.json")]

    def _find_latest_id(self) -> str:
        for metadata in self.list_metadata():
            if not metadata.parent:
                return metadata.sim_id
        raise InputError(
            f"There is no simulation in {self.path}.",
            cli_hint="Make one with `swarmfish-tui init`.",
        )


def _read_listing_entry(directory: Path) -> SimulationMetadata:
    store = SimulationStore(directory)
    metadata = None
    try:
        metadata = store.read_metadata()
        check_stored_files(store, metadata)
    except InputError as error:
        if metadata is None:
            metadata = SimulationMetadata(sim_id=directory.name)
        metadata.status = SimulationStatus.UNREADABLE
        metadata.stop_reason = strip_controls(str(error))
    return metadata


def _get_creation_time(metadata: SimulationMetadata) -> str:
    """Return `created_at`, or else the end of the day in the id.

    An unreadable simulation therefore counts as that day's latest, and is never silently skipped.
    """
    day = metadata.sim_id.removeprefix("sim-")
    return metadata.created_at or f"{day[:4]}-{day[4:6]}-{day[6:8]}T24"
