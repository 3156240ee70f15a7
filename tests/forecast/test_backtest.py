import json
import re
from pathlib import Path

import pytest

from swarmfish_tui.forecast.backtest import polis
from swarmfish_tui.forecast.calibration import load_calibration, load_model_record
from swarmfish_tui.llm.spec import parse_spec
from tests.conftest import TOPIC
from tests.fakes.forecast_replies import parse_question
from tests.fakes.server import ErrorResponse, FakeServer, StreamResponse
from tests.forecast.helpers import (
    OPTIONS,
    OracleReplyGenerator,
    build_message_topics,
    build_poll_topics,
    generate_true_shares,
    get_listed_model_spec,
    parse_json_output,
    write_cases,
)

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
MODEL_ARMS = ("direct", "segments", "swarm")


@pytest.fixture
def run_backtest(run_cli, server, project):
    def run_backtest(topics, *arguments, model=server.spec, code=0):
        write_cases(project / "cases.jsonl", topics)
        result = run_cli(
            "backtest", "cases.jsonl", "--json", "--model", model, *arguments, code=code
        )
        return result.stderr if code else parse_json_output(result)

    return run_backtest


def get_asked_questions(server):
    return {
        parse_question(request.prompt)
        for request in server.get_requests("answers")
        if "Claim" in request.prompt
    }


def test_perfect_model_scores_near_zero_without_seeing_answers(run_backtest, server, run_cli):
    server.reply_generator = OracleReplyGenerator()
    run_cli("lessons", "--add", "Harbor Town debates always split ZEBRA ways")
    polls = build_poll_topics()
    messages = build_message_topics()
    polls[0]["groups"] = [{"name": "Young", "share": 0.4}, {"name": "Old", "share": 0.6}]
    for question in polls[0]["questions"]:
        question["groups"] = {"Young": question["truth"], "Old": [0.1357, 0.2468, 0.6175]}
    scores = run_backtest(polls + messages)
    assert scores["record"] == "tested"
    assert scores["polls"]["cases"] == 12
    assert scores["messages"]["cases"] == 8
    for arm in MODEL_ARMS:
        assert scores["polls"]["arms"][arm]["error"]["high"] < 0.1
        assert scores["messages"]["arms"][arm]["error"]["value"] < 0.5
        assert scores["messages"]["arms"][arm]["correlation"]["low"] > 0.95
    uniform_errors = [
        sum(abs(x - 1 / 3) for x in q["truth"]) * 50 for t in polls for q in t["questions"]
    ]
    assert scores["polls"]["arms"]["guess"]["error"]["value"] == pytest.approx(
        sum(uniform_errors) / 12, abs=0.01
    )
    assert scores["messages"]["arms"]["guess"]["error"]["value"] > 2
    assert scores["polls"]["arms"]["swarm"]["group_bias"]["Young"] == 0
    # One cast a topic; one round a topic, and one a message.
    assert len(server.get_requests("stakeholders")) == 5
    assert len(server.get_requests("round")) == 5 + 8
    prompts = "".join(request.prompt for request in server.requests)
    secrets = ["ZEBRA", "7919", "47.31", "2.718", "1357", "2468"]
    secrets += [str(q["truth"][0])[2:6] for topic in polls for q in topic["questions"]]
    secrets += [str(abs(m["shift"]))[:4] for topic in messages for m in topic["messages"]]
    assert [secret for secret in secrets if secret in prompts] == []


async def test_saved_record_calibrates_later_forecasts(
    create_simulation, server, workspace, project
):
    server.reply_generator = OracleReplyGenerator(noise=6, exaggeration=1.5)
    workspace.configure({"model": server.spec, "forecast.option_orders": 1})
    simulation = await create_simulation(play=True, rounds=1)
    assert "%" not in await simulation.reports.write()
    result = await workspace.backtest(
        write_cases(project / "cases.jsonl", build_poll_topics(4, 12))
    )
    swarm = result.scores[0].arms["swarm"]
    assert 0.6 < swarm.shrinkage < 0.8
    assert swarm.shrunk.value < swarm.error.value
    misses = []
    for question in (f"A new claim {n}" for n in range(60)):
        answers = (await simulation.public.poll(question, OPTIONS)).to_json()["overall"]
        ranges = (item["range"] for item in answers)
        misses += [
            not a <= x <= b
            for (a, b), x in zip(ranges, generate_true_shares(question), strict=True)
        ]
    assert 0.01 < sum(misses) / len(misses) < 0.22
    assert "Adjusted by the record of fake on 48" in await simulation.reports.write()
    headline = (await simulation.ensemble(1)).ensemble.rows[0]
    assert headline.high - headline.low == pytest.approx(2 * swarm.margin, abs=0.01)


