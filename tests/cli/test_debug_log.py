import logging
import os

from swarmfish_tui import Workspace
from swarmfish_tui.config.debug_log import enable_debug_log
from swarmfish_tui.config.paths import get_log_path
from tests.conftest import spawn_cli

DOCUMENT_TEXT = "confidential merger"


def raise_unexpected_error(_):
    try:
        raise KeyError(DOCUMENT_TEXT)
    except KeyError as error:
        raise ValueError(DOCUMENT_TEXT) from error


def test_an_unexpected_error_logs_a_traceback_without_messages(run_cli, monkeypatch):
    monkeypatch.setattr(Workspace, "list_providers", raise_unexpected_error)
    summary, location = run_cli("providers", code=1).stderr.splitlines()
    assert "ValueError" in summary
    assert location.endswith(str(get_log_path()))
    log = get_log_path().read_text()
    assert "raise_unexpected_error" in log
    assert "KeyError" in log
    assert DOCUMENT_TEXT not in log


def test_an_unwritable_log_is_reported(run_cli, monkeypatch):
    get_log_path().parent.touch()
    monkeypatch.setattr(Workspace, "list_providers", raise_unexpected_error)
    _, location = run_cli("providers", code=1).stderr.splitlines()
    assert "could not be written" in location


def test_a_successful_command_leaves_no_log_or_handler(run_cli):
    run_cli("providers")
    assert not get_log_path().parent.exists()
    assert not logging.getLogger("swarmfish_tui").handlers


def test_the_log_size_is_bounded():
    with enable_debug_log():
        for _ in range(30):
            logging.getLogger("swarmfish_tui").error("x" * 100_000)
    assert sum(path.stat().st_size for path in get_log_path().parent.iterdir()) <= 1_000_000


def test_redirected_output_is_utf8_in_an_ascii_locale(project):
    (project / "draft.md").write_text("Harbor Books 涨价 next month.", encoding="utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    process = spawn_cli(
        "estimate", "draft.md", "--show-text", env=os.environ | locale, encoding="utf-8"
    )
    assert "涨价" in process.communicate()[0]
