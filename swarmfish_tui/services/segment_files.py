"""Reading the public's segments from a CSV file."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from swarmfish_tui.config.user_files import read_text_file
from swarmfish_tui.config.yaml_files import validate_model
from swarmfish_tui.domain.errors import InputError, InvalidFile
from swarmfish_tui.domain.public import Segment, Segments, unify_share_units
from swarmfish_tui.domain.record import StrictModel
from swarmfish_tui.domain.scenario import Scenario
from swarmfish_tui.services.inputs import ScenarioInput
from swarmfish_tui.util.paths import is_inside_directory
from swarmfish_tui.util.text import normalize_text, split_words, strip_controls

_MAX_BYTES = 1_000_000
_MAX_PREAMBLE_LINES = 1_000
_MAX_SNIFFED_CHARACTERS = 1_000
# The order breaks ties. A comma comes last, because an unquoted heading often contains one.
_DELIMITERS = "\t;|,"
_TOTAL_TOLERANCE = 0.021
_OTHER_MEASURE_WORDS = {"sample", "respondents", "revenue", "sales", "spend", "profit"}
_NAME_WORDS = {"name", "segment", "group", "audience"}
_IDENTIFIER_WORDS = {"id", "code", "no", "number", "index", "key", "rank"}
_DESCRIPTION_WORDS = {"description", "about", "notes", "note"}
_PROPORTION_WORDS = {"share", "percent", "percentage", "pct", "proportion", "weight"}
_SHARE_WORDS = _PROPORTION_WORDS | {"size", "count", "population", "headcount", "number"}
# Words that may qualify a population share. "Revenue share" and "Sample size" do not match.
_POPULATION_WORDS = {
    *("of", "the", "in", "all", "total", "est", "estimated", "head", "base", "public", "market"),
    *("segment", "group", "audience", "people", "user", "users", "customer", "customers"),
}
_TOTAL_WORDS = {"total", "totals", "subtotal", "sum", "summe", "gesamt", "totale", "totaal"}
_TOTAL_NAMES = {*_TOTAL_WORDS, "grand total", "sub total", "合 计", "总 计", "合 計"}
_WHOLE_POPULATION_WORDS = {"all", "overall", "everyone", "everybody", "combined", "whole"}
_GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")


class _SegmentList(StrictModel):
    segments: Segments


@dataclass(frozen=True)
class _SegmentRow:
    source: str
    name: str
    share: str
    description: str


@dataclass(frozen=True)
class _ColumnIndexes:
    name: int
    share: int
    description: int | None


def validate_segments(rows: Sequence[Segment | dict[str, Any]], source: str) -> list[Segment]:
    if not rows:
        raise InputError(f"{source} holds no segments.")
    return validate_model(_SegmentList, {"segments": list(rows)}, source).segments


def read_segments(path: Path) -> list[Segment]:
    """Return the file's segments, without total rows and with shares that sum to 1."""
    text = strip_controls(read_text_file(path, _MAX_BYTES))
    try:
        rows = _read_rows(text, path)
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV file that can be read ({error})") from error
    try:
        shares = unify_share_units(_normalize_numbers(rows))
    except ValueError as error:
        raise InvalidFile(str(path), [("share", str(error))]) from error
    segments = [
        # A total row may have no name, so names are checked once totals are removed.
        validate_model(Segment, {"name": row.name or "?", "share": share}, row.source)
        for row, share in zip(rows, shares, strict=True)
    ]
    share_sum = sum(segment.share for segment in segments)
    result = [
        validate_model(
            Segment,
            {"name": row.name, "share": segment.share, "description": row.description},
            row.source,
        )
        for row, segment in zip(rows, segments, strict=True)
        if not _is_total_row(
            row, segment.share, other_shares=share_sum - segment.share, row_count=len(rows)
        )
    ]
    return validate_segments(result, str(path))


def _read_rows(text: str, path: Path) -> list[_SegmentRow]:
    lines = io.StringIO(text).readlines()
    header_index, delimiter, columns = _find_header(lines, path)
    reader = csv.reader(lines[header_index:], delimiter=delimiter, skipinitialspace=True)
    header = next(reader)
    rows = []
    for cells in reader:
        row = _SegmentRow(
            source=f"{path}, line {header_index + reader.line_num}",
            name=_get_cell(cells, columns.name),
            share=_get_cell(cells, columns.share),
            description=_get_cell(cells, columns.description),
        )
        is_blank = not "".join(cells).strip()
        is_comment = row.name.startswith("#") and not row.share
        is_total = " ".join(split_words(row.name)) in _TOTAL_NAMES
        if is_blank or is_comment or is_total or cells == header:
            continue
        if "".join(cells[len(header) :]).strip():
            problem = f"too many cells; quote any that holds “{delimiter}”"
            raise InvalidFile(row.source, [("", problem)])
        rows.append(row)
    return rows


def _find_header(lines: list[str], path: Path) -> tuple[int, str, _ColumnIndexes]:
    """Return the header's line index, its delimiter and its columns. A title may precede it."""
    sniffer = csv.Sniffer()
    for index, line in enumerate(lines[:_MAX_PREAMBLE_LINES]):
        sniffer.preferred = sorted(_DELIMITERS, key=line.count, reverse=True)
        try:
            # Only the header is sniffed, because decimal commas in the rows resemble delimiters.
            delimiter = sniffer.sniff(line[:_MAX_SNIFFED_CHARACTERS], _DELIMITERS).delimiter
        except csv.Error:
            continue
        header = next(
            csv.reader(islice(lines, index, None), delimiter=delimiter, skipinitialspace=True)
        )
        if columns := _find_columns(header, path):
            return index, delimiter, columns
    raise InputError(
        f"{path}: no line names the columns `name` and `share`, the segment's part of the public."
    )


