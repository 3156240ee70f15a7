"""Reading backtest cases, and scoring the forecast model against real poll results."""

import asyncio
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from swarmfish_tui.casting.pipeline import CASTING_ROLES
from swarmfish_tui.config.approvals import require_approval
from swarmfish_tui.config.layers import ConfigLayer, LayeredConfig
from swarmfish_tui.config.models import Config, ForecastSettings, Role
from swarmfish_tui.domain.calibration import MIN_BACKTEST_CASES, BacktestScore, ModelCalibration
from swarmfish_tui.domain.errors import CasesNotDownloadedError, InputError
from swarmfish_tui.domain.events import Progress
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.forecast.backtest import polis
from swarmfish_tui.forecast.backtest.cases import BacktestTopic, read_cases, sample_cases
from swarmfish_tui.forecast.backtest.runner import run_backtest
from swarmfish_tui.forecast.backtest.trial import TopicTrial
from swarmfish_tui.forecast.calibration import load_spec_calibration, save_backtest_score
from swarmfish_tui.forecast.markdown import format_backtest_markdown
from swarmfish_tui.forecast.public_view import calibration_to_json
from swarmfish_tui.objections.backtest.cases import ObjectionCase
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.runtime.permissions import list_model_requests
from swarmfish_tui.runtime.roles import fill_role_models, resolve_role_specs
from swarmfish_tui.services.backtest_projects import create_backtest_client, open_backtest_project
from swarmfish_tui.services.objection_backtests import score_objection_lists
from swarmfish_tui.services.recall_scoring import RecallResult
from swarmfish_tui.storage.simulation_store import SimulationStore

_BACKTEST_ROLES: tuple[Role, ...] = (*CASTING_ROLES, "simulation", "forecast")


@dataclass(frozen=True)
class BacktestResult:
    scores: list[BacktestScore]
    calibration: ModelCalibration
    record_path: Path | None
    """The file of the model's record, or None if there were too few cases to save one."""

    @property
    def markdown(self) -> str:
        if self.record_path:
            record_note = "Saved."
        else:
            record_note = f"No record is saved from fewer than {MIN_BACKTEST_CASES} cases."
        return format_backtest_markdown(self.scores, self.calibration, record_note)

    def to_json(self) -> dict[str, Any]:
        scores_by_form = {
            str(score.form): {**score.to_json(), "beats_guessing": score.beats_guessing}
            for score in self.scores
        }
        return {
            **calibration_to_json(self.calibration),
            **scores_by_form,
            "saved_to": self.record_path,
        }


async def run_backtest_cases(
    workspace: WorkspaceContext,
    cases: str | Path | None,
    *,
    limit: int | None,
    random_seed: int,
    download: bool,
    rounds: int | None = None,
    judge: str | None = None,
) -> BacktestResult | RecallResult:
    """Score a model on the file `cases`, or else on the Polis data."""
    if limit is not None and limit < 1:
        raise InputError(
            f"The case limit must be at least 1, not {limit}.", cli_hint="Check --limit."
        )
    if cases:
        cases_path = workspace.root / Path(cases).expanduser()
    else:
        cases_path = await _fetch_polis_cases(workspace, allow_download=download)
    all_cases = read_cases(cases_path)
    topics = [case for case in all_cases if not isinstance(case, ObjectionCase)]
    objection_cases = [case for case in all_cases if isinstance(case, ObjectionCase)]
    if topics and objection_cases:
        raise InputError(f"{cases_path} mixes cases of objections with polls or messages.")
    if objection_cases:
        return await score_objection_lists(
            workspace,
            objection_cases,
            cases_directory=cases_path.parent,
            limit=limit,
            random_seed=random_seed,
            rounds=rounds,
            judge=judge,
        )
    if rounds is not None or judge:
        raise InputError("A round count and a judge apply only to cases of objections.")
    sampled_topics = sample_cases(topics, limit, random_seed)
    return await _score_forecast_model(workspace, sampled_topics, random_seed)


async def _score_forecast_model(
    workspace: WorkspaceContext, topics: list[BacktestTopic], random_seed: int
) -> BacktestResult:
    """Score the forecast model on `topics`, and save its record."""
    settings = workspace.build_settings()
    keys = workspace.gateway.keys
    require_approval(list_model_requests(settings, keys, _BACKTEST_ROLES))
    specs = resolve_role_specs(settings, keys)
    forecast_spec = specs["forecast"]
    if len(forecast_spec.members) > 1:
        raise InputError("A record belongs to one model. Name one for the forecast role.")
    directory = workspace.project_directory / "backtests"
    config = fill_role_models(settings.config, keys)
    client = create_backtest_client(workspace, config, SimulationStore(directory))
    await client.check_models(_BACKTEST_ROLES)
    profile = await client.get_profile("simulation")
    config = _build_backtest_config(config, profile.limits.backtest_agent_count)
    # The key of a stored backtest has no `objections` role.
    model_names = [specs[role].name for role in _BACKTEST_ROLES if role != "objections"]
    resume_key = compute_fingerprint(model_names, config.forecast.max_segments, config.small_model)
    create_client = partial(create_backtest_client, workspace, config)
    with open_backtest_project(workspace, resume_key) as repository:
        scores = await run_backtest(
            topics,
            create_trial=partial(TopicTrial, repository, create_client, random_seed=random_seed),
            random_seed=random_seed,
            # A local model is fastest on one topic at a time, whose prompt stays cached.
            concurrency=1 if forecast_spec.is_free else config.limits.provider_concurrency,
            emit=workspace.events.emit,
        )
    record_paths = [save_backtest_score(forecast_spec.name, score) for score in scores]
    return BacktestResult(
        scores=scores,
        calibration=load_spec_calibration(forecast_spec),
        record_path=next(filter(None, record_paths), None),
    )


async def _fetch_polis_cases(workspace: WorkspaceContext, *, allow_download: bool) -> Path:
    """Return the path of the cached Polis cases, downloading them if necessary."""
    if not polis.get_cases_path().exists():
        if not allow_download:
            raise CasesNotDownloadedError(polis.get_source_url())
        workspace.events.emit(Progress("backtest", "Downloading the Polis open data"))
        await asyncio.to_thread(polis.download_cases)
    return polis.get_cases_path()


def _build_backtest_config(config: Config, agent_count: int) -> Config:
    """Return `config` with the fixed cast and crowd sizes that make records comparable."""
    sizes = {"min_agents": agent_count, "max_agents": agent_count, "max_rounds": 1}
    layer = ConfigLayer("the backtest", {"simulation": sizes})
    crowd_size = ForecastSettings().crowd_size
    return config.model_copy(
        update={
            "simulation": LayeredConfig(layer).config.simulation,
            "forecast": config.forecast.model_copy(update={"crowd_size": crowd_size}),
            "interventions": config.interventions.model_copy(update={"enabled": True}),
        }
    )
