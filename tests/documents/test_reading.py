import io
import zipfile

import docx
import pypdfium2
import pytest
import typst

from swarmfish_tui import Workspace
from swarmfish_tui.domain.errors import InputError

ENGLISH = "The fee doubles on Monday for every member."
SAMPLES = {
    "gbk": "第一条 为统一全国年节及纪念日的假期，制定本办法。全体公民放假的节日。",
    "utf-16": "Die Gebühr steigt um 5 €. 价格上涨。",
    "cp1252": "We’re raising the café’s prices by 2 € – “naïve” critics say it’s too much.",
    "utf-8": "Maë Nôbé 👩‍🔧 raises prices. 接烘",
    "utf-8-sig": "El precio sube mañana.",
}


def read_inputs(*inputs):
    return Workspace().draft(*inputs).seed.text


def build_docx():
    document = docx.Document()
    data = io.BytesIO()
    document.add_paragraph("The fee doubles")
    document.add_table(1, 1).cell(0, 0).text = "on Monday for every member."
    document.save(data)
    return data.getvalue()


def build_blank_pdf(pages):
    document = pypdfium2.PdfDocument.new()
    data = io.BytesIO()
    for _ in range(pages):
        document.new_page(100, 100)
    document.save(data)
    return data.getvalue()


def build_zip_bomb():
    with zipfile.ZipFile(
        data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("word/document.xml", bytes(201_000_000))
    return data.getvalue()


FORMATS = {
    "a.txt": ("text/plain", ENGLISH.encode),
    "a.PDF": ("application/pdf", lambda: typst.compile(ENGLISH.encode())),
    "a.docx": ("application/octet-stream", build_docx),
    "a.html": (
        "text/html; charset=utf-8",
        f"<html><script>x()</script><body><p>{ENGLISH}</p></body></html>".encode,
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_read_from_a_file_or_a_url(project, server, name):
    media_type, build_content = FORMATS[name]
    (project / name).write_bytes(build_content())
    server.pages["/old"] = (302, {"location": f"/{name}"}, b"")
    server.pages[f"/{name}"] = (200, {"content-type": media_type}, build_content())
    assert read_inputs(name).split() == read_inputs(f"{server.url}/old").split() == ENGLISH.split()


@pytest.mark.parametrize("encoding", SAMPLES)
def test_other_encodings_give_the_same_text_as_utf_8(project, encoding):
    (project / "a.md").write_text(f"{SAMPLES[encoding]}\nEnd.\n", encoding, newline="\r\n")
    assert read_inputs("a.md") == f"{SAMPLES[encoding]}\nEnd."


def test_invisible_differences_are_normalized(project):
    (project / "a.txt").write_text("Cafe\u0301\xa0prices \n \n\n\nrise.")
    assert read_inputs("a.txt") == "Café prices\n\nrise."


def test_standard_input_is_decoded(run_cli, server):
    run_cli("init", "-", "--agents", 3, "--model", server.spec, stdin=ENGLISH.encode("utf-16"))
    assert ENGLISH in server.requests[0].prompt


def test_several_files_and_a_directory_are_read_without_secrets(project):
    files = {"first.md": "One", "docs/b.txt": "Two", "docs/deep/c.md": "Three", "docs/empty.md": ""}
    secrets = (
        ".env",
        "server.pem",
        "secrets.yaml",
        "credentials",
        "id_rsa.txt",
        ".git/notes.md",
        "~$lock.docx",
        "logo.png",
    )
    for name, text in {
        **files,
        **{f"docs/{name}": "SECRET" for name in secrets},
        "outside.md": "SECRET",
    }.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    (project / "docs" / "link.md").symlink_to(project / "outside.md")
    assert read_inputs("first.md", "docs") == "One\n\nTwo\n\nThree"
    with pytest.raises(InputError, match="credentials"):
        read_inputs("docs/.env")


@pytest.mark.parametrize(
    "topic",
    ["We move to Node.js", "Should we charge $5/month?", "Node.js", "x" * 5_000, "~5% off"],
    ids=len,
)
def test_a_topic_is_not_mistaken_for_a_path(topic):
    assert read_inputs(topic) == topic


@pytest.mark.parametrize(
    ("name", "build_content", "message"),
    [
        ("scan.pdf", lambda: build_blank_pdf(2), "probably scanned"),
        ("long.pdf", lambda: build_blank_pdf(2_001), "limit of 2,000"),
        ("broken.pdf", lambda: b"%PDF-1.7 nonsense", "not a readable PDF"),
        ("broken.docx", lambda: b"PK nonsense", "not a readable Word document"),
        ("bomb.docx", build_zip_bomb, "unpacks past the limit"),
        ("old.doc", lambda: b"x", "Save it as DOCX"),
        ("empty.txt", lambda: b" \n", "holds no text"),
        ("photo.txt", lambda: bytes(range(256)) * 9, "binary|not text"),
        ("huge.txt", lambda: bytes(50_000_001), "limit of 50 MB"),
        ("wordy.txt", lambda: b"word " * 1_100_000, "limit of 5,000,000"),
    ],
)
def test_an_unreadable_file_is_rejected_with_the_cause(project, name, build_content, message):
    (project / name).write_bytes(build_content())
    with pytest.raises(InputError, match=f"{name}: .*({message})"):
        read_inputs(name)


def test_a_failed_download_reports_the_status(server):
    with pytest.raises(InputError, match="answered 404"):
        read_inputs(f"{server.url}/gone")


def test_a_page_keeps_its_title_and_its_list_of_signatories(project):
    body = f"<h1>Our manifesto</h1><article>{f'<p>{ENGLISH}</p>' * 9}</article>"
    (project / "a.html").write_text(f"<html><body>{body}<ul><li><a href=x>Acme</a></ul></html>")
    assert all(text in read_inputs("a.html") for text in ("Our manifesto", "Acme"))
