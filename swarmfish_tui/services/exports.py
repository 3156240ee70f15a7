"""Exporting a run to files. Each renderer is imported on use, because some load slowly."""

import os
import sys
import webbrowser
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from swarmfish_tui.config.approvals import ApprovalRequest, filter_unapproved
from swarmfish_tui.domain.errors import ApprovalNeeded, InputError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.export.graph_formats import GRAPH_RENDERERS
from swarmfish_tui.export.signatures import is_replaceable
from swarmfish_tui.export.view import ExportView
from swarmfish_tui.report.editions import ReportEditionStore
from swarmfish_tui.report.history_guard import load_history_redactor
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.stored_config import get_approval_source
from swarmfish_tui.services.interviews import InterviewService
from swarmfish_tui.services.reports import ReportService
from swarmfish_tui.storage.files import wrap_write_errors, write_atomically

if TYPE_CHECKING:
    from swarmfish_tui.export.markdown_tree import ExportedReport

type OutputPath = str | Path | None
_GRAPH_SUFFIXES = {"mermaid": "mmd", "graphml": "graphml"}
_BACKGROUND_REQUEST = (
    "be exported, although an earlier release cast it with the confidential background, "
    "so its cast, posts and report may reveal that background"
)


class ExportApprovalNeeded(ApprovalNeeded):
    """The simulation was cast with background, and the user has not approved exporting it."""

    def __init__(self, requests: list[ApprovalRequest], sim_id: str) -> None:
        super().__init__(requests)
        self.args = (f"This needs your approval: {requests[0]}. Check it for confidential text.",)
        self.cli_hint = f"Then run `swarmfish-tui config --approve {sim_id}`."


