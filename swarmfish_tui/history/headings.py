"""Classifying a table's headings, and recognizing dates."""

import re
from datetime import UTC, date, datetime, timedelta
from enum import Enum, auto

from swarmfish_tui.util.text import count_words, split_words

_MAX_LABEL_WORDS = 4
_TEXT_WORDS = frozenset(
    (
        *("text", "comment", "comments", "body", "message", "description", "review", "feedback"),
        *("content", "verbatim", "complaint", "response", "answer", "selftext", "tweet", "post"),
        *("details", "remarks", "suggestion", "suggestions", "cons", "pros", "kommentar"),
        *("nachricht", "beschreibung", "commentaire", "avis", "comentario", "comentarios"),
        *("mensaje", "descripcion", "commento", "opmerking", "texte", "texto"),
    )
)
_UNSPACED_TEXT_WORDS = ("评论", "内容", "反馈", "留言", "意见", "コメント", "本文")
_TITLE_WORDS = frozenset(("subject", "title", "summary", "headline", "betreff", "titre", "asunto"))
_STAFF_WORDS = frozenset(
    (
        *("internal", "private", "agent", "staff", "developer", "owner", "admin", "moderator"),
        *("reply", "resolution", "note", "notes"),
    )
)
_METADATA_WORDS = frozenset(
    (
        *("name", "names", "surname", "username", "author", "user", "customer", "requester"),
        *("reviewer", "respondent", "assignee", "by", "from", "to", "contact", "email", "mail"),
        *("phone", "mobile", "address", "street", "city", "location", "postcode", "zip", "ip"),
        *("company", "organization", "organisation", "bio", "id", "url", "link", "tags"),
        *("password", "token", "status", "type", "category", "product", "date", "time", "at"),
        *("nom", "nombre", "adresse", "direccion", "kunde"),
    )
)
_DATE_WORDS = frozenset(
    (
        *("date", "created", "submitted", "timestamp", "time", "posted", "published", "received"),
        *("sent", "opened", "at", "when", "day", "datum", "fecha", "data"),
    )
)
_PERSONAL_DATE_WORDS = frozenset(("birth", "dob", "birthday", "born", "due", "joined", "signup"))
_WORD_BOUNDARY = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_ISO_DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_LOCAL_DATE = re.compile(
    rf"\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)\b|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}",
    re.IGNORECASE,
)
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")
_SERIAL_DATE = re.compile(r"([345]\d{4})(?:[.,]\d+)?")
_SERIAL_DATE_EPOCH = date(1899, 12, 30)
_NUMBER = re.compile(r"[-+#]?[\d.,]+")


class HeadingKind(Enum):
    TEXT = auto()
    QUESTION = auto()
    TITLE = auto()
    STAFF = auto()
    METADATA = auto()
    UNKNOWN = auto()


def classify_heading(heading: str) -> HeadingKind:
    words = _split_heading(heading)
    if not words:
        return HeadingKind.UNKNOWN
    if heading.endswith(("?", "？")) or count_words(heading) > _MAX_LABEL_WORDS:
        asks_for_contact = re.search(r"\byour (\w+ )?(name|address|e ?mail|phone)", " ".join(words))
        return HeadingKind.METADATA if asks_for_contact else HeadingKind.QUESTION
    if words[-1] in _METADATA_WORDS:
        return HeadingKind.METADATA
    if _STAFF_WORDS.intersection(words):
        return HeadingKind.STAFF
    if _TITLE_WORDS.intersection(words):
        return HeadingKind.TITLE
    if has_text_word(heading):
        return HeadingKind.TEXT
    return HeadingKind.METADATA if _METADATA_WORDS.intersection(words) else HeadingKind.UNKNOWN


def has_text_word(heading: str) -> bool:
    """Return whether `heading` contains a usual name of a text column."""
    if any(word in heading for word in _UNSPACED_TEXT_WORDS):
        return True
    return not _TEXT_WORDS.isdisjoint(_split_heading(heading))


def has_date_word(heading: str) -> bool:
    """Return whether `heading` can name the date on which a comment was written."""
    words = _split_heading(heading)
    if _PERSONAL_DATE_WORDS.intersection(words):
        return False
    return "日期" in heading or not _DATE_WORDS.isdisjoint(words)


def is_header(cells: list[str]) -> bool:
    """Return whether a row consists of headings rather than data."""
    cells = [cell.strip() for cell in cells if cell.strip()]
    labels = [cell for cell in cells if count_words(cell) <= _MAX_LABEL_WORDS]
    if any(
        classify_heading(cell) is HeadingKind.TEXT and not cell.endswith((".", "!"))
        for cell in labels
    ):
        return True
    if any(_NUMBER.fullmatch(cell) or parse_date(cell) or "@" in cell for cell in cells):
        return False
    if len(cells) == 1:
        return cells[0].endswith("?") or count_words(cells[0]) <= 2
    has_known_label = any(classify_heading(cell) is not HeadingKind.UNKNOWN for cell in labels)
    return has_known_label or all(cell in labels or cell.endswith("?") for cell in cells)


def parse_date(cell: str) -> str:
    """Return the date in `cell`, or an empty string.

    An unambiguous date is converted to ISO 8601. One such as 01/02/2024 is returned as written.
    """
    if match := _ISO_DATE.match(cell):
        return f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}"
    if match := _UNIX_TIME.fullmatch(cell):
        return datetime.fromtimestamp(int(match[1]), UTC).date().isoformat()
    if match := _SERIAL_DATE.fullmatch(cell):
        return (_SERIAL_DATE_EPOCH + timedelta(days=int(match[1]))).isoformat()
    match = _LOCAL_DATE.match(cell)
    return match[0] if match else ""


def _split_heading(heading: str) -> list[str]:
    return split_words(_WORD_BOUNDARY.sub(" ", heading))
