"""The `objections` command, and the list in the other commands."""

import json
import re

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.cli.context import CommandContext
from tests.conftest import TOPIC, spawn_cli
from tests.fakes.server import ErrorResponse, StreamResponse
from tests.helpers import (
    assert_no_step_billed_twice,
    get_simulation_directory,
    override_first_replies,
    patch_replies,
    read_json,
)

OBJECTION_COUNT = 25
SIZE_OPTIONS = ("--agents", 3, "--rounds", 1)
PAST_COMMENT = "Harbor Books raised its prices last year too, and Reader Pro is still slow."
AMBIGUOUS_TABLE = (
    "first,second\n"
    f'"{PAST_COMMENT}","The prices of Harbor Books were fair until Reader Pro came along."\n'
    '"I will leave if the prices rise again this year.","Please bring back the cheap paper plan."\n'
)


@pytest.fixture(autouse=True)
def _stream_in_large_chunks(server):
    server.chunk_size = 400


@pytest.fixture
def sim_id(run_cli, server):
    """The id of a simulation that is listed and not cast."""
    result = run_cli("objections", TOPIC, *SIZE_OPTIONS, "--model", server.spec, "--json")
    return json.loads(result.stdout)["sim_id"]


def list_printed_ids(output):
    return re.findall(r"^    (obj-\d+) · ", output, re.MULTILINE)


