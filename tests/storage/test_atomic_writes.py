import stat

import pytest

from swarmfish_tui.storage.files import write_atomically


@pytest.mark.parametrize("mode", [0o600, 0o666, 0o755])
@pytest.mark.parametrize("private", [False, True])
def test_an_existing_file_keeps_its_mode(tmp_path, mode, private):
    path = tmp_path / "file.json"
    path.touch()
    path.chmod(mode)
    write_atomically(path, "new", private=private)
    assert path.read_text() == "new"
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_new_private_file_is_readable_only_by_its_owner(tmp_path):
    path = tmp_path / "file.json"
    write_atomically(path, "secret", private=True)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
