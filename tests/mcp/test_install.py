"""`mcp install`, under a temporary home."""

import json
import os
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from mcp import Client, StdioServerParameters

from swarmfish_tui.services import mcp_registration
from swarmfish_tui.services.mcp_registration import CLIENT_CONFIG_PATHS, build_registration

OTHER_ENTRY = {"command": "npx", "env": {"URL": "http://x//y", "NOTE": "café, }"}}
JSON_CONFIG = json.dumps(
    {"theme": "dark", "mcpServers": {"theirs": OTHER_ENTRY}}, indent=4, ensure_ascii=False
)
COMMENTED_CONFIG = '// mine\n{\n\t"a": [1, 2,], /* { */\n\t"mcpServers": { // none yet\n\t},\n}\n'


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    monkeypatch.delenv("CODEX_HOME", raising=False)
    assert all(path().is_relative_to(tmp_path) for path in CLIENT_CONFIG_PATHS.values())
    return tmp_path / "user"


def write_client_config(client, content):
    path = CLIENT_CONFIG_PATHS[client]()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def is_subsequence(old, new):
    remaining = iter(new)
    return all(byte in remaining for byte in old)


@pytest.mark.parametrize("client", CLIENT_CONFIG_PATHS)
def test_the_config_is_written_only_with_the_write_flag(
    run_cli, home, client, project, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    snippet = run_cli("mcp", "install", client, "--max-cost", 2).stdout
    assert not home.exists()
    assert "made-up-key" not in snippet
    parse_config = tomllib.loads if client == "codex" else json.loads
    key = "mcp_servers" if client == "codex" else "mcpServers"
    assert parse_config(snippet)[key]["swarmfish-tui"]["args"][-2:] == [
        str(project),
        "--max-cost=2.0",
    ]
    run_cli("mcp", "install", client, "--max-cost", 2, "--write")
    assert parse_config(CLIENT_CONFIG_PATHS[client]().read_text()) == parse_config(snippet)


async def test_the_entry_starts_a_server_in_its_project(project, tmp_path):
    (project / ".swarmfish").mkdir()
    (project / ".swarmfish" / "config.yaml").write_text("limits: {max_cost: 0.5}")
    entry = build_registration("codex", project).entry
    environment = {**os.environ, "PATH": ""}
    async with Client(StdioServerParameters(**entry, cwd=tmp_path, env=environment)) as client:
        assert (await client.call_tool("providers")).structured_content["cost_cap_usd"] == 0.5


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (JSON_CONFIG, "utf-8"),
        (JSON_CONFIG.replace("\n", "\r\n"), "utf-8-sig"),
        (JSON_CONFIG, "utf-16"),
        ("\ufeff" + JSON_CONFIG, "utf-16-be"),
        (json.dumps(json.loads(JSON_CONFIG)), "utf-8"),
    ],
)
def test_the_rest_of_a_json_file_is_kept_byte_for_byte(run_cli, text, encoding):
    path = write_client_config("claude-desktop", old := text.encode(encoding))
    run_cli("mcp", "install", "claude-desktop", "--write")
    new = path.read_bytes()
    config = json.loads(new.decode(encoding).removeprefix("\ufeff"))
    assert config["mcpServers"].pop("swarmfish-tui")["command"]
    assert config == json.loads(JSON_CONFIG)
    assert is_subsequence(old, new)
    if b"\r" in old:
        assert new.count(b"\r\n") == new.count(b"\n")
    assert "has it already" in run_cli("mcp", "install", "claude-desktop", "--write").stdout


@pytest.mark.parametrize("text", [COMMENTED_CONFIG, "", "// nothing\n", '{"mcpServers": null}'])
def test_commented_or_empty_files_are_edited(run_cli, text):
    path = write_client_config("gemini-cli", text.encode())
    run_cli("mcp", "install", "gemini-cli", "--write")
    assert is_subsequence(text.replace("null", ""), path.read_text())
    assert "has it already" in run_cli("mcp", "install", "gemini-cli", "--write").stdout


@pytest.mark.parametrize(
    "text",
    [
        '# mine\nmodel = "x"\n\n[mcp_servers.theirs] # keep\ncommand = "npx"\n\n[tui]\na = 1',
        'mcp_servers = { theirs = { command = "npx" } }\n',
        '[mcp_servers.theirs]\ncommand = "npx"\n[mcp_servers."swarmfish-tui".env]\nKEY = "mine"\n',
    ],
)
def test_the_rest_of_a_toml_file_is_kept(run_cli, text):
    path = write_client_config("codex", text.encode())
    run_cli("mcp", "install", "codex", "--write")
    servers = tomllib.loads(path.read_text())["mcp_servers"]
    assert servers["theirs"] == {"command": "npx"}
    assert servers["swarmfish-tui"]["args"]
    assert is_subsequence(text, path.read_text())


def test_a_linked_config_keeps_its_link_mode_and_env(run_cli, tmp_path, home):
    target_path = tmp_path / "dotfiles.json"
    target_path.write_text(json.dumps({"mcpServers": {"swarmfish-tui": OTHER_ENTRY}}))
    target_path.chmod(0o640)
    home.mkdir()
    (home / ".claude.json").symlink_to(target_path)
    run_cli("mcp", "install", "claude-code", "--write")
    entry = json.loads(target_path.read_text())["mcpServers"]["swarmfish-tui"]
    assert entry["env"] == OTHER_ENTRY["env"]
    assert Path(entry["command"]).exists()
    assert (home / ".claude.json").is_symlink()
    assert target_path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("client", "content"),
    [
        ("antigravity", b'{"mcpServers": {'),
        ("antigravity", b"[]"),
        ("antigravity", b'{"mcpServers": []}'),
        ("antigravity", b'{"a": "caf\xe9"}'),
        ("codex", b"[broken"),
        ("codex", b"mcp_servers = 3"),
    ],
)
def test_an_unparsable_file_is_not_modified(run_cli, client, content):
    path = write_client_config(client, content)
    assert "Nothing was changed" in run_cli("mcp", "install", client, "--write", code=2).stderr
    assert path.read_bytes() == content


def test_claude_desktop_ignores_xdg_config_home_on_macos(home, monkeypatch):
    monkeypatch.setattr(mcp_registration, "sys", SimpleNamespace(platform="darwin"))
    assert (
        CLIENT_CONFIG_PATHS["claude-desktop"]().parent
        == home / "Library/Application Support/Claude"
    )


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_a_new_config_is_readable_only_by_its_owner(run_cli):
    run_cli("mcp", "install", "codex", "--write")
    assert CLIENT_CONFIG_PATHS["codex"]().stat().st_mode & 0o777 == 0o600


def test_an_unknown_client_is_refused(run_cli):
    assert "claude-desktop" in run_cli("mcp", "install", "emacs", code=2).stderr
