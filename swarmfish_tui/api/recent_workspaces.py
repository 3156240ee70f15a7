"""The list of recently used project directories, and switching between them."""

from contextlib import suppress
from pathlib import Path

from swarmfish_tui.api.workspace import Workspace
from swarmfish_tui.config import paths
from swarmfish_tui.domain.errors import CorruptFileError, FileWriteError, InputError
from swarmfish_tui.storage.files import read_json, write_json

_MAX_RECENT_WORKSPACES = 8


def _get_list_path() -> Path:
    return paths.get_user_directory() / "recent-workspaces.json"


def list_recent_workspaces() -> list[Path]:
    """Return the existing roots, latest first. A corrupt list counts as empty."""
    try:
        stored = read_json(_get_list_path(), [])
    except CorruptFileError:
        return []
    if not isinstance(stored, list):
        return []
    roots = [Path(name) for name in stored if isinstance(name, str)]
    return [root for root in roots if _is_project(root)]


def _is_project(root: Path) -> bool:
    return (root / paths.PROJECT_DIRECTORY_NAME).is_dir()


def record_recent_workspace(workspace: Workspace) -> None:
    recent_roots = list_recent_workspaces()
    if recent_roots[:1] != [workspace.root] and _is_project(workspace.root):
        roots = dict.fromkeys([workspace.root, *recent_roots])
        with suppress(FileWriteError):
            write_json(_get_list_path(), [str(root) for root in roots][:_MAX_RECENT_WORKSPACES])


def switch_workspace(workspace: Workspace, directory: str | Path) -> Workspace:
    """Return a copy of `workspace` whose root is `directory`, which may be relative to it."""
    try:
        root = workspace.root / Path(directory).expanduser()
        exists = root.is_dir()
    except OSError, RuntimeError:
        exists = False
    if not exists:
        raise InputError(f"{directory}: no such folder")
    return workspace.copy_for_root(root)
