"""The project's `.gitignore`, which keeps stored data out of commits."""

from codecs import BOM_UTF8
from pathlib import Path

from swarmfish_tui.storage.files import wrap_write_errors, write_atomically

_RELEASED_CONTENT = b"simulations/\n"
_ALLOWLIST = b"""\
# Only settings are committed. Add your own rules below this block.
/*
!/.gitignore
!/config.yaml
!/config.yml
!/scenarios/
!/templates/
!/teams/

"""
_DATA_RULES = b"""\
# Stored data can hold private text, so these rules come after every exception.
/simulations/
/memory/
/outcomes.json
/research/
/studies/
/backtests/
/logs/
"""


def ensure_gitignore(project_directory: Path) -> None:
    """Write or upgrade the file. The user's rules override the allowlist, not the data rules."""
    path = project_directory / ".gitignore"
    with wrap_write_errors(path):
        stored = path.read_bytes() if path.exists() else b""
    lines = [] if stored == _RELEASED_CONTENT else stored.removeprefix(BOM_UTF8).splitlines()
    if b"/*" not in lines:
        lines = _ALLOWLIST.splitlines() + lines
    last_exception = max(
        (index for index, line in enumerate(lines) if line.startswith(b"!")), default=0
    )
    data_rules = _DATA_RULES.splitlines()
    if not set(data_rules[1:]) <= set(lines[last_exception:]):
        lines = [line for line in lines if line not in data_rules] + data_rules
    if lines != stored.splitlines():
        write_atomically(path, b"\n".join(lines) + b"\n")
