import json

import pytest

from swarmfish_tui.cli.context import CommandContext
from tests.fakes.server import ErrorResponse


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(CommandContext, "can_prompt", True)


def test_check_without_a_terminal_makes_no_call(run_cli, server):
    assert "Test call: not made" in run_cli("check", "--model", server.spec).stdout
    assert not server.requests


def test_call_sends_one_structured_streamed_request(run_cli, server, monkeypatch, project):
    server.key = "secret-key-value"
    monkeypatch.setenv("SWARMFISH_ENDPOINT_KEY", server.key)
    output = run_cli("check", "--call", "--model", server.spec).output
    (request,) = server.requests
    assert request.schema
    assert request.body["stream"]
    for expected in ("first token after", server.url, "debug.log", "Python 3", "Adaptations: none"):
        assert expected in output
    assert server.key not in output
    assert not list(project.iterdir())


@pytest.mark.parametrize(("answer", "request_count"), [("y\n", 1), ("n\n", 0)])
def test_a_billed_call_needs_confirmation(run_cli, server, terminal, answer, request_count):
    assert "at most $" in run_cli("check", "--model", server.anthropic_spec, stdin=answer).stderr
    assert len(server.requests) == request_count


def test_a_free_call_needs_no_confirmation(run_cli, server, terminal):
    server.models = [{"id": "fake"}]
    assert "[y/N]" not in run_cli("check", "--model", f"ollama:fake@{server.url}").output
    assert len(server.requests) == 1


def test_a_failed_call_is_redacted_and_not_retried(run_cli, server, monkeypatch):
    monkeypatch.setenv("SWARMFISH_ENDPOINT_KEY", "secret-key-value")
    server.script = lambda request, text: ErrorResponse(500, "no worker for secret-key-value")
    result = run_cli("check", "--call", "--json", "--model", server.spec, code=2)
    *_, call_row, diagnosis_row = json.loads(result.stdout)
    assert call_row["state"] == "failed"
    assert "no worker for" in diagnosis_row["detail"]
    assert "secret-key-value" not in result.output
    assert len(server.requests) == 1
