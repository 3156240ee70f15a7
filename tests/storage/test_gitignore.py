import os
import subprocess

import pytest

SETTINGS = {".gitignore", "config.yaml", "scenarios/example.yaml", "templates/a.md", "teams/a.yaml"}
DATA = {
    *(f"{name}/a.json" for name in ("simulations", "memory", "research", "studies", "logs")),
    *("outcomes.json", ".outcomes.lock", "unknown/a.txt"),
}


def list_staged_files(project):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for arguments in (["init"], ["add", "-A"], ["ls-files"]):
        output = subprocess.check_output(["git", *arguments], cwd=project, env=environment)
    return {line.removeprefix(".swarmfish/") for line in output.decode().splitlines()}


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (None, SETTINGS),
        (b"simulations/\n", SETTINGS),
        (b"# caf\xe9\r\nconfig.yaml", SETTINGS - {"config.yaml"}),
        (b"!unknown/\n!memory/\n!*.json\n", SETTINGS | {"unknown/a.txt"}),
    ],
)
def test_git_stages_only_settings_and_user_rules_are_preserved(run_cli, project, stored, expected):
    path = project / ".swarmfish" / ".gitignore"
    for name in DATA | {"templates/a.md", "teams/a.yaml"}:
        (path.parent / name).parent.mkdir(parents=True, exist_ok=True)
        (path.parent / name).touch()
    if stored:
        path.write_bytes(stored)
    run_cli("setup")
    assert list_staged_files(project) == expected
    if stored and stored != b"simulations/\n":
        assert set(stored.splitlines()) <= set(path.read_bytes().splitlines())
    modified = path.stat().st_mtime_ns
    run_cli("setup")
    assert path.stat().st_mtime_ns == modified
