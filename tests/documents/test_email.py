from email.message import EmailMessage
from pathlib import Path

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.documents.formats import extract_text
from swarmfish_tui.domain.errors import InputError

pytestmark = pytest.mark.usefixtures("project")


def build_message(body, **options):
    message = EmailMessage()
    message["Subject"] = "Café fares"
    message["Bcc"] = "board@example.com"
    message.set_content(body, **options)
    return message


def read_email(data):
    Path("a.eml").write_bytes(bytes(data))
    return Workspace().draft("a.eml").seed.text


@pytest.mark.parametrize("transfer_encoding", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-15"])
def test_subject_and_body_are_decoded(transfer_encoding, charset):
    message = build_message("Now 3 €.", cte=transfer_encoding, charset=charset)
    assert read_email(message) == "Subject: Café fares\n\nNow 3 €."


def test_html_alternative_is_read_and_attachments_are_named():
    message = build_message("Open this in a browser.")
    message.add_alternative("<p hidden>Preview</p><p>Now $3.</p>", subtype="html")
    message.add_attachment("Private", filename="costs.txt")
    assert read_email(message) == "Subject: Café fares\n\nNow $3."
    omissions = extract_text(bytes(message), ".eml", "a.eml").omissions
    assert omissions == ("address headers", "hidden text", "attachment costs.txt")


def test_text_after_an_inline_image_is_read():
    message = build_message("Before")
    message.add_attachment(b"x", "image", "png", disposition="inline")
    message.add_attachment("After", disposition="inline")
    assert read_email(message) == "Subject: Café fares\n\nBefore\n\nAfter"


def test_flowed_lines_are_joined():
    message = build_message("Fares \nrise.\nThanks", params={"format": "flowed"})
    assert read_email(message).endswith("Fares rise.\nThanks")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Only a sentence.", "not an email"),
        (b"Content-Type: application/pkcs7-mime\n\nAAAA", "encrypted"),
        (b"Content-Type: multipart/mixed; boundary=a\n\n--a\n\nFares", "truncated"),
        (b"Content-Type: text/plain; charset=unheard\n\nFares", "unknown encoding"),
    ],
)
def test_refusal_names_the_cause(data, message):
    with pytest.raises(InputError, match=f"a.eml: .*{message}"):
        read_email(data)
