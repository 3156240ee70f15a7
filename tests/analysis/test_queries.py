import json

import networkx as nx
import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.analysis.metrics import compute_polarization
from swarmfish_tui.analysis.queries import QUERIES, run_query
from tests.analysis import runs
from tests.fakes.synthetic import write_simulation
from tests.helpers import snapshot_directory

ARGUMENTS = {"AGENT": "ana", "NUMBER": "2", "WORDS": "discount toll"}


@pytest.fixture
def query_rows(run_cli, project):
    """Return a function that runs a command on the toll run, and selects `columns` of its JSON."""
    runs.write_run(project, runs.build_toll_run())

    def query_rows(command, *columns):
        rows = json.loads(run_cli(*command.split(), "--json").stdout)["rows"]
        return [tuple(row[column] for column in columns) for row in rows]

    return query_rows


def test_stats_counts_the_whole_run(query_rows):
    assert dict(query_rows("query stats", "figure", "value")) == {
        "rounds": 2, "agents": 4, "actions": 7, "posts": 1, "replies": 2, "reactions": 2,
        "shares": 1, "direct messages": 1, "sat out": 1, "events": 1,
        "mean stance at the start": 0.1, "mean stance now": -0.2,
        "agents for": 1, "agents undecided": 1, "agents against": 2,
    }  # fmt: skip


def test_activity_is_grouped_by_agent_round_and_type(query_rows):
    assert ("Cy", -0.6, -1.0, 2) in query_rows(
        "query by-agent", "agent", "stance", "shift", "actions"
    )
    assert query_rows("query by-round", "round", "actions", "sat out") == [(1, 3, 1), (2, 4, 0)]
    assert query_rows("query by-type", "type", "actions", "mean stance")[0] == ("reply", 2, -0.7)


def test_sentiment_has_a_row_for_the_start_and_each_round(query_rows):
    assert query_rows("query sentiment", "round", "mean", "for") == [
        (0, 0.1, 2),
        (1, 0.1, 2),
        (2, -0.2, 1),
    ]


def test_timeline_lists_events_and_headlines(query_rows):
    assert query_rows("query timeline", "events", "headline") == [
        ("", "Shops revolt"),
        ("Fares double", ""),
    ]


def test_actions_are_listed_by_agent_or_round(query_rows):
    assert query_rows("query agent an", "id", "to") == [("act-1-1", ""), ("act-2-3", "Di")]
    assert query_rows(f"query round 1 {runs.SIM_ID}", "type") == [
        ("post",),
        ("reply",),
        ("react",),
        ("sat out",),
    ]


def test_top_posts_are_ranked_by_weighted_responses(query_rows):
    assert query_rows("query top-posts --limit 2", "id", "replies", "reactions", "shares") == [
        ("act-1-1", 2, 2, 0),
        ("act-1-2", 0, 0, 1),
    ]


def test_conflicts_are_ranked_by_clash_count(query_rows):
    assert query_rows("query conflicts", "id", "agent", "against", "clashes", "gap") == [
        ("act-1-2", "Ben", "Ana", 2, 1.8),
        ("act-2-1", "Cy", "Ana", 1, 1.4),
    ]


def test_as_of_excludes_later_rounds(query_rows):
    assert query_rows("query top-posts --as-of 1", "replies", "shares") == [(1, 0), (0, 0)]
    assert query_rows("query conflicts --as-of 1", "clashes") == [(1,)]
    assert query_rows("graph relationships cy --as-of 1", "type") == [("SUPPORTS",)]
    assert query_rows("graph relationships cy", "type", "evidence") == [("OPPOSES", "act-2-1")]


def test_search_is_ranked_and_works_in_chinese(query_rows):
    assert query_rows("query search tolls", "id") == [("act-1-2",), ("act-1-1",)]
    assert query_rows("query search 车票涨价", "id") == [("act-2-1",)]
    assert query_rows("graph search 公交线路", "source")[0] == ("公交公司",)
    assert query_rows("query search giraffe", "id") == []


def test_the_search_settings_take_effect(query_rows):
    assert query_rows("query search toll --set graph.search.max_results=1", "id") == [("act-1-2",)]
    assert len(query_rows("graph search ana --set graph.search.max_results=2", "source")) == 2
    assert query_rows("graph search courage", "until") == []
    assert query_rows("graph search courage --set graph.search.include_expired=true", "until") == [
        (2,)
    ]


def test_graph_queries_return_entities_and_changes(query_rows):
    assert query_rows("graph show", "kind", "type", "count")[0] == ("entity", "person", 4)
    assert query_rows("graph show Ben", "type", "target") == [("OPPOSES", "Ana")]
    assert query_rows("graph entities", "name", "stance", "links")[0] == ("Ana", 0.8, 4)
    assert query_rows("graph timeline cy", "round", "change", "type") == [
        (2, "expired", "SUPPORTS"),
        (2, "reversed", "OPPOSES"),
    ]


