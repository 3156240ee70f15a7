"""The objection list in reports, exports and queries."""

import csv
import json
import re

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.analysis.history_redaction import HistoryRedactor
from swarmfish_tui.domain.errors import InputError, SwarmfishError
from swarmfish_tui.domain.objections import HistoryComment, Objection
from tests.export.helpers import read_export_text
from tests.fakes.server import ErrorResponse, StreamResponse
from tests.fakes.synthetic import write_simulation
from tests.helpers import patch_replies

PAST_COMMENT = "My grandmother queued outside your Leith branch for three wet hours last winter."
LONG_POST = "The price is too high for students. " * 20 + "That is the final sentence."
MESSAGE = "Let us organise a boycott quietly."


def list_item_texts(report):
    return re.findall(r"^\d+\. \*\*(.+)\*\*  $", report, re.MULTILINE)


@pytest.fixture
async def simulation(create_simulation, server):
    """Two rounds with a long post, a direct message, a copied comment and an event in round 2."""

    def replace_turns(reply, request):
        first_turn, second_turn, third_turn, *_ = reply["actions"]
        first_turn.update(do="post", to="", say=LONG_POST, stance=-0.9)
        second_turn.update(do="dm", to=first_turn["who"], say=MESSAGE)
        third_turn.update(do="post", to="", say=f"Listen: {PAST_COMMENT.upper()} Shame.")

    simulation = await create_simulation(rounds=1, settings={"report.max_sections": 2})
    server.script = patch_replies("round", replace_turns)
    await simulation.run()
    server.script = lambda request, text: None
    simulation.interventions.inject("A rival halves its subscription fee")
    await simulation.run(more=1)
    return simulation


async def test_report_prints_the_list_and_writers_read_the_whole_run(simulation, server):
    objections = simulation.objections.read().open_objections
    long_post = next(
        item for item in simulation.world.actions.values() if item.content == LONG_POST
    )
    simulation.world.meta.announcer = long_post.agent_name
    report = await simulation.reports.write()

    assert list_item_texts(report) == [objection.text for objection in objections]
    headings = re.findall(r"^### (.+)", report, re.MULTILINE)
    assert headings[:2] == [f"Objections ({len(objections)})", "What will be welcomed"]
    assert f"*The draft says:* “{objections[0].quote}”" in report
    assert f"*Would satisfy them:* {objections[0].remedy}" in report
    assert "round 1 of the rehearsal ·" in report
    assert "round 2 of the rehearsal, after a hypothetical event" in report
    assert re.search(r"Taken up by \d of \d in the cast \[act-", report)
    assert "(private message in the story)" in report
    assert "The writers were given every post and private message" in report

    (lead_request,) = server.get_requests("lead")
    assert "objections" not in lead_request.schema["properties"]
    assert objections[0].text in lead_request.prompt.partition("<top_objections>")[2]
    prompt = server.get_requests("calls")[0].prompt
    assert LONG_POST in prompt
    assert MESSAGE in prompt
    for action in simulation.world.actions.values():
        assert action.kind in ("react", None) or f"\n[{action.id}] " in prompt
    assert "went from" in prompt.partition("<side_changes>")[2]
    assert f"[{long_post.id}] by " in prompt.partition("<announcer_posts>")[2]

    slot, value = re.search(r"Taken up by: (\{fig-[\d-]+\}) (\S+)", prompt).groups()
    paragraphs = [{"cite": [], "text": f"It reached {slot} agents."}]
    server.script = patch_replies(
        "calls", lambda reply, request: reply.update(calls=[], answer={"paragraphs": paragraphs})
    )
    answer = await simulation.reports.ask("What spread?")
    assert answer.startswith(f"It reached {value} agents. [{slot.strip('{}')}]")


async def test_unpinning_and_dismissing_update_the_stored_report(simulation, server):
    first, second, third, *_ = simulation.objections.read().open_objections
    answer = "My private answer names the Leith branch."
    agent_id = next(iter(simulation.world.personas))
    server.script = lambda request, text: StreamResponse(answer)
    await simulation.interviews.ask(agent_id, "Why?")
    server.script = lambda request, text: None
    simulation.objections.pin(second.id, agent_id)
    await simulation.reports.write()
    path = simulation.reports.path
    assert answer in path.read_text()

    simulation.objections.unpin(second.id)
    assert not any(answer in item.read_text() for item in simulation.path.glob("report*.md"))
    assert answer not in (simulation.path / "report" / "parts.json").read_text()
    simulation.objections.dismiss(first.id)
    assert first.text not in path.read_text()

    def dismiss_and_fail(request, text):
        Workspace().open(simulation.id).objections.dismiss(third.id)
        return ErrorResponse(401, "Invalid key")

    server.script = dismiss_and_fail
    with pytest.raises(SwarmfishError):
        await simulation.reports.write(fresh=True)
    assert third.text not in path.read_text()


