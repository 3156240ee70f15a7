import json
import re

import pytest

from swarmfish_tui.domain.recall import ArmResult
from swarmfish_tui.objections.backtest.direct import parse_numbered_items
from tests.fakes.forecast_replies import ForecastReplyGenerator, parse_list_items
from tests.fakes.server import FakeServer

CODE_WORDS = ("aardvark", "bassoon", "cumulus", "dirigible")


class CodeWordReplyGenerator(ForecastReplyGenerator):
    """Plants one code word in each arm, and matches texts that share a code word."""

    def generate_prose(self, call):
        items = [f"{index}. Item {index}" for index in range(1, 16)]
        return "\n".join(["Here they are.", items[0] + " aardvark", *items[1:]])

    def build_objections_reply(self, call):
        reply = super().build_objections_reply(call)
        if "<listed>" in call.prompt:
            reply["objections"][10]["text"] += " bassoon"
            return reply
        reply["objections"][0]["text"] += " aardvark"
        if "<history>" in call.prompt:
            reply["objections"][1]["text"] += " cumulus"
        return reply

    def build_matches_reply(self, call):
        if call.get_field("new")["maxItems"]:
            reply = super().build_matches_reply(call)
            reply["new"][0]["text"] += " dirigible"
            return reply
        objections = parse_list_items("objections", call.prompt)
        matches = [
            {
                "comment": position,
                "raises": [
                    n for n, text in enumerate(objections, 1) if comment.split()[-1] in text
                ],
            }
            for position, comment in enumerate(parse_list_items("comments", call.prompt), 1)
        ]
        return {"matches": matches, "new": []}


def write_cases(project, **changes):
    (project / "past.jsonl").write_text('{"text": "The last price rise was already too steep."}\n')
    objections = [{"id": word, "text": f"Secret {word}", "weight": 1} for word in CODE_WORDS]
    cases = [
        {
            "id": "a",
            "announcement": "Prices rise.",
            "objections": objections,
            "history": "past.jsonl",
        },
        {"id": "b", "announcement": "Shops close.", "objections": objections, **changes},
    ]
    (project / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))


def test_each_arm_is_scored_blind_and_a_second_run_is_free(run_cli, project):
    write_cases(project)
    with (
        FakeServer(CodeWordReplyGenerator()) as server,
        FakeServer(CodeWordReplyGenerator()) as judge,
    ):
        command = ["backtest", "cases.jsonl", "--model", server.spec, "--judge", judge.spec]
        command += ["--rounds", 1, "--set", "simulation.max_agents=3"]
        score = json.loads(run_cli(*command, "--json").stdout)["objections"]
        request_count = len(server.requests) + len(judge.requests)
        output = run_cli(*command).stdout
    recalls = {
        name: (arm["at_10"], arm["at_25"], arm["whole"]) for name, arm in score["arms"].items()
    }
    assert recalls["direct"] == (25, 25, 25)
    assert recalls["first_list"] == (25, 50, 50)
    assert recalls["with_history"] == (50, 75, 75)
    assert recalls["after_rehearsal"][2] == 87.5
    assert score["arms"]["with_history"]["gain_at_25"]["value"] == 50
    assert score["added_by_round"] == {"1": 2}
    assert not any("Secret" in request.prompt for request in server.requests)
    assert len(server.requests) + len(judge.requests) == request_count
    assert re.search(r"First list\W+2\W+25\W+25", output)


def test_history_outside_the_case_directory_is_refused(run_cli, project, server):
    write_cases(project, history="../home/config.yaml")
    result = run_cli("backtest", "cases.jsonl", "--model", server.spec, code=2)
    assert "The history of b" in result.output
    assert server.requests == []


@pytest.mark.parametrize(
    "text",
    [
        "1. One\n2. Two more",
        "Sure:\n\n**1. One**\n\n2) Two\n   more",
        "### 1. One\n### 2. Two more",
    ],
)
def test_numbered_items_are_parsed(text):
    assert parse_numbered_items(text) == ["One", "Two more"]


@pytest.mark.parametrize(("length", "expected"), [(1, 25), (2, 25), (3, 50), (None, 75)])
def test_recall_counts_each_real_objection_once_at_its_best_rank(length, expected):
    result = ArmResult(items=list("abcd"), matches=[[0, 1], [2], [3], []])
    assert result.compute_recall(length) == expected
