"""The background reaches only the private check, whatever the model does with it."""

import json
import re
import shutil

import pypdfium2
import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.domain.errors import InputError
from tests.conftest import TOPIC
from tests.fakes.research_replies import ResearchReplyGenerator
from tests.fakes.server import StreamResponse
from tests.helpers import get_simulation_directory, override_first_replies

MEMO = "We signed a data deal with SecretBuyer. Ines SecretPerson will resign in May."
CHECK_REPLY = {
    "discrepancies": [
        {"passage": 2, "draft_quote": "not in it", "explanation": "Silent.", "severity": "low"},
        {
            "passage": 1,
            "draft_quote": "to pay for Reader Pro",
            "explanation": "The deal pays for it.",
            "kind": "contradiction",
            "severity": "high",
        },
    ],
    "affected": [{"text": "a privacy campaigner", "passage": 1}],
    "leaks": [{"text": "A leak shows a data deal.", "passage": 1}],
}
_SECRET = re.compile(r"Secret[A-Z]\w+")


def repeat_secrets(request, text):
    """Add every secret in the prompt to each free-text field of the reply."""
    secrets = " ".join(sorted(set(_SECRET.findall(request.prompt))))
    if not secrets:
        return None
    if request.kind == "text":
        return StreamResponse(f"{text} {secrets}")
    return StreamResponse(re.sub(r'\."', f' {secrets}."', text))


@pytest.fixture
def memo_path(project):
    path = project / "memo.txt"
    path.write_text(MEMO)
    return path


@pytest.fixture
def init_result(run_cli, server, memo_path):
    server.script = override_first_replies("discrepancies", StreamResponse(json.dumps(CHECK_REPLY)))
    return run_cli("init", TOPIC, "--background", memo_path, "--agents", 3, "--model", server.spec)


def test_the_check_request_contains_no_contact_details(run_cli, server, memo_path):
    memo_path.write_text("Ask ines@memo.example or +44 20 7946 0111 about the $1,200,000 deal.")
    result = run_cli(
        "init", TOPIC, "--background", memo_path, "--agents", 3, "--model", server.spec
    )
    (request,) = server.get_requests("discrepancies")
    assert "Ask [email] or [phone] about the $1,200,000 deal." in request.prompt
    assert "ines@memo.example" in result.stdout


def test_no_agent_prompt_or_export_contains_a_secret(run_cli, server, project, memo_path):
    server.script = repeat_secrets
    options = ("--agents", 4, "--rounds", 2, "--model", server.spec)
    assert "SecretBuyer" in run_cli("predict", TOPIC, "--background", memo_path, *options).stdout
    run_cli("chat", "agent-001", "-m", "What if we fire SecretChief?")
    run_cli("ask", "Should we mention SecretPlan?")
    private_requests = [request for request in server.requests if _SECRET.search(request.prompt)]
    assert [request.kind for request in private_requests if "SecretBuyer" in request.prompt] == [
        "discrepancies"
    ]
    private_count = len(server.requests)
    run_cli("run", "--more", 1)
    run_cli("report")
    run_cli("poll", "Stay?", "-o", "Yes", "-o", "No")
    run_cli("fork", "--at", 1, "--inject", "A rival cuts prices.")
    run_cli("predict", TOPIC, *options)
    assert not any(_SECRET.search(request.prompt) for request in server.requests[private_count:])
    sim_id = Workspace().simulations()[-1].sim_id
    output_directory = project / "exports"
    for command, name in (("dashboard", "a.html"), ("pdf", "a.pdf"), ("svg", "a.svg")):
        run_cli(command, sim_id, "-o", output_directory / name)
    run_cli("export", sim_id, "-o", output_directory / "a.csv")
    texts = [run_cli("graph", "export", kind, sim_id).stdout for kind in ("mermaid", "graphml")]
    texts += [
        page.get_textpage().get_text_bounded()
        for page in pypdfium2.PdfDocument(output_directory / "a.pdf")
    ]
    files = [*output_directory.iterdir(), *project.glob(".swarmfish/simulations/*/*.md")]
    files += project.glob(".swarmfish/memory/*.json")
    texts += [path.read_text(errors="ignore") for path in files]
    assert not _SECRET.findall("\n".join(texts))


def test_only_the_private_directory_contains_the_background(init_result, project):
    directory = get_simulation_directory(project)
    files = (path for path in directory.rglob("*") if path.is_file())
    directories = {path.parent for path in files if "data deal" in path.read_text()}
    assert directories == {directory / "private"}
    assert Workspace().open().get_spend_by_role()["report"].calls == 1


