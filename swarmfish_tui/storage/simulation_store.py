"""The files and locks of one simulation directory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from swarmfish_tui.domain.actions import ChatMessage
from swarmfish_tui.domain.errors import InputError, SimulationLockedError
from swarmfish_tui.domain.graph import Entity, Episode, MemoryUpdate, Relationship
from swarmfish_tui.domain.metadata import (
    FORMAT_VERSION,
    MetadataChanges,
    SimulationMetadata,
    SimulationStatus,
)
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.record import Record, get_timestamp
from swarmfish_tui.domain.scenario import Document, Seed
from swarmfish_tui.domain.summary import RoundSummary
from swarmfish_tui.storage.files import (
    build_corruption_error,
    read_json,
    reject_symlink,
    wrap_write_errors,
    write_json,
)
from swarmfish_tui.storage.interventions import InterventionQueue
from swarmfish_tui.storage.journal import Journal
from swarmfish_tui.storage.legacy import normalize_episode, normalize_metadata
from swarmfish_tui.storage.objections import ObjectionFile
from swarmfish_tui.storage.record_files import PerRoundFile, RecordListFile, parse_record
from swarmfish_tui.storage.rounds import RoundFiles
from swarmfish_tui.storage.temporary import remove_stale_entries

if TYPE_CHECKING:
    from filelock import BaseFileLock

_RUN_LOCK_NAME = ".run.lock"
# Longer than another process holds the lock to evaluate `is_running`.
_RUN_LOCK_TIMEOUT_SECONDS = 0.3
_WRITE_LOCK_POLL_SECONDS = 0.005


class SimulationStore:
    """Access to the simulation directory at `path`. Constructing it reads nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.metadata_path = path / "meta.json"
        self.seed_path = path / "seed.json"
        self.interventions_path = path / "interventions.json"
        self.report_path = path / "report.md"
        self.personas_directory = path / "personas"
        graph_directory = path / "graph"
        self.ontology_path = graph_directory / "ontology.json"
        self.entities = RecordListFile(graph_directory / "entities.json", Entity, "entities")
        self.relationships = RecordListFile(
            graph_directory / "relationships.json", Relationship, "relationships"
        )
        self.episodes = RecordListFile(graph_directory / "episodes.json", Episode, "episodes")
        self.memory_updates = PerRoundFile(
            graph_directory / "memory-updates.json", MemoryUpdate, "updates"
        )
        self.summaries = PerRoundFile(path / "summaries.json", RoundSummary, "summaries")
        self.chat = RecordListFile(path / "chat-history.json", ChatMessage, "messages")
        self.history = RecordListFile(path / "history.json", HistoryComment, "comments")
        self.objections = ObjectionFile(path / "objections.json", _LazyWriteLock(self))
        self.rounds = RoundFiles(path)

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.path / "journal.jsonl", _LazyWriteLock(self))

    @cached_property
    def interventions(self) -> InterventionQueue:
        return InterventionQueue(self.interventions_path, _LazyWriteLock(self))

    @cached_property
    def write_lock(self) -> BaseFileLock:
        """The lock that is held briefly around each change to a file with several writers."""
        return self.create_file_lock(".write.lock")

    @property
    def is_running(self) -> bool:
        if not (self.path / _RUN_LOCK_NAME).exists():
            return False
        try:
            with self.create_file_lock(_RUN_LOCK_NAME).acquire(timeout=0):
                return False
        except OSError as error:
            return isinstance(error, TimeoutError)

    def create_file_lock(self, name: str) -> BaseFileLock:
        from filelock import FileLock  # Slow to import, and read-only commands need no lock.

        reject_symlink(self.path / name)
        return FileLock(self.path / name, thread_local=False)

    @contextmanager
    def acquire_run_lock(self, lock_name: str = _RUN_LOCK_NAME) -> Iterator[None]:
        """Hold the exclusive right to advance this simulation. Process exit also releases it."""
        lock = self.create_file_lock(lock_name)
        with wrap_write_errors(self.path):
            try:
                lock.acquire(timeout=_RUN_LOCK_TIMEOUT_SECONDS)
            except TimeoutError:
                raise SimulationLockedError(
                    f"{self.path.name} is being worked on by another process. You can still open "
                    "it, interview its agents and inject events."
                ) from None
        try:
            remove_stale_entries(self.path.parent, self.path.name)
            for directory in (self.path, *self.path.glob("[!.]*/")):
                if not directory.is_symlink():
                    remove_stale_entries(directory)
            yield
        finally:
            lock.release()

    def mark_partial_if_unlocked(self, metadata: SimulationMetadata) -> None:
        """Correct, in `metadata` only, the `running` status that a killed process left on disk."""
        if metadata.status == SimulationStatus.RUNNING and not self.is_running:
            metadata.status = SimulationStatus.PARTIAL
            metadata.stop_reason = "Its process ended before the run did."

    def read_metadata(self) -> SimulationMetadata:
        raw = read_json(self.metadata_path)
        if not isinstance(raw, dict):
            raise build_corruption_error(self.metadata_path, "it holds no object")
        version = raw.get("format_version", 0)
        if not isinstance(version, int) or version > FORMAT_VERSION:
            raise InputError(
                f"{self.metadata_path} has format_version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade swarmfish-tui to open it."
            )
        if version == 0:
            last_round = max(self.rounds.list_paths(), default=0)
            raw = normalize_metadata(raw, self.read_episodes, last_round)
        metadata = parse_record(SimulationMetadata, raw, self.metadata_path)
        metadata.sim_id = self.path.name
        return metadata

    def update_metadata(
        self, metadata: SimulationMetadata, **changes: Unpack[MetadataChanges]
    ) -> None:
        """Apply `changes` to the file and to `metadata`. Every other key stays as stored."""
        values = {**changes, "updated_at": get_timestamp()}
        with _LazyWriteLock(self):
            stored = read_json(self.metadata_path, verbatim=True)
            write_json(self.metadata_path, {**stored, **values})
        for key, value in values.items():
            setattr(metadata, key, value)

    def read_seed(self) -> Seed:
        """Return the announcement alone. Only `PrivateStore` reads the background."""
        try:
            return Seed([Document(**item) for item in read_json(self.seed_path)["announcement"]])
        except (TypeError, KeyError) as error:
            cause = "it is missing or holds no documents"
            raise build_corruption_error(self.seed_path, cause) from error

    def write_seed(self, seed: Seed) -> None:
        """Write the announcement alone. Only `PrivateStore` writes the background."""
        write_json(self.seed_path, asdict(Seed(seed.announcement)))

    def read_episodes(self) -> list[Episode]:
        return [
            parse_record(Episode, normalize_episode(episode_number, item), self.episodes.path)
            for episode_number, item in enumerate(self.episodes.read_raw_items(), 1)
        ]

    def read_personas(self) -> dict[Path, Persona]:
        # Sorting by length first puts agent-1000 after agent-999.
        paths = sorted(
            self.personas_directory.glob("*.json"), key=lambda path: (len(path.name), path.name)
        )
        return {path: parse_record(Persona, read_json(path), path) for path in paths}

    def save_persona(self, persona: Persona) -> None:
        write_json(self._find_persona_path(persona.agent_id), persona)

    def delete_persona(self, agent_id: str) -> None:
        with wrap_write_errors(self.path):
            self._find_persona_path(agent_id).unlink()

    def append_chat(self, *messages: Record) -> None:
        with _LazyWriteLock(self), self.chat.edit_raw_items() as items:
            items.extend(messages)

    def _find_persona_path(self, agent_id: str) -> Path:
        """Return the agent's file, which in a legacy directory can have any name."""
        default_path = self.personas_directory / f"{re.sub(r'[^A-Za-z0-9-]', '_', agent_id)}.json"
        if re.fullmatch(r"agent-\d+", agent_id) and default_path.exists():
            return default_path
        if self.read_metadata().is_legacy:
            for path, persona in self.read_personas().items():
                if persona.agent_id == agent_id:
                    return path
        return default_path


class _LazyWriteLock:
    """A store's write lock, which is created only when it is first acquired."""

    def __init__(self, store: SimulationStore) -> None:
        self._store = store

    def __enter__(self) -> None:
        with wrap_write_errors(self._store.path):
            self._store.write_lock.acquire(poll_interval=_WRITE_LOCK_POLL_SECONDS)

    def __exit__(self, *_: object) -> None:
        self._store.write_lock.release()
