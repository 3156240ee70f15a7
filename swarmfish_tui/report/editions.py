"""The state of a report, so that an interrupted one resumes and a change starts a new one."""

from swarmfish_tui.domain.record import Record
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.storage.files import read_json, read_text, write_atomically, write_json
from swarmfish_tui.storage.record_files import parse_record
from swarmfish_tui.storage.simulation_store import SimulationStore


class ReportEdition(Record):
    """The contents of `report/edition.json`."""

    number: int = 0
    rounds: int = 0
    settings: str = ""
    """A fingerprint of the settings that affect the report."""
    model: str = ""
    complete: bool = False
    written: str = ""
    """The fingerprint of the last generated `report.md`."""
    lessons: dict[str, str] | None = None
    """The lessons recalled for this edition, by id. None until they have been searched."""
    faults: list[str] | None = None
    """For each rewritten section, the reviewer's reason. None if the reviews are unreliable."""


class ReportEditionStore:
    """Reads and writes a simulation's `report.md` and `report/` directory."""

    def __init__(self, store: SimulationStore) -> None:
        self._report_path = store.report_path
        self._edition_path = store.path / "report" / "edition.json"
        self.parts_path = self._edition_path.with_name("parts.json")

    def load_edition(self) -> ReportEdition:
        return parse_record(ReportEdition, read_json(self._edition_path, {}), self._edition_path)

    def save_edition(self, edition: ReportEdition) -> None:
        write_json(self._edition_path, edition)

    def begin_edition(
        self, round_count: int, settings_key: str, model: str, fresh: bool
    ) -> ReportEdition:
        """Return the current edition if it can be reused, or else start the next.

        An incomplete edition is resumed even if `model` differs or `fresh` is true.
        """
        edition = self.load_edition()
        has_same_inputs = edition.rounds == round_count and edition.settings == settings_key
        needs_rewrite = edition.complete and (fresh or edition.model != model)
        if has_same_inputs and not needs_rewrite:
            return edition
        changes = {
            "number": edition.number + 1,
            "rounds": round_count,
            "settings": settings_key,
            "model": model,
            "complete": False,
            "lessons": None,
        }
        edition = edition.model_copy(update=changes)
        self.save_edition(edition)
        for section_path in self._edition_path.parent.glob("section-*.md"):
            section_path.unlink()
        return edition

    def save_section(self, section_number: int, markdown: str) -> None:
        write_atomically(self._edition_path.with_name(f"section-{section_number}.md"), markdown)

    def complete_edition(self, edition: ReportEdition, markdown: str, model: str) -> None:
        """Write `report.md`. Back up the existing file if it was edited or is not ours."""
        self._save_backup_if_edited(edition, markdown)
        write_atomically(self._report_path, markdown)
        changes = {"complete": True, "model": model, "written": compute_fingerprint(markdown)}
        self.save_edition(edition.model_copy(update=changes))

    def replace_report(self, markdown: str, *, generated_markdown: str, back_up: bool) -> None:
        """Write `report.md` within its edition. `generated_markdown` lacks the user's edits."""
        edition = self.load_edition()
        if back_up:
            self._save_backup_if_edited(edition, markdown)
        write_atomically(self._report_path, markdown)
        edition.written = compute_fingerprint(generated_markdown)
        self.save_edition(edition)

    def _save_backup_if_edited(self, edition: ReportEdition, new_markdown: str) -> None:
        path = self._report_path
        if not path.exists():
            return
        fingerprint = compute_fingerprint(read_text(path))
        if fingerprint not in (edition.written, compute_fingerprint(new_markdown)):
            write_atomically(path.with_name(f"report-kept-{fingerprint[:6]}.md"), path.read_bytes())
