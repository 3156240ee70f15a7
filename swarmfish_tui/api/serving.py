"""The restrictions on a workspace that serves callers other than its user."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.api.workspace import Workspace
from swarmfish_tui.config.approvals import require_approval
from swarmfish_tui.config.scenarios import find_example_paths
from swarmfish_tui.documents.roots import AllowedRoots
from swarmfish_tui.domain.errors import AmbiguousColumnError, InputError
from swarmfish_tui.domain.research import ResearchResult
from swarmfish_tui.domain.research_options import ResearchOptions
from swarmfish_tui.domain.scenario import Scenario, Source
from swarmfish_tui.research.render import render_text as render_research_text
from swarmfish_tui.runtime.permissions import list_model_requests, require_offered_model
from swarmfish_tui.services.drafts import Draft
from swarmfish_tui.services.research import ResearchService

__all__ = ["RestrictedWorkspace", "render_research_text"]


class RestrictedWorkspace:
    """The operations in which a caller names a file or a model.

    Creating one fixes the caps of `workspace`. If `remote` is true or any `roots` are given, only
    files inside `roots` are readable.
    """

    def __init__(self, workspace: Workspace, *, remote: bool, roots: Sequence[str | Path]) -> None:
        self._workspace = workspace
        self._roots = AllowedRoots(roots) if remote or roots else None
        runtime = workspace.runtime
        self._runtime = runtime
        self._research = ResearchService(runtime, self._roots)
        runtime.gateway.serves_remote_callers = remote
        require_approval(list_model_requests(runtime.build_settings(), runtime.gateway.keys))
        # As flags, the caps override any scenario or simulation that a caller names.
        caps = workspace.config.limits.model_dump(include={"max_cost", "max_unpriced_tokens"})
        workspace.configure({f"limits.{name}": value for name, value in caps.items()})
        # A caller's choice of model must persist, and a local simulation must stay local.
        runtime.keep_stored_models()

    def _require_offered_models(self, *models: str | None) -> None:
        """Raise InputError if a caller may not choose one of `models`."""
        for model in filter(None, models):
            require_offered_model(model, self._runtime.build_settings(), self._runtime.gateway.keys)

    def prepare_research(
        self,
        question: str,
        paths: Sequence[str],
        *,
        angles: Sequence[str],
        model: str | None,
        **options: Unpack[ResearchOptions],
    ) -> Callable[[], Awaitable[ResearchResult]]:
        """Check the models now, and return the function that does the research."""
        self._require_offered_models(
            model,
            options.get("planner_model"),
            options.get("worker_model"),
            options.get("synthesis_model"),
        )
        return partial(self._research.ask, question, paths, angles=angles, model=model, **options)

    async def read_draft(
        self,
        *,
        announcement: str,
        documents: Sequence[str],
        scenario: str,
        history: Sequence[str],
        model: str | None,
        **options: Any,
    ) -> Draft:
        """Read a caller's input in a thread. `options` are those of `Workspace.draft`."""
        self._require_offered_models(model)
        if bool(scenario) == bool(announcement.strip() or documents):
            raise InputError("Give an announcement or documents, or else a scenario.")
        source: Path | Scenario
        if scenario:
            source = self._find_scenario(scenario)
        else:
            source = self._build_scenario(announcement, documents)
        try:
            return await asyncio.to_thread(
                self._workspace.draft,
                source,
                model=model,
                history=self._resolve_paths(history, "history"),
                # The project's history was read from files that can be outside the roots.
                use_project_history=self._roots is None,
                **options,
            )
        except AmbiguousColumnError as error:
            raise InputError(f"{error} Set history_column to one of them.") from error

    async def create_simulation(
        self, draft: Draft, *, research: bool, research_paths: Sequence[str]
    ) -> Simulation:
        if research or research_paths:
            draft = await self._research.ground(draft, research_paths)
        return await self._workspace.create(draft)

    def _find_scenario(self, name: str) -> Path:
        example_paths = find_example_paths()
        if name in example_paths:
            return example_paths[name]
        if self._roots:  # A scenario file can name further files and URLs.
            raise InputError(f"This server runs only these scenarios: {', '.join(example_paths)}.")
        return Path(name)

    def _build_scenario(self, announcement: str, documents: Sequence[str]) -> Scenario:
        # The announcement is always text, even if it looks like a path or a URL.
        sources = [Source(content=announcement)] if announcement.strip() else []
        for path in self._resolve_paths(documents, "documents"):
            sources.append(Source(type="file", path=str(path)))
        return Scenario(seed=[*sources])

    def _resolve_paths(self, paths: Sequence[str], parameter: str) -> list[Path]:
        if not all(path.strip() for path in paths):
            raise InputError(f"A path in {parameter} is empty.")
        return [self._roots.resolve_path(path) if self._roots else Path(path) for path in paths]
