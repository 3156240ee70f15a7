"""Sanitizing, measuring, truncating and formatting text."""

import re
import unicodedata
from urllib.parse import urlsplit

UNSPACED_CHARACTERS = "\u3040-\u9fff"
"""The character range of Chinese and Japanese, which put no spaces between words."""

_CHARACTERS_PER_TOKEN = 3.7
_TOKENS_PER_EXTRA_BYTE = 0.6
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_COLOR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_PLAIN_ASCII = b"\n" + bytes(range(0x20, 0x7F))
# Escaped backslashes and surrogate pairs are matched first, so that they are preserved.
_JSON_ESCAPE = re.compile(
    r"\\(?:(\\|u[dD][89abAB]..\\u[dD][c-fC-F]..)|[bfr]|u(?i:00(?:0[0-8b-f]|[189][0-9a-f]|7f)"
    r"|202[a-e]|206[6-9]|feff|d[89a-f][0-9a-f]{2}))"
)
# Includes list markers at the start of a line, and the colon that turns a URL into a link.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~#]|^[-+](?= )|(?<=^\d)[.)](?= )|:(?=//)")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(rf"[^\W{UNSPACED_CHARACTERS}]+|[{UNSPACED_CHARACTERS}]")
_SPACE_DELIMITED_WORD = re.compile(rf"[{UNSPACED_CHARACTERS}]|\w[^\s{UNSPACED_CHARACTERS}]*")
_SENTENCE = re.compile(r"\S.*?(?:(?<=[\w)\"”’`%]{2})[.!?][\"”’)]?(?=\s+[^a-z\s])|[。！？]|$)")
_UNFINISHED_SENTENCE = re.compile(r"(?<=[.!?。])[^.!?。]*\Z")


def strip_controls(text: str) -> str:
    """Remove terminal controls and direction overrides, but not newlines or tabs."""
    text = _COLOR_CODE.sub("", text)
    return _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def strip_json_controls(document: str) -> str:
    """Remove control characters, literal or escaped, from a JSON document without parsing it."""
    # Searching only the non-ASCII remainder is several times faster than searching the document.
    remainder = document.encode(errors="surrogatepass").translate(None, _PLAIN_ASCII)
    if _CONTROL.search(remainder.decode(errors="surrogatepass")):
        document = _CONTROL.sub("", document)
    if "\\" not in document:
        return document
    return _JSON_ESCAPE.sub(lambda match: match[0] if match[1] else "", document)


def collapse_whitespace(text: str) -> str:
    """Replace each run of whitespace, including line breaks, with one space."""
    return " ".join(text.split())


def truncate_text(text: str, max_length: int) -> str:
    """Return the first `max_length` characters, followed by "..." if there were more."""
    return text if len(text) <= max_length else text[:max_length].rstrip() + "..."


def count_tokens(text: str) -> int:
    """Return a high estimate of the token count. As in real tokenizers, non-ASCII costs more."""
    extra_bytes = 0 if text.isascii() else len(text.encode()) - len(text)
    return int(len(text) / _CHARACTERS_PER_TOKEN + extra_bytes * _TOKENS_PER_EXTRA_BYTE) + 1


def truncate_to_tokens(text: str, max_tokens: int) -> str:
    token_count = count_tokens(text)
    if token_count <= max_tokens:
        return text
    return truncate_text(text, max(0, len(text) * max_tokens // token_count))


def normalize_text(text: str) -> str:
    """Case-fold `text` and remove its accents."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return text.casefold()


def split_words(text: str) -> list[str]:
    """Return the normalized words. Each Chinese or Japanese character is one word."""
    return _WORD.findall(normalize_text(text))


def count_words(text: str) -> int:
    """Count as a word processor does: by spaces, and each Chinese or Japanese character as one."""
    return sum(1 for _ in _SPACE_DELIMITED_WORD.finditer(text))


def find_sentence_spans(line: str) -> list[tuple[int, int]]:
    """Return the start and end offset of each sentence in `line`, which has no line breaks."""
    return [match.span() for match in _SENTENCE.finditer(line)]


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text`, with whitespace collapsed."""
    return _SENTENCE.findall(collapse_whitespace(text))


def remove_unfinished_sentence(text: str) -> str:
    """Remove whatever follows the last sentence terminator, if there is one."""
    return _UNFINISHED_SENTENCE.sub("", text)


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://")) and len(text.split()) == 1


def is_plain_url(url: str) -> bool:
    """Return whether `url` is an http(s) URL with no user, password or query to hold a secret."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            return False
    except ValueError:
        return False
    return not (parts.username or parts.password or parts.query)


def escape_markdown(text: str) -> str:
    """Return `text` as one line that Markdown renders literally."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", collapse_whitespace(text))


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Format `count` with its noun, as in "3 rounds". `plural` defaults to `noun` plus "s"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def format_signed(value: float, decimals: int) -> str:
    """Format `value` with its sign. A value that rounds to zero is positive."""
    return f"{value:+z.{decimals}f}"


def format_cell(value: object, *, compact: bool = False) -> str:
    """Format a table cell. `compact` omits trailing zeros and thousands separators."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{round(value, 4):g}" if compact else f"{value:.3f}".removesuffix("0")
    if type(value) is int and not compact:
        return f"{value:,}"
    return str(value)
