"""History in a workspace: storage, approvals, and separation from the background."""

import json

import pytest

from swarmfish_tui.domain.errors import ApprovalNeeded, InputError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.research import Finding, ResearchResult, WorkerReport
from tests.conftest import TOPIC
from tests.fakes.server import FakeServer
from tests.helpers import get_events

COMMENT = "Your prices went up last year too. Write to [email] or [phone]."
MEMO = "Confidential: prices will rise again next spring, by another tenth."


@pytest.fixture(autouse=True)
def write_history_files(project):
    (project / "past").mkdir()
    text = COMMENT.replace("[email]", "jo@example.com").replace("[phone]", "415-555-0132")
    (project / "past" / "tickets.csv").write_text(f"Name,Comment\nJo Zamora,{text}\n")


async def create_and_read_history(workspace, *inputs, **options):
    simulation = await workspace.create(workspace.draft(*(inputs or [TOPIC]), **options))
    return [comment.text for comment in simulation.objections.read_history()]


async def test_only_redacted_comments_are_stored_and_sent(workspace, server, project):
    simulation = await workspace.create(workspace.draft(TOPIC, history=["past/tickets.csv"]))
    await simulation.objections.build()
    prompts = "".join(request.prompt for request in server.requests)
    stored = "".join(path.read_text() for path in (project / ".swarmfish").rglob("*.json*"))
    assert COMMENT in prompts
    for private_text in ("Zamora", "jo@example.com", "555-0132"):
        assert private_text not in prompts + stored


async def test_project_remembers_history_until_it_is_removed(workspace, project):
    await create_and_read_history(workspace, history=["past/*.csv"])
    (project / "past" / "tickets.csv").unlink()
    summary = await workspace.summarize_input(workspace.draft(TOPIC))
    expected_line = "tickets.csv: history, 1 comment from “Comment”; remembered by the project"
    assert expected_line in summary.format_lines()
    assert await create_and_read_history(workspace) == [COMMENT]
    assert await create_and_read_history(workspace, use_project_history=False) == []
    workspace.history.remove_source("tickets.csv")
    assert await create_and_read_history(workspace) == []


async def test_remembered_history_needs_approval_for_another_provider(workspace):
    workspace.history.add_sources(["past"])
    with FakeServer() as other_server:
        workspace.configure({"model": other_server.anthropic_spec})
        assert await create_and_read_history(workspace) == []
        assert "not approved" in get_events(workspace, Notice)[-1].message
        workspace.history.approve_source("past")
        assert await create_and_read_history(workspace) == [COMMENT]


async def test_background_never_becomes_history(workspace, project):
    (project / "memo.txt").write_text(MEMO)
    (project / "past" / "copy.md").write_text(f"{MEMO}\n")
    with pytest.raises(InputError, match="background, so not history"):
        workspace.draft(TOPIC, history=["memo.txt"], background=["memo.txt"])
    texts = await create_and_read_history(workspace, history=["past"], background=["memo.txt"])
    assert texts == [COMMENT]


async def test_remembered_history_is_skipped_if_it_is_background(workspace, project):
    (project / "memo.txt").write_text(MEMO)
    (project / "past" / "copy.md").write_text(f"{MEMO}\n")
    workspace.history.add_sources(["past"])
    assert await create_and_read_history(workspace, background=["memo.txt"]) == [COMMENT]


@pytest.mark.parametrize(("suffix", "content"), [(".txt", MEMO), (".csv", f'Comment\n"{MEMO}"\n')])
async def test_an_earlier_background_is_rejected_as_history(workspace, project, suffix, content):
    (project / f"memo{suffix}").write_text(content)
    simulation = await workspace.create(workspace.draft(TOPIC, background=[f"memo{suffix}"]))
    path = (project / f"memo{suffix}").rename(project / "past" / f"renamed{suffix}")
    expected_error = f"background of {simulation.id}, so not history"
    with pytest.raises(InputError, match=expected_error):
        workspace.history.add_sources([path])
    with pytest.raises(InputError, match=expected_error):
        workspace.draft(TOPIC, history=[path])
    assert await create_and_read_history(workspace, history=["past"]) == [COMMENT]
    (source,) = workspace.history.add_sources(["past"])
    assert source.comment_count == 1


def test_announcement_is_rejected_as_history(workspace, project):
    (project / "draft.md").write_text(TOPIC)
    with pytest.raises(InputError, match="part of the announcement"):
        workspace.draft("draft.md", history=["draft.md"])


async def test_scenario_history_outside_its_directory_needs_approval(workspace, project):
    (project / "shared").mkdir()
    scenario = {"seed": TOPIC, "history": "../past/tickets.csv"}
    (project / "shared" / "plan.yaml").write_text(json.dumps(scenario))
    with pytest.raises(ApprovalNeeded):
        workspace.draft("shared/plan.yaml")
    for request in workspace.list_pending_approvals("shared/plan.yaml"):
        request.approve()
    assert await create_and_read_history(workspace, "shared/plan.yaml") == [COMMENT]
    assert workspace.history.list_sources() == []


async def test_research_result_is_history_by_id(workspace, project):
    findings = [
        Finding(claim="Prices rose in 2024.", source="https://example.com/a"),
        Finding(claim="Prices fell.", source="https://example.com/b", retracted="Refuted"),
    ]
    result = ResearchResult(
        question="Prices?", mode="web", reports=[WorkerReport(worker="A", findings=findings)]
    )
    directory = project / ".swarmfish" / "research" / "res-abc-1"
    directory.mkdir(parents=True)
    (directory / "answer.txt").write_text("Prices rose.")
    (directory / "result.json").write_text(result.model_dump_json())
    texts = await create_and_read_history(workspace, history=["res-abc-1"])
    assert texts == ["Prices rose in 2024."]


def test_history_command_adds_lists_and_removes(run_cli):
    assert "tickets.csv" in run_cli("history", "--add", "past/tickets.csv").stdout
    (source,) = json.loads(run_cli("history", "--json").stdout)["sources"]
    run_cli("history", "--remove", source["id"], "--remove", "unknown", code=2)
    run_cli("history", "--remove", source["id"])
    assert "No history" in run_cli("history").stdout
