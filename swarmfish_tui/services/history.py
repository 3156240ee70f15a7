"""The history that a project remembers, and the rule for sending it to a provider."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from swarmfish_tui.config.approvals import ApprovalRequest, filter_unapproved, require_approval
from swarmfish_tui.config.layers import LayeredConfig
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.history import MAX_HISTORY_COMMENTS, ColumnSelection, HistorySource
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.history.readers import Exclusions, HistoryReader, LoadedSource
from swarmfish_tui.history.store import HistoryStore
from swarmfish_tui.lessons.access import get_address
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.runtime.permissions import list_model_requests
from swarmfish_tui.runtime.roles import resolve_role_specs

_RESEARCH_ID = re.compile(r"res-[\w-]+")


class HistoryService:
    """The sources of past comments that every new simulation of a project uses."""

    def __init__(self, workspace: WorkspaceContext) -> None:
        self._workspace = workspace
        self._store = HistoryStore(workspace.project_directory)

    def list_sources(self) -> list[HistorySource]:
        """Return the sources, oldest first."""
        return self._store.list_sources()

    def add_sources(
        self, paths: Sequence[str | Path], column: ColumnSelection = None
    ) -> list[HistorySource]:
        """Read and store files, directories or research results. No model is called.

        They are approved for the providers that are configured now.
        """
        addresses = self.list_addresses()
        loaded_sources = self.read_sources(paths, column)
        return self.store_sources(loaded_sources, addresses)

    def read_sources(
        self, paths: Sequence[str | Path], column: ColumnSelection
    ) -> list[LoadedSource]:
        """Read `paths`, except for the background of any simulation in the project."""
        stored_backgrounds = self._workspace.repository.collect_background_hashes()
        reader = HistoryReader(column, Exclusions(stored_backgrounds=stored_backgrounds))
        return reader.read_sources(self.resolve_paths(paths))

    def remove_source(self, reference: str) -> HistorySource:
        """Delete a source's comments. Existing simulations keep those that they retrieved."""
        source = self.find_source(reference)
        self._store.delete_source(source.id)
        return source

    def approve_source(self, reference: str) -> HistorySource:
        """Allow a source's comments to be sent to the providers that are configured now."""
        source = self.find_source(reference)
        for address in self.list_addresses():
            self._build_request(source, address).approve()
        return source

    def find_source(self, reference: str) -> HistorySource:
        """Return the source with the id, name or path `reference`."""
        path = str((self._workspace.root / _expand_home(reference)).resolve())
        sources = self.list_sources()
        matches = [source for source in sources if reference == source.id or path == source.path]
        matches = matches or [source for source in sources if reference == source.name]
        if len(matches) > 1:
            source_ids = ", ".join(source.id for source in matches)
            raise InputError(f"Several history sources are named {reference}: {source_ids}.")
        if not matches:
            raise InputError(
                f"There is no history source {reference}.",
                cli_hint="`swarmfish-tui history` lists them.",
            )
        return matches[0]

    def read_comments(self, source: HistorySource) -> list[HistoryComment]:
        return self._store.read_comments(source.id)

    def list_addresses(self, settings: LayeredConfig | None = None) -> list[str]:
        """Return the providers' addresses that a simulation with `settings` sends prompts to."""
        settings = settings or self._workspace.build_settings()
        keys = self._workspace.gateway.keys
        require_approval(list_model_requests(settings, keys))
        addresses = [
            get_address(member)
            for role, spec in resolve_role_specs(settings, keys).items()
            for member in spec.members
            if not member.is_local and not role.startswith("research_")
        ]
        return list(dict.fromkeys(addresses))

    def is_approved(self, source: HistorySource, addresses: Iterable[str]) -> bool:
        return not filter_unapproved(self._build_request(source, item) for item in addresses)

    def resolve_paths(self, paths: Sequence[str | Path]) -> list[Path]:
        """Resolve paths, wildcard patterns and research ids against the project's root."""
        root = self._workspace.root
        resolved_paths = []
        if isinstance(paths, str | Path):
            paths = [paths]
        for item in paths:
            if not str(item).strip():
                raise InputError("A history path is empty.")
            pattern = _expand_home(item)
            if (root / pattern).exists():
                resolved_paths.append(root / pattern)
            elif research_path := find_research_path(pattern, self._workspace.project_directory):
                resolved_paths.append(research_path)
            elif matches := sorted(glob.glob(pattern, root_dir=root)):  # noqa: PTH207
                resolved_paths += [root / match for match in matches]
            else:
                raise InputError(f"{item}: no such file, directory or research result")
        return resolved_paths

    def store_sources(
        self, loaded_sources: Sequence[LoadedSource], addresses: Sequence[str]
    ) -> list[HistorySource]:
        """Store `loaded_sources`, and approve them for `addresses`."""
        new_sources = [item.source for item in loaded_sources]
        check_comment_count([*new_sources, *exclude_replaced(self.list_sources(), new_sources)])
        for source in new_sources:
            for address in addresses:
                self._build_request(source, address).approve()
        return [self._store.write_source(item.source, item.comments) for item in loaded_sources]

    def _build_request(self, source: HistorySource, address: str) -> ApprovalRequest:
        return ApprovalRequest(str(self._store.path / source.id), f"send its comments to {address}")


def _expand_home(path: str | Path) -> str:
    # Path.expanduser raises on a file name that starts with "~".
    return os.path.expanduser(path)  # noqa: PTH111


def find_research_path(reference: str, project_directory: Path) -> Path | None:
    """Return the directory of the stored research result with the id `reference`, if any."""
    path = project_directory / "research" / reference
    return path if _RESEARCH_ID.fullmatch(reference) and path.is_dir() else None


def exclude_replaced(
    sources: Iterable[HistorySource], new_sources: Sequence[HistorySource]
) -> list[HistorySource]:
    """Return the `sources` that share neither an id nor a path with one of `new_sources`."""
    return [
        source
        for source in sources
        if not any(source.id == item.id or source.path == item.path for item in new_sources)
    ]


def check_comment_count(sources: Iterable[HistorySource]) -> None:
    comment_count = sum(source.comment_count for source in sources)
    if comment_count > MAX_HISTORY_COMMENTS:
        raise InputError(
            f"The project's history would have {comment_count:,} comments, which is past the "
            f"limit of {MAX_HISTORY_COMMENTS:,}. Remove a source first.",
            cli_hint="`swarmfish-tui history` lists them, and --no-history ignores them.",
        )
