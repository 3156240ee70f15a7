import json
import re

import pytest
from markdown_it import MarkdownIt

from swarmfish_tui import Scenario
from swarmfish_tui.domain import events
from swarmfish_tui.domain.actions import RoundRecord
from swarmfish_tui.domain.errors import InvalidReplyError
from tests.conftest import TOPIC
from tests.fakes.server import StreamResponse
from tests.fakes.synthetic import write_simulation
from tests.helpers import get_events, override_first_replies, patch_replies

POST = "I pay $12 for this already. The rise is an insult to loyal readers."


@pytest.fixture
async def simulation(create_simulation, server):
    def replace_turns(reply, request):
        reply["actions"] = [
            {**turn, "do": "post", "say": POST if turn["who"] == "Mara Quill" else "Fine by me."}
            for turn in reply["actions"]
        ]

    server.script = patch_replies("round", replace_turns)
    scenario = Scenario(
        seed=TOPIC + " Members save 15% in 2028.",
        prediction_question="Who would buy it?",
        success_criteria=["Nobody sues."],
    )
    simulation = await create_simulation(scenario, play=True, rounds=2)
    server.script = lambda request, text: None
    simulation.post = simulation.world.get_turns(simulation.get_agent("Mara").agent_id)[0].id
    return simulation


def create_section_script(text, cite=()):
    section = {"paragraphs": [{"cite": list(cite), "text": text}], "quote": ""}

    def respond_to_request(request, _):
        if request.kind in ("calls", "paragraphs"):
            return StreamResponse(
                json.dumps({"calls": [], "answer": section} if request.kind == "calls" else section)
            )
        return None

    return respond_to_request


async def test_the_first_half_page_answers_the_question(simulation, server):
    report = await simulation.reports.write()
    _, question, answer, notice, *_ = report.split("\n\n")
    assert question == "## Who would buy it?"
    assert answer == "**Most will accept it, after a loud week.**"
    assert '"Who would buy it?"' in server.get_requests("lead")[0].prompt
    assert "fake" in notice
    assert "simulated" in notice
    opening = report.partition("## Predictions")[0]
    for part in (
        "**For: ",
        "**Against: ",
        "### Objections (",
        "Who changed their mind",
        "What to change",
    ):
        assert part in opening
    assert "Horizon: within 30 days" in report
    assert "**Not met**: Nobody sues." in report
    body, _, sources = report.partition("## Sources")
    cited = re.findall(r"\[((?:act|fig|seed)-[\d-]+)\]", body)
    assert set(cited) == set(re.findall(r"^- \[(.+?)\]", sources, re.MULTILINE))
    assert f"traced to their sources: {len(cited)}." in sources


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She is cross. Some 73% will leave.", "She is cross."),
        ("She is cross. Seventy percent will leave.", "She is cross."),
        ("She is cross. Three out of four leave.", "She is cross."),
        ("She is cross. About 12 shops close.", "She is cross."),
        ("她很生气。有73％的人会离开。", "她很生气。"),
        ("She is cross. Others agree [act-9-9].", "She is cross."),
        ('She is cross. She said "I will burn the shop down".', "She is cross."),
        ("She is cross. She said 'I will burn the shop down'.", "She is cross."),
        ('She is cross. She said "Fine by me".', "She is cross."),
        (
            'She said "the rise is an insult to all faithful readers".',
            "She said “The rise is an insult to loyal readers”.",
        ),
        (
            'She called it "AN INSULT to loyal readers." Then left.',
            "She called it “an insult to loyal readers”. Then left.",
        ),
        (
            "She pays $12, and members save 15% in 2028.",
            "She pays $12, and members save 15% in 2028.",
        ),
        ("All {fig-1} spoke in round 2.", "All 4 spoke in round 2."),
        (
            "The shop's owner doesn't mind the readers' anger.",
            "The shop's owner doesn't mind the readers' anger.",
        ),
    ],
)
async def test_untraceable_sentences_are_removed(simulation, server, text, expected):
    server.script = create_section_script(text, [simulation.post])
    answer = await simulation.reports.ask("What happened?")
    assert answer.partition(" [")[0] == expected
    assert f"“{POST}” — Mara Quill, Round 1 [{simulation.post}]" in answer


