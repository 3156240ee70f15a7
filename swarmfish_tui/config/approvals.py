"""The user's approvals of what untrusted files request. They are stored outside every project."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from swarmfish_tui.config.paths import get_user_directory
from swarmfish_tui.domain.errors import ApprovalNeeded, FileWriteError


@dataclass(frozen=True)
class ApprovalRequest:
    """An action that needs approval. An approval covers only this exact `text` and `source`."""

    source: str
    text: str

    def __str__(self) -> str:
        return f"{self.source} asks to {self.text}"

    @property
    def _marker_path(self) -> Path:
        name = hashlib.sha256(repr((self.source, self.text)).encode()).hexdigest()
        return get_user_directory() / "approvals" / name

    @property
    def is_approved(self) -> bool:
        return self._marker_path.exists()

    def approve(self) -> None:
        try:
            self._marker_path.parent.mkdir(parents=True, exist_ok=True)
            self._marker_path.write_text(f"{self}\n", encoding="utf-8")
        except OSError as error:
            message = f"Could not write {self._marker_path}: {error.strerror}."
            raise FileWriteError(message) from error


def filter_unapproved(requests: Iterable[ApprovalRequest]) -> list[ApprovalRequest]:
    return [request for request in dict.fromkeys(requests) if not request.is_approved]


def require_approval(requests: Iterable[ApprovalRequest]) -> None:
    if unapproved := filter_unapproved(requests):
        raise ApprovalNeeded(unapproved)