async def test_list_edits_reach_the_report_and_exports_without_a_model_call(simulation, server):
    first, second, *_ = simulation.objections.read().open_objections
    agent_id = next(iter(simulation.world.personas))
    await simulation.interviews.ask(agent_id, "What is the confidential question?")
    answer = simulation.interviews.history()[-1].content
    simulation.objections.pin(second.id, agent_id)
    assert answer in read_export_text(simulation.exports.dashboard(show=False))

    report = await simulation.reports.write()
    assert not any(answer in request.prompt for request in server.get_requests("lead"))
    simulation.reports.path.write_text(report.replace("a loud week", "a quiet week"))
    request_count = len(server.requests)
    other_service = Workspace().open(simulation.id).objections
    other_service.dismiss(first.id)
    added = other_service.add("=1+1 <b>Nobody</b> asked **us**")
    other_service.move(added.id, 1)

    exports = simulation.exports
    for path in (exports.pdf(), exports.dashboard(show=False), exports.csv(objections=True)):
        text = read_export_text(path)
        assert "asked **us**" in text
        assert first.text not in text
        assert answer in text
        assert "confidential question" not in text
    with exports.csv(objections=True).open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["text"] == f"'{added.text}"
    with pytest.raises(InputError, match="not an earlier CSV export"):
        exports.csv(simulation.path / "objections.csv")

    report = await simulation.reports.write()
    assert simulation.reports.path.read_text() == report
    assert "a quiet week" in report
    assert "The list has changed" in report
    assert list_item_texts(report)[1] == second.text
    body, _, sources = report.partition("## Sources")
    cited_ids = set(re.findall(r"\[((?:act|fig|seed|event)-[\d-]+)\]", body))
    assert cited_ids == set(re.findall(r"^- \[(.+?)\]", sources, re.MULTILINE))

    simulation.reports.path.write_text("My own notes")
    other_service.unpin(second.id)
    assert answer not in await simulation.reports.write()
    assert [path.read_text() for path in simulation.path.glob("report-kept-*")] == ["My own notes"]
    assert len(server.requests) == request_count


async def test_past_comments_are_counted_and_never_quoted(simulation):
    store = simulation.runtime.store
    with store.history.edit_raw_items() as items:
        items.append(HistoryComment(id="hist-1", text=PAST_COMMENT))
    with store.objections.edit_list() as objection_list:
        objection_list.objections[0].text = f"As one said, {PAST_COMMENT}"
        objection_list.objections[0].history_ids = ["hist-1"]
    report = await simulation.reports.write()
    assert "Supporting past comments: 1" in report
    assert "leith" not in report.lower()
    exports = simulation.exports
    paths = [exports.dashboard(show=False), exports.csv(), exports.csv(objections=True)]
    for text in map(read_export_text, paths):
        assert "leith" not in text.lower()
        assert "[…]" in text
    assert "Leith" in simulation.explore.table("query objections").records()[0]["text"]
    origins = {
        row["origin"] for row in simulation.explore.table("query objections", "", 1).records()
    }
    assert origins == {"draft", "round 1"}


@pytest.mark.parametrize("omitting_call", ["sections", "calls"])
async def test_unsupported_findings_are_omitted(simulation, server, omitting_call):
    server.script = patch_replies(
        omitting_call,
        lambda reply, request: reply.update(sections=[], calls=[], answer={"paragraphs": []}),
    )
    report = await simulation.reports.write()
    headings = re.findall(r"^## (.+)", report, re.MULTILINE)
    assert headings[headings.index("Predictions") + 1] == "Stance over time"
    assert not server.get_requests("review")


async def test_a_single_finding_is_confirmed_once(simulation, server):
    server.script = patch_replies(
        "sections", lambda reply, request: reply.update(sections=reply["sections"][:1])
    )
    with simulation.runtime.store.objections.edit_list() as objection_list:
        objection_list.objections[0].action_ids = list(simulation.world.actions)
    await simulation.reports.write()
    assert len(server.get_requests("sections")) == 2
    assert len(server.get_requests("review")) == 1


async def test_a_sample_represents_every_objection_and_unmatched_posts(project, workspace, server):
    server.models = [{"id": "fake", "max_model_len": 20_000}]
    write_simulation(project, agents=40, rounds=12)
    simulation = workspace.open()
    posts = [action for action in simulation.world.actions.values() if action.is_post]
    with simulation.runtime.store.objections.edit_list() as objection_list:
        objection_list.model = "fake"
        for post in posts[-30:]:
            objection_list.add_objection(Objection(text="Too costly.", action_ids=[post.id]))
    workspace.configure({"report.max_sections": 1})
    report = await simulation.reports.write()
    prompt = server.get_requests("lead")[0].prompt
    prompt_ids = set(re.findall(r"^\[(act-[\d-]+)\]", prompt, re.MULTILINE))
    assert prompt_ids > {post.id for post in posts[-30:]}
    assert f"The writers were given {len(prompt_ids)} of its" in report
    assert "not matched to the list: 1, 2," in report


async def test_a_small_model_reads_the_top_objections(create_simulation, server):
    simulation = await create_simulation(play=True, rounds=1, settings={"small_model": True})
    objections = simulation.objections.read().open_objections
    report = await simulation.reports.write()
    assert len(list_item_texts(report)) == len(objections)
    (lead_request,) = server.get_requests("lead")
    assert "objections" not in lead_request.schema["properties"]
    assert objections[0].text[:100] in lead_request.prompt


async def test_without_a_list_the_lead_writes_the_objections(project, workspace, server):
    write_simulation(project, agents=4, rounds=1)
    workspace.configure({"report.max_sections": 1})
    report = await workspace.open().reports.write()
    assert "### Objections most likely to spread" in report
    assert len(json.loads(server.get_requests("lead")[0].reply)["objections"]) == 3
    assert not server.get_requests("objections")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("So: One two, THREE four five six seven eight nine. End", "So: […]. End"),
        ("one two three four five six seven", "one two three four five six seven"),
        ("the fee rises by a fifth from next May", "the fee rises by a fifth from next May"),
        ("他说我奶奶去年冬天在你们门口排了三个小时的队。", "他说[…]。"),
        ("我奶奶去年冬天在你们门口", "我奶奶去年冬天在你们门口"),
    ],
)
def test_only_long_sequences_outside_the_draft_are_redacted(text, expected):
    draft = "The fee rises by a fifth from next May."
    comments = [
        "one two three four five six seven eight nine ten",
        f"You wrote: {draft}",
        "我奶奶去年冬天在你们门口排了三个小时的队",
    ]
    assert HistoryRedactor(comments, draft).redact_text(text) == expected