def build_broken_response(text):
    return StreamResponse(text[: len(text) // 5].replace('"text": "', '"text": "Stale '), "drop")


def test_the_list_takes_two_calls_and_no_cast(run_cli, server, project):
    result = run_cli("objections", TOPIC, "--model", server.spec)
    directory = get_simulation_directory(project)
    assert [request.kind for request in server.requests] == ["objections", "objections"]
    assert not list((directory / "personas").iterdir())
    assert list_printed_ids(result.stdout) == [f"obj-{n + 1}" for n in range(OBJECTION_COUNT)]
    assert result.stdout.startswith(" 1. ")
    assert "Draft: “Harbor Books will raise”" in result.stdout
    assert "\nWhat will be welcomed\n" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert f"swarmfish-tui run {directory.name}" in result.stderr.splitlines()[-1]
    assert run_cli("objections").stdout == result.stdout
    assert len(server.requests) == 2


def test_a_pipe_receives_the_first_objection_before_the_reply_ends(server, project):
    server.tokens_per_second = 600
    with spawn_cli("objections", TOPIC, "--model", server.spec) as process:
        assert process.stdout.readline().startswith(" 1. ")
        assert not server.requests[0].finished
        process.stdout.close()  # As `head` does. The billed reply must still be stored.
        server.tokens_per_second = 0
        assert "Traceback" not in process.stderr.read()
    stored_list = read_json(get_simulation_directory(project) / "objections.json")
    assert len(stored_list["objections"]) == OBJECTION_COUNT


def test_json_is_one_document(run_cli, server):
    server.script = override_first_replies("objections", build_broken_response)
    output = run_cli("objections", TOPIC, "--model", server.spec, "--json").stdout
    document = json.loads(output)
    assert list(document) == ["sim_id", "objections", "welcomed"]
    assert len(document["objections"]) == OBJECTION_COUNT
    assert run_cli("objections", document["sim_id"], "--json").stdout == output


def test_a_restarted_reply_withdraws_the_printed_objections(run_cli, server):
    server.script = override_first_replies("objections", build_broken_response)
    output = run_cli("objections", TOPIC, "--model", server.spec).stdout
    stale_part, valid_part = output.split("WITHDRAWN")
    notice, _, valid_part = valid_part.partition("\n\n")
    assert "Stale" in stale_part
    assert re.findall(r"obj-\d+", notice) == list_printed_ids(stale_part)
    assert valid_part == run_cli("objections").stdout


def test_a_failed_list_is_withdrawn_and_resumed(run_cli, server, project):
    break_first_reply = override_first_replies("objections", build_broken_response)
    server.script = lambda request, text: break_first_reply(request, text) or ErrorResponse(401)
    result = run_cli("objections", TOPIC, "--model", server.spec, code=3)
    sim_id = get_simulation_directory(project).name
    assert not list_printed_ids(result.stdout.split("WITHDRAWN")[1])
    assert f"`swarmfish-tui objections {sim_id}`" in result.stderr
    server.script = lambda request, text: None
    assert len(list_printed_ids(run_cli("objections", sim_id).stdout)) == OBJECTION_COUNT


def test_model_text_is_printed_literally(run_cli, server):
    def insert_markup(reply, _):
        reply["objections"][0] |= {"text": "[red]No\x1b[2J[/red] :smile:", "who": "[/]"}

    server.script = patch_replies("objections", insert_markup)
    output = run_cli("objections", TOPIC, "--model", server.spec).stdout
    assert "\x1b" not in output
    assert "[/red] :smile:" in output
    assert "· [/]" in output


def test_run_resumes_a_listed_simulation_and_announces_new_objections(
    run_cli, server, project, sim_id
):
    assert re.search(rf"{sim_id} +listed", run_cli("status").stdout)
    assert "listed, not cast yet" in run_cli("status", sim_id).stdout
    result = run_cli("run")
    assert "New objection from round 1 (obj-26)" in result.stderr
    assert "26 objections, 1 from the rounds" in result.stdout
    assert len(server.get_requests("objections")) == 2
    assert_no_step_billed_twice(get_simulation_directory(project))
    output = run_cli("objections", sim_id).stdout
    assert re.search(r"First raised in round 1 · Taken up by \d agent", output)
    assert "Not raised in the rehearsal" in output
    assert "(round 1, " in run_cli("objections", "--id", "obj-26").stdout

    answer = json.loads(run_cli("chat", "Mara", "-m", "Why?", "--json").stdout)["answer"]
    pinned_list = json.loads(run_cli("objections", "--pin", "obj-1", "Mara", "--json").stdout)
    assert answer in json.dumps(pinned_list["objections"])
    assert "Pinned answer" not in run_cli("objections", "--unpin", "obj-1").stdout


def test_init_shows_the_list_and_stores_the_rehearsal_flags(run_cli, server):
    flags = ("--date", "2027-03-01", "--horizon", "2 days", "--concede", "A month's delay")
    result = run_cli(
        "init", TOPIC, *SIZE_OPTIONS, *flags, "--audience", "Librarians", "--model", server.spec
    )
    assert "obj-25" in result.stderr
    assert "25 objections" in result.stdout
    assert "Librarians" in server.get_requests("objections")[0].prompt
    settings = Workspace().open().config.simulation
    assert settings.start_time == "2027-03-01"
    assert settings.horizon == "2 days"
    assert settings.concessions == ["A month's delay"]


def test_edits_are_stored(run_cli, server, project, sim_id):
    run_cli("objections", "--add", "Too soon", "--quote", "BY A FIFTH", "--severity", "high")
    run_cli("objections", sim_id, "--rank", "obj-26", 1)
    run_cli("objections", "--merge", "obj-2", "obj-1")
    run_cli("objections", "--dismiss", "obj-3", "--dismiss", "obj-4")
    run_cli("objections", "--restore", "obj-4")
    run_cli("objections", "--dismiss", "obj-5", "--dismiss", "obj-99", code=2)
    output = run_cli("objections").stdout
    assert output.startswith(" 1. Too soon\n    obj-26 · high · policy\n    Draft: “by a fifth”")
    assert list_printed_ids(output)[:3] == ["obj-26", "obj-1", "obj-5"]
    assert list_printed_ids(output)[-1] == "obj-4"
    assert "Dismissed\n    - obj-3: " in output
    assert len(server.requests) == 2
    run_cli("export", "--objections", "--output", "list.csv")
    assert "Too soon" in (project / "list.csv").read_text()


def test_invalid_arguments_create_and_change_nothing(run_cli, server, project, sim_id):
    directory = get_simulation_directory(project)
    stored_list = read_json(directory / "objections.json")
    cases = [
        ([f"{sim_id}0"], "no simulation"),
        ([sim_id.upper()], "no simulation"),
        ([sim_id.removeprefix("sim-")], "no simulation"),
        ([sim_id[-4:]], f"Give {sim_id}"),
        ([sim_id, TOPIC], "must be the only argument"),
        ([sim_id, "--seed", 0], "INPUT is required with --seed"),
        ([TOPIC, "--dismiss", "obj-1"], "is not a simulation id"),
        ([TOPIC, "--horizon", "soon"], "such as 3 days"),
        ([TOPIC, "--history", "missing.csv"], "missing.csv"),
        (["--remember"], "--actual is required"),
        (["--dismiss", "obj-1", "--add", "No"], "only one of --add, --dismiss"),
        (["--add", "No", "--quote", "never written"], "does not contain"),
        (["--rank", "obj-1", 26], "from 1 to 25"),
        (["--id", "3"], "looks like obj-3"),
    ]
    for arguments, message in cases:
        result = run_cli("objections", *arguments, "--model", server.spec, code=2)
        assert message in result.stderr
        assert result.stdout == ""
    assert json.loads(run_cli("objections", directory, "--json").stdout)["sim_id"] == sim_id
    assert read_json(get_simulation_directory(project) / "objections.json") == stored_list
    assert len(server.requests) == 2


def test_past_comments_are_counted_unless_requested(run_cli, server, project):
    (project / "comments.txt").write_text(PAST_COMMENT)
    output = run_cli(
        "objections", TOPIC, "--history", "comments.txt", "--model", server.spec
    ).stdout
    assert "1 past comment\n" in output
    assert "last year" not in output
    assert "last year" in run_cli("objections", "--comments").stdout
    evidence = json.loads(run_cli("objections", "--id", "obj-1", "--json").stdout)
    assert [comment["text"] for comment in evidence["history"]] == [PAST_COMMENT]


def test_an_expanded_history_pattern_is_not_published(run_cli, project):
    for name in ("a.txt", "b.txt", "draft.md"):
        (project / name).write_text(f"{name}: {PAST_COMMENT}")
    result = run_cli("objections", "draft.md", "--history", "a.txt", "b.txt", code=2)
    assert "repeat --history" in result.stderr
    run_cli("objections", "--history", "a.txt", "draft.md", "--show-text")


def test_an_ambiguous_column_names_the_flag_or_is_asked_for(run_cli, server, project, monkeypatch):
    (project / "table.csv").write_text(AMBIGUOUS_TABLE)
    create_arguments = ("objections", TOPIC, "--history", "table.csv", "--model", server.spec)
    assert "--history-column" in run_cli(*create_arguments, code=2).stderr
    with monkeypatch.context() as patch:
        patch.setattr(CommandContext, "can_prompt", True)
        run_cli(*create_arguments, stdin="9\n1\n")
        assert PAST_COMMENT in server.requests[-1].prompt
        run_cli("objections", "--actual", "table.csv", stdin="second\n")
        assert "cheap paper plan" in server.requests[-1].prompt
    assert "--actual-column" in run_cli("objections", "--actual", "table.csv", code=2).stderr


def test_real_reactions_are_compared_and_remembered(run_cli, server, project, sim_id):
    (project / "table.csv").write_text(AMBIGUOUS_TABLE)
    arguments = ("objections", sim_id, "--actual", "table.csv", "--actual-column", "first")
    output = run_cli(*arguments).stdout
    comparison = json.loads(run_cli(*arguments, "--remember", "--json").stdout)
    assert f"Caught ({len(comparison['caught'])})" in output
    assert "Missed (1)" in output
    assert len(comparison["caught"]) + len(comparison["never_raised"]) == OBJECTION_COUNT
    run_cli("objections", TOPIC, "--model", server.spec)
    assert PAST_COMMENT in server.requests[-1].prompt
    run_cli("objections", TOPIC, "--no-history", "--model", server.spec)
    assert PAST_COMMENT not in server.requests[-1].prompt


def test_a_failed_second_call_resumes_without_repeating_the_first(run_cli, server, project):
    no_credit = ErrorResponse(400, "Your credit balance is too low")
    server.script = lambda request, text: no_credit if "<listed>" in request.prompt else None
    failure = run_cli("objections", TOPIC, "--model", server.spec, code=3)
    assert len(list_printed_ids(failure.stdout)) == 10
    assert "WITHDRAWN" not in failure.stdout
    server.script = lambda request, text: None
    result = run_cli("objections")
    assert list_printed_ids(result.stdout) == [f"obj-{n + 1}" for n in range(OBJECTION_COUNT)]
    assert_no_step_billed_twice(get_simulation_directory(project))
