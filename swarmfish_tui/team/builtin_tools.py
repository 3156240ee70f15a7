"""The scratchpad, file and shell tools, restricted to what `permissions` allows."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import Field

from swarmfish_tui.config.models import Config
from swarmfish_tui.config.paths import get_user_directory
from swarmfish_tui.documents.files import list_files, read_unless_secret
from swarmfish_tui.documents.formats import extract_text
from swarmfish_tui.documents.secrets import is_secret
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.storage.files import write_atomically
from swarmfish_tui.team.commands import run_command
from swarmfish_tui.team.tools import Tool, ToolArguments, wrap_blocking_function
from swarmfish_tui.util.paths import is_inside_directory
from swarmfish_tui.util.process import split_command
from swarmfish_tui.util.text import truncate_text

_MAX_MATCHES = 100
_MAX_LINE_LENGTH = 300


class WriteFileArguments(ToolArguments):
    text_separator = "\n"

    path: str
    text: str = Field(min_length=1)


class EditFileArguments(ToolArguments):
    path: str
    old: str
    new: str


class BuiltinTools:
    """The built-in tools of one team. Relative paths start at `root`."""

    def __init__(self, root: Path, config: Config) -> None:
        self._root = root
        self._permissions = config.permissions
        self._timeout = config.team.tool_timeout_seconds
        self._notes: list[str] = []

    def build_tools(self) -> list[Tool]:
        allowed_commands = ", ".join(self._permissions.commands) or "none"
        return [
            Tool(
                "scratchpad",
                "notes shared by the team; give a note to add, or nothing to read them",
                self._add_note,
            ),
            _build_file_tool("read", "a file's text; give its path", self._read_file),
            _build_file_tool(
                "glob", "lists files; give a pattern such as docs/*.md", self._list_matching_files
            ),
            _build_file_tool(
                "grep", "finds lines in files; give the words to look for", self._search_files
            ),
            _build_file_tool(
                "write", "writes a file", self._write_file, parameters=WriteFileArguments
            ),
            _build_file_tool(
                "edit",
                "changes one passage of a file",
                self._edit_file,
                parameters=EditFileArguments,
            ),
            Tool(
                "shell",
                f"runs one command, without pipes; allowed: {allowed_commands}",
                self._run_allowed_command,
                is_repeatable=False,
            ),
        ]

    async def _add_note(self, text: str) -> str:
        if note := text.strip():
            self._notes.append(note)
        return "\n".join(self._notes)

    def _get_allowed_paths(self, *, for_writing: bool) -> list[Path]:
        entries = self._permissions.write
        if not for_writing:
            entries = self._permissions.read + entries
        return [(self._root / Path(entry).expanduser()).resolve() for entry in entries]

    def _resolve_allowed_path(self, name: str, *, for_writing: bool) -> Path:
        """Return the real path of `name`, or raise InputError if it is not allowed."""
        name = name.strip()
        path = (self._root / name).resolve()
        # Hidden files include the project's config and its hooks.
        is_allowed = any(
            is_inside_directory(path, allowed_path, allow_hidden=False)
            for allowed_path in self._get_allowed_paths(for_writing=for_writing)
        )
        if not is_allowed or is_secret(path) or _is_in_user_directory(path):
            setting = "permissions.write" if for_writing else "permissions.read"
            raise InputError(f"{name} is not allowed by {setting}.")
        return path

    def _iterate_readable_files(self) -> Iterator[tuple[str, Path]]:
        """Yield the display name and the path of each readable file."""
        for allowed_path in dict.fromkeys(self._get_allowed_paths(for_writing=False)):
            paths = list_files(allowed_path) if allowed_path.is_dir() else [allowed_path]
            for path in paths:
                if not _is_in_user_directory(path):
                    name = path.relative_to(self._root) if path.is_relative_to(self._root) else path
                    yield name.as_posix(), path

    def _read_file(self, name: str) -> str:
        return _read_text(self._resolve_allowed_path(name, for_writing=False))

    def _list_matching_files(self, pattern: str) -> str:
        # Unlike with Path.full_match, * also matches /, so *.md finds files at any depth.
        pattern = pattern.strip().replace("**/", "*")
        names = (name for name, _ in self._iterate_readable_files() if fnmatchcase(name, pattern))
        return "\n".join(islice(names, _MAX_MATCHES))

    def _search_files(self, query: str) -> str:
        matches = self._iterate_matching_lines(query.strip().casefold())
        return "\n".join(islice(matches, _MAX_MATCHES))

    def _iterate_matching_lines(self, query: str) -> Iterator[str]:
        for name, path in self._iterate_readable_files():
            try:
                lines = _read_text(path).split("\n")
            except InputError:
                continue
            for line_number, line in enumerate(lines, 1):
                if query in line.casefold():
                    yield f"{name}:{line_number}: {truncate_text(line, _MAX_LINE_LENGTH)}"

    def _write_file(self, arguments: WriteFileArguments) -> str:
        path = self._resolve_allowed_path(arguments.path, for_writing=True)
        write_atomically(path, arguments.text)
        return f"Wrote {arguments.path}."

    def _edit_file(self, arguments: EditFileArguments) -> str:
        path = self._resolve_allowed_path(arguments.path, for_writing=True)
        content = path.read_bytes()
        match_count = content.count(arguments.old.encode())
        if match_count != 1:
            raise InputError(
                f"`old` must occur once in {arguments.path}, and occurs {match_count} times."
            )
        write_atomically(path, content.replace(arguments.old.encode(), arguments.new.encode()))
        return f"Edited {arguments.path}."

    async def _run_allowed_command(self, command: str) -> str:
        """Run `command` without a shell, so that it cannot be chained to another."""
        try:
            arguments = split_command(command)
            rules = map(split_command, self._permissions.commands)
            if not any(_matches_rule(arguments, rule) for rule in rules):
                raise InputError(f"`{command}` is not allowed by permissions.commands.")
            result = await run_command(arguments, directory=self._root, timeout=self._timeout)
        except TimeoutError as error:
            raise InputError(f"The command timed out after {self._timeout:g} s.") from error
        except (OSError, ValueError) as error:
            raise InputError(str(error)) from error
        if result.exit_code:
            return f"{result.stdout}\n(exit status {result.exit_code}) {result.stderr}"
        return result.stdout


def _build_file_tool(
    name: str,
    description: str,
    function: Callable[[Any], str],
    *,
    parameters: type[ToolArguments] | None = None,
) -> Tool:
    return Tool(
        name,
        description,
        wrap_blocking_function(function),
        group="files",
        is_repeatable=False,
        parameters=parameters,
    )


def _read_text(path: Path) -> str:
    return extract_text(read_unless_secret(path), path.suffix, str(path)).text


def _is_in_user_directory(path: Path) -> bool:
    return is_inside_directory(path, get_user_directory())


def _matches_rule(arguments: list[str], rule: list[str]) -> bool:
    """Return whether `arguments` equals `rule`, where a final * matches any further arguments."""
    if len(rule) > 1 and rule[-1] == "*":
        return arguments[: len(rule) - 1] == rule[:-1]
    return bool(arguments) and arguments == rule