class ExportService:
    """Exports, each of which returns the path that it wrote.

    Without `path`, the file goes in the simulation's directory. `include_private` adds the user's
    interviews.
    """

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation

    def dashboard(
        self, path: OutputPath = None, show: bool | None = None, *, include_private: bool = False
    ) -> Path:
        """Write the HTML dashboard. `show` opens it, and defaults to `dashboard.auto_open`."""
        from swarmfish_tui.export.dashboard import render_dashboard

        config = self._simulation.config
        if not config.dashboard.enabled:
            raise InputError(
                "The setting dashboard.enabled is false, so the dashboard is switched off.",
                cli_hint="Add --set dashboard.enabled=true.",
            )
        target = self.resolve_target(path, "dashboard.html")
        view = self._build_view(include_private=include_private)
        write_atomically(target, render_dashboard(view, config, self._parse_report(view)))
        if show is None:
            show = config.dashboard.auto_open
        if show:
            _open_in_browser(target)
        return target

    def pdf(self, path: OutputPath = None, *, include_private: bool = False) -> Path:
        """Write the report and its figures as a PDF."""
        from swarmfish_tui.export.pdf import PdfDocument

        target = self.resolve_target(path, "report.pdf")
        view = self._build_view(include_private=include_private)
        document = PdfDocument(view, self._simulation.config, self._parse_report(view))
        if document.is_cjk_font_missing:
            message = (
                "No font for Chinese, Japanese or Korean was found, so that text may be missing "
                "from the PDF. Install one, such as Noto Sans CJK, and export again."
            )
            self._simulation.emit(Notice(message, "warning"))
        write_atomically(target, document.render_pdf())
        return target

    def svg(self, path: OutputPath = None, as_of: int | None = None) -> Path:
        """Write the entity graph as SVG."""
        from swarmfish_tui.export.svg.graph import SvgEntityGraph

        target = self.resolve_target(path, "graph.svg")
        graph = SvgEntityGraph(self._build_view(as_of), self._simulation.config)
        write_atomically(target, graph.render_document())
        return target

    def csv(
        self, path: OutputPath = None, *, include_private: bool = False, objections: bool = False
    ) -> Path:
        """Write every action as CSV or, with `objections`, the open objections."""
        from swarmfish_tui.export.actions_csv import render_actions_csv
        from swarmfish_tui.export.objections_csv import render_objections_csv

        if objections and include_private:
            raise InputError(
                "The objections CSV cannot include private interviews. Pin an answer to an "
                "objection to include it."
            )
        target = self.resolve_target(path, "objections.csv" if objections else "actions.csv")
        view = self._build_view(include_private=include_private)
        if objections and not view.state.objections.is_complete:
            raise InputError(
                f"The objections of {self._simulation.id} are not listed yet.",
                cli_hint=f"`swarmfish-tui objections {self._simulation.id}` lists them.",
            )
        render_csv = render_objections_csv if objections else render_actions_csv
        write_atomically(target, render_csv(view))
        return target

    def graph(
        self, format: str = "mermaid", path: OutputPath = None, as_of: int | None = None
    ) -> Path:
        """Write the entity graph in `format`: `mermaid` or `graphml`."""
        text = self.graph_text(format, as_of)
        target = self.resolve_target(path, f"graph.{_GRAPH_SUFFIXES[format]}")
        write_atomically(target, text)
        return target

    def graph_text(self, format: str = "mermaid", as_of: int | None = None) -> str:
        """Return the text that `graph` would write."""
        if format not in GRAPH_RENDERERS:
            raise InputError(
                f"There is no format {format!r}. Choose {' or '.join(GRAPH_RENDERERS)}."
            )
        return GRAPH_RENDERERS[format](self._build_view(as_of))

    def list_approval_requests(self) -> list[ApprovalRequest]:
        """Return the requests that the user must approve before any export."""
        world = self._simulation.world
        origins = {entity.origin for entity in world.entities}
        if world.meta.background_notes or "background" in origins:
            return [ApprovalRequest(get_approval_source(world.meta), _BACKGROUND_REQUEST)]
        return []

    def require_approval(self) -> None:
        """Raise `ApprovalNeeded` if a request of `list_approval_requests` is unapproved."""
        if requests := filter_unapproved(self.list_approval_requests()):
            raise ExportApprovalNeeded(requests, self._simulation.id)

    def resolve_target(self, path: OutputPath, default_name: str) -> Path:
        """Return the output path. Refuse a `path` that holds anything but an earlier export.

        The suffix of `default_name` is the export's file type.
        """
        default_path = self._simulation.path / default_name
        target = Path(path).expanduser().absolute() if path else default_path
        file_type = default_name.rpartition(".")[2]
        with wrap_write_errors(target):
            if not target.exists():
                return target
            if not target.is_file():
                raise InputError(f"{target} is not a file. Give the name of a file to write.")
            if target != default_path and not is_replaceable(target, default_name):
                raise InputError(
                    f"{target} exists and is not an earlier {file_type.upper()} export, so it was "
                    "not replaced. Give another file name."
                )
        return target

    def _build_view(self, as_of: int | None = None, *, include_private: bool = False) -> ExportView:
        self.require_approval()
        simulation = self._simulation
        messages = InterviewService(simulation).history() if include_private else None
        state = replace(simulation.world, objections=simulation.store.objections.read_list())
        redactor = load_history_redactor(simulation.store)
        return ExportView(redactor.redact_state(state), as_of, redactor.redact_value(messages))

    def _parse_report(self, view: ExportView) -> ExportedReport:
        """Return the report or, if none describes the rounds of `view`, the objection list."""
        from swarmfish_tui.export.markdown_tree import ExportedReport, parse_report

        simulation = self._simulation
        markdown = self._read_current_report()
        has_prose = bool(markdown)
        if not has_prose and view.state.objections.is_complete:
            from swarmfish_tui.report.assembly import render_standalone_list

            language = simulation.config.language or simulation.meta.language
            markdown = render_standalone_list(
                view.state, simulation.store.read_episodes(), language
            )
        markdown = load_history_redactor(simulation.store).redact_markdown(markdown)
        blocks = parse_report(markdown, simulation.meta.prediction_question, view.user_post_ids)
        return ExportedReport(blocks=blocks, has_prose=has_prose)

    def _read_current_report(self) -> str:
        """Return the report, or an empty string if it is missing or outdated."""
        simulation = self._simulation
        reports = ReportService(simulation)
        if not reports.path.exists():
            return ""
        if self._is_report_outdated():
            message = (
                f"The report is out of date, so this export has the figures after round "
                f"{simulation.world.last_round} and no report. To include it, write the report "
                "and export again."
            )
            cli_hint = f"`swarmfish-tui report {simulation.id}` writes it."
            simulation.emit(Notice(message, "warning", cli_hint=cli_hint))
            return ""
        return reports.read() or ""

    def _is_report_outdated(self) -> bool:
        simulation = self._simulation
        if (
            not simulation.meta.is_legacy
            or ReportEditionStore(simulation.store).load_edition().number
        ):
            return ReportService(simulation).is_stale
        # A legacy report records no round count, but only rounds added since record a model.
        return any(action.model for action in simulation.world.actions.values())


def _open_in_browser(path: Path) -> None:
    # With no desktop, the fallback would be a text browser that takes over the terminal.
    has_browser = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if has_browser or sys.platform in ("darwin", "win32"):
        webbrowser.open(path.as_uri())
