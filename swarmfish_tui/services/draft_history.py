"""The history of one draft: reading it, summarizing it and retrieving its comments."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from swarmfish_tui.config.layers import LayeredConfig
from swarmfish_tui.documents.files import list_files, read_unless_secret
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.history import ColumnSelection, HistorySource
from swarmfish_tui.domain.input_summary import HistorySummary, HistoryUsage, SkippedFile
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.domain.scenario import Seed
from swarmfish_tui.history.readers import (
    Exclusions,
    HistoryReader,
    LoadedSource,
    compute_file_hash,
    remove_duplicates,
)
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.services.history import HistoryService, check_comment_count, exclude_replaced
from swarmfish_tui.util.text import collapse_whitespace, format_count

_MIN_PRIVATE_EXCERPT_CHARACTERS = 40


@dataclass(frozen=True, kw_only=True)
class DraftHistory:
    new_sources: Sequence[LoadedSource] = ()
    """The sources that the user gave, which the project stores when the simulation is created."""
    transient_sources: Sequence[LoadedSource] = ()
    """The sources that only this simulation uses."""
    project_sources: Sequence[HistorySource] = ()
    skipped_files: Sequence[SkippedFile] = ()

    @property
    def loaded_sources(self) -> list[LoadedSource]:
        return [*self.new_sources, *self.transient_sources]

    @property
    def comment_count(self) -> int:
        sources = [*(item.source for item in self.loaded_sources), *self.project_sources]
        return sum(source.comment_count for source in sources)


def read_draft_history(
    workspace: WorkspaceContext,
    seed: Seed,
    *,
    user_paths: Sequence[str | Path],
    scenario_paths: Sequence[Path],
    announcement_paths: Sequence[Path],
    background_paths: Sequence[Path],
    column: ColumnSelection,
    use_project_history: bool,
) -> DraftHistory:
    """Read the given paths, and list the project's sources that they do not replace."""
    service = HistoryService(workspace)
    stored_sources = service.list_sources() if use_project_history else []
    paths = list(dict.fromkeys(service.resolve_paths(user_paths)))
    if not (paths or scenario_paths or stored_sources):
        return DraftHistory()
    has_paths = bool(paths or scenario_paths)
    exclusions = Exclusions(
        background_paths=background_paths,
        background_hashes=_compute_file_hashes(background_paths),
        background_texts={document.text for document in seed.background},
        stored_backgrounds=workspace.repository.collect_background_hashes() if has_paths else {},
        announcement_paths=announcement_paths,
        announcement_texts={document.text for document in seed.announcement},
    )
    reader = HistoryReader(column, exclusions)
    loaded_sources = reader.read_sources([*paths, *scenario_paths])
    new_count = len(paths) if use_project_history else 0
    sources = [item.source for item in loaded_sources]
    project_sources = []
    for source in exclude_replaced(stored_sources, sources):
        if exclusions.is_background(Path(source.path), source.file_hashes):
            reader.skipped_files.append(SkippedFile(source.name, "background, so not history"))
        else:
            project_sources.append(source)
    check_comment_count([*sources, *exclude_replaced(stored_sources, sources)])
    return DraftHistory(
        new_sources=loaded_sources[:new_count],
        transient_sources=loaded_sources[new_count:],
        project_sources=project_sources,
        skipped_files=reader.skipped_files,
    )


def _compute_file_hashes(paths: Sequence[Path]) -> set[str]:
    file_hashes = set()
    for path in paths:
        files = list_files(path) if path.is_dir() else [path]
        for file in files:
            with suppress(InputError):  # Such a file was not read as background either.
                file_hashes.add(compute_file_hash(read_unless_secret(file)))
    return file_hashes


def summarize_history(
    workspace: WorkspaceContext, history: DraftHistory, settings: LayeredConfig
) -> list[HistorySummary]:
    """Return each source with the use that a simulation with `settings` makes of it."""
    summaries = [HistorySummary(item.source, "new") for item in history.new_sources]
    summaries += [HistorySummary(item.source, "transient") for item in history.transient_sources]
    if history.project_sources:
        service = HistoryService(workspace)
        addresses = service.list_addresses(settings)
        for source in history.project_sources:
            is_approved = service.is_approved(source, addresses)
            usage: HistoryUsage = "project" if is_approved else "unapproved"
            summaries.append(HistorySummary(source, usage))
    return summaries


def retrieve_history(
    workspace: WorkspaceContext,
    history: DraftHistory,
    seed: Seed,
    summaries: Sequence[HistorySummary],
) -> list[HistoryComment]:
    """Return the comments that are relevant to the announcement. It blocks for seconds."""
    from swarmfish_tui.history.retrieval import retrieve_comments  # It loads NumPy.

    service = HistoryService(workspace)
    comments = [comment for item in history.loaded_sources for comment in item.comments]
    for summary in summaries:
        if summary.usage == "project":
            comments += service.read_comments(summary.source)
    # This catches a background passage that was stored earlier, or in another file format.
    private_text = collapse_whitespace(" ".join(document.text for document in seed.background))
    public_comments = [
        comment
        for comment in retrieve_comments(seed.text, remove_duplicates(comments))
        if len(comment.text) < _MIN_PRIVATE_EXCERPT_CHARACTERS or comment.text not in private_text
    ]
    return [
        comment.model_copy(update={"id": f"hist-{rank}"})
        for rank, comment in enumerate(public_comments, start=1)
    ]


def build_history_notices(
    summaries: Sequence[HistorySummary], retrieved_count: int, model: str
) -> list[Notice]:
    """Return a notice of what was retrieved, and a warning of the sources that were omitted."""
    notices = []
    sources = [item.source for item in summaries if item.usage != "unapproved"]
    if sources:
        total = format_count(sum(source.comment_count for source in sources), "comment")
        names = ", ".join(source.name for source in sources)
        notices.append(Notice(f"History: using {retrieved_count} of {total} from {names}."))
    if unapproved := [item.source for item in summaries if item.usage == "unapproved"]:
        names = ", ".join(source.name for source in unapproved)
        cli_hint = " ".join(f"--approve {source.id}" for source in unapproved)
        notices.append(
            Notice(
                f"History that is not approved for this provider was left out: {names}. "
                "Give it as history again to approve it.",
                "warning",
                cli_hint=f"Or run: swarmfish-tui history {cli_hint} --model {shlex.quote(model)}",
            )
        )
    return notices