async def test_a_claim_whose_only_source_does_not_exist_is_removed(simulation, server):
    server.script = create_section_script("Everyone wept.", ["act-9-9"])
    report = await simulation.reports.write()
    assert "wept" not in report
    assert "act-9-9" not in report
    assert "Removed as untraceable: 4. Parts sent back to their writer: 4." in report
    assert all(
        "there is no source act-9-9" in request.prompt
        for request in server.get_requests("paragraphs")
    )


async def test_model_markup_is_escaped(simulation, server):
    server.script = create_section_script(
        "<img src=x> ![a](http://e.test/a) **b** | # c", [simulation.post]
    )
    html = MarkdownIt().render(await simulation.reports.write())
    assert "&lt;img src=x&gt; ![a](http://e.test/a) **b** | # c" in html


async def test_raw_tool_call_json_is_repaired(simulation, server):
    raw_script = create_section_script('{"tool": "quick_search", "input": "x"}')
    server.script = lambda request, text: (
        None if "could not be used" in request.prompt else raw_script(request, text)
    )
    assert "quick" not in await simulation.reports.write()
    assert any("raw tool call" in request.prompt for request in server.requests)


async def test_resume_rewrites_only_the_failed_section(simulation, server):
    def fail_second_section(request, text):
        titles = [
            heading["title"]
            for outline_request in server.get_requests("sections")
            if outline_request.reply
            for heading in json.loads(outline_request.reply)["sections"]
        ]
        return (
            StreamResponse("no")
            if titles and f'Write the section "{titles[1]}"' in request.prompt
            else None
        )

    server.script = fail_second_section
    with pytest.raises(InvalidReplyError):
        await simulation.reports.write()
    assert sorted(path.name for path in (simulation.path / "report").glob("*.md")) == [
        f"section-{n}.md" for n in (1, 3, 4)
    ]
    server.script = lambda request, text: None
    request_count = len(server.requests)
    await simulation.reports.write()
    assert sorted(request.kind for request in server.requests[request_count:]) == [
        "calls",
        "calls",
        "chances",
        "lead",
        "predictions",
        "review",
    ]


async def test_rejected_section_is_rewritten_only_once(simulation, server):
    server.script = patch_replies(
        "review", lambda reply, request: reply.update(passes=False, problem="it is vague")
    )
    await simulation.reports.write()
    assert len(server.get_requests("review")) == len(server.get_requests("paragraphs")) == 4
    assert all(
        "sent back because it is vague" in request.prompt
        for request in server.get_requests("paragraphs")
    )


@pytest.mark.parametrize(
    ("tool", "tool_input", "expected"),
    [
        ("quick_search", "insult", POST),
        ("quick_search", "members save", "[seed-1] Harbor Books"),
        ("panorama_search", "Mara Harbor Ana Ben", ", expired)"),
        ("deep_search", "Who felt an insult?", POST),
        ("query", "by-type", "post | forum | "),
        ("query", "nonsense", "Error: "),
        ("interview", "Mara: Why?", "[talk-"),
        ("interview", '{"name": "Mara", "question": "Why?"}', "[talk-"),
        ("interview", "Mara", "Error: "),
        ("query", '{"name": "search", "argument": "insult"}', POST),
        ("shell", "ls", "no such tool"),
    ],
)
async def test_writers_can_use_each_tool(simulation, workspace, server, tool, tool_input, expected):
    server.script = override_first_replies(
        "calls",
        StreamResponse(
            json.dumps({"calls": [{"tool": tool, "input": tool_input}], "answer": None})
        ),
    )
    await simulation.reports.ask("Why?")
    assert expected in server.requests[-1].prompt.partition("<tool_results>")[2]
    assert [event.tool for event in get_events(workspace, events.ToolCalled)] == [tool]
    assert len(server.get_requests("questions")) == (tool == "deep_search")
    assert simulation.interviews.history() == []


