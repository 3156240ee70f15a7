"""Reading comments from exports, mailboxes, documents, directories and research results."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from swarmfish_tui.config.user_files import decode_text
from swarmfish_tui.documents.files import list_files, read_unless_secret
from swarmfish_tui.documents.formats import READER_MODULES, extract_prose
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.history import (
    MAX_HISTORY_BYTES,
    MAX_HISTORY_COMMENTS,
    MAX_HISTORY_FILE_BYTES,
    MAX_PASSAGE_CHARACTERS,
    ColumnSelection,
    HistorySource,
    compute_text_hash,
)
from swarmfish_tui.domain.input_summary import SkippedFile
from swarmfish_tui.domain.limits import MAX_FILE_BYTES
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.domain.research import ResearchResult
from swarmfish_tui.history import tables
from swarmfish_tui.history.columns import (
    detect_date_column,
    detect_text_columns,
    find_named_columns,
)
from swarmfish_tui.history.headings import parse_date
from swarmfish_tui.history.mail import convert_html_body, read_messages, remove_quotes_and_signature
from swarmfish_tui.history.passages import split_passages
from swarmfish_tui.history.redaction import redact_contact_details
from swarmfish_tui.storage.files import read_json
from swarmfish_tui.storage.record_files import parse_record
from swarmfish_tui.util.paths import is_inside_directory
from swarmfish_tui.util.text import collapse_whitespace, strip_controls, truncate_text

_TEXT_TABLE_PARSERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), tables.parse_csv),
    **dict.fromkeys((".jsonl", ".ndjson"), tables.parse_json_lines),
    ".json": tables.parse_json,
}
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_MAILBOX_SUFFIXES = (".mbox", ".mbx")
_EXPORT_SUFFIXES = (*_TEXT_TABLE_PARSERS, *_WORKBOOK_SUFFIXES, *_MAILBOX_SUFFIXES)
_RESEARCH_FILE_NAMES = ("result.json", "answer.txt")
_EMPTY_VALUES = frozenset(("n/a", "na", "none", "null", "nan", "#n/a", "[deleted]", "[removed]"))
_MAX_EMPTY_VALUE_LENGTH = max(map(len, _EMPTY_VALUES))
_LETTER = re.compile(r"\[(?:email|phone)\]|([^\W\d_])")
_HTML_TAG = re.compile(r"</(?:p|div|span|a|b|i|li|strong|em)>|<br ?/?>", re.IGNORECASE)
_ANNOUNCEMENT_REASON = "part of the announcement, so not history"
_SOURCE_HASH_LENGTH = 8
_MAX_LISTED_HEADING_CHARACTERS = 400

type _DatedText = tuple[str, str]


class _NoCommentsError(InputError):
    """A file is readable, but has nothing that can be history. A directory's reader skips it."""

    def __init__(self, path: Path, reason: str, remedy: str = "", *, cli_hint: str = "") -> None:
        super().__init__(f"{path}: {reason}. {remedy}".strip(), cli_hint=cli_hint)
        self.reason = reason


@dataclass(frozen=True)
class LoadedSource:
    source: HistorySource
    comments: list[HistoryComment]


@dataclass(frozen=True, kw_only=True)
class Exclusions:
    """The files and texts that must not become history."""

    background_paths: Sequence[Path] = ()
    background_hashes: Collection[str] = ()
    background_texts: Collection[str] = ()
    stored_backgrounds: Mapping[str, str] = field(default_factory=dict)
    """The id of an existing simulation, by the text hash of each of its background documents."""
    announcement_paths: Sequence[Path] = ()
    announcement_texts: Collection[str] = ()

    def is_announcement(self, path: Path) -> bool:
        return any(is_inside_directory(path, item) for item in self.announcement_paths)

    def is_background(self, path: Path, file_hashes: Iterable[str] = ()) -> bool:
        if any(file_hash in self.background_hashes for file_hash in file_hashes):
            return True
        return any(is_inside_directory(path, item) for item in self.background_paths)


def read_comments(
    paths: Iterable[str | Path], column: ColumnSelection = None
) -> list[HistoryComment]:
    """Return the distinct comments in `paths`, without contact details or ids."""
    sources = HistoryReader(column).read_sources([Path(path) for path in paths])
    return remove_duplicates(comment for source in sources for comment in source.comments)


def remove_duplicates(comments: Iterable[HistoryComment]) -> list[HistoryComment]:
    """Return the first comment with each text, ignoring case."""
    comments_by_text: dict[str, HistoryComment] = {}
    for comment in comments:
        comments_by_text.setdefault(comment.text.lower(), comment)
    return list(comments_by_text.values())


