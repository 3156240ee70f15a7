"""A text input that completes file paths."""

import os
from pathlib import Path
from typing import override

from textual import events
from textual.suggester import Suggester, SuggestionReady
from textual.widgets import Input

from swarmfish_tui.util.concurrency import run_in_daemon_thread


def expand_path(path: str | Path, root: Path) -> Path:
    """Resolve `path` against `root`. Unlike `Path.expanduser`, accept an unknown `~user`."""
    return root / os.path.expanduser(path)  # noqa: PTH111


def split_paths(text: str, root: Path) -> list[str]:
    """Split `text` at commas, unless the whole of it is an existing path."""
    text = text.strip()
    if text and expand_path(text, root).exists():
        return [text]
    return [part.strip() for part in text.split(",") if part.strip()]


def complete_path(value: str, root: Path) -> str | None:
    """Complete the last comma-separated path in `value`, or return None if nothing matches."""
    last_path = value.rpartition(",")[2].lstrip()
    directory, slash, prefix = last_path.rpartition("/")
    try:
        first_match = min(
            entry
            for entry in expand_path(directory + slash, root).iterdir()
            if entry.name.startswith(prefix)
            and entry.name.isprintable()
            and (prefix or not entry.name.startswith("."))
        )
    except OSError, ValueError:
        return None
    suffix = "/" if first_match.is_dir() else ""
    return value + first_match.name.removeprefix(prefix) + suffix


class PathSuggester(Suggester):
    """A suggester of paths relative to `root`."""

    def __init__(self, root: Path) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._root = root

    @override
    async def get_suggestion(self, value: str) -> str | None:
        return await run_in_daemon_thread(lambda: complete_path(value, self._root))


class CompletingInput(Input):
    """An input in which Tab accepts the suggestion, or moves the focus if there is none."""

    _latest_suggestion: SuggestionReady | None = None

    @property
    def may_complete(self) -> bool:
        """Whether Tab would accept a suggestion."""
        latest = self._latest_suggestion
        if latest is None or not self.cursor_at_end:
            return False
        return latest.value == self.value and latest.suggestion != self.value

    def on_suggestion_ready(self, event: SuggestionReady) -> None:
        if event.value == self.value:
            self._latest_suggestion = event

    def on_focus(self) -> None:
        self._latest_suggestion = None  # `Input` also discards its suggestion on focus.

    def on_key(self, event: events.Key) -> None:
        if event.key == "tab" and self._latest_suggestion and self.may_complete:
            event.stop()
            event.prevent_default()
            self.value = self._latest_suggestion.suggestion
            self.action_end()


def create_path_input(
    root: Path, *, value: str = "", placeholder: str = "", id: str | None = None
) -> CompletingInput:
    """Create a compact input that completes paths relative to `root`."""
    return CompletingInput(value, placeholder, suggester=PathSuggester(root), id=id, compact=True)
