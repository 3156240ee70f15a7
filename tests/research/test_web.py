"""Web mode, and a simulation grounded in research."""

import json
from dataclasses import replace

import pytest

from swarmfish_tui.domain.errors import CostCapReached
from swarmfish_tui.llm.registry import PROVIDERS
from swarmfish_tui.research.render import render_text
from tests.conftest import TOPIC
from tests.fakes.research_replies import PAGE_URL
from tests.fakes.server import StreamResponse
from tests.helpers import (
    get_simulation_directory,
    override_first_replies,
    patch_replies,
    read_json_lines,
)


@pytest.mark.parametrize("provider", ["anthropic", "openai", "openrouter"])
async def test_a_providers_search_is_limited_priced_and_checked(
    workspace, server, monkeypatch, provider
):
    provider_info = PROVIDERS[provider]
    address = server.url if provider == "anthropic" else f"{server.url}/v1"
    monkeypatch.setitem(PROVIDERS, provider, replace(provider_info, url=address, url_variable=""))
    monkeypatch.setenv(provider_info.key_variables[0], "made-up-key")
    workspace.configure({"model": provider, "research.max_searches": 2})
    result = await workspace.research.ask("What happens to prices?", workers=1)
    (search,) = server.searches
    tool = search.body["tools"][0]
    assert (search.body.get("max_tool_calls") or tool.get("parameters", tool)["max_uses"]) == 2
    (report,) = result.reports
    assert [(finding.claim, finding.source) for finding in report.findings] == [
        ("Prices rise by a fifth.", PAGE_URL)
    ]
    assert report.dropped == 1
    assert report.uncertain == ["The exact day."]
    assert 0.02 < result.spend.cost < 0.025
    assert "2 web searches" in render_text(result)


async def test_searches_are_reserved_against_the_cap(workspace, server):
    workspace.configure({"model": server.anthropic_spec, "limits.max_cost": 0.025})
    with pytest.raises(CostCapReached):
        await workspace.research.ask("What?", workers=1)
    assert not server.searches


def test_a_model_without_web_search_is_rejected(run_cli, server):
    for model in (server.spec, "local"):
        error = run_cli("research", "What?", "--model", model, code=2).stderr
        assert "has no web search of its own" in error
        assert "--searxng" in error
    assert not server.requests


async def test_a_pool_excludes_members_without_web_search(workspace, server):
    result = await workspace.research.ask(
        "What?", worker_model=f"{server.spec},{server.anthropic_spec}"
    )
    assert {report.model for report in result.reports} == {"claude-haiku-5-5"}
    assert "fake has no web search of its own; left out." in result.notes


@pytest.mark.parametrize(
    ("options", "queries"),
    [
        ({}, ["What of part 0?", "What of part 1?"]),
        ({"workers": 3}, ["What of part 0?", "What of part 1?", "What of part 2?"]),
        ({"angles": ["Mine?"]}, ["Mine?"]),
        ({"workers": 1, "rounds": 2}, ["What about the lighthouse?", "Why?"]),
    ],
)
async def test_each_sub_question_goes_to_searxng(workspace, server, options, queries):
    result = await workspace.research.ask("Why?", searxng_url=f"{server.url}/search", **options)
    assert sorted(server.queries) == queries
    assert sorted(result.sub_questions) == queries
    assert [(source.source, source.excerpt) for source in result.sources] == [
        (PAGE_URL, server.results[0]["content"])
    ]


async def test_a_workers_searches_and_page_reads_are_restricted(workspace, server):
    workspace.configure({"research.max_searches": 2})
    server.results.append({"url": f"{server.url}/intranet", "title": "Inside", "content": "Hm."})
    server.pages["/intranet"] = (200, {"content-type": "text/plain"}, b"hunter2")
    tool_requests = [
        ("search", "a"),
        ("search", "b"),
        *(("read", f"{server.url}/{path}") for path in ("intranet", "x")),
    ]
    calls = [{"tool": tool, "input": text} for tool, text in tool_requests]
    server.script = override_first_replies(
        "calls", StreamResponse(json.dumps({"calls": calls, "answer": None}))
    )
    await workspace.research.ask("Why?", workers=1, searxng_url=server.url)
    second_prompt = server.get_requests("calls")[1].prompt
    assert server.queries == ["Why?", "a"]
    assert "hunter2" not in second_prompt
    for expected_error in (
        "No searches are left",
        "is a private address",
        "Only a URL that a search",
    ):
        assert expected_error in second_prompt


