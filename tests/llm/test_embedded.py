"""The embedded engine, and the download of its weights."""

import json
import time
from types import SimpleNamespace

import psutil
import pytest

from swarmfish_tui.llm.providers.local import download, weights
from tests.conftest import TOPIC, spawn_cli
from tests.helpers import assert_files_consistent, get_simulation_directory, read_json_lines

TINY_MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


def run_command(*arguments):
    process = spawn_cli(*arguments)
    stdout, stderr = process.communicate(timeout=400)
    return process.returncode, stdout, stderr


@pytest.fixture
def fake_hub(server, monkeypatch):
    content = b"not really a model" * 1_000
    headers = {"etag": '"abc"', "x-repo-commit": "a" * 40}
    files = [{"rfilename": name} for name in ("big-f16.gguf", "tiny-Q4_K_M.gguf")]
    server.pages["/api/models/acme/tiny"] = (200, {}, {"id": "acme/tiny", "siblings": files})
    server.pages["/acme/tiny/resolve/main/tiny-Q4_K_M.gguf"] = (200, headers, content)
    monkeypatch.setenv("HF_ENDPOINT", server.url)


@pytest.mark.usefixtures("fake_hub")
def test_an_invalid_model_is_downloaded_after_consent_then_reported(project, tmp_path):
    exit_code, _, stderr = run_command("init", TOPIC, "--model", "local:acme/tiny")
    assert exit_code == 2
    assert "must be downloaded once (0.0 GB). Pass --yes" in stderr
    assert not (tmp_path / "cache").exists()
    exit_code, _, stderr = run_command("init", TOPIC, "--model", "local:acme/tiny", "--yes")
    assert "Downloading tiny" in stderr
    assert exit_code == 2
    assert "could not load" in stderr
    assert not list(project.glob(".swarmfish/simulations/*"))


def test_a_restarted_download_removes_partial_files_and_checks_space(tmp_path, monkeypatch):
    partial_path = tmp_path / "model.download/.cache/huggingface/download/abc.1234.incomplete"
    partial_path.parent.mkdir(parents=True)
    partial_path.write_bytes(b"partial")
    monkeypatch.setattr(download.shutil, "disk_usage", lambda path: SimpleNamespace(free=1e9))
    with pytest.raises(OSError, match=r"1\.0 GB free, and 2\.0 GB is required"):
        download._install_model(
            "acme/tiny", ["tiny.gguf"], size=2_000_000_000, target=tmp_path / "model.gguf"
        )
    assert not partial_path.exists()


def test_progress_is_monotonic_with_two_bars(tmp_path, monkeypatch, capsys):
    def download_with_two_bars(repo, name, local_dir, tqdm_class):
        with tqdm_class(total=100) as received, tqdm_class(total=100) as written:
            for bar, count in ((received, 60), (written, 10), (received, 40), (written, 90)):
                bar.update(count)
                bar.display()
        (local_dir / name).write_bytes(bytes(100))
        return local_dir / name

    monkeypatch.setattr(download, "hf_hub_download", download_with_two_bars)
    download._download_files("acme/tiny", ["tiny.gguf"], size=100, directory=tmp_path)
    lines = capsys.readouterr().out.splitlines()
    counts = [json.loads(line)["done"] for line in lines]
    assert counts == sorted(counts)
    assert 60 in counts


async def test_the_device_is_detected():
    devices = pytest.importorskip("swarmfish_tui.llm.providers.local.devices")
    assert await weights.detect_device() == (", ".join(devices.list_gpus()) or "CPU")


@pytest.mark.real_model
@pytest.mark.usefixtures("real_hub")
def test_a_short_run_on_the_real_tiny_model(project):
    exit_code, _, stderr = run_command(
        "predict", TOPIC, "--agents", 3, "--rounds", 2, "--model", TINY_MODEL, "--yes"
    )
    assert exit_code == 0, stderr
    directory = get_simulation_directory(project)
    assert_files_consistent(directory, rounds=2, agents=3)
    actions = read_json_lines(directory / "actions.jsonl")
    posts = [action["action"]["content"] for action in actions if action["action"]]
    assert any(len(post.split()) > 3 for post in posts)
    assert "SmolLM2-135M-Instruct" in (directory / "report.md").read_text()


@pytest.mark.real_model
@pytest.mark.usefixtures("real_hub")
def test_the_engine_exits_with_a_killed_parent():
    process = spawn_cli("predict", TOPIC, "--model", TINY_MODEL, "--yes", "--json")
    assert any(json.loads(line).get("stage") == "ontology" for line in process.stdout)
    (engine,) = psutil.Process(process.pid).children()
    assert {connection.laddr.ip for connection in engine.net_connections()} == {"127.0.0.1"}
    process.kill()
    process.communicate()
    deadline = time.monotonic() + 30
    try:
        while engine.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        pass