def _get_cell(cells: list[str], index: int | None) -> str:
    return cells[index].strip() if index is not None and index < len(cells) else ""


def _find_columns(header: list[str], path: Path) -> _ColumnIndexes | None:
    """Return the columns that `header` names, or None if it is not a header."""
    headings = [split_words(cell.replace("_", " ").replace("%", " percent ")) for cell in header]
    ranks_by_key = {
        "name": [_rank_name_heading(heading) for heading in headings],
        "share": [_rank_share_heading(heading) for heading in headings],
    }
    if not all(map(any, ranks_by_key.values())):
        return None
    indexes = {}
    for key, ranks in ranks_by_key.items():
        max_rank = max(ranks)
        best_indexes = [index for index, rank in enumerate(ranks) if rank == max_rank]
        if len(best_indexes) > 1:
            candidates = " or ".join(f"“{header[index].strip()}”" for index in best_indexes)
            raise InputError(f"{path}: `{key}` could be {candidates}. Rename one to `{key}`.")
        indexes[key] = best_indexes[0]
    description_indexes = (
        index for index, heading in enumerate(headings) if _DESCRIPTION_WORDS & set(heading)
    )
    return _ColumnIndexes(**indexes, description=next(description_indexes, None))


def _rank_name_heading(heading: list[str]) -> int:
    """Return how well `heading` matches the name column: 0 is no match, and higher is better."""
    terms = set(heading)
    if not terms & _NAME_WORDS or terms & (_IDENTIFIER_WORDS | _SHARE_WORDS | _DESCRIPTION_WORDS):
        return 0
    if not terms <= _NAME_WORDS:
        return 1
    if terms == {"segment", "name"}:
        return 5
    if heading == ["name"]:
        return 4
    return 3 if "name" in terms else 2


def _rank_share_heading(heading: list[str]) -> int:
    """Return how well `heading` matches the share column: 0 is no match, and higher is better."""
    terms = set(heading)
    if heading in (["share"], ["share", "percent"]):
        return 4
    if not terms & _SHARE_WORDS or ("number" in terms and "of" not in terms):
        return 0
    if terms <= _SHARE_WORDS | _POPULATION_WORDS:
        return 3 if terms & _PROPORTION_WORDS else 2
    is_other_measure = terms & _OTHER_MEASURE_WORDS
    return int(heading[0] in _SHARE_WORDS and heading[1] == "of" and not is_other_measure)


def _normalize_numbers(rows: list[_SegmentRow]) -> list[str]:
    """Rewrite each share with a decimal point. Other cells decide what `1,500` means."""
    cells = [re.sub(r"[\s'’]", "", normalize_text(row.share)) for row in rows]
    grouped_matches = [_GROUPED_NUMBER.fullmatch(cell) for cell in cells]
    thousands_separators = {match[1] for match in grouped_matches if match and match[2]}
    if all(grouped_matches) and len({match[1] for match in grouped_matches if match}) == 1:
        thousands_separators = {",", "."}  # Either reading gives the same proportions.
    other_cells = "".join(
        cell for cell, match in zip(cells, grouped_matches, strict=True) if not match
    )
    numbers = []
    for row, cell, match in zip(rows, cells, grouped_matches, strict=True):
        if match and match[1] in thousands_separators:
            cell = cell.replace(match[1], "")
        elif match and match[1] not in other_cells:
            suggestion = f"write {cell.replace(match[1], '')} or {cell.replace(',', '.')}0"
            problem = f"{row.share} could be thousands or a decimal; {suggestion}"
            raise InvalidFile(row.source, [("share", problem)])
        elif "," in cell and "." in cell:
            cell = cell.replace(min(",.", key=cell.index), "")
        numbers.append(cell.replace(",", "."))
    return numbers


def _is_total_row(row: _SegmentRow, share: float, *, other_shares: float, row_count: int) -> bool:
    """Return whether `row` totals the others. Raise `InvalidFile` if only its name says so."""
    terms = set(split_words(row.name))
    if row_count > 2 and math.isclose(share, other_shares, rel_tol=_TOTAL_TOLERANCE):
        is_whole = share == 100 and "%" in row.share
        return not terms or is_whole or bool(terms & (_TOTAL_WORDS | _WHOLE_POPULATION_WORDS))
    if terms & _TOTAL_WORDS:
        problem = f"“{row.name}” looks like a total, but is not the sum. Delete or rename the row."
        raise InvalidFile(row.source, [("name", problem)])
    return False


def load_scenario_segments(
    scenario_input: ScenarioInput, root: Path, override_path: str | Path | None
) -> Scenario:
    """Return the scenario with the segments of `override_path`, or else of its own CSV file."""
    scenario = scenario_input.scenario
    if override_path:
        path = root / Path(override_path).expanduser()
    elif scenario.segments_file:
        directory = scenario_input.path.parent if scenario_input.path else root
        path = directory / scenario.segments_file.replace("\\", "/")
        if not scenario_input.is_trusted and not is_inside_directory(path, directory):
            raise InputError(
                f"{scenario_input.path}: segments: {path} is outside the scenario's folder.",
                cli_hint="If you trust it, name it yourself with --segments.",
            )
    else:
        return scenario
    return scenario.model_copy(update={"segments": read_segments(path), "segments_file": ""})
