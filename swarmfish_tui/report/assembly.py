"""Combining a report's stored prose with the current objection list. No model is called."""

from pydantic import Field

from swarmfish_tui.analysis.citations import CitationCheckResult
from swarmfish_tui.domain.graph import Episode
from swarmfish_tui.domain.objections import ObjectionList
from swarmfish_tui.domain.record import Record
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.report.editions import ReportEditionStore
from swarmfish_tui.report.evidence import ReportEvidence
from swarmfish_tui.report.formatter import ReportFormatter
from swarmfish_tui.report.history_guard import load_history_redactor
from swarmfish_tui.report.labels import ReportLabels, find_bundled_labels, load_english_labels
from swarmfish_tui.report.objection_list import format_objection_list
from swarmfish_tui.report.sources import format_source_list, format_sources
from swarmfish_tui.storage.files import read_json, write_json
from swarmfish_tui.storage.record_files import parse_record
from swarmfish_tui.storage.simulation_store import SimulationStore


class ReportParts(Record):
    """The contents of `report/parts.json`. Only a report with an objection list has one."""

    before_list: str
    objections: str = ""
    after_list: str
    sources: str = ""
    prose_check_result: CitationCheckResult = Field(default_factory=CitationCheckResult)
    """The citations and counts of `before_list` and `after_list`."""
    labels: dict[str, str]
    last_round: int
    list_fingerprint: str = ""
    """Identifies the stored list from which `objections` was rendered."""
    original_fingerprint: str = ""
    """Identifies the first value of `objections`, which the prose was written for."""

    @property
    def markdown(self) -> str:
        blocks = (self.before_list, self.objections, self.after_list, self.sources)
        return "\n\n".join(filter(None, blocks)) + "\n"

    def render_list(self, evidence: ReportEvidence) -> ReportParts:
        """Return a copy whose `objections` and `sources` reflect the list in `evidence`."""
        formatter = ReportFormatter(evidence, _complete_labels(self.labels))
        formatter.check_result.merge_counts(self.prose_check_result)
        objections = format_objection_list(formatter)
        fingerprint = compute_fingerprint(objections)
        original_fingerprint = self.original_fingerprint or fingerprint
        if fingerprint != original_fingerprint and self.after_list:
            objections += f"\n\n*{formatter.format_label('list_changed')}*"
        changes = {
            "objections": objections,
            "sources": format_sources(formatter),
            "original_fingerprint": original_fingerprint,
        }
        return self.model_copy(update=changes)


def compute_list_fingerprint(objection_list: ObjectionList) -> str:
    return compute_fingerprint(objection_list.model_dump_json())


def refresh_report(
    store: SimulationStore, state: SimulationState, markdown: str, *, save: bool
) -> str:
    """Return the stored report `markdown` with the list of `state`. `save` also stores it.

    The user's edits outside the list and the sources are preserved. If either of those was
    edited, the generated report is returned, and `save` backs up the edited file.
    """
    edition_store = ReportEditionStore(store)
    path = edition_store.parts_path
    stored_parts = parse_record(ReportParts, read_json(path), path)
    list_fingerprint = compute_list_fingerprint(state.objections)
    if list_fingerprint == stored_parts.list_fingerprint or not state.objections.is_complete:
        return markdown
    labels = _complete_labels(stored_parts.labels)
    state = load_history_redactor(store).redact_state(state.copy_until(stored_parts.last_round))
    parts = stored_parts.render_list(ReportEvidence(state, store.read_episodes(), labels))
    parts.list_fingerprint = list_fingerprint
    before_list, old_list, remainder = markdown.partition(stored_parts.objections)
    after_list, old_sources, trailer = remainder.rpartition(stored_parts.sources)
    has_generated_parts = bool(old_list and old_sources)
    refreshed_markdown = parts.markdown
    if has_generated_parts:
        refreshed_markdown = before_list + parts.objections + after_list + parts.sources + trailer
    if save:
        edition_store.replace_report(
            refreshed_markdown, generated_markdown=parts.markdown, back_up=not has_generated_parts
        )
        write_json(path, parts)
    return refreshed_markdown


def render_standalone_list(state: SimulationState, episodes: list[Episode], language: str) -> str:
    """Return the list and its sources, for an export that has no report."""
    labels = find_bundled_labels(language) or load_english_labels()
    formatter = ReportFormatter(ReportEvidence(state, episodes, labels), labels)
    objections = format_objection_list(formatter)
    return f"{objections}\n\n{format_source_list(formatter)}"


def _complete_labels(texts: dict[str, str]) -> ReportLabels:
    """Add, in English, the labels that the release which stored `texts` did not have."""
    return ReportLabels(load_english_labels().texts | texts)
