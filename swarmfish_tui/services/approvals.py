"""Listing the requests of a project, a file or a simulation that await approval."""

from pathlib import Path

from swarmfish_tui.config.approvals import ApprovalRequest, filter_unapproved
from swarmfish_tui.config.layers import LayeredConfig
from swarmfish_tui.runtime import permissions
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.services.exports import ExportService
from swarmfish_tui.services.inputs import list_scenario_requests
from swarmfish_tui.services.studies import StudyService


def list_pending_approvals(
    workspace: WorkspaceContext, subject: str | None
) -> list[ApprovalRequest]:
    """Return the unapproved requests of the config and of `subject`, a path or a simulation id."""
    settings, subject_requests = _inspect_subject(workspace, subject)
    return filter_unapproved(
        [
            *permissions.list_run_requests(settings, workspace.gateway.keys),
            *subject_requests,
            *permissions.list_web_search_requests(settings),
            *permissions.list_semantic_search_requests(settings),
        ]
    )


def _inspect_subject(
    workspace: WorkspaceContext, subject: str | None
) -> tuple[LayeredConfig, list[ApprovalRequest]]:
    """Return the settings that apply to `subject`, and its requests that are not settings."""
    if not subject:
        return workspace.build_settings(), []
    if subject.startswith("sim-") and not (workspace.root / subject).exists():
        simulation = workspace.open_simulation(subject)
        return simulation.settings, ExportService(simulation).list_approval_requests()
    requests = StudyService(workspace).find_approval_requests(subject)
    if requests is not None:
        return workspace.build_settings(), requests
    path = workspace.root / Path(subject).expanduser()
    overrides, requests = list_scenario_requests(path, workspace.root)
    return workspace.build_settings(overrides), requests
