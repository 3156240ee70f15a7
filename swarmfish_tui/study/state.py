"""A study's progress, which is saved after every change."""

from pathlib import Path

from pydantic import Field

from swarmfish_tui.domain.record import Record
from swarmfish_tui.storage.files import read_json, write_json
from swarmfish_tui.storage.record_files import parse_record


class StageOutcome(Record):
    """One stage's result. `sim_id` is saved as soon as it exists, so that a resume finds it."""

    input: str | None = None
    sim_id: str = ""
    text: str = ""
    done: bool = False
    skipped: bool = False


class StudyState(Record):
    stages: dict[str, StageOutcome] = Field(default_factory=dict)
    jumps: int = 0


class StudyStateStore:
    """The `study.json` file of one study."""

    def __init__(self, directory: Path) -> None:
        self.path = directory / "study.json"
        self.state = parse_record(StudyState, read_json(self.path, {}), self.path)

    def save_state(self) -> None:
        write_json(self.path, self.state)
