"""Reading and decoding the files that a user supplies."""

import codecs
from pathlib import Path

from swarmfish_tui.config.paths import is_bundled_file
from swarmfish_tui.domain.errors import InputError

BYTE_ORDER_MARK = "\ufeff"


def read_user_file(path: Path, max_bytes: int) -> bytes:
    """Return the contents of a regular file. Raise InputError if it exceeds `max_bytes`."""
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes / 1e6:g} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_text_file(path: Path, max_bytes: int) -> str:
    """Return a file's text. Bundled files are UTF-8; the encoding of others is detected."""
    encoding = "utf-8" if is_bundled_file(path) else None
    return decode_text(read_user_file(path, max_bytes), str(path), encoding)


def decode_text(data: bytes, source: str, encoding: str | None = None) -> str:
    """Decode `data` and remove any byte order mark. `encoding` defaults to the detected one."""
    try:
        return data.decode(encoding or detect_encoding(data)).removeprefix(BYTE_ORDER_MARK)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{source}: not text in an encoding that can be read. Save it as UTF-8."
        ) from error


def detect_encoding(data: bytes) -> str:
    """Return the codec of `data`, such that decoding and encoding reproduces it.

    The codec therefore has an explicit byte order, and leaves a byte order mark in the text.
    """
    import chardet  # Slow to import.

    detected = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )
    codec = codecs.lookup(detected["encoding"] or "utf-8").name
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-le" if data.startswith(codecs.BOM_UTF16_LE) else f"{codec}-be"
    # chardet reports ASCII as Windows-1252, but text that is added to it should be UTF-8.
    if codec == "utf-8-sig" or (codec == "cp1252" and data.isascii()):
        return "utf-8"
    return codec