@pytest.mark.parametrize("name", [name for name in QUERIES if name != "objections"])
def test_public_only_hides_messages_and_thoughts(project, name):
    runs.write_run(project, runs.build_toll_run())
    argument = ARGUMENTS.get(QUERIES[name].argument, "")
    table = run_query(Workspace().open().world, name, argument, public_only=True)
    assert table.rows
    for private in ("quiet", "ponders", "act-2-3", "direct messages", "'dm'"):
        assert private not in repr(table)


def test_metrics_agree_with_networkx(run_cli, project):
    runs.write_run(project, runs.build_toll_run())
    tables = json.loads(run_cli("metrics", "--as-of", 1, "--json").stdout)
    pairs = [("Ben", "Ana"), ("Cy", "Ana"), ("Di", "Ana"), (f"{runs.SECRET} plan", "公交公司")]
    rows = {row["entity"]: row for row in tables["centrality"]["rows"]}
    for column, expected in {
        "pagerank": nx.pagerank(nx.DiGraph(pairs)),
        "betweenness": nx.betweenness_centrality(nx.Graph(pairs)),
        "degree": nx.degree_centrality(nx.Graph(pairs)),
    }.items():
        assert {name: row[column] for name, row in rows.items()} == pytest.approx(
            expected, abs=1e-4
        )
    assert tables["communities"]["rows"][0]["members"] == "Ana, Cy, Di"
    summary = {row["metric"]: row["value"] for row in tables["summary"]["rows"]}
    assert summary["components"] == 2
    assert summary["polarisation"] == 0.35
    assert "Ana, Di" in run_cli("metrics").stdout


@pytest.mark.parametrize(
    ("stances", "expected"), [([1, -1], 1), ([1, 1], 0), ([1, -1, 0, 0], 0.5), ([], 0)]
)
def test_polarization_depends_on_balance_and_distance(stances, expected):
    assert compute_polarization(stances) == expected


def test_sampled_betweenness_is_labelled_as_an_estimate(project):
    write_simulation(project, agents=210, rounds=1)
    table = Workspace().open().explore.table("metrics centrality", limit=5)
    assert "estimated" in table.note
    assert len(table.rows) == 5
    assert table.left_out == 205


@pytest.mark.parametrize(
    "build_files", [runs.build_toll_run, runs.build_legacy_run, runs.build_casting_run]
)
def test_every_view_of_any_run_is_valid_json_and_writes_nothing(project, build_files):
    directory = runs.write_run(project, build_files())
    before = snapshot_directory(directory)
    simulation = Workspace().open()
    arguments = {"AGENT": next(iter(simulation.world.personas), ""), "NUMBER": "1", "WORDS": "two"}
    for view in simulation.explore.views():
        if simulation.world.rounds or not view.needs_argument:
            table = simulation.explore.table(view.name, arguments.get(view.argument, ""))
            assert json.loads(json.dumps(table.to_json(), allow_nan=False))["title"]
    assert snapshot_directory(directory) == before


def test_a_legacy_run_has_clamped_plain_sentiment(run_cli, project):
    runs.write_run(project, runs.build_legacy_run())
    table = json.loads(run_cli("query", "sentiment", "--json").stdout)
    assert "Plain sentiment" in table["note"]
    assert [(row["round"], row["mean"], row["positive"]) for row in table["rows"]] == [
        (0, -1, 0),
        (1, 1, 1),
        (3, 1, 1),
    ]


@pytest.mark.parametrize("escaped", [True, False])
def test_controls_are_stripped_and_markup_is_literal(run_cli, project, escaped):
    files = runs.build_hostile_run("[red]x[/red]\x9b2J\u202e\x7f!")
    runs.write_run(
        project, {name: json.dumps(value, ensure_ascii=escaped) for name, value in files.items()}
    )
    output = run_cli("query", "round", 1).stdout
    assert "[red]x[/red]2J!" in output
    assert not set(output) & set("\x9b\u202e\x7f")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("query bogus", "top-posts"),
        ("query agent", "needs its AGENT"),
        ("query agent Zed", "Ben"),
        ("query agent n", "could be"),
        ("query round 9", "The last is 2"),
        ("query stats extra", "takes no argument"),
        ("metrics --as-of 3", "2 have been played"),
        ("graph export dot", "mermaid or graphml"),
        ("graph show -o x.txt", "graph export"),
    ],
)
def test_invalid_input_reports_a_remedy(run_cli, project, command, advice):
    runs.write_run(project, runs.build_toll_run())
    run_cli("config", "--approve", "sim-")
    assert advice in run_cli(*command.split(), code=2).stderr


def test_help_lists_the_views(run_cli):
    assert all(name in run_cli("query", "--help").stdout for name in QUERIES)
    assert "timeline [ENTITY]" in run_cli("graph", "--help").stdout
