"""A PDF's visible text, extracted in a subprocess.

PDFium has no memory limit, aborts the process when an allocation fails, and is not thread-safe.
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryFile

import psutil

from swarmfish_tui.documents.readers.extraction import Extraction
from swarmfish_tui.domain.errors import InputError

MAX_MEMORY_BYTES = 500_000_000
TIMEOUT_SECONDS = 120

_COMMAND = (sys.executable, "-P", "-m", "swarmfish_tui.documents.readers.pdf_document")


def read_document(data: bytes, name: str) -> Extraction:
    if b"%PDF-" not in data[:1024]:
        raise InputError(f"{name}: not a readable PDF: it has no PDF header. Check its suffix.")
    with TemporaryFile() as source:
        source.write(data)
        source.seek(0)
        with subprocess.Popen(
            _COMMAND, stdin=source, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            try:
                result = json.loads(_wait_for_output(process, name))
            finally:
                process.kill()
    if "error" in result:
        raise InputError(f"{name}: {result['error']}")
    return Extraction(result["text"], tuple(result["omissions"]))


def _wait_for_output(process: subprocess.Popen[bytes], name: str) -> bytes:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    memory_limit = f"the limit of {MAX_MEMORY_BYTES / 1e6:g} MB of memory"
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            output = process.communicate(timeout=0.05)[0]
            if process.returncode:
                raise InputError(
                    f"{name}: not a readable PDF: it is damaged or unpacks past {memory_limit} "
                    f"(exit status {process.returncode})"
                )
            return output
        with suppress(psutil.Error):
            # On Windows, a virtual environment's interpreter is a launcher with one child.
            root = psutil.Process(process.pid)
            members = [root, *root.children()] if sys.platform == "win32" else [root]
            if sum(member.memory_info().rss for member in members) > MAX_MEMORY_BYTES:
                raise InputError(f"{name}: it unpacks past {memory_limit}")
    raise InputError(f"{name}: reading it exceeded the timeout of {TIMEOUT_SECONDS} s")
