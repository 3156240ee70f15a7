"""Researching a question, and adding a researched brief to a simulation's input."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Unpack

from swarmfish_tui.config.approvals import require_approval
from swarmfish_tui.config.layers import ConfigLayer, LayeredConfig, expand_dotted_keys
from swarmfish_tui.config.models import MAX_WORKERS, Config, Role
from swarmfish_tui.documents.corpus import Corpus, read_corpus
from swarmfish_tui.documents.roots import AllowedRoots
from swarmfish_tui.domain.errors import InputError, ModelUnusableError, StoppedEarly
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.research import ResearchResult
from swarmfish_tui.domain.research_options import ResearchOptions, build_research_settings
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.spend import Spend
from swarmfish_tui.llm.budget import BudgetAccount
from swarmfish_tui.llm.spec import parse_spec
from swarmfish_tui.research.brief import build_brief
from swarmfish_tui.research.context import ResearchContext
from swarmfish_tui.research.render import render_footer, render_text
from swarmfish_tui.research.runner import run_research
from swarmfish_tui.research.strategies import select_reading_strategy
from swarmfish_tui.runtime.caps import compute_default_caps
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.runtime.permissions import (
    list_model_requests,
    list_run_requests,
    list_web_search_requests,
)
from swarmfish_tui.runtime.roles import fill_role_models
from swarmfish_tui.runtime.validation import validate_user_line
from swarmfish_tui.services.drafts import Draft
from swarmfish_tui.services.workload import ResearchScope
from swarmfish_tui.storage.files import reject_symlink, write_atomically, write_json
from swarmfish_tui.storage.journal import Journal
from swarmfish_tui.util.text import collapse_whitespace, format_count, truncate_text

RESEARCH_ROLES: tuple[Role, ...] = ("research_planner", "research_worker", "research_synthesis")
_MAX_TOPIC_LENGTH = 1_500
_ANSWER_FILE_NAME = "answer.txt"
_RESULT_FILE_NAME = "result.json"


class ResearchService:
    """Research in one workspace. With `roots`, only files inside them are readable."""

    def __init__(self, workspace: WorkspaceContext, roots: AllowedRoots | None = None) -> None:
        self._workspace = workspace
        self._roots = roots
        self.path = workspace.project_directory / "research"

    async def ask(
        self,
        question: str,
        paths: Sequence[str | Path] = (),
        *,
        angles: Sequence[str] = (),
        model: str | None = None,
        **options: Unpack[ResearchOptions],
    ) -> ResearchResult:
        """Research the files under `paths` or, without any, the web.

        Repeating a request that stopped early resumes it, without repeating any billed call.
        """
        settings = _apply_options(self._workspace.build_settings(), options, model)
        question = validate_user_line(question, "question")
        angles = [validate_user_line(angle, "angle") for angle in dict.fromkeys(angles)]
        if len(angles) > MAX_WORKERS:
            raise InputError(
                f"Give at most {MAX_WORKERS} angles, not {len(angles)}; each takes a worker."
            )
        context = self._create_context(settings, question=question, paths=paths, angles=angles)
        return await self._run_and_save(context, paths=paths, angles=angles)

    async def ground(
        self, draft: Draft, paths: Sequence[str | Path] = (), searxng_url: str | None = None
    ) -> Draft:
        """Return `draft` with a sourced brief on its topic added to the announcement."""
        workspace = self._workspace
        prompt = workspace.templates.render_text(
            "research/brief.md",
            topic=truncate_text(collapse_whitespace(draft.seed.text), _MAX_TOPIC_LENGTH),
            asked=draft.scenario.prediction_question,
        )
        question, *default_angles = prompt.split("\n\n")
        require_approval(list_run_requests(draft.settings, workspace.gateway.keys))
        context = self._create_context(
            _apply_options(draft.settings, {"searxng_url": searxng_url}),
            question=collapse_whitespace(question),
            paths=paths,
            angles=(),
        )
        context.is_for_brief = True
        client = context.llm
        # Research counts toward the simulation's cap, across every resume.
        caps = compute_default_caps(draft.settings.config.limits, Spend())
        client.account = BudgetAccount(
            get_caps=lambda: caps, get_spend=lambda: client.journal.total_spend
        )
        await client.check_models(client.config.models)
        strategy = select_reading_strategy(await client.get_profile("research_worker"))
        angles = strategy.select_brief_angles(default_angles)
        result = await self._run_and_save(context, paths=paths, angles=angles, draft=draft)
        brief = build_brief(result)
        if not brief:
            raise StoppedEarly(
                "Research found nothing with a source on this topic, so no simulation was created. "
                "Reword the topic, or continue without research. "
                f"See {context.directory / _ANSWER_FILE_NAME}."
            )
        client.emit(
            Notice(f"The brief has {format_count(len(brief), 'part')}: {render_footer(result)}")
        )
        seed = replace(draft.seed, announcement=[*draft.seed.announcement, *brief])
        return replace(draft, seed=seed, research_entries=tuple(client.journal.read_entries()))

    def measure_scope(
        self, draft: Draft, paths: Sequence[str | Path], searxng_url: str | None
    ) -> ResearchScope:
        """Return what `ground` would read, for an estimate."""
        files = self._read_corpus(paths, draft).files if paths else []
        return ResearchScope(
            corpus_characters=sum(len(line) + 1 for file in files for line in file.lines),
            uses_searxng=bool(searxng_url or draft.settings.config.research.searxng_url),
        )

    def _read_corpus(self, paths: Sequence[str | Path], draft: Draft | None) -> Corpus:
        return read_corpus(
            paths,
            self._workspace.root,
            self._roots,
            private_paths=draft.background_paths if draft else (),
            private_texts=[document.text for document in draft.seed.background] if draft else (),
        )

    def _create_context(
        self,
        settings: LayeredConfig,
        *,
        question: str,
        paths: Sequence[str | Path],
        angles: Sequence[str],
    ) -> ResearchContext:
        """Check the approvals, select the models, and open the request's journal."""
        keys = self._workspace.gateway.keys
        requests = list_model_requests(settings, keys, RESEARCH_ROLES)
        if not paths:
            requests += list_web_search_requests(settings)
        require_approval(requests)
        config = fill_role_models(settings.config, keys)
        notes = self._remove_unsuitable_models(config, reads_files=bool(paths))
        language = config.language or ""
        resume_key = compute_fingerprint(
            (question, [*map(str, paths)], [*angles], language, config.research.model_dump()),
            [config.models[role] for role in RESEARCH_ROLES],
        )
        directory = self._find_unfinished_directory(resume_key)
        client = self._workspace.create_llm_client(config, Journal(directory / "journal.jsonl"))
        client.is_english = lambda: question.isascii() and language.lower() in ("", "english")
        context = ResearchContext(
            llm=client, directory=directory, question=question, language=language
        )
        for note in notes:
            context.add_note(note)
        return context

    def _find_unfinished_directory(self, resume_key: str) -> Path:
        directories = (self.path / f"res-{resume_key}-{index}" for index in count(1))
        return next(path for path in directories if not (path / _RESULT_FILE_NAME).exists())

    def _remove_unsuitable_models(self, config: Config, *, reads_files: bool) -> list[str]:
        """Reduce each pool in `config` to its suitable members. Return a note on each removal."""
        gateway = self._workspace.gateway
        notes = []
        for role in RESEARCH_ROLES:
            spec = gateway.filter_permitted_members(parse_spec(config.models[role], gateway.keys))
            if reads_files:
                suitable = spec.filter_members(
                    lambda member: not member.provider_info.always_online
                )
                reason = "cannot have its web access turned off, so it is never given files"
                remedy = "Name another model."
                cli_hint = ""
            elif role == "research_worker" and not config.research.searxng_url:
                suitable = spec.filter_members(lambda member: member.searches_web)
                reason = "has no web search of its own"
                remedy = (
                    "Give the address of a SearXNG instance (the setting research.searxng_url), "
                    "research files instead, or use a model from Anthropic, OpenAI or OpenRouter."
                )
                cli_hint = "Pass --searxng URL, --path or --model."
            else:
                continue
            if suitable is None:
                raise ModelUnusableError(f"{spec.name} {reason}. {remedy}", cli_hint=cli_hint)
            for member in spec.members:
                if member not in suitable.members:
                    notes.append(f"{member.name} {reason}; left out.")
            config.models[role] = str(suitable)
        return list(dict.fromkeys(notes))

    async def _run_and_save(
        self,
        context: ResearchContext,
        *,
        paths: Sequence[str | Path],
        angles: Sequence[str],
        draft: Draft | None = None,
    ) -> ResearchResult:
        corpus = None
        if paths:
            context.emit_progress("Reading the files")
            corpus = await asyncio.to_thread(self._read_corpus, paths, draft)
            if corpus.skip_summary:
                context.notes.append(corpus.skip_summary)
        await context.llm.check_models(RESEARCH_ROLES)
        reject_symlink(self.path)
        reject_symlink(context.directory)
        # The results quote the user's files, so they must stay out of version control.
        write_atomically(context.directory / ".gitignore", "*\n")
        result = await run_research(context, corpus, angles)
        write_atomically(context.directory / _ANSWER_FILE_NAME, render_text(result))
        write_json(context.directory / _RESULT_FILE_NAME, result)
        return result


def _apply_options(
    settings: LayeredConfig, options: Mapping[str, Any], model: str | None = None
) -> LayeredConfig:
    values = expand_dotted_keys(build_research_settings(options, model))
    return LayeredConfig(*settings.layers, ConfigLayer.from_values("the options", values))
