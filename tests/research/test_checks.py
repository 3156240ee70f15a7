"""The citation checks on a synthesis and on a critique."""

import json

import pytest

from swarmfish_tui.research.references import ReferenceIndex, parse_reference
from swarmfish_tui.research.render import render_text
from tests.fakes.research_replies import FakeSearchServer
from tests.helpers import patch_replies

INDEXED_REFERENCES = [
    "src/a.mjs:10-14",
    "my docs/计划.md:3",
    "https://a.example/x/",
    "https://a.example/y_(z)",
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("src/a.mjs:12", [True]),
        ("(see `src/a.mjs:10-14`).", [True]),
        ("src/a.mjs:120 src/a.mjs:1 src/a.mjs:12-15 src/a.mjs:14-10", [False] * 4),
        ("lib/src/a.mjs:12 a.mjs:12 xsrc/a.mjs:12", [False] * 3),
        ("见my docs/计划.md:3。又见src/a.mjs:12中的别处.md:1", [True, True, False]),
        ("https://a.example/x, <https://a.example/x/>, [x](https://a.example/x).", [True] * 3),
        ("(https://a.example/y_(z)).", [True]),
        ("https://a.example/xy https://a.example http://a.example/x", [False] * 3),
        ("https://a.example/x?q=1 https://a.example/x#top https://a.example/X", [False] * 3),
        ("At 10:30 on 1/2:3 the odds were 3.5:1.", []),
    ],
)
def test_references_match_as_whole_tokens(text, expected):
    reference_index = ReferenceIndex(map(parse_reference, INDEXED_REFERENCES))
    assert [
        bool(reference_index.find_covering(reference))
        for reference in reference_index.find_references(text)
    ] == expected


async def test_invented_citations_are_labelled(workspace, server, write_docs):
    def add_invented_citations(reply, request):
        reply["answer"] = "True [1, 2], `argv[7]` [9]. See docs/a.txt:1 and https://no.example/p."
        extra_sources = [(2, "docs/a.txt:2"), (3, "Common knowledge"), (1, "docs/a.txt:1")]
        reply["sources"] += [{"n": key, "source": source} for key, source in extra_sources]

    server.script = patch_replies("answer", add_invented_citations)
    output = render_text(
        await workspace.research.ask("What?", write_docs({"a.txt": "FACT True.\nMore."}))
    )
    assert "docs/a.txt:1 and https://no.example/p (source not found in worker reports)." in output
    assert "[2] docs/a.txt:2 (source not found in worker reports)" in output
    assert "[3] Common knowledge (no URL or path:line, cannot verify)" in output
    assert (
        "Source check: [9] cited but not listed; [3] listed but not cited; [1] listed twice;"
        in output
    )
    assert "sources traced to worker reports 2/4" in output


@pytest.mark.parametrize(
    ("source", "accepted_count"),
    [("docs/b.txt:1", 1), ("", 0), ("docs/a.txt:1", 0), ("https://no.example", 0)],
)
async def test_a_retraction_needs_another_workers_source(
    workspace, server, write_docs, source, accepted_count
):
    def retract_findings(reply, request):
        if "You wrote report A" in request.prompt:
            ids = ("A1", "B1", "none")
            reply["retracted"] = [
                {"finding": key, "reason": "Outvoted.", "source": source} for key in ids
            ]
            reply["confirmed"] = ["B1", "A1"]

    server.script = patch_replies("confirmed", retract_findings)
    paths = write_docs({"a.txt": "FACT It costs 5.", "b.txt": "FACT It costs 7."})
    result = await workspace.research.ask("Cost?", paths, workers=2, round2="critique")
    synthesis_prompt = server.get_requests("answer")[0].prompt
    assert ("It costs 5" not in synthesis_prompt) == bool(accepted_count)
    assert "It costs 7" in synthesis_prompt
    assert synthesis_prompt.count("Confirmed by A") == 1
    assert (
        f"retractions {accepted_count} accepted, {1 - accepted_count} without a source"
        in render_text(result)
    )


def test_the_answer_shows_which_families_disagree(run_cli, server, write_docs):
    def add_disagreements(reply, request):
        sides = [{"says": "Five [1].", "reports": ["A"]}, {"says": "Seven [2].", "reports": ["B"]}]
        reply["disagreements"] = [
            {"point": "The cost", "sides": sides},
            {"point": "Invented", "sides": [sides[0], {"says": "No.", "reports": ["Z"]}]},
        ]

    write_docs({"a.txt": "FACT It costs 5.", "b.txt": "FACT It costs 7."})
    with FakeSearchServer() as synthesis_server:
        synthesis_server.script = patch_replies("answer", add_disagreements)
        pool = f"{server.anthropic_spec},openai:Qwen/Qwen3-32B@{server.url}/v1"
        models = ["--worker-model", pool, "--model", synthesis_server.spec]
        command = ["research", "Cost?", "--path", "docs", "--workers", 2, *models]
        output = run_cli(*command).stdout
        assert "- The cost\n    claude (A): Five [1].\n    qwen (B): Seven [2]." in output
        assert "Invented" not in output
        assert [request.kind for request in synthesis_server.requests] == ["answer"]
        assert "qwen" not in synthesis_server.requests[0].prompt.lower()
        reports = json.loads(run_cli(*command, "--json").stdout)["reports"]
    assert [report["model"] for report in reports] == ["claude-haiku-5-5", "Qwen/Qwen3-32B"]
