"""The `casts/` directory of a project, which holds one JSON file for each saved cast."""

import ntpath
import re
from pathlib import Path

from pydantic import ValidationError

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.record import format_validation_error
from swarmfish_tui.domain.saved_cast import SavedCast
from swarmfish_tui.storage.files import (
    build_corruption_error,
    read_json,
    reject_symlink,
    wrap_write_errors,
    write_json,
)
from swarmfish_tui.storage.gitignore import ensure_gitignore

_MAX_NAME_LENGTH = 60
_NAME_PATTERN = re.compile(rf"\w[\w-]{{0,{_MAX_NAME_LENGTH - 1}}}")


class CastStore:
    """The saved casts of a project."""

    def __init__(self, project_directory: Path) -> None:
        self._project_directory = project_directory
        self._directory = project_directory / "casts"

    def list_names(self) -> list[str]:
        reject_symlink(self._directory)
        names = (path.stem for path in self._directory.glob("*.json"))
        return sorted(filter(_is_valid_name, names))

    def read_cast(self, name: str) -> SavedCast:
        path = self._get_existing_path(name)
        try:
            cast = SavedCast.model_validate(read_json(path))
        except ValidationError as error:
            raise build_corruption_error(
                path, format_validation_error(error), "Remove this cast, or save it again."
            ) from error
        cast.name = name  # The file may have been renamed.
        return cast

    def write_cast(self, cast: SavedCast, *, replace: bool) -> None:
        path = self._get_path(cast.name)
        if path.exists() and not replace:
            raise InputError(
                f"A cast named {cast.name!r} already exists. Choose another name, or replace it.",
                cli_hint="Add --replace.",
            )
        reject_symlink(path)
        write_json(path, cast)
        ensure_gitignore(self._project_directory)

    def delete_cast(self, name: str) -> None:
        path = self._get_existing_path(name)
        with wrap_write_errors(path):
            path.unlink()

    def _get_path(self, name: str) -> Path:
        if not _is_valid_name(name):
            raise InputError(
                f"{name!r} is not a valid cast name. Use 1 to {_MAX_NAME_LENGTH} letters, digits, "
                "underscores and hyphens, without a leading hyphen, and no Windows device name."
            )
        reject_symlink(self._directory)
        return self._directory / f"{name}.json"

    def _get_existing_path(self, name: str) -> Path:
        path = self._get_path(name)
        if not path.exists(follow_symlinks=False):
            saved_names = ", ".join(self.list_names()) or "none"
            raise InputError(
                f"There is no saved cast named {name!r}. Saved casts: {saved_names}.",
                cli_hint="`swarmfish-tui cast SIM --save NAME` saves one.",
            )
        return path


def _is_valid_name(name: str) -> bool:
    return bool(_NAME_PATTERN.fullmatch(name)) and not ntpath.isreserved(name)
