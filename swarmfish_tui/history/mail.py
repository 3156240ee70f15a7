"""The new text of each e-mail message, without headers, quoted replies or signatures."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import cast

from swarmfish_tui.config.user_files import decode_text
from swarmfish_tui.domain.errors import InputError

_MAX_SIGNATURE_LINES = 8
_MAX_SIGNATURE_LINE_WORDS = 8
_ENVELOPE_LINE = re.compile(rb"^From \S+ [^\n]*\d:\d\d[^\n]*\n", re.MULTILINE)
_ESCAPED_FROM = re.compile(r"^>(?=From )", re.MULTILINE)
_QUOTED_LINE = re.compile(r"^[ \t]*>(?![\d$€£=]).*\n?", re.MULTILINE)
_ATTRIBUTION = re.compile(
    r"^(?:On|Am|Le|El|Op|Il|Em|在) ?(?=[^\n]*\d)[^\n]{0,200}(?:\n[^\n]{0,200})??"
    r"(?:wrote|schrieb|a écrit|escribió|schreef|ha scritto|escreveu|写道)[^\n]{0,120}[:：][ \t]*$",
    re.MULTILINE,
)
_TRAILER = re.compile(
    r"^(?:-- ?$|_{10,}$|-{2,} ?(?:Original Message|Forwarded message|Ursprüngliche Nachricht)"
    r"|Begin forwarded message:|(?:Sent from my|Sent from Mail|Get Outlook for) [\w ]{1,30}$"
    r"|\*?(?:From|Von|De) ?:[^\n]*\n\*?(?:Sent|Date|To|Gesendet|Envoyé|Enviado) ?:)",
    re.MULTILINE | re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"\n(?:(?:best|kind|warm|warmest|many|with) )?"
    r"(?:regards|wishes|thanks|thank you|cheers|best|sincerely|yours(?: \w+)?|cordialement"
    r"|saludos|mit freundlichen grüßen|viele grüße)[,.!]?[ \t]*(?=\n)",
    re.IGNORECASE,
)
_HTML_QUOTE_SELECTOR = "blockquote, .gmail_quote, .gmail_signature, .moz-signature, #Signature"


def read_messages(data: bytes, name: str, *, is_mailbox: bool) -> Iterator[tuple[str, str]]:
    """Yield the body and the ISO date of each message in an mbox or EML file."""
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if is_mailbox and not _ENVELOPE_LINE.match(data):
        raise InputError(f"{name}: not an mbox file: it does not start with a `From ` line")
    for message_bytes in filter(None, _ENVELOPE_LINE.split(data) if is_mailbox else [data]):
        try:
            # The default policy does not parse headers, so it is faster than the EML reader.
            message = message_from_bytes(message_bytes)
            body = _read_body(message, name)
        except RecursionError as error:
            raise InputError(f"{name}: a message has too many nested MIME parts") from error
        if message.get("auto-submitted", "no") == "no":
            yield _ESCAPED_FROM.sub("", body), _read_date(message)


def remove_quotes_and_signature(text: str) -> str:
    """Return the part of a message that its sender wrote, without the signature."""
    if "\n" not in text:
        return text
    if trailer := _TRAILER.search(text):
        text = text[: trailer.start()]
    attribution = _ATTRIBUTION.search(text)
    if attribution and not _QUOTED_LINE.search(text, attribution.end()):
        text = text[: attribution.start()]
    text = _QUOTED_LINE.sub("", _ATTRIBUTION.sub("", text)).strip()
    for sign_off in list(_SIGN_OFF.finditer(text))[-2:]:
        lines = [line for line in text[sign_off.end() :].split("\n") if line.strip()]
        if len(lines) <= _MAX_SIGNATURE_LINES and all(
            len(line.split()) <= _MAX_SIGNATURE_LINE_WORDS for line in lines
        ):
            return text[: sign_off.start()]
    return text


def convert_html_body(html: str, name: str) -> str:
    """Return the visible text of `html`, without the elements that mark quotes and signatures."""
    # Slow to import, and most exports contain no HTML.
    from selectolax.lexbor import LexborHTMLParser

    from swarmfish_tui.documents.readers.html import convert_html

    tree = LexborHTMLParser(html)
    for node in reversed(tree.css(_HTML_QUOTE_SELECTOR)):
        node.decompose()
    return convert_html(tree.html or "", name, Counter())


def _read_body(message: Message, name: str) -> str:
    parts = [part for part in message.walk() if part.get_content_disposition() != "attachment"]
    typed_parts = [
        (part, *_parse_content_type(str(part.get("content-type", ""))))
        for part in parts
        if not part.is_multipart()
    ]
    for part, content_type, charset in typed_parts:
        if content_type == "text/plain" and (text := _decode_part(part, charset, name)).strip():
            return "" if text.lstrip().startswith("-----BEGIN PGP MESSAGE") else text
    for part, content_type, charset in typed_parts:
        if content_type == "text/html":
            return convert_html_body(_decode_part(part, charset, name), name)
    return ""


@lru_cache
def _parse_content_type(header: str) -> tuple[str, str]:
    """Return the media type and the charset. A mailbox repeats a few values of `header`."""
    message = Message()
    message["content-type"] = header
    return message.get_content_type(), message.get_content_charset("ascii")


def _decode_part(part: Message, charset: str, name: str) -> str:
    payload = cast(bytes, part.get_payload(decode=True))
    with suppress(LookupError, ValueError):
        return payload.decode(charset)
    return decode_text(payload, name)


def _read_date(message: Message) -> str:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(str(message.get("date", ""))).date().isoformat()
    return ""
