"""Size-limited access to the XML parts of an Office Open XML or OpenDocument archive."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from swarmfish_tui.documents.readers.elements import Element, get_tag
from swarmfish_tui.domain.errors import InputError

# Both limits cover only the parts that are parsed. Images are never unpacked.
MAX_UNPACKED_BYTES = 20_000_000
# An element or attribute takes up to 300 bytes in lxml, however short its markup is.
MAX_XML_NODES = 1_200_000
MAX_ARCHIVE_MEMBERS = 20_000

_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "it is password-protected, or in the binary format of Office 97-2003",
    b"%PDF": "its content is PDF, so rename it to .pdf",
    b"{\\rtf": "its content is RTF, so rename it to .rtf",
}
_MAIN_PARTS = {
    "word/document.xml": ".docx",
    "ppt/presentation.xml": ".pptx",
    "xl/workbook.xml": ".xlsx",
}


class PartRelationship(NamedTuple):
    kind: str
    path: str


class Archive:
    """An open archive that counts each parsed part against the limits."""

    def __init__(self, zip_file: zipfile.ZipFile, name: str) -> None:
        self._zip_file = zip_file
        self._name = name
        self._members = {
            member.filename.replace("\\", "/").lower(): member for member in zip_file.infolist()
        }
        self._parts: dict[str, Element] = {}
        self._relationships: dict[str, dict[str, PartRelationship]] = {}
        self._byte_count = 0
        self._node_count = 0

    def has_part(self, path: str) -> bool:
        return path.lower() in self._members

    def read_part(self, path: str) -> Element:
        """Return the root element of the part at `path`, parsing it on first use."""
        if path not in self._parts:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
            root = etree.fromstring(self._unpack_part(path), parser)
            if root.getroottree().docinfo.internalDTD is not None:
                raise ValueError(f"{path} has a document type declaration")
            self._parts[path] = root
        return self._parts[path]

    def _unpack_part(self, path: str) -> bytes:
        member = self._members.get(path.lower())
        if member is None:
            raise ValueError(f"{path} is missing")
        if member.flag_bits & 1:
            raise ValueError("it is password-protected")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{path} has unsupported compression method {member.compress_type}")
        self._byte_count += member.file_size
        if self._byte_count > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{self._name}: unpacks past the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB of XML"
            )
        with self._zip_file.open(member) as stream:
            # An explicit size bounds decompression when the header understates `file_size`.
            content = stream.read(member.file_size)
        self._node_count += content.count(b"<") - content.count(b"</") + content.count(b"=")
        self._node_count += content.count(b"&")
        if self._node_count > MAX_XML_NODES:
            raise InputError(
                f"{self._name}: unpacks past the limit of {MAX_XML_NODES:,} XML elements "
                "and attributes"
            )
        return content

    def read_relationships(self, path: str) -> dict[str, PartRelationship]:
        """Return the internal relationships of the part at `path`, by id."""
        if path not in self._relationships:
            directory, filename = posixpath.split(path)
            index_path = posixpath.join(directory, "_rels", f"{filename}.rels")
            relationships = {}
            items = list(self.read_part(index_path)) if self.has_part(index_path) else []
            for item in items:
                if item.get("TargetMode") != "External":
                    target = posixpath.join(directory, unquote(item.get("Target", "")))
                    relationships[item.get("Id", "")] = PartRelationship(
                        item.get("Type", "").rpartition("/")[2],
                        posixpath.normpath(target).lstrip("/"),
                    )
            self._relationships[path] = relationships
        return self._relationships[path]

    def find_related_path(self, path: str, kind: str) -> str | None:
        relationships = self.read_relationships(path).values()
        return next((item.path for item in relationships if item.kind == kind), None)

    def read_related_part(self, path: str, kind: str) -> Element | None:
        related_path = self.find_related_path(path, kind)
        return self.read_part(related_path) if related_path else None

    def find_main_path(self, default_path: str, root_tag: str) -> str:
        """Return the path of the main part, whose root element must be `root_tag`."""
        path = self.find_related_path("", "officeDocument") or default_path
        if not self.has_part(path) or get_tag(self.read_part(path)) != root_tag:
            raise ValueError(self.describe_mismatch(default_path))
        return path

    def describe_mismatch(self, expected_path: str) -> str:
        for path, suffix in _MAIN_PARTS.items():
            if path != expected_path and self.has_part(path):
                return f"its content is {suffix[1:].upper()}, so rename it to {suffix}"
        if expected_path != "content.xml" and self.has_part("content.xml"):
            return "its content is OpenDocument"
        return f"{expected_path} is missing or invalid"


@contextmanager
def open_archive(data: bytes, name: str, format_name: str) -> Iterator[Archive]:
    """Open `data`. Errors caused by malformed content within the block become InputError."""
    try:
        for signature, cause in _SIGNATURES.items():
            if data.startswith(signature):
                raise ValueError(cause)
        if data.count(b"PK\x01\x02") > MAX_ARCHIVE_MEMBERS:
            raise InputError(f"{name}: unpacks past the limit of {MAX_ARCHIVE_MEMBERS:,} files")
        with zipfile.ZipFile(io.BytesIO(data)) as zip_file:
            yield Archive(zip_file, name)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        cause = f"damaged, or not a ZIP archive: {error}"
        raise InputError(f"{name}: not a readable {format_name} ({cause})") from error
    except LookupError as error:
        cause = f"invalid reference: {error}"
        raise InputError(f"{name}: not a readable {format_name} ({cause})") from error
    except (ValueError, OverflowError, RecursionError, etree.XMLSyntaxError) as error:
        raise InputError(f"{name}: not a readable {format_name} ({error})") from error
