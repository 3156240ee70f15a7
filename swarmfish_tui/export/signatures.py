"""Recognition of this program's own exports, including those of earlier releases."""

from pathlib import Path

# By file suffix, or by default name if a suffix has several formats:
# the bytes that an export starts with, and bytes that it contains.
_SIGNATURES = {
    "html": (b'<!doctype html>\n<html lang="en" data-theme=', b'"eyebrow">Simulated rehearsal'),
    "pdf": (b"%PDF-", b'"x-default">Simulated: every quote'),
    "svg": (b'<svg xmlns="http://www.w3.org/2000/svg" viewBox=', b">Simulated: every quote"),
    "csv": ('\ufeff"id","round","timestamp","agent_id","agent","type",'.encode(), b',"notice"'),
    "objections.csv": ('\ufeff"rank","objection","text","who",'.encode(), b',"notice"'),
    "mmd": (b"graph LR\n", b'    notice["Simulated#58; every quote'),
    "graphml": (b"<?xml ", b'">Simulated: every quote'),
}


def is_replaceable(path: Path, default_name: str) -> bool:
    """Return True if the file at `path` is empty or is the export that has `default_name`."""
    prefix, marker = _SIGNATURES.get(default_name) or _SIGNATURES[default_name.rpartition(".")[2]]
    with path.open("rb") as file:
        header = file.read(len(prefix))
        return not header or (header == prefix and marker in file.read())