def compute_file_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class HistoryReader:
    """A reader of history paths, which applies the size limits to their total."""

    def __init__(
        self, column: ColumnSelection = None, exclusions: Exclusions | None = None
    ) -> None:
        column_names = [column] if isinstance(column, str) else column or []
        self._column_names = [name for name in column_names if name.strip()]
        self._exclusions = exclusions or Exclusions()
        self._tables_without_rows: list[tables.Table] = []
        self._comment_count = 0
        self._file_count = 0
        self.skipped_files: list[SkippedFile] = []

    def read_sources(self, paths: Sequence[Path]) -> list[LoadedSource]:
        files_by_path = {path: self._list_files(path) for path in paths}
        self._file_count = sum(map(len, files_by_path.values()))
        byte_count = sum(
            file.stat().st_size
            for files in files_by_path.values()
            for file in files
            if file.exists()
        )
        if byte_count > MAX_HISTORY_BYTES:
            raise InputError(
                f"The history files total {byte_count / 1e6:,.0f} MB, which is past the limit of "
                f"{MAX_HISTORY_BYTES / 1e6:g} MB."
            )
        sources = [self._read_source(path, files) for path, files in files_by_path.items()]
        self._check_column_names()
        return sources

    def _list_files(self, path: Path) -> list[Path]:
        if not path.exists():
            raise InputError(f"{path}: no such file or directory")
        if {".swarmfish", "simulations"} <= set(path.resolve().parts):
            raise InputError(f"{path}: a simulation's files can be private, so are not history")
        if not path.is_dir():
            return [path]
        if _is_research_directory(path):
            return [path / _RESEARCH_FILE_NAMES[0]]

        def record_skip(file: Path, reason: str) -> None:
            self._record_skip(file.relative_to(path).as_posix(), reason)

        files = []
        for file in list_files(path, on_skip=record_skip):
            if _get_suffix(file) in (*_EXPORT_SUFFIXES, *READER_MODULES):
                files.append(file)
            else:
                record_skip(file, "not a history format")
        return files

    def _record_skip(self, name: str, reason: str) -> None:
        self.skipped_files.append(SkippedFile(strip_controls(name), reason))

    def _read_source(self, path: Path, files: list[Path]) -> LoadedSource:
        real_path = path.resolve()
        source = HistorySource(name=_clean_name(real_path.name), path=str(real_path))
        comments = []
        for file in files:
            try:
                comments += self._read_file(file, source)
            except _NoCommentsError as error:
                if file == path:
                    raise InputError(str(error), cli_hint=error.cli_hint) from error
                self._record_skip(file.relative_to(path).as_posix(), error.reason)
        if not comments:
            raise InputError(f"{path}: contains no file with comments or text")
        comments = remove_duplicates(comments)
        content_hash = compute_file_hash("\n".join(item.text for item in comments).encode())
        source.id = f"src-{content_hash[:_SOURCE_HASH_LENGTH]}"
        source.comment_count = len(comments)
        source.columns = list(dict.fromkeys(source.columns))
        return LoadedSource(source, comments)

    def _read_file(self, path: Path, source: HistorySource) -> list[HistoryComment]:
        """Return a file's comments, and add its hash and its text columns to `source`."""
        is_export = _get_suffix(path) in _EXPORT_SUFFIXES
        data = read_unless_secret(path, MAX_HISTORY_FILE_BYTES if is_export else MAX_FILE_BYTES)
        file_hash = compute_file_hash(data)
        if self._exclusions.is_background(path, [file_hash]):
            raise _build_background_error(path)
        self._reject_stored_background(path, data)
        if _get_suffix(path) in READER_MODULES and self._exclusions.is_announcement(path):
            raise _NoCommentsError(path, _ANNOUNCEMENT_REASON)
        name = redact_contact_details(_clean_name(path.name))
        comments = []
        for raw_text, date in self._extract_texts(path, data, source):
            if text := _clean_text(raw_text):
                comments.append(HistoryComment(text=text, date=date, source=name))
        if not comments:
            raise _NoCommentsError(path, "contains no comments or text")
        self._comment_count += len(comments)
        if self._comment_count > MAX_HISTORY_COMMENTS:
            raise InputError(
                f"{path}: the history is past the limit of {MAX_HISTORY_COMMENTS:,} comments"
            )
        source.file_hashes.append(file_hash)
        return comments

    def _reject_stored_background(self, path: Path, data: bytes) -> None:
        """Raise if `data`, read as a document, is the background of an existing simulation."""
        stored_backgrounds = self._exclusions.stored_backgrounds
        if not stored_backgrounds or len(data) > MAX_FILE_BYTES:
            return
        try:
            text = extract_prose(data, path.suffix, str(path)).text
        except InputError:  # Such a file cannot have been read as background.
            return
        if sim_id := stored_backgrounds.get(compute_text_hash(text)):
            raise _NoCommentsError(
                path,
                f"background of {sim_id}, so not history",
                "To use it as history, delete the simulations that have it as background.",
            )

    def _extract_texts(
        self, path: Path, data: bytes, source: HistorySource
    ) -> Iterable[_DatedText]:
        suffix = _get_suffix(path)
        name = str(path)
        if path.name in _RESEARCH_FILE_NAMES and _is_research_directory(path.parent):
            return self._read_research_findings(path.with_name(_RESEARCH_FILE_NAMES[0]))
        if suffix in _WORKBOOK_SUFFIXES:
            return self._read_tables(path, tables.parse_workbook(data, name), source)
        if parse_table := _TEXT_TABLE_PARSERS.get(suffix):
            text = decode_text(data, name)
            if "\0" in text:
                raise InputError(f"{path}: this is binary data, not text")
            return self._read_tables(path, [parse_table(text, name)], source)
        if suffix in (*_MAILBOX_SUFFIXES, ".eml"):
            messages = read_messages(data, name, is_mailbox=suffix != ".eml")
            return (
                (remove_quotes_and_signature(strip_controls(body)), date) for body, date in messages
            )
        text = extract_prose(data, suffix, name).text
        if text in self._exclusions.background_texts:
            raise _build_background_error(path)
        if text in self._exclusions.announcement_texts:
            raise _NoCommentsError(path, _ANNOUNCEMENT_REASON)
        # Redaction comes first, because a split can fall inside a phone number.
        passages = split_passages(redact_contact_details(text), MAX_PASSAGE_CHARACTERS)
        return ((passage, "") for passage in passages)

    def _read_tables(
        self, path: Path, file_tables: list[tables.Table], source: HistorySource
    ) -> Iterator[_DatedText]:
        self._tables_without_rows += [
            tables.Table(table.name, table.headings, []) for table in file_tables
        ]
        if self._file_count == 1:
            self._check_column_names()
        selections = [
            (table, index)
            for table in file_tables
            for index in find_named_columns(table, self._column_names)
        ]
        if not selections:
            selections = detect_text_columns(file_tables)
        if not selections and any(table.rows for table in file_tables):
            raise _NoCommentsError(
                path,
                "no column contains comments",
                f"Its columns are: {_format_headings(file_tables)}.",
                cli_hint="Name one with --history-column.",
            )
        for table, index in selections:
            heading = table.headings[index]
            source.columns.append(heading)
            date_index = detect_date_column(table)
            dates = [""] * len(table.rows) if date_index is None else table.get_column(date_index)
            for text, date in zip(table.get_column(index), dates, strict=True):
                if "<" in text and _HTML_TAG.search(text):
                    text = convert_html_body(text, table.name)
                if text != heading:
                    yield remove_quotes_and_signature(text.replace("\r\n", "\n")), parse_date(date)

    def _read_research_findings(self, path: Path) -> Iterator[_DatedText]:
        result = parse_record(ResearchResult, read_json(path), path)
        background_names = {item.name for item in self._exclusions.background_paths}
        for report in result.reports:
            for finding in report.active_findings:
                cited_path = Path(finding.source.rpartition(":")[0])
                if result.mode == "files" and background_names.intersection(cited_path.parts):
                    continue
                if finding.excerpt and finding.excerpt not in finding.claim:
                    yield f"{finding.claim} “{finding.excerpt}”", ""
                else:
                    yield finding.claim, ""

    def _check_column_names(self) -> None:
        """Raise InputError if tables were read, and a requested column is in none of them."""
        file_tables = self._tables_without_rows
        for name in self._column_names:
            if file_tables and not any(find_named_columns(table, [name]) for table in file_tables):
                raise InputError(
                    f"{file_tables[0].name}: there is no column {name!r}. "
                    f"The columns are: {_format_headings(file_tables)}."
                )


