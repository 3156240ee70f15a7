"""Running a user-approved command for a hook or the shell tool."""

from collections.abc import Sequence
from pathlib import Path

from swarmfish_tui.llm.environment import build_child_environment
from swarmfish_tui.util.process import ProcessResult, run_process
from swarmfish_tui.util.text import strip_controls

_MAX_OUTPUT_BYTES = 1_000_000


async def run_command(
    command: str | Sequence[str], *, directory: Path, stdin: str = "", timeout: float
) -> ProcessResult:
    """Run `command` without the user's API keys, and return its output without controls.

    Raise TimeoutError, OSError or ValueError.
    """
    result = await run_process(
        command,
        directory=directory,
        environment=build_child_environment(),
        stdin=stdin,
        timeout=timeout,
        max_output_bytes=_MAX_OUTPUT_BYTES,
    )
    return ProcessResult(
        exit_code=result.exit_code,
        stdout=strip_controls(result.stdout).strip(),
        stderr=strip_controls(result.stderr).strip(),
    )
