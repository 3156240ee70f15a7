"""The state that every command receives: its flags, its workspace and its output."""

import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.cli.prompts import ask_confirmation_async
from swarmfish_tui.cli.resume import ResumeCommand
from swarmfish_tui.domain.errors import DownloadRequiredError

if TYPE_CHECKING:
    from swarmfish_tui.api.workspace import Workspace
    from swarmfish_tui.cli.progress import ProgressReporter

_FAST_SETTINGS = {
    "simulation.agents_per_call": 2,
    "simulation.parallel_agents": 128,
    "limits.concurrency": 128,
    "limits.provider_concurrency": 128,
}


@dataclass(frozen=True, kw_only=True)
class CommonFlags:
    model: str | None
    max_cost: float | None
    assignments: tuple[str, ...]
    fast: bool
    as_json: bool
    yes: bool

    def merge_with_parent(self, parent: CommonFlags) -> CommonFlags:
        """Return these flags, completed by those given before the command's name."""
        return CommonFlags(
            model=self.model or parent.model,
            max_cost=parent.max_cost if self.max_cost is None else self.max_cost,
            assignments=parent.assignments + self.assignments,
            fast=self.fast or parent.fast,
            as_json=self.as_json or parent.as_json,
            yes=self.yes or parent.yes,
        )


class CommandContext:
    def __init__(self, flags: CommonFlags) -> None:
        self.flags = flags
        self.output = CommandOutput(as_json=flags.as_json)
        self.resume_command: ResumeCommand | None = None
        """Printed if the command stops early or is interrupted."""

    @cached_property
    def workspace(self) -> Workspace:
        from swarmfish_tui.api.workspace import Workspace
        from swarmfish_tui.config.layers import parse_assignments

        flags = self.flags
        settings = {
            **(_FAST_SETTINGS if flags.fast else {}),
            **parse_assignments(flags.assignments),
        }
        return Workspace(
            model=flags.model, max_cost=flags.max_cost, settings=settings, allow_download=flags.yes
        )

    @property
    def can_prompt(self) -> bool:
        return sys.stdin.isatty() and sys.stderr.isatty()

    @property
    def can_converse(self) -> bool:
        """Whether questions and text answers can alternate."""
        return self.can_prompt and not self.flags.as_json

    def run_event_loop[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run `coroutine` in a new event loop, then close the workspace."""
        import asyncio

        async def run_and_close() -> T:
            async with workspace:
                return await coroutine

        try:
            workspace = self.workspace
            return asyncio.run(run_and_close())
        finally:
            coroutine.close()  # It has not started if the settings are invalid.

    def show_progress(
        self, *, stream_events: bool = False, has_many_runs: bool = False
    ) -> AbstractContextManager[ProgressReporter]:
        """Display the workspace's events. With `stream_events`, --json prints them instead."""
        from swarmfish_tui.cli.progress import ProgressReporter

        reporter = ProgressReporter(self.output, has_many_runs=has_many_runs)
        as_json_lines = stream_events and self.flags.as_json
        return reporter.subscribe_to_events(self.workspace.events, as_json_lines=as_json_lines)

    async def run_with_progress[T](
        self, operation: Callable[[], Awaitable[T]], *, has_many_runs: bool = False
    ) -> T:
        """Call `run_with_download_prompt` while displaying progress."""
        with self.show_progress(has_many_runs=has_many_runs):
            return await self.run_with_download_prompt(operation)

    async def run_with_download_prompt[T](self, operation: Callable[[], Awaitable[T]]) -> T:
        """Run `operation`. If it needs a model download, ask the user and run it again."""
        try:
            return await operation()
        except DownloadRequiredError as error:
            if not await self.confirm_download(error.summary):
                raise
        self.workspace.allow_download()
        return await operation()

    async def confirm_download(self, summary: str) -> bool:
        return self.can_prompt and await ask_confirmation_async(f"{summary}. Download it?")
