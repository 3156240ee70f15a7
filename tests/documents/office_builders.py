"""Builders of minimal office files."""

import io
import zipfile
from pathlib import Path

from swarmfish_tui import Workspace
from swarmfish_tui.documents.formats import extract_text

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing" '
    f'xmlns:v="urn:schemas-microsoft-com:vml" xmlns:r="{RELATIONSHIPS}"'
)
ODT_NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [
        ("draw", "drawing"),
        ("fo", "xsl-fo-compatible"),
        *((name, name) for name in ("office", "text", "style", "table", "form", "svg")),
    ]
)


def read_text(filename, data):
    Path(filename).write_bytes(data)
    return Workspace().draft(filename).seed.text


def read_omissions(filename, data):
    return set(extract_text(data, Path(filename).suffix, filename).omissions)


def build_archive(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def build_docx(body, extra_members=None, **parts):
    """Return a DOCX. Each keyword is a part's name and relationship id, such as `header2`."""
    document = f"<w:document {WORD_NAMESPACES}><w:body>{body}</w:body></w:document>"
    members = {"word/document.xml": document, **(extra_members or {})}
    relationships = ""
    for name, content in parts.items():
        kind = name.rstrip("0123456789")
        tag = {"header": "hdr", "footer": "ftr"}.get(kind, kind)
        members[f"word/{name}.xml"] = f"<w:{tag} {WORD_NAMESPACES}>{content}</w:{tag}>"
        relationships += (
            f'<Relationship Id="{name}" Type="{RELATIONSHIPS}/{kind}" Target="{name}.xml"/>'
        )
    members["word/_rels/document.xml.rels"] = (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f"{relationships}</Relationships>"
    )
    return build_archive(members)


def build_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def build_paragraph(*children, properties=""):
    """Return a Word paragraph. A child that is not markup becomes a run."""
    content = "".join(child if child.startswith("<") else build_run(child) for child in children)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def build_odt(body, styles="", master_pages=""):
    return build_archive(
        {
            "content.xml": f"<office:document-content {ODT_NAMESPACES}><office:body><office:text>"
            f"{body}</office:text></office:body></office:document-content>",
            "styles.xml": f"<office:document-styles {ODT_NAMESPACES}>"
            f"<office:styles>{styles}</office:styles>"
            f"<office:master-styles>{master_pages}</office:master-styles></office:document-styles>",
        }
    )


def save_to_bytes(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()