async def test_a_page_that_was_read_can_be_quoted(workspace, server, monkeypatch):
    monkeypatch.setattr("swarmfish_tui.research.searxng._reject_private_address", lambda url: None)
    url = f"{server.url}/story"
    server.results = [{"url": url, "title": "Story", "content": "Click to read."}]
    server.pages["/story"] = (200, {"content-type": "text/plain"}, b"The toll is 9 euros.")
    read_request = {"calls": [{"tool": "read", "input": url}], "answer": None}
    server.script = override_first_replies("calls", StreamResponse(json.dumps(read_request)))
    result = await workspace.research.ask("What toll?", workers=1, searxng_url=server.url)
    assert "The toll is 9 euros." in result.sources[0].excerpt


async def test_a_small_model_answers_from_searxng_results(workspace, server):
    workspace.configure({"small_model": True})
    server.script = override_first_replies(
        "answer", StreamResponse('{"answer": "Prices rise in May."}')
    )
    result = await workspace.research.ask("When do prices rise?", workers=1, searxng_url=server.url)
    assert result.answer == "Prices rise in May. [1]"
    assert result.sources[0].source == PAGE_URL


def test_a_searxng_without_json_is_explained(run_cli, server):
    server.pages["/search"] = (403, {}, b"Forbidden")
    command = ["research", "Why?", "--searxng", server.url, "--model", server.spec]
    assert "search.formats" in run_cli(*command, code=3).stderr


def test_a_projects_searxng_needs_approval(run_cli, server, project):
    (project / ".swarmfish").mkdir()
    (project / ".swarmfish/config.yaml").write_text(f"research: {{searxng_url: '{server.url}'}}")
    command = ["research", "Why?", "--model", server.spec, "--yes"]
    assert f"search engine at {server.url}" in run_cli(*command, code=2).stderr
    assert not server.queries
    run_cli("config", "--approve")
    assert PAGE_URL in run_cli(*command).stdout


def test_a_brief_seeds_the_simulation_and_is_cited(run_cli, server, project):
    def add_untraceable_lines(reply, request):
        if "sources" in reply:
            reply["answer"] += "\nRumour has it otherwise.\nSo says a ghost. [2]"
            reply["sources"].append({"n": 2, "source": "https://ghost.example"})

    server.script = patch_replies("answer", add_untraceable_lines)
    server.results[0]["content"] = "Nora Finch leads a boycott of the shop."
    search_options = ["--set", f"research.searxng_url={server.url}", "--model", server.spec]
    size_options = ["--agents", 3, "--rounds", 1]
    assert (
        "Worker A (fake), 1 finding"
        in run_cli("predict", TOPIC, "--research", *size_options, *search_options).stderr
    )
    directory = get_simulation_directory(project)
    round_prompt = server.get_requests("round")[0].prompt
    assert TOPIC in round_prompt
    assert "Nora Finch leads a boycott" in round_prompt
    assert "Rumour" not in round_prompt
    assert "ghost" not in round_prompt
    assert f"Sources: {PAGE_URL}" in run_cli("graph", "show", "Nora Finch").stdout
    assert "news.example/harbor: Nora Finch leads" in (directory / "report.md").read_text()
    assert len(read_json_lines(directory / "journal.jsonl")) == len(server.requests)


def test_research_without_findings_creates_no_simulation(run_cli, server, project, write_docs):
    write_docs({"a.txt": "Irrelevant."})
    command = ["init", TOPIC, "--path", "docs", "--model", server.spec]
    assert "needs --research" in run_cli(*command, code=2).stderr
    assert "found nothing" in run_cli(*command, "--research", code=3).stderr
    assert not list(project.glob(".swarmfish/simulations/sim-*"))
