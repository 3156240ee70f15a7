"""Word documents."""

from swarmfish_tui.documents.readers.archive import open_archive
from swarmfish_tui.documents.readers.composition import Block, Composer
from swarmfish_tui.documents.readers.elements import (
    get_attribute,
    get_relationship_id,
    is_enabled,
    iter_children,
    iter_descendants,
)
from swarmfish_tui.documents.readers.extraction import Extraction
from swarmfish_tui.documents.readers.word_content import PartReader, WordDocument


def _read_margin_blocks(document: WordDocument, tag: str) -> list[Block]:
    """Read the headers or footers that a section displays. `tag` selects which."""
    inherited_ids = {}
    displayed_ids: dict[str, None] = {}
    for section in iter_descendants(document.body, "sectPr"):
        if next(section.iterancestors("{*}sectPrChange"), None) is not None:
            continue
        for reference in iter_children(section, tag):
            page_type = get_attribute(reference, "type", "default")
            inherited_ids[page_type] = get_relationship_id(reference)
        page_types = {
            "first": is_enabled(section, "titlePg"),
            "default": True,
            "even": is_enabled(document.settings, "evenAndOddHeaders"),
        }
        for page_type, is_displayed in page_types.items():
            if is_displayed and page_type in inherited_ids:
                displayed_ids[inherited_ids[page_type]] = None
    relationships = document.archive.read_relationships(document.path)
    blocks = []
    for path in dict.fromkeys(relationships[key].path for key in displayed_ids):
        blocks += PartReader(document, path).read_blocks(document.archive.read_part(path))
    return blocks


def read_document(data: bytes, name: str) -> Extraction:
    composer = Composer(name)
    with open_archive(data, name, "Word document") as archive:
        document = WordDocument(archive, composer)
        headers = _read_margin_blocks(document, "headerReference")
        footers = _read_margin_blocks(document, "footerReference")
        body = PartReader(document, document.path).read_blocks(document.body)
    return composer.build_extraction(body, headers, footers)
