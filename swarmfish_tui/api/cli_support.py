"""Functions of the lower layers that only the command line calls.

Each imports its implementation on first use, so that a command loads only what it needs.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmfish_tui.api.types import CheckResult, Diagnosis, Ensemble, ExploreView
    from swarmfish_tui.domain.research import ResearchResult
    from swarmfish_tui.services.checks import CheckReport
    from swarmfish_tui.services.mcp_registration import McpRegistration


def list_views() -> Sequence[ExploreView]:
    from swarmfish_tui.services.explore import VIEWS

    return VIEWS


def build_json_schema(name: str) -> dict[str, Any]:
    from swarmfish_tui.services import schemas

    return schemas.build_json_schema(name)


def build_check_report(
    results: Sequence[CheckResult], diagnoses: Sequence[Diagnosis]
) -> CheckReport:
    from swarmfish_tui.services import checks

    return checks.build_check_report(results, diagnoses)


def build_mcp_registration(
    client: str, project: Path, *, flags: Sequence[str], roots: Sequence[str]
) -> McpRegistration:
    from swarmfish_tui.services.mcp_registration import build_registration

    return build_registration(client, project, flags=flags, roots=roots)


def format_ensemble_markdown(ensemble: Ensemble) -> str:
    from swarmfish_tui.forecast import markdown

    return markdown.format_ensemble_markdown(ensemble)


def render_research_sections(result: ResearchResult) -> Sequence[tuple[str, str]]:
    """Return (heading, text) pairs. The last is the footer."""
    from swarmfish_tui.research.render import render_sections

    return render_sections(result)
