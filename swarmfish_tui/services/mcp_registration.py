"""Registering the MCP server with a client, by editing that client's config file."""

import json
import os
import sys
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
import tomlkit

from swarmfish_tui.config.user_files import BYTE_ORDER_MARK, detect_encoding, read_user_file
from swarmfish_tui.documents.roots import AllowedRoots
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.storage.files import write_atomically
from swarmfish_tui.util.json_edits import set_json_value

SERVER_NAME = "swarmfish-tui"
_MAX_CONFIG_BYTES = 200_000_000


def _get_config_directory(variable: str, default_name: str = "") -> Path:
    return Path(os.environ.get(variable) or Path.home() / default_name)


def _get_claude_desktop_directory() -> Path:
    if sys.platform == "darwin":  # There, platformdirs follows XDG_CONFIG_HOME and Claude does not.
        return Path.home() / "Library" / "Application Support" / "Claude"
    return platformdirs.user_config_path("Claude", appauthor=False, roaming=True)


CLIENT_CONFIG_PATHS: dict[str, Callable[[], Path]] = {
    "claude-code": lambda: _get_config_directory("CLAUDE_CONFIG_DIR") / ".claude.json",
    "claude-desktop": lambda: _get_claude_desktop_directory() / "claude_desktop_config.json",
    "codex": lambda: _get_config_directory("CODEX_HOME", ".codex") / "config.toml",
    "antigravity": lambda: Path.home() / ".gemini" / "config" / "mcp_config.json",
    "gemini-cli": lambda: Path.home() / ".gemini" / "settings.json",
}
_CLIENT_ALIASES = {"agy": "antigravity", "agy-cli": "antigravity", "gemini": "gemini-cli"}


@dataclass(frozen=True)
class McpRegistration:
    """The server's entry for the client config at `path`."""

    path: Path
    entry: dict[str, Any]

    @property
    def snippet(self) -> str:
        """A config that contains only this entry."""
        return self._add_entry("")

    def write_config(self) -> bool:
        """Add the entry, preserving the rest of the file. Return whether the file changed."""
        path = self.path.resolve()  # A symbolic link stays a link.
        old_data = read_user_file(path, _MAX_CONFIG_BYTES) if path.exists() else b""
        try:
            new_data = self._add_entry_to_bytes(old_data)
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{self.path} cannot be edited ({error}). Nothing was changed. Repair the file, "
                "or add the entry manually.",
                cli_hint="Without --write, this command prints it.",
            ) from error
        if new_data == old_data:
            return False
        write_atomically(path, new_data, private=True)  # It can contain other servers' keys.
        return True

    def _add_entry_to_bytes(self, data: bytes) -> bytes:
        """Add the entry, preserving the encoding, the byte order mark and the line endings."""
        encoding = detect_encoding(data)
        if not encoding.startswith("utf-"):
            encoding = "utf-8"  # JSON and TOML allow no legacy encoding.
        text = data.decode(encoding)
        prefix = BYTE_ORDER_MARK if text.startswith(BYTE_ORDER_MARK) else ""
        newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        new_text = self._add_entry(text.removeprefix(prefix).replace(newline, "\n"))
        return (prefix + new_text.replace("\n", newline)).encode(encoding)

    def _add_entry(self, text: str) -> str:
        """Return `text` with the entry. Other keys of an existing entry, such as `env`, remain."""
        if self.path.suffix == ".toml":
            return self._add_toml_entry(text)
        for key, value in self.entry.items():
            text = set_json_value(text, ["mcpServers", SERVER_NAME, key], value)
        return text

    def _add_toml_entry(self, text: str) -> str:
        expected = tomllib.loads(text)
        expected.setdefault("mcp_servers", {}).setdefault(SERVER_NAME, {}).update(self.entry)
        document = tomlkit.parse(text)
        servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
        if SERVER_NAME in servers:
            servers[SERVER_NAME].update(self.entry)
        else:
            servers[SERVER_NAME] = self.entry
        new_text = tomlkit.dumps(document)
        if tomllib.loads(new_text) != expected:
            raise ValueError("the edit would change other values")
        return new_text


def build_registration(
    client: str, project: Path, *, flags: Sequence[str] = (), roots: Sequence[str] = ()
) -> McpRegistration:
    """Return the entry with which `client` starts a stdio server for `project`."""
    name = client.lower().replace(" ", "-")
    name = _CLIENT_ALIASES.get(name, name)
    if name not in CLIENT_CONFIG_PATHS:
        raise InputError(
            f"Unknown client {json.dumps(client)}. Use one of: {', '.join(CLIENT_CONFIG_PATHS)}."
        )
    # The client chooses the working directory. -P keeps its modules off the import path.
    arguments = ["-P", "-m", "swarmfish_tui", "mcp", "--project", str(project), *flags]
    arguments += [f"--root={directory}" for directory in AllowedRoots(roots).directories]
    return McpRegistration(
        CLIENT_CONFIG_PATHS[name](), {"command": sys.executable, "args": arguments}
    )
