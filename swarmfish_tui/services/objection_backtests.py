"""Scoring the lists of objections against those that real announcements drew."""

import asyncio
import random
from functools import partial
from pathlib import Path

from swarmfish_tui.casting.pipeline import CASTING_ROLES
from swarmfish_tui.config.approvals import require_approval
from swarmfish_tui.config.layers import ConfigLayer, LayeredConfig, expand_dotted_keys
from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.events import Progress
from swarmfish_tui.domain.limits import MAX_ROUNDS
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.domain.recall import CaseRecall
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.history.readers import read_comments
from swarmfish_tui.objections.backtest.cases import ObjectionCase
from swarmfish_tui.objections.backtest.judge import JUDGE_ROLE
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.runtime.permissions import list_model_requests
from swarmfish_tui.runtime.roles import fill_role_models, resolve_role_specs
from swarmfish_tui.services.backtest_projects import create_backtest_client, open_backtest_project
from swarmfish_tui.services.objection_trials import ObjectionTrial
from swarmfish_tui.services.recall_scoring import RecallResult, compute_recall_score
from swarmfish_tui.storage.simulation_store import SimulationStore
from swarmfish_tui.util.concurrency import gather_with_limit
from swarmfish_tui.util.paths import is_inside_directory

_ARM_ROLES: tuple[Role, ...] = (*CASTING_ROLES, "simulation", "round_summary")


async def score_objection_lists(
    workspace: WorkspaceContext,
    cases: list[ObjectionCase],
    *,
    cases_directory: Path,
    limit: int | None,
    random_seed: int,
    rounds: int | None,
    judge: str | None,
) -> RecallResult:
    """Run every arm on `cases`. With `rounds` of 0 there is no rehearsal."""
    if rounds is not None and not 0 <= rounds <= MAX_ROUNDS:
        raise InputError(f"rounds must be from 0 to {MAX_ROUNDS:,}, not {rounds}.")
    if limit is not None:
        cases = random.Random(random_seed).sample(cases, len(cases))[:limit]
    histories = [await asyncio.to_thread(_read_history, case, cases_directory) for case in cases]
    keys = workspace.gateway.keys
    settings = workspace.build_settings()
    roles = _ARM_ROLES if judge else (*_ARM_ROLES, JUDGE_ROLE)
    require_approval(list_model_requests(settings, keys, roles))
    specs = resolve_role_specs(settings, keys)
    # The graph's memory and the public cost calls, and add nothing to the list.
    overrides = {
        "graph.update_after_each_round": False,
        "forecast.crowd_size": 0,
        "simulation.max_rounds": rounds or None,
        "models.objections": str(specs["objections"]),
        f"models.{JUDGE_ROLE}": judge,
    }
    layer = ConfigLayer.from_values("the backtest", expand_dotted_keys(overrides))
    settings = LayeredConfig(*settings.layers, layer)
    specs = resolve_role_specs(settings, keys)
    config = fill_role_models(settings.config, keys)
    round_count = config.simulation.max_rounds if rounds is None else rounds
    resume_key = compute_fingerprint(
        "objections",
        [str(specs[role]) for role in _ARM_ROLES],
        config.simulation.max_agents,
        config.small_model,
    )
    create_client = partial(create_backtest_client, workspace, config)
    client = create_client(SimulationStore(workspace.project_directory / "backtests"))
    await client.check_models((*_ARM_ROLES, JUDGE_ROLE))
    is_sequential = (await client.get_profile("objections")).is_sequential
    completed_count = 0

    async def run_case(trial: ObjectionTrial) -> CaseRecall:
        nonlocal completed_count
        result = await trial.run_arms()
        completed_count += 1
        workspace.events.emit(
            Progress("backtest", "Scoring the cases", completed_count, len(cases))
        )
        return result

    with open_backtest_project(workspace, resume_key) as repository:
        workspace.events.emit(Progress("backtest", "Scoring the cases", 0, len(cases)))
        trials = (
            ObjectionTrial(
                case=case,
                history=history,
                repository=repository,
                create_client=create_client,
                random_seed=random_seed,
                round_count=round_count,
            )
            for case, history in zip(cases, histories, strict=True)
        )
        concurrency = 1 if is_sequential else config.limits.provider_concurrency
        results = await gather_with_limit(map(run_case, trials), concurrency)
    score = compute_recall_score(
        results,
        model=specs["objections"].name,
        judge=specs[JUDGE_ROLE].name,
        round_count=round_count,
        credits=list(dict.fromkeys(case.credit for case in cases if case.credit)),
    )
    return RecallResult(score)


def _read_history(case: ObjectionCase, cases_directory: Path) -> list[HistoryComment]:
    if not case.history:
        return []
    path = cases_directory / case.history
    if not is_inside_directory(path, cases_directory, allow_hidden=False):
        raise InputError(f"The history of {case.id}, {case.history}, is not in {cases_directory}.")
    return read_comments([path])