async def test_answer_ignores_a_concurrently_committed_round(simulation, server):
    late_post = simulation.world.actions[simulation.post].model_copy(
        update={"id": "act-3-1", "round": 3}
    )

    def commit_round_and_query(reply, request):
        if 3 not in simulation.world.rounds:
            simulation.world.add_round(RoundRecord(round=3, actions=[late_post]))
            reply.update(answer=None, calls=[{"tool": "query", "input": "search insult"}])

    server.script = patch_replies("calls", commit_round_and_query)
    await simulation.reports.ask("Why?")
    tool_results = server.requests[-1].prompt.partition("<tool_results>")[2]
    assert simulation.post in tool_results
    assert late_post.id not in tool_results


async def test_tool_turn_limit_forces_an_answer(simulation, server):
    server.script = patch_replies(
        "calls",
        lambda reply, request: reply.update(
            answer=None, calls=[{"tool": "quick_search", "input": str(len(server.requests))}]
        ),
    )
    assert "[act-" in await simulation.reports.ask("Why?")
    assert len(server.get_requests("calls")) == 2
    assert len(server.get_requests("paragraphs")) == 1


@pytest.mark.parametrize(
    ("setting", "text"),
    [
        ("include_agent_quotes", "\n> “"),
        ("include_timeline", "## Key moments"),
        ("include_sentiment_analysis", "## Stance over time"),
        ("include_predictions", "## Predictions"),
        ("include_confidence_levels", "Confidence: "),
        ("tools.quick_search", "- quick_search:"),
        ("tools.panorama_search", "- panorama_search:"),
        ("tools.insight_forge", "- deep_search:"),
        ("tools.interview_agents", "- interview:"),
    ],
)
async def test_each_report_setting_takes_effect(simulation, workspace, server, setting, text):
    assert text in await simulation.reports.write() + server.get_requests("calls")[-1].prompt
    workspace.configure({f"report.{setting}": False})
    assert text not in await simulation.reports.write() + server.get_requests("calls")[-1].prompt


@pytest.mark.parametrize("style", ["analytical", "narrative", "executive", "academic"])
async def test_style_and_length_take_effect(simulation, workspace, server, style):
    workspace.configure({"report.style": style, "report.max_sections": 2})
    report = await simulation.reports.write()
    assert f"Be {style}:" in server.get_requests("lead")[0].prompt
    assert len(server.get_requests("review")) == 2
    assert ("## 2. Predictions" in report) == (style == "academic")


async def test_rewriting_a_stale_report_backs_up_user_edits(simulation):
    await simulation.reports.write()
    simulation.reports.path.write_text("My own notes")
    await simulation.run(more=1)
    assert simulation.reports.is_stale
    assert "rounds: 3" in await simulation.reports.write()
    assert not simulation.reports.is_stale
    assert [path.read_text() for path in simulation.path.glob("report-kept-*")] == ["My own notes"]


async def test_another_language_gets_translated_labels(simulation, workspace, server):
    labels = [{"key": "method", "text": "Methode"}, {"key": "round", "text": "no slot"}]
    server.script = patch_replies("labels", lambda reply, request: reply.update(labels=labels))
    workspace.configure({"language": "German"})
    report = await simulation.reports.write()
    assert "## Methode" in report
    assert "no slot" not in report


async def test_prompts_of_a_large_run_fit_the_context(project, workspace, server):
    server.models = [{"id": "fake", "max_model_len": 8192}]
    write_simulation(project, agents=100, rounds=30)
    assert "Citations traced" in await workspace.open().reports.write()
    assert (
        max(len(request.prompt) // 4 + request.body["max_tokens"] for request in server.requests)
        <= 8192
    )