def test_failed_backtest_withholds_numbers_of_listed_model(run_backtest, run_cli, server):
    server.reply_generator = OracleReplyGenerator(exaggeration=-1)
    run_cli("predict", TOPIC, "--rounds", 1, "--model", get_listed_model_spec(server))
    assert parse_json_output(run_cli("public", "--json"))["overall"]
    assert (
        run_backtest(build_poll_topics(), "--limit", 3, model=get_listed_model_spec(server))[
            "saved_to"
        ]
        is None
    )
    assert (
        run_backtest(build_poll_topics(), model=get_listed_model_spec(server))["record"] == "failed"
    )
    assert parse_json_output(run_cli("public", "--json"))["overall"] is None
    assert "no better than guessing" in parse_json_output(run_cli("report", "--json"))["markdown"]


def test_starter_model_has_bundled_failed_record():
    name = parse_spec("local").name
    assert (
        load_model_record(name).polls.arms["swarm"].error.format_label()
        in (DOCS_DIRECTORY / "accuracy.md").read_text()
    )
    assert load_calibration([name]).verdict == "failed"


def test_seeded_sample_resumes_without_repeating_calls(run_backtest, server):
    topics = build_poll_topics(2, 6)
    run_backtest(topics, "--limit", 4)
    sample = get_asked_questions(server)
    assert sorted(text[:7] for text in sample) == ["Claim 0"] * 2 + ["Claim 1"] * 2
    max_request_count = len(server.requests) + 6
    server.script = lambda request, text: (
        ErrorResponse(402) if len(server.requests) > max_request_count else None
    )
    assert "same command" in run_backtest(topics, "--limit", 8, code=3)
    server.script = lambda request, text: None
    run_backtest(topics, "--limit", 8)
    assert len(get_asked_questions(server)) == 8
    answered_prompts = [request.prompt for request in server.requests if request.finished]
    assert len(answered_prompts) == len(set(answered_prompts))
    server.requests.clear()
    run_backtest(topics, "--limit", 4, "--seed", 1)
    assert get_asked_questions(server) != sample


def test_invalid_reply_is_scored_as_baseline(run_backtest, server):
    server.script = lambda request, text: (
        StreamResponse("No.") if "- Everyone" in request.prompt else None
    )
    arms = run_backtest(build_poll_topics(1, 2))["polls"]["arms"]
    assert arms["direct"]["unanswered"] == 2
    assert arms["swarm"]["unanswered"] == 0
    assert arms["direct"]["error"] == arms["guess"]["error"]


def test_invalid_cases_are_rejected_before_any_request(run_cli, server, project):
    valid_line = json.dumps(build_poll_topics(1, 1)[0])
    for text, expected_error in {
        "": "contains no cases",
        f"{valid_line}\n{valid_line[:40]}": "line 2: invalid JSON",
        f"{valid_line}\n{valid_line}": "used twice",
        '{"id": "x"}': "`questions`, `messages` or `objections`",
        re.sub(r'"truth": \[.*?\]', '"truth": [0.5, 0.5]', valid_line): "one share for each option",
        re.sub(r'"truth": \[.*?\]', '"truth": [0.5, 0.5, 0.5]', valid_line): "add up to 1",
    }.items():
        (project / "cases.jsonl").write_text(text)
        assert (
            expected_error
            in run_cli("backtest", "cases.jsonl", "--model", server.spec, code=2).stderr
        )
    assert not server.requests


def test_polis_download_requires_consent(run_cli, server, monkeypatch):
    comments = 'comment-id,moderated,comment-body\n0,1,"Yes, ""really"""\n1,-1,Spam\n2,0,Unseen\n'
    votes = "participant,0,1,2\n" + "9,1,1,\n" * 20 + "9,-1,1,\n" * 15 + "9,0,1,1\n" * 5 + "9,,1,\n"
    with FakeServer() as archive:
        monkeypatch.setenv("SWARMFISH_POLIS_URL", archive.url)
        assert "--yes" in run_cli("backtest", "--model", server.spec, code=2).stderr
        assert "answered 404" in run_cli("backtest", "--model", server.spec, "--yes", code=2).stderr
        assert not polis.get_cases_path().exists()
        for name in polis.CONVERSATIONS:
            archive.pages[f"/{name}/comments.csv"] = (200, {}, comments.encode())
            archive.pages[f"/{name}/participants-votes.csv"] = (200, {}, votes.encode())
        assert "--yes" in run_cli("backtest", "--model", server.spec, code=2).stderr
        output = run_cli("backtest", "--model", server.spec, "--yes").stdout
    assert all(text in output for text in ("4 questions, 4 topics", "CC BY 4.0", "predate"))
    (question,) = json.loads(polis.get_cases_path().read_text().splitlines()[0])["questions"]
    assert question["text"] == 'Yes, "really"'
    assert question["truth"] == [0.5, 0.375, 0.125]
    assert question["n"] == 40
    run_cli("backtest", "--model", server.spec)
