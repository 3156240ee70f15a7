"""The directories that a remote caller may read."""

import os
from collections.abc import Iterable
from pathlib import Path

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.util.paths import is_inside_directory


class AllowedRoots:
    """Access to the files below `directories`, except hidden ones."""

    def __init__(self, directories: Iterable[str | Path]) -> None:
        self.directories = [Path(os.path.realpath(Path(path).expanduser())) for path in directories]
        for directory in self.directories:
            if not directory.is_dir():
                raise InputError(f"--root {directory}: no such directory")

    def resolve_path(self, requested_path: str | Path) -> Path:
        """Return the real path. An error never reveals whether a file outside the roots exists."""
        if not self.directories:
            raise InputError(
                "This server reads no files. Its user can list directories with --root."
            )
        if "\0" not in str(requested_path):
            for directory in self.directories:
                path = Path(os.path.realpath(directory / requested_path))
                if self.get_display_name(path) and os.path.lexists(path):
                    return path
        raise InputError(
            f"{requested_path}: not found among the files that this server may read. Give a path "
            f"inside {' or '.join(map(str, self.directories))} that is not hidden."
        )

    def get_display_name(self, real_path: Path) -> str:
        """Return the name that callers see, or an empty string if the file may not be read."""
        for directory in self.directories:
            if is_inside_directory(real_path, directory, allow_hidden=False):
                if len(self.directories) > 1:
                    return real_path.as_posix()
                return real_path.relative_to(directory).as_posix()
        return ""
