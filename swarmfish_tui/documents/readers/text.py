"""Plain text."""

from swarmfish_tui.config.user_files import decode_text
from swarmfish_tui.documents.readers.extraction import Extraction


def read_document(data: bytes, name: str) -> Extraction:
    return Extraction(decode_text(data, name))
