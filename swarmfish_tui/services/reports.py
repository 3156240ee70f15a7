"""The report and follow-up questions.

The writer and the team are imported on use, because reading or exporting a report needs neither.
"""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from swarmfish_tui.domain.errors import InputError, SwarmfishError
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.forecast.public_view import build_public_view
from swarmfish_tui.report.editions import ReportEditionStore
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.roles import resolve_role_specs
from swarmfish_tui.runtime.validation import validate_user_text
from swarmfish_tui.services.hooks import build_hooks
from swarmfish_tui.services.lessons import LessonService
from swarmfish_tui.services.objections import ObjectionService
from swarmfish_tui.services.stored_report import REPORT_LOCK_NAME, refresh_stored_report
from swarmfish_tui.storage.files import read_text
from swarmfish_tui.util.text import strip_controls

if TYPE_CHECKING:
    from swarmfish_tui.engine.context import EngineContext
    from swarmfish_tui.team.runtime import TeamRuntime


class ReportService:
    """The report, in Markdown. A citation is a plain token, such as `[act-3-2]` or `[seed-4]`."""

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation
        self._editions = ReportEditionStore(simulation.store)

    @property
    def path(self) -> Path:
        """The path of `report.md`."""
        return self._simulation.store.report_path

    @property
    def is_stale(self) -> bool:
        """Whether rounds have run, or another report was started, since it was written."""
        edition = self._editions.load_edition()
        is_current = edition.complete and edition.rounds == self._simulation.world.last_round
        return self.path.exists() and edition.number > 0 and not is_current

    def read(self) -> str | None:
        """Return the stored report with the current objection list, or None."""
        return refresh_stored_report(self._simulation, save=False) if self.path.exists() else None

    async def write(self, fresh: bool = False, team: str | Path | None = None) -> str:
        """Write or resume the report. Unless `fresh`, up-to-date prose is reused."""
        from swarmfish_tui.report.writer import write_report

        simulation = self._simulation
        lessons = LessonService(simulation.workspace)
        self._require_rounds()
        specs = resolve_role_specs(simulation.settings, simulation.workspace.gateway.keys)
        model = specs["report"].name
        settings_key = self._compute_settings_key(team)
        if not fresh and self._is_up_to_date(settings_key, model) and (report := self.read()):
            if simulation.is_recorded or report == strip_controls(read_text(self.path)):
                return report
            with simulation.store.acquire_run_lock(REPORT_LOCK_NAME):
                return refresh_stored_report(simulation, save=True)
        with simulation.store.acquire_run_lock(REPORT_LOCK_NAME), self._refresh_on_failure():
            async with self._start_team(team) as (engine, team_runtime):
                edition = self._editions.begin_edition(
                    round_count=simulation.world.last_round,
                    settings_key=settings_key,
                    model=model,
                    fresh=fresh,
                )
                if edition.lessons is None:
                    edition.lessons = lessons.recall_lessons(simulation, engine.team_specs)
                    self._editions.save_edition(edition)
                await write_report(engine, team_runtime, edition)
            # The user can edit the list while the prose is being written.
            report = refresh_stored_report(simulation, save=True)
        if edition.faults is not None:
            lessons.record_review(
                simulation, list(edition.lessons), edition.faults, team_specs=engine.team_specs
            )
        return report

    async def ask(
        self, question: str, team: str | Path | None = None, earlier: Sequence[tuple[str, str]] = ()
    ) -> str:
        """Answer with the report's tools and checks. `earlier` holds (question, answer) pairs."""
        from swarmfish_tui.report.writer import answer_question

        question = validate_user_text(question, "question")
        question = await build_hooks(self._simulation).run_hooks("question", question)
        async with self._start_team(team, is_private=True) as (engine, team_runtime):
            return await answer_question(engine, team_runtime, question, history=earlier)

    async def run_task(self, task: str, team: str | Path | None = None) -> str:
        """Give a team any task about the run, such as a rewrite. Its answer is not checked."""
        from swarmfish_tui.report.writer import run_team_task

        async with self._start_team(team) as (engine, team_runtime):
            key = compute_fingerprint(task, team_runtime.team, self._simulation.world.last_round)
            return await run_team_task(
                engine, team_runtime, strip_controls(task), step=f"task/{key}"
            )

    @contextmanager
    def _refresh_on_failure(self) -> Iterator[None]:
        """Apply to the previous report, if writing fails, the list edits that the lock deferred."""
        try:
            yield
        except BaseException:
            if self.path.exists():
                with suppress(SwarmfishError):  # The original error is the one to report.
                    refresh_stored_report(self._simulation, save=True)
            raise

    def _compute_settings_key(self, team: str | Path | None) -> str:
        """Return a hash of the settings whose change makes a report outdated."""
        from swarmfish_tui.services.teams import TeamFile

        config = self._simulation.config
        team_file = TeamFile.from_name(team, self._simulation.workspace)
        key = compute_fingerprint(config.report.model_dump(), config.language, team_file.identity)
        # A backtest changes which figures about the public the report may state.
        if public_view := build_public_view(self._simulation.world):
            return compute_fingerprint(key, public_view.calibration)
        return key

    def _is_up_to_date(self, settings_key: str, model: str) -> bool:
        edition = self._editions.load_edition()
        if self._simulation.workspace.flags.get_value("models.report") and edition.model != model:
            return False
        return (
            edition.complete
            and edition.rounds == self._simulation.world.last_round
            and edition.settings == settings_key
        )

    @asynccontextmanager
    async def _start_team(
        self, team: str | Path | None, *, is_private: bool = False
    ) -> AsyncIterator[tuple[EngineContext, TeamRuntime]]:
        from swarmfish_tui.report.writer import list_required_roles
        from swarmfish_tui.services.teams import TeamFile
        from swarmfish_tui.team.runtime import collect_specs

        simulation = self._simulation
        team_file = TeamFile.from_name(team, simulation.workspace)
        self._require_rounds()
        ObjectionService(simulation).read()  # Another process may have edited the list.
        async with (
            simulation.use_engine(*list_required_roles(simulation.config)) as engine,
            team_file.start_team(simulation, engine, is_private=is_private) as team_runtime,
        ):
            yield replace(engine, team_specs=collect_specs(team_runtime.clients)), team_runtime

    def _require_rounds(self) -> None:
        self._simulation.world.require_all_rounds()
        if not self._simulation.world.rounds:
            raise InputError(
                f"{self._simulation.id} has no rounds yet.",
                cli_hint="Play some with `swarmfish-tui run`.",
            )