def test_init_prints_the_check_with_exact_quotes(init_result):
    output = init_result.stdout
    assert "Draft: “to pay for Reader Pro”" in output
    assert "memo.txt: “We signed a data deal with SecretBuyer.”" in output
    assert output.index("Contradiction (high)") < output.index("Omission (low)")
    assert "not in it" not in output


def test_suggestion_reaches_prompts_only_when_accepted(init_result, run_cli, server):
    stakeholder, event = json.loads(run_cli("background", "--json").stdout)["suggestions"]
    assert not any("privacy campaigner" in request.prompt for request in server.requests)
    run_cli("background", "--accept", stakeholder["id"], "--accept", event["id"], "--round", 2)
    assert "already accepted" in run_cli("background", "--accept", event["id"], code=2).stderr
    run_cli("run", "--rounds", 2)
    first_round, second_round = server.get_requests("round")
    assert "a privacy campaigner" in first_round.prompt
    assert "data deal" not in first_round.prompt
    assert "A leak shows a data deal." in second_round.prompt
    assert "SecretBuyer" not in second_round.prompt
    assert len(server.get_requests("discrepancies")) == 1


def test_failed_check_does_not_stop_casting(run_cli, server, memo_path):
    server.script = override_first_replies("discrepancies", StreamResponse("No."), times=2)
    result = run_cli(
        "init", TOPIC, "--background", memo_path, "--agents", 3, "--model", server.spec
    )
    assert "background check failed" in result.stderr
    assert "discrepancies between" in run_cli("background").stdout


async def test_long_background_is_checked_completely(create_simulation, server, memo_path):
    server.models = [{"id": "fake", "max_model_len": 8192}]
    memo_path.write_text(
        " ".join(f"Fact number {index} is confidential." for index in range(2_000))
    )
    await create_simulation(background=[memo_path])
    prompts = "".join(request.prompt for request in server.get_requests("discrepancies"))
    assert all(f"Fact number {index} " in prompts for index in range(2_000))


@pytest.fixture
def launch_directory(project):
    (project / "launch" / "memos").mkdir(parents=True)
    (project / "launch" / "draft.md").write_text(TOPIC)
    (project / "launch" / "memos" / "a.md").write_text(MEMO)
    (project / "launch" / "memos" / "b.md").write_text("SecretOther closes.")


@pytest.mark.usefixtures("launch_directory")
@pytest.mark.parametrize("background", ["launch/memos", "launch/memos/*.md"])
def test_background_inside_a_public_directory_stays_private(project, background):
    shutil.copy(project / "launch" / "memos" / "a.md", project / "launch" / "a copy.md")
    seed = Workspace().draft("launch", background=[background]).seed
    assert seed.text == TOPIC
    assert len(seed.background) == 2


def test_file_given_as_input_and_background_is_rejected(memo_path):
    with pytest.raises(InputError, match="also given as background"):
        Workspace().draft(memo_path, background=["./memo.txt"])


@pytest.mark.usefixtures("launch_directory")
@pytest.mark.parametrize("inputs", [(), ("launch/draft.md",), (TOPIC,)])
def test_expanded_wildcard_is_rejected(run_cli, inputs):
    memos = ("launch/memos/a.md", "launch/memos/b.md")
    result = run_cli("estimate", *inputs, "--background", *memos, code=2)
    assert "b.md would be published" in result.stderr


@pytest.mark.usefixtures("launch_directory")
def test_input_outside_the_wildcard_can_follow_the_option(run_cli):
    result = run_cli("estimate", "--background", "launch/memos/a.md", "launch/draft.md")
    assert "draft.md: public" in result.stdout


@pytest.mark.usefixtures("launch_directory")
def test_research_never_reads_the_background(run_cli, server, project):
    (project / "launch" / "memos" / "pay.csv").write_text("SecretSalary,1")
    (project / "launch" / "copy.txt").write_text(MEMO)
    (project / "launch" / "notes.txt").write_text("FACT Rivals charge more.")
    server.reply_generator = ResearchReplyGenerator()
    options = ("--background", "launch/memos", "--research", "--path", "launch", "--agents", 3)
    run_cli("init", TOPIC, *options, "--model", server.spec)
    assert {request.kind for request in server.requests if "Secret" in request.prompt} == {
        "discrepancies"
    }
