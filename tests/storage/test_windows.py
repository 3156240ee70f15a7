"""The Windows code paths, with the platform and its errors simulated."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from swarmfish_tui.domain.errors import FileWriteError
from swarmfish_tui.storage import temporary
from swarmfish_tui.storage.files import read_text, write_atomically


@pytest.fixture(autouse=True)
def simulate_windows(monkeypatch):
    monkeypatch.setattr(temporary, "sys", SimpleNamespace(platform="win32"))


def deny_access(monkeypatch, method_name, failure_count):
    method = getattr(Path, method_name)
    errors = [PermissionError(13, "Access is denied")] * failure_count

    def call_method(*arguments):
        if errors:
            raise errors.pop()
        return method(*arguments)

    monkeypatch.setattr(Path, method_name, call_method)


def test_a_briefly_locked_file_is_written_and_read(project, monkeypatch):
    deny_access(monkeypatch, "replace", 3)
    deny_access(monkeypatch, "read_bytes", 3)
    write_atomically(project / "meta.json", "new")
    assert read_text(project / "meta.json") == "new"


def test_a_permanently_locked_file_is_left_intact(project, monkeypatch):
    write_atomically(project / "meta.json", "old")
    deny_access(monkeypatch, "replace", 100)
    with pytest.raises(FileWriteError, match="Access is denied"):
        write_atomically(project / "meta.json", "new")
    assert [path.read_text() for path in project.iterdir()] == ["old"]
