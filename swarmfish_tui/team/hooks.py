"""Hooks: callables and commands that receive an event, and can replace its value or halt."""

import asyncio
import inspect
import json
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarmfish_tui.config.models import HookSettings
from swarmfish_tui.domain.errors import HookHaltError
from swarmfish_tui.domain.events import EventCallback, Notice
from swarmfish_tui.domain.hooks import GoTo, Halt, HookPoint, HookVerdict, Replace, Skip
from swarmfish_tui.team.commands import run_command
from swarmfish_tui.util.concurrency import run_in_daemon_thread
from swarmfish_tui.util.text import strip_controls, truncate_text

logger = logging.getLogger(__name__)

_DEFAULT_GUARD_POINTS = ("question", "before_tool", "after_tool", "delegation")
_HALT_EXIT_CODE = 2
_MAX_NAME_LENGTH = 80
_MAX_ERROR_LENGTH = 300


@dataclass(frozen=True)
class Hook:
    """A callback for one hook point."""

    on: HookPoint
    action: Callable[[dict[str, Any]], Any]
    """A plain or async function that receives the event, and returns None, Replace or Halt."""
    timeout_seconds: float = 10
    guard: bool | None = None
    """Whether an error or a timeout blocks the operation. None selects the point's default."""
    name: str = ""

    @classmethod
    def from_settings(cls, settings: HookSettings, directory: Path) -> Hook:
        """Return a hook that runs `settings.command` in `directory`."""

        async def run_action(event: dict[str, Any]) -> HookVerdict:
            return await run_hook_command(
                settings.command, directory=directory, event=event, timeout=settings.timeout_seconds
            )

        return cls(
            on=settings.on,
            action=run_action,
            timeout_seconds=settings.timeout_seconds,
            guard=settings.guard,
            name=settings.command,
        )

    @property
    def is_guard(self) -> bool:
        return self.on in _DEFAULT_GUARD_POINTS if self.guard is None else self.guard

    @property
    def label(self) -> str:
        """The description of this hook in messages."""
        name = self.name or getattr(self.action, "__name__", "hook")
        return f"{self.on} hook `{truncate_text(name, _MAX_NAME_LENGTH)}`"


async def run_hook_command(
    command: str, *, directory: Path, event: dict[str, Any], timeout: float
) -> HookVerdict:
    """Run `command` with `event` as JSON on its standard input, and parse its verdict."""
    result = await run_command(
        command, directory=directory, stdin=json.dumps(event, ensure_ascii=False), timeout=timeout
    )
    if result.exit_code == _HALT_EXIT_CODE:
        return Halt(result.stderr or Halt.reason)
    if result.exit_code:
        raise ValueError(f"exit status {result.exit_code}: {result.stderr}")
    match json.loads(result.stdout or "{}"):
        case {"action": "replace", "value": value}:
            return Replace(value)
        case {"action": "halt", **rest}:
            return Halt(str(rest.get("reason", Halt.reason)))
        case {"action": "skip", **rest}:
            return Skip(_to_optional_text(rest.get("value")))
        case {"action": "goto", "stage": str(stage), **rest}:
            return GoTo(stage, _to_optional_text(rest.get("value")))
        case dict(output) if output.get("action", "continue") == "continue":
            return None
    raise ValueError("its output is not a continue, replace or halt action")


def _to_optional_text(value: object) -> str | None:
    return None if value is None else str(value)


async def call_with_timeout(action: Callable[[Any], Any], argument: Any, timeout: float) -> Any:
    """Return `action(argument)`, or raise TimeoutError after `timeout` seconds.

    A plain function runs in a daemon thread, which is abandoned on a timeout.
    """
    async with asyncio.timeout(timeout):
        if inspect.iscoroutinefunction(action):
            return await action(argument)
        result = await run_in_daemon_thread(lambda: action(argument))
        return await result if inspect.isawaitable(result) else result


class HookDispatcher:
    """The hooks of one simulation."""

    def __init__(self, hooks: Iterable[Hook], sim_id: str, emit: EventCallback) -> None:
        self._hooks = list(hooks)
        self._sim_id = sim_id
        self._emit = emit

    def __contains__(self, point: HookPoint) -> bool:
        return any(hook.on == point for hook in self._hooks)

    async def run_hooks(self, point: HookPoint, value: Any = None, **details: Any) -> Any:
        """Pass `value` through the hooks of `point` in order, and return the result.

        Raise HookHaltError if a hook halts or a guard fails.
        """
        for hook in self._hooks:
            if hook.on == point:
                event = {"hook": point, "sim_id": self._sim_id, **details, "value": value}
                value = await self._run_hook(hook, event, value)
        return value

    async def _run_hook(self, hook: Hook, event: dict[str, Any], value: Any) -> Any:
        try:
            verdict = await call_with_timeout(hook.action, event, hook.timeout_seconds)
            if verdict is None:
                return value
            if isinstance(verdict, Replace):
                return _validate_replacement(value, verdict.value)
            if not isinstance(verdict, Halt):
                raise ValueError(
                    f"a hook must return None, Replace or Halt, not {type(verdict).__name__}"
                )
        except Exception as error:  # A hook is arbitrary user code.
            logger.exception("A hook failed")
            message = f"The {hook.label} failed: {_describe_error(hook, error)}"
            self._emit(Notice(message, "warning"))
            if hook.is_guard:
                raise HookHaltError(message) from error
            return value
        raise HookHaltError(f"The {hook.label} halted it: {strip_controls(verdict.reason)}")


def _describe_error(hook: Hook, error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"timed out after {hook.timeout_seconds:g} s"
    return truncate_text(strip_controls(repr(error)), _MAX_ERROR_LENGTH)


def _validate_replacement(value: Any, replacement: Any) -> Any:
    """Return `replacement` without controls. Raise ValueError unless it has the type of `value`."""
    if value is None:
        raise ValueError("this hook point has no value to replace")
    if isinstance(value, str):
        if isinstance(replacement, str):
            return strip_controls(replacement)
        raise ValueError(f"the replacement must be a string, not {type(replacement).__name__}")
    if (
        isinstance(value, list)
        and isinstance(replacement, list)
        and all(isinstance(item, str) for item in replacement)
    ):
        return [strip_controls(item) for item in replacement]
    raise ValueError("the replacement must be a list of strings")
