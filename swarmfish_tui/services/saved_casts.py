"""Listing, reading and removing a project's saved casts. `CastReview.save` creates them."""

from swarmfish_tui.domain.errors import CorruptFileError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.saved_cast import SavedCast
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.storage.casts import CastStore


class SavedCastService:
    """The casts that a new draft can use, by name."""

    def __init__(self, workspace: WorkspaceContext) -> None:
        self._workspace = workspace
        self._store = CastStore(workspace.project_directory)

    def list_casts(self) -> list[SavedCast]:
        """Return the casts in order of name. A corrupt file is skipped with a warning."""
        casts = []
        for name in self._store.list_names():
            try:
                casts.append(self._store.read_cast(name))
            except CorruptFileError as error:
                self._workspace.events.emit(Notice(str(error), "warning"))
        return casts

    def read_cast(self, name: str) -> SavedCast:
        """Return the cast `name`. Raise `InputError` if the name is invalid or unknown."""
        return self._store.read_cast(name)

    def remove_cast(self, name: str) -> None:
        """Delete the cast `name`. Simulations that were cast from it are unaffected."""
        self._store.delete_cast(name)