def _get_suffix(path: Path) -> str:
    """Return the lowercase suffix. Apple Mail exports a mailbox as a file named `mbox`."""
    return ".mbox" if path.name == "mbox" else path.suffix.lower()


def _is_research_directory(path: Path) -> bool:
    return all((path / name).is_file() for name in _RESEARCH_FILE_NAMES)


def _build_background_error(path: Path) -> _NoCommentsError:
    return _NoCommentsError(path, "background, so not history", "Give it as one or the other.")


def _format_headings(file_tables: list[tables.Table]) -> str:
    headings = dict.fromkeys(heading for table in file_tables for heading in table.headings)
    return truncate_text(", ".join(headings), _MAX_LISTED_HEADING_CHARACTERS)


def _clean_name(name: str) -> str:
    return collapse_whitespace(strip_controls(name))


def _clean_text(text: str) -> str:
    """Return `text` as one redacted line, or an empty string if it has no words."""
    if not text.isprintable():
        text = strip_controls(text)
    text = redact_contact_details(collapse_whitespace(unicodedata.normalize("NFC", text)))
    has_letter = any(match[1] for match in _LETTER.finditer(text))
    is_placeholder = len(text) <= _MAX_EMPTY_VALUE_LENGTH and text.lower() in _EMPTY_VALUES
    return text if has_letter and not is_placeholder else ""
