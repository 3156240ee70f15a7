"""Loading, approving and running studies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from swarmfish_tui.config.approvals import ApprovalRequest, require_approval
from swarmfish_tui.config.paths import SCENARIOS_DIRECTORY
from swarmfish_tui.config.scenarios import find_example_paths
from swarmfish_tui.config.yaml_files import read_yaml, validate_model
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.scenario import Source
from swarmfish_tui.forecast.charts import render_poll
from swarmfish_tui.research.render import render_text
from swarmfish_tui.runtime.context import SimulationContext, WorkspaceContext
from swarmfish_tui.runtime.plugins import register_providers
from swarmfish_tui.services.branches import BranchService
from swarmfish_tui.services.comparisons import compare_simulations
from swarmfish_tui.services.creation import create_simulation, read_draft
from swarmfish_tui.services.ensembles import run_ensemble
from swarmfish_tui.services.execution import run_simulation
from swarmfish_tui.services.inputs import SeedInput
from swarmfish_tui.services.public import PublicService
from swarmfish_tui.services.reports import ReportService
from swarmfish_tui.services.research import ResearchService
from swarmfish_tui.services.results import Result
from swarmfish_tui.services.teams import TeamFile
from swarmfish_tui.storage.files import read_text, write_atomically
from swarmfish_tui.storage.simulation_store import SimulationStore
from swarmfish_tui.study.models import Stage, Study
from swarmfish_tui.study.runner import StudyRunner, validate_input_templates
from swarmfish_tui.study.state import StageOutcome, StudyState, StudyStateStore
from swarmfish_tui.util.paths import is_inside_directory
from swarmfish_tui.util.text import escape_markdown

_BUNDLED_STUDIES_DIRECTORY = SCENARIOS_DIRECTORY / "studies"
_DEFAULT_ENSEMBLE_RUNS = 5
_MARKDOWN_STAGE_KINDS = ("ensemble", "compare", "report")
_POLL_WIDTH = 80
_RESUME_KEY_LENGTH = 8


@dataclass(frozen=True, kw_only=True)
class StudyResult(Result):
    """A finished study. `content` is its summary, saved at `path`. The cost is this call's."""

    path: Path
    stages: dict[str, StageOutcome]


@dataclass(frozen=True)
class LoadedStudy:
    study: Study
    path: Path | None
    """None for a study built in code, which is trusted."""
    directory: Path
    """The base of its relative paths, and the working directory of its commands."""

    def resolve_team(self, stage: Stage) -> str | Path | None:
        """Return the stage's team: a file beside the study, or else a team's name."""
        team_path = self.directory / (stage.team or "")
        return team_path if team_path.is_file() else stage.team


class StudyService:
    def __init__(self, workspace: WorkspaceContext) -> None:
        self._workspace = workspace

    def load_study(
        self, study: LoadedStudy | Study | str | Path, *inputs: SeedInput
    ) -> LoadedStudy:
        """Read a study's file, or a bundled study by name. `inputs` replace its own input."""
        if isinstance(study, LoadedStudy):
            loaded = study
        elif isinstance(study, Study):
            loaded = LoadedStudy(study, None, self._workspace.root)
        else:
            path = self._workspace.root / Path(study).expanduser()
            bundled_path = _BUNDLED_STUDIES_DIRECTORY / f"{study}.yaml"
            if bundled_path.is_file() and not path.is_file():
                path = bundled_path
            definition = validate_model(Study, read_yaml(path, has_prose=True), str(path))
            loaded = LoadedStudy(definition, path, path.parent)
        if not inputs:
            return loaded
        text = read_draft(self._workspace, inputs).seed.text
        return replace(loaded, study=loaded.study.model_copy(update={"input": text}))

    def find_approval_requests(self, file: str) -> list[ApprovalRequest] | None:
        """Return the requests of a study or team file, or None if `file` is neither."""
        path = self._workspace.root / Path(file).expanduser()
        keys = {"agents"} if path.suffix.lower() == ".md" else read_yaml(path).keys()
        if "stages" in keys:
            return self._list_study_requests(self.load_study(path))
        if "agents" in keys:
            return self._list_team_requests(path)
        return None

    async def run(
        self, study: LoadedStudy | Study | str | Path, *inputs: SeedInput, fresh: bool = False
    ) -> StudyResult:
        """Run `study`. Unless `fresh` is true, resume an earlier run with the same input."""
        workspace = self._workspace
        loaded = self.load_study(study, *inputs)
        initial_spend = workspace.spent.model_copy()
        register_providers()  # Commands run without the key variables of plugins' providers.
        validate_input_templates(loaded.study, str(loaded.path or "The study"))
        require_approval(self._list_study_requests(loaded))
        directory = self._create_directory(loaded.study)
        summary_path = directory / "study.md"
        with SimulationStore(directory).acquire_run_lock():
            store = StudyStateStore(directory)
            if fresh:
                store.state = StudyState()
            runner = StudyRunner(
                loaded.study,
                store=store,
                execute_stage=_StageExecutor(workspace, loaded, store).execute_stage,
                directory=loaded.directory,
                emit=workspace.events.emit,
            )
            await runner.run_stages()
            summary = _format_summary(loaded.study, store.state)
            write_atomically(summary_path, summary)
        result = Result.from_spend(summary, before=initial_spend, after=workspace.spent)
        return StudyResult(**vars(result), path=summary_path, stages=store.state.stages)

    def _create_directory(self, study: Study) -> Path:
        # The key omits the transforms and `max_jumps`, so that editing them does not restart.
        stages = {
            name: stage.model_dump(exclude={"before", "after"})
            for name, stage in study.stages.items()
        }
        resume_key = compute_fingerprint(study.input, stages)[:_RESUME_KEY_LENGTH]
        directory = self._workspace.project_directory / "studies" / f"study-{resume_key}"
        gitignore_path = directory.parent / ".gitignore"
        if not gitignore_path.exists():
            write_atomically(gitignore_path, "*\n")
        directory.mkdir(exist_ok=True)
        return directory

    def _list_team_requests(self, team: str | Path | None) -> list[ApprovalRequest]:
        workspace = self._workspace
        team_file = TeamFile.from_name(team, workspace)
        return team_file.list_approval_requests(workspace, workspace.build_settings())

    def _list_study_requests(self, loaded: LoadedStudy) -> list[ApprovalRequest]:
        requests = []
        for stage in loaded.study.stages.values():
            if stage.do in ("team", "report"):
                requests += self._list_team_requests(loaded.resolve_team(stage))
        if loaded.path:
            for stage in loaded.study.stages.values():
                for text in _describe_privileged_actions(stage, loaded.directory):
                    requests.append(ApprovalRequest(str(loaded.path), text))
        return requests


