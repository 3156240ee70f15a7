"""Round files, each of which commits a round, and `actions.jsonl`, which is derived from them."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from swarmfish_tui.domain.actions import RoundRecord, clamp_stance, format_action_id
from swarmfish_tui.domain.errors import CorruptFileError
from swarmfish_tui.storage.files import (
    append_json_lines,
    build_corruption_error,
    read_json,
    read_text,
    reject_symlink,
    write_atomically,
    write_json,
)
from swarmfish_tui.storage.record_files import parse_record
from swarmfish_tui.util.text import strip_json_controls

_FILE_NAME = re.compile(r"round-(\d+)\.json")


class RoundFiles:
    """The `rounds/` directory and the action log of one simulation."""

    def __init__(self, simulation_directory: Path) -> None:
        self._directory = simulation_directory / "rounds"
        self.action_log_path = simulation_directory / "actions.jsonl"

    def get_path(self, round_number: int) -> Path:
        return self._directory / f"round-{round_number}.json"

    def list_paths(self) -> dict[int, Path]:
        """Return the existing files by round number, in order."""
        entries = [
            (int(match[1]), path)
            for path in self._directory.glob("round-*.json")
            if (match := _FILE_NAME.fullmatch(path.name))
        ]
        return dict(sorted(entries))

    def read_round(self, round_number: int, path: Path) -> RoundRecord:
        """Read a round, filling in missing action ids and clamping stances."""
        try:
            round_record = _parse_round(path)
        except CorruptFileError as error:
            raise CorruptFileError(f"{error} {format_replay_advice(round_number)}") from error
        round_record.round = round_number
        for position, action in enumerate(round_record.actions, 1):
            # Assigning to a Pydantic field is slow, so each value is tested first.
            if action.round != round_number:
                action.round = round_number
            if not action.id:
                action.id = format_action_id(round_number, position)
            payload = action.action
            if payload and payload.sentiment and not -1 <= payload.sentiment <= 1:
                payload.sentiment = clamp_stance(payload.sentiment)
        return round_record

    def commit_round(self, round_record: RoundRecord) -> None:
        write_json(self.get_path(round_record.round), round_record)
        append_json_lines(self.action_log_path, round_record.actions, fsync=False)

    def rebuild_action_log(self, rounds: dict[int, RoundRecord]) -> str | None:
        """Rebuild `actions.jsonl` if it differs from `rounds`, and then return a notice."""
        log_path = self.action_log_path
        reject_symlink(log_path)
        lines = log_path.read_bytes().splitlines(keepends=True) if log_path.exists() else []
        expected_ids = [action.agent_id for record in rounds.values() for action in record.actions]
        if [_parse_line(line).get("agent_id") for line in lines] == expected_ids:
            return None
        rebuilt_lines = [
            to_json(action) + b"\n"
            for round_number, path in self.list_paths().items()
            if round_number in rounds
            for action in read_json(path, verbatim=True)["actions"]
        ]
        notice = "actions.jsonl did not agree with the round files, and was rebuilt from them."
        extra_entries = filter(None, map(_parse_line, lines[len(rebuilt_lines) :]))
        if {to_json(entry) + b"\n" for entry in extra_entries}.difference(rebuilt_lines):
            backup_path = self._get_next_backup_path()
            write_atomically(backup_path, b"".join(lines))
            notice += f" The old one is kept as {backup_path.name}."
        write_atomically(log_path, b"".join(rebuilt_lines))
        return notice

    def require_no_gap(self, round_numbers: list[int]) -> None:
        """Raise CorruptFileError unless `round_numbers` counts up from 1."""
        for expected, round_number in enumerate(round_numbers, 1):
            if round_number != expected:
                remedy = f"Restore it. {format_replay_advice(expected)}"
                raise build_corruption_error(self.get_path(expected), "it is missing", remedy)

    def _get_next_backup_path(self) -> Path:
        backup_count = len(list(self.action_log_path.parent.glob("actions-*.bak")))
        return self.action_log_path.with_name(f"actions-{backup_count + 1}.bak")


def format_replay_advice(round_number: int) -> str:
    return (
        f"Or move round-{round_number}.json and any later round files out of the directory: the "
        "next run rebuilds them from the journal, paying only for calls that it does not hold."
    )


def _parse_round(path: Path) -> RoundRecord:
    try:
        # Validating the text directly is about 30% faster than validating the parsed JSON.
        return RoundRecord.model_validate_json(strip_json_controls(read_text(path)))
    except ValidationError:
        return parse_record(RoundRecord, read_json(path), path)


def _parse_line(line: bytes) -> dict[str, Any]:
    try:
        entry = from_json(line)
    except ValueError:
        return {}
    return entry if isinstance(entry, dict) else {}
