"""An email's subject and the body that a mail client displays."""

import re
from collections import Counter
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import EmailMessage, MIMEPart
from typing import cast

from swarmfish_tui.config.user_files import decode_text
from swarmfish_tui.documents.readers.extraction import Extraction
from swarmfish_tui.documents.readers.html import convert_html
from swarmfish_tui.documents.readers.reporting import check_text_length, list_omissions
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

MAX_LINES = 800_000
MAX_PARTS = 1_000
MAX_HEADER_CHARACTERS = 20_000

_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_PARSED_HEADERS = ("subject", "content-type", "content-disposition", "content-transfer-encoding")


def read_document(data: bytes, name: str) -> Extraction:
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise InputError(f"{name}: past the limit of {MAX_LINES:,} lines")
    if len(re.findall(rb"\n--[\w=-]*[\w=]", data)) > MAX_PARTS:
        raise InputError(f"{name}: past the limit of {MAX_PARTS:,} MIME parts")

    def parse_header(header: str, value: str) -> str:
        if header.lower() in _PARSED_HEADERS and len(value) > MAX_HEADER_CHARACTERS:
            raise ValueError(f"{header} is longer than {MAX_HEADER_CHARACTERS:,} characters")
        return cast(str, policy.default.header_factory(header, value))

    try:
        message = message_from_bytes(
            data.removeprefix(b"\xef\xbb\xbf").lstrip(),
            policy=policy.default.clone(header_factory=parse_header),
        )
        return _read_message(message, name)
    except (MessageError, LookupError, ValueError, RecursionError) as error:
        raise InputError(f"{name}: not a readable email ({error})") from error


def _read_message(message: EmailMessage, name: str) -> Extraction:
    if not any(header in message for header in ("subject", "from", "to", "content-type")):
        raise InputError(f"{name}: not an email: it has no Subject, From or To header")
    subject = collapse_whitespace(message.get("subject", ""))
    sections = [f"Subject: {subject}"] if subject else []
    omitted = Counter({"address headers": sum(key in message for key in ("to", "cc", "bcc"))})
    for part in _iterate_displayed_parts(message, name):
        is_text = part.get_content_type() in ("text/plain", "text/html")
        if is_text and not part.is_attachment():
            sections.append(_read_body(part, name, omitted))
        else:
            filename = collapse_whitespace(part.get_filename() or part.get_content_type())
            omitted[f"attachment {truncate_text(filename, 80)}"] += 1
    text = "\n\n".join(filter(None, sections))
    check_text_length(len(text), name)
    return Extraction(text, list_omissions(omitted))


def _iterate_displayed_parts(part: MIMEPart, name: str) -> Iterator[MIMEPart]:
    """Yield the bodies and attachments in `part`, with one version of each alternative."""
    if part.get_content_type() in _ENCRYPTED_TYPES:
        raise InputError(f"{name}: the email is encrypted. Paste its text instead.")
    if part.get_content_maintype() != "multipart":
        yield part
        return
    children = list(part.iter_parts())
    if not part.is_multipart() or any("Boundary" in type(item).__name__ for item in part.defects):
        raise InputError(f"{name}: the email is damaged or truncated: a MIME boundary is missing")
    match part.get_content_subtype():
        case "alternative":
            html_versions = [child for child in children if child.get_body(("html",))]
            text_versions = [child for child in children if child.get_body(("plain",))]
            children = (html_versions or text_versions or children)[-1:]
        case "related":
            resources = list(part.iter_attachments())
            children = [c for c in children if c not in resources or "content-id" not in c]
        case "signed":
            children = children[:1]
    for child in children:
        yield from _iterate_displayed_parts(child, name)


def _read_body(part: MIMEPart, name: str, omitted: Counter[str]) -> str:
    if part.get_content_charset():
        text: str = part.get_content()
    else:
        text = decode_text(cast(bytes, part.get_payload(decode=True)), name)
    if any("Base64Length" in type(defect).__name__ for defect in part.defects):
        raise InputError(f"{name}: the email is damaged: its body is not valid base64")
    if part.get_content_subtype() == "html":
        return convert_html(text, name, omitted)
    check_text_length(len(text), name)
    text = text.replace("\r\n", "\n")
    if text.lstrip().startswith("-----BEGIN PGP MESSAGE"):
        raise InputError(f"{name}: the email is encrypted. Paste its text instead.")
    if str(part.get_param("format")).lower() == "flowed":
        # RFC 3676: a trailing space marks a soft line break, except after the signature marker.
        separator = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?m)(?<!^--) \n(?![\n>])", separator, re.sub(r"(?m)^ ", "", text))
    return text.strip()