class _StageExecutor:
    """Calls the service that does the work of each kind of stage."""

    def __init__(
        self, workspace: WorkspaceContext, loaded: LoadedStudy, store: StudyStateStore
    ) -> None:
        self._workspace = workspace
        self._loaded = loaded
        self._store = store

    async def execute_stage(self, stage: Stage, outcome: StageOutcome) -> str:
        text = outcome.input or ""
        if stage.do == "research":
            paths = [self._loaded.directory / name for name in stage.paths]
            return render_text(await ResearchService(self._workspace).ask(text, paths))
        if stage.do == "simulate":
            return await self._run_simulation(stage, outcome)
        subjects = [self._open_stage_simulation(name) for name in stage.subject_names]
        simulation = subjects[0]
        outcome.sim_id = simulation.id
        match stage.do:
            case "fork":
                at = simulation.world.last_round if stage.at is None else stage.at
                event = text if "input" in stage.model_fields_set or stage.before else None
                fork = await BranchService(simulation).fork(at, event, runs=stage.runs or 1)
                outcome.sim_id = fork.id
                return _format_headlines(fork)
            case "poll":
                poll = await PublicService(simulation).poll(text, stage.options)
                return "\n".join(line.plain for line in render_poll(poll, _POLL_WIDTH))
            case "ensemble":
                result = await run_ensemble(simulation, stage.runs or _DEFAULT_ENSEMBLE_RUNS)
                return read_text(result.path)
            case "compare":
                sim_ids = [subject.id for subject in subjects]
                return compare_simulations(self._workspace, sim_ids).markdown
            case "report":
                return await ReportService(simulation).write(team=self._loaded.resolve_team(stage))
            case "team":
                return await ReportService(simulation).run_task(
                    text, self._loaded.resolve_team(stage)
                )

    def _open_stage_simulation(self, name: str) -> SimulationContext:
        sim_id = self._store.state.stages[name].sim_id
        if not sim_id:
            raise InputError(f"The stage {name} was skipped, so it has no simulation.")
        return self._workspace.open_simulation(sim_id)

    async def _run_simulation(self, stage: Stage, outcome: StageOutcome) -> str:
        if outcome.sim_id:
            simulation = self._workspace.open_simulation(outcome.sim_id)
        else:
            simulation = await self._create_simulation(stage, outcome.input or "")
        outcome.sim_id = simulation.id
        self._store.save_state()
        await run_simulation(simulation, stage.rounds)
        return _format_headlines(simulation)

    async def _create_simulation(self, stage: Stage, announcement: str) -> SimulationContext:
        if not stage.scenario and not announcement:
            raise InputError("A simulate stage has no announcement. Give the study an input.")
        if stage.same_cast_as:
            parent = self._open_stage_simulation(stage.same_cast_as)
            return BranchService(parent).create_variant("Rewritten", announcement)
        source: SeedInput
        if stage.scenario:
            source = find_example_paths().get(
                stage.scenario, self._loaded.directory / stage.scenario
            )
        else:
            source = Source(content=announcement)
        draft = read_draft(
            self._workspace,
            [source],
            question=stage.question,
            agents=stage.agents,
            rounds=stage.rounds,
        )
        return await create_simulation(self._workspace, draft)


def _describe_privileged_actions(stage: Stage, directory: Path) -> Iterator[str]:
    """Yield the stage's approval texts. Stored approvals are keyed by this exact wording."""
    for transform in (stage.before, stage.after):
        if isinstance(transform, str):
            yield f"run `{transform}`"
    file_names = [*stage.paths, stage.scenario] if stage.scenario else stage.paths
    for name in file_names:
        path = (directory / name).resolve()
        if not is_inside_directory(path, directory):
            yield f"read {path}, which is outside its folder"


def _format_headlines(simulation: SimulationContext) -> str:
    return "\n".join(
        f"Round {summary.round}: {summary.headline}. {' '.join(summary.key_events)}"
        for summary in simulation.world.summaries.values()
    )


def _format_summary(study: Study, state: StudyState) -> str:
    """Return a Markdown document with one section for each stage's output."""
    sections = [f"# {escape_markdown(study.name or 'Study')}"]
    for name in study.sort_stages():
        outcome = state.stages[name]
        stage = study.stages[name]
        if outcome.skipped:
            body = "Skipped."
        elif stage.do in _MARKDOWN_STAGE_KINDS and not stage.after:
            body = f"\n{outcome.text}".replace("\n#", "\n###").strip()
        else:
            body = "\n\n".join(escape_markdown(line) for line in outcome.text.splitlines() if line)
        sim_label = f"({outcome.sim_id})" if outcome.sim_id else ""
        sections.append(f"## {escape_markdown(name)} {sim_label}\n\n{body}")
    return "\n\n".join(sections) + "\n"
