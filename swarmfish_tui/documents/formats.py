"""Selecting the reader for a document, by its suffix or its content."""

import io
import re
import unicodedata
import zipfile
from dataclasses import replace
from importlib import import_module

from swarmfish_tui.documents.readers.extraction import Extraction
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.util.text import strip_controls

# Readers are imported on first use, because each loads a large library.
READER_MODULES = {
    **dict.fromkeys((".txt", ".text", ".rst"), "text"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **{f".{name}": name for name in ("pdf", "docx", "odt", "rtf", "pptx", "xlsx", "eml")},
}
TEXT_SUFFIXES = tuple(key for key, name in READER_MODULES.items() if name in ("text", "markdown"))
_UNSUPPORTED_SUFFIXES = (".doc", ".pages", ".ppt", ".odp", ".xls", ".ods", ".epub", ".msg")
_ARCHIVE_MEMBERS = {"word/": ".docx", "ppt/": ".pptx", "xl/": ".xlsx", "content.xml": ".odt"}
_SIGNATURES = {b"%PDF-": ".pdf", b"{\\rtf": ".rtf", b"\xd0\xcf\x11\xe0": ".doc"}
_HTML_PAGE = re.compile(
    rb"(<\?xml[^>]*>\s*|<!--.*?-->\s*)?<(!doctype|html|head|body)\b", re.I | re.S
)
_HTML_FRAGMENT_START = re.compile(rb"<([a-z][a-z0-9]*[\s/>]|!--)", re.I)
_HTML_FRAGMENT_END = re.compile(rb"</[a-z][a-z0-9]*>\Z", re.I)
_EMAIL_HEADER = re.compile(
    rb"^(from|to|bcc|subject|mime-version|received|message-id):", re.I | re.M
)
_SNIFFED_BYTES = 20_000


def extract_text(data: bytes, suffix: str, name: str) -> Extraction:
    """Return a document's visible text. A text file keeps its line numbers."""
    suffix = suffix.lower()
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise InputError(f"{name}: {suffix} files are not read. Save it as DOCX, PDF or text.")
    reader = import_module(f"swarmfish_tui.documents.readers.{READER_MODULES.get(suffix, 'text')}")
    extraction: Extraction = reader.read_document(data, name)
    if "\x00" in extraction.text and suffix != ".pdf":
        raise InputError(f"{name}: this is binary data, not text")
    return replace(extraction, text=strip_controls(extraction.text))


def extract_prose(data: bytes, suffix: str, name: str) -> Extraction:
    """Return the visible text, normalized. Content overrides a generic suffix."""
    if suffix.lower() not in (*READER_MODULES, *_UNSUPPORTED_SUFFIXES):
        suffix = _detect_binary_suffix(data) or _detect_markup_suffix(data)
    elif suffix.lower() in TEXT_SUFFIXES:
        suffix = _detect_binary_suffix(data) or suffix
    return _normalize_text(extract_text(data, suffix, name))


def extract_pasted_text(text: str) -> Extraction:
    """Return text that was typed or pasted, without its comments and front matter."""
    from swarmfish_tui.documents.readers.markdown import read_text  # Slow to import.

    return _normalize_text(read_text(strip_controls(text), "text"))


def _normalize_text(extraction: Extraction) -> Extraction:
    """Remove differences that a reader cannot see, so that a quote matches its source."""
    text = unicodedata.normalize("NFC", extraction.text).replace("\xa0", " ")
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    return replace(extraction, text=re.sub(r"\n{3,}", "\n\n", text).strip())


def _detect_binary_suffix(data: bytes) -> str | None:
    if not data.startswith(b"PK\x03\x04"):
        return next((suffix for key, suffix in _SIGNATURES.items() if data.startswith(key)), None)
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except zipfile.BadZipFile:
        return None
    for prefix, suffix in _ARCHIVE_MEMBERS.items():
        if any(member.startswith(prefix) for member in members):
            return suffix
    return None


def _detect_markup_suffix(data: bytes) -> str:
    # Dropping NULs and byte order marks makes UTF-16 markup match too.
    start = data[:_SNIFFED_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    end = data[-_SNIFFED_BYTES:].replace(b"\0", b"").rstrip()
    is_fragment = _HTML_FRAGMENT_START.match(start) and _HTML_FRAGMENT_END.search(end)
    if _HTML_PAGE.match(start) or is_fragment:
        return ".html"
    header_block = re.split(rb"\r?\n\r?\n", start, maxsplit=1)[0]
    if re.match(rb"[\w-]+:|From ", header_block) and len(_EMAIL_HEADER.findall(header_block)) > 1:
        return ".eml"
    return ".md"
