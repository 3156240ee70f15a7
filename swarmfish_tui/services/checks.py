"""The free checks of whether a simulation can run on this machine, with a fix for each failure."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import psutil

from swarmfish_tui.config.approvals import filter_unapproved
from swarmfish_tui.config.models import ROLES
from swarmfish_tui.domain.errors import DownloadRequiredError, SwarmfishError
from swarmfish_tui.llm.providers.local import weights
from swarmfish_tui.llm.spec import ModelSpec, parse_spec
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.runtime.permissions import list_model_requests, list_web_search_requests
from swarmfish_tui.runtime.roles import resolve_role_specs
from swarmfish_tui.services.diagnosis import Diagnosis, format_bug_report

_STARTER_MODEL_GB = 3.7
_MIN_CONTEXT_TOKENS = 3_000
_RECOMMENDED_CONTEXT_TOKENS = 8_000


@dataclass(frozen=True)
class CheckResult:
    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str
    fix: str = ""
    model: str = ""
    """The model spec, on the row that states whether that model is usable."""


@dataclass(frozen=True)
class CheckReport:
    checks: list[CheckResult]
    """The free checks, then one row for each test call."""
    diagnosis: CheckResult
    """A row whose `detail` is the text for a bug report."""

    @property
    def has_failure(self) -> bool:
        return any(check.state == "failed" for check in self.checks)


def build_check_report(
    checks: Sequence[CheckResult], diagnoses: Sequence[Diagnosis]
) -> CheckReport:
    call_results = [
        CheckResult(
            "Test call",
            "failed" if diagnosis.error else "ok",
            f"{diagnosis.model} {diagnosis.format_result()}",
        )
        for diagnosis in diagnoses
        if diagnosis.was_called
    ]
    return CheckReport(
        checks=[*checks, *call_results],
        diagnosis=CheckResult("Diagnosis", "ok", format_bug_report(diagnoses)),
    )


async def run_checks(workspace: WorkspaceContext) -> list[CheckResult]:
    """Check the directory, the engine, the memory and, if they are approved, the models."""
    settings = workspace.build_settings()
    keys = workspace.gateway.keys
    roles_by_spec: dict[ModelSpec, list[str]] = defaultdict(list)
    for role, spec in resolve_role_specs(settings, keys).items():
        for member in spec.members:
            roles_by_spec[member].append(role)
    uses_local_model = any(spec.is_local for spec in roles_by_spec)
    checks = [
        _check_directory(workspace),
        await _check_engine(is_required=uses_local_model),
        _check_memory(is_required=uses_local_model),
    ]
    requests = list_model_requests(settings, keys) + list_web_search_requests(settings)
    if pending_requests := filter_unapproved(requests):
        detail = "; ".join(map(str, pending_requests))
        fix = "Run `swarmfish-tui config --approve`."
        return [*checks, CheckResult("Approval", "failed", detail, fix=fix)]
    if uses_local_model and not keys.get_key(parse_spec("haiku")):
        fix = "For far better simulations, set ANTHROPIC_API_KEY or name a model with --model."
        checks.append(
            CheckResult("API key", "ok", "None is needed for the embedded model.", fix=fix)
        )
    for spec, roles in roles_by_spec.items():
        checks += await _check_model(workspace, spec, roles)
    return checks


def _check_directory(workspace: WorkspaceContext) -> CheckResult:
    directory = workspace.project_directory
    if not directory.exists():
        directory = workspace.root
    # Scripts can select this row of the JSON output by its name.
    name = "Folder"
    if os.access(directory, os.W_OK):
        return CheckResult(name, "ok", f"Simulations are stored in {workspace.repository.path}.")
    fix = "Work in a writable directory."
    return CheckResult(name, "failed", f"{directory} is not writable.", fix=fix)


async def _check_engine(*, is_required: bool) -> CheckResult:
    name = "Embedded engine"
    try:
        version = weights.get_engine_version()
        device = f", and runs on: {await weights.detect_device()}" if is_required else ""
    except SwarmfishError as error:
        return CheckResult(
            name,
            "failed" if is_required else "warning",
            "Not installed.",
            fix=error.format_with_hint(),
        )
    return CheckResult(name, "ok", f"xllamacpp {version} is installed{device}.")


def _check_memory(*, is_required: bool) -> CheckResult:
    available_gb = psutil.virtual_memory().available / 1e9
    detail = f"{available_gb:.1f} GB is free; the starter model needs {_STARTER_MODEL_GB} GB."
    if available_gb >= _STARTER_MODEL_GB or not is_required:
        return CheckResult("Memory", "ok", detail)
    fix = "Close other programs, or pass --set context_tokens=4096."
    return CheckResult("Memory", "warning", detail, fix=fix)


async def _check_model(
    workspace: WorkspaceContext, spec: ModelSpec, roles: Sequence[str]
) -> list[CheckResult]:
    config = workspace.config
    role_names = "every role" if len(roles) == len(ROLES) else ", ".join(roles)
    try:
        route = await workspace.gateway.get_weakest_route(spec, config, workspace.events.emit)
    except DownloadRequiredError as error:
        fix = "Run `swarmfish-tui check --yes` to download it."
        return [CheckResult(spec.name, "warning", f"{error.summary}.", fix=fix, model=str(spec))]
    except SwarmfishError as error:
        detail = f"Cannot be used for {role_names}."
        fix = error.format_with_hint()
        return [CheckResult(spec.name, "failed", detail, fix=fix, model=str(spec))]
    if spec.provider_info.program:
        finding = "Is on PATH (its login is not tested)"
    elif route.key and not spec.is_local:
        finding = "Accepts the key"
    else:
        finding = "Answers"
    return [
        CheckResult(spec.name, "ok", f"{finding}; used for {role_names}.", model=str(spec)),
        _check_context_size(spec, config.context_tokens or route.context_tokens),
    ]


def _check_context_size(spec: ModelSpec, context_tokens: int) -> CheckResult:
    detail = f"{context_tokens:,} tokens on {spec.name}."
    if context_tokens >= _RECOMMENDED_CONTEXT_TOKENS:
        return CheckResult("Context", "ok", detail)
    is_ollama = spec.provider == "ollama"
    setting = "OLLAMA_CONTEXT_LENGTH=16384 on the server" if is_ollama else "a larger context"
    return CheckResult(
        "Context",
        "warning" if context_tokens >= _MIN_CONTEXT_TOKENS else "failed",
        detail,
        fix=f"Agents will see less history. Set {setting}.",
    )
