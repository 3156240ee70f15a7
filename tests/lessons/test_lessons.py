import json
from math import log

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.domain.lessons import Prediction
from swarmfish_tui.lessons.store import LessonStore
from swarmfish_tui.services.lessons import select_verdict
from tests.conftest import TOPIC
from tests.forecast.helpers import get_listed_model_spec, parse_json_output
from tests.helpers import patch_replies

LESSON = "Rises in prices anger teachers most"


@pytest.fixture
def store(project):
    return LessonStore(project / "memory")


def test_the_score_multiplies_matches_confidence_and_usage(store):
    store.add_lesson("Refunds calm the angry customers", "correction", "user")
    store.add_lesson("Nothing about it applies to the rest", "correction", "user")
    assert [score for _, score in store.search_lessons("the refund for a customer")] == [
        2 * 0.7 * log(2)
    ]
    store.recall_lessons("refund")
    assert [score for _, score in store.search_lessons("refund")] == [0.7 * log(3)]


def test_the_best_five_are_recalled(store):
    for index in range(7):
        store.add_lesson(f"Case {index}: price {'refund' * (index == 2)}", "outcome", "test")
    assert [lesson.id for lesson in store.recall_lessons("price refund")][:2] == [
        "mem-003",
        "mem-007",
    ]
    assert sum(lesson.usage_count for lesson in store.list_lessons()) == 5


def test_skills_do_not_displace_lessons_from_recall(project):
    store = LessonStore(project / "memory")
    lesson = store.add_lesson("Refunds help", "correction", "user")
    for index in range(5):
        store.add_skill(f"Plan refunds for prices, way {index}", "Steps", [], "team", [])
    assert [match.id for match in store.recall_lessons("refunds prices")] == [lesson.id]
    assert sum(stored.usage_count for stored in store.list_lessons()) == 1


@pytest.mark.parametrize(
    ("chances", "expected"),
    [([1.0, 0.6, 0.2], [1.0, 0.6, 0.2]), ([1, 60, 20], [0.01, 0.6, 0.2]), ([1, 1, 0], [None] * 3)],
)
async def test_chances_are_read_as_fractions_or_percentages(
    create_simulation, workspace, server, chances, expected
):
    workspace.configure({"model": get_listed_model_spec(server)})
    server.script = patch_replies("chances", lambda reply, _: reply.update(chances=chances))
    simulation = await create_simulation(play=True, rounds=1)
    await simulation.reports.write()
    assert [item.probability for item in simulation.predictions.list_predictions()] == expected


def test_verdicts_change_confidence(store, project):
    record_id = store.add_lesson(LESSON, "correction", "user").id

    def apply_verdict(verdict):
        return store.apply_verdict([record_id], verdict)[0].confidence

    assert apply_verdict("pass") == 0.7
    for _ in range(3):
        store.recall_lessons("prices")
    assert [apply_verdict("pass") for _ in range(4)] == [0.8, 0.9, 1.0, 1.0]
    assert apply_verdict("iterate") == 0.8
    assert apply_verdict("pivot") == 0.3
    assert store.search_lessons("prices")
    assert apply_verdict("iterate") == 0.1
    assert not store.search_lessons("prices")
    assert (project / "memory" / "archive" / f"{record_id}.json").exists()


def test_lessons_are_listed_searched_added_and_removed(run_cli, project):
    run_cli("lessons", "--add", LESSON)
    run_cli("lessons", "--add", LESSON.upper())
    run_cli("lessons", "--add", "[bold]Students[/] switch fast")
    stored = json.loads((project / ".swarmfish" / "memory" / "mem-001.json").read_text())
    assert stored["content"] == LESSON
    assert stored["usage_count"] == 0
    assert "teachers" in stored["keywords"]
    assert "[bold]Students[/]" in run_cli("lessons").stdout
    assert [item["id"] for item in parse_json_output(run_cli("lessons", "teacher", "--json"))] == [
        "mem-001"
    ]
    run_cli("lessons", "--remove", "mem-002")
    run_cli("lessons", "--add", "Teachers shrug", "--corrects", "mem-001")
    assert [item["id"] for item in parse_json_output(run_cli("lessons", "--json"))] == ["mem-003"]
    assert LESSON in run_cli("lessons", "--archived").stdout
    assert "no lesson" in run_cli("lessons", "--remove", "../config", code=2).stderr
    assert "is empty" in run_cli("lessons", "--add", " ", code=2).stderr


def test_a_corrupt_lesson_is_skipped_with_a_warning(run_cli, project):
    run_cli("lessons", "--add", LESSON)
    (project / ".swarmfish" / "memory" / "mem-002.json").write_text("{")
    result = run_cli("lessons")
    assert LESSON in result.stdout
    assert "mem-002.json is damaged" in result.stderr


@pytest.mark.parametrize("is_enabled", [True, False])
async def test_lessons_reach_casting_and_the_report(
    create_simulation, workspace, server, is_enabled
):
    workspace.lessons.add(LESSON)
    workspace.lessons.add("Volcanoes erupt")
    simulation = await create_simulation(play=True, settings={"forecast.lessons": is_enabled})
    await simulation.reports.write()
    informed_kinds = {request.kind for request in server.requests if LESSON in request.prompt}
    if is_enabled:
        assert informed_kinds >= {"stakeholders", "audience", "lead"}
    else:
        assert not informed_kinds
    assert "round" not in informed_kinds
    assert not any("Volcanoes" in request.prompt for request in server.requests)
    await simulation.reports.write()
    assert workspace.lessons.store.get_lesson("mem-001").usage_count == 2 * is_enabled


async def test_a_review_updates_confidence_and_adds_a_lesson(create_simulation, workspace, server):
    store = workspace.lessons.store
    workspace.lessons.add(LESSON)
    simulation = await create_simulation(play=True)
    await simulation.reports.write()
    await simulation.reports.write(fresh=True)
    assert store.get_lesson("mem-001").confidence == 0.8
    server.script = patch_replies(
        "review", lambda reply, _: reply.update(passes=False, problem="too vague")
    )
    await simulation.reports.write(fresh=True)
    assert [(item.type, item.confidence) for item in store.list_lessons()] == [
        ("correction", 0.6),
        ("review", 0.7),
    ]
    assert "too vague" in store.get_lesson("mem-002").content


async def test_the_users_corrections_inform_the_next_cast(create_simulation, server):
    simulation = await create_simulation()
    await simulation.review.add("a night-shift nurse")
    simulation.public.set_segments([{"name": "Librarians", "share": 1}])
    await create_simulation()
    assert all(
        text in server.get_requests("stakeholders")[-1].prompt for text in ("nurse", "Librarians")
    )


async def test_a_confident_miss_archives_the_lessons_behind_it(
    create_simulation, workspace, server
):
    workspace.configure({"model": get_listed_model_spec(server)})
    workspace.lessons.add(LESSON)
    server.script = patch_replies("chances", lambda reply, _: reply.update(chances=[95, 50, 50]))
    simulation = await create_simulation(play=True, rounds=1)
    await simulation.reports.write()
    simulation.predictions.resolve("pred-1", happened=False)
    assert [lesson.content for lesson in workspace.lessons.store.list_lessons(archived=True)] == [
        LESSON
    ]


@pytest.mark.parametrize(
    ("probability", "happened", "expected"),
    [
        (0.8, True, "pass"),
        (0.5, True, None),
        (0.8, False, "iterate"),
        (0.95, False, "pivot"),
        (None, True, "pass"),
        (None, False, "iterate"),
    ],
)
def test_the_verdict_follows_the_brier_score(probability, happened, expected):
    prediction = Prediction(
        id="pred-1", statement="Text", probability=probability, happened=happened
    )
    assert select_verdict(prediction) == expected


def test_outcomes_keep_a_brier_score_across_simulations(run_cli, server):
    def resolve_prediction(record_id, outcome):
        return parse_json_output(
            run_cli("resolve", "--prediction", record_id, "--outcome", outcome, "--json")
        )

    run_cli("predict", TOPIC, "--rounds", 1, "--model", get_listed_model_spec(server))
    listing = parse_json_output(run_cli("resolve", "--json"))
    assert [item["probability"] for item in listing["predictions"]] == [0.8, 0.3, 0.6]
    assert all(
        item["made_at"] and "[act" not in item["statement"] for item in listing["predictions"]
    )
    assert resolve_prediction("pred-1", "no")["brier"]["score"] == 0.64
    assert resolve_prediction("pred-1", "no")["lesson"] is None
    assert resolve_prediction("pred-1", "yes")["brier"]["score"] == 0.04
    (lesson,) = parse_json_output(run_cli("lessons", "--json"))
    assert lesson["content"].endswith("It came true.")
    Workspace().delete(listing["sim_id"])
    run_cli("predict", TOPIC, "--rounds", 1, "--model", server.spec)
    brier = resolve_prediction("pred-1", "no")["brier"]
    assert brier["score"] == 0.34
    assert brier["simulations"] == 2
    assert brier["by_model"] == {"gpt-5": 0.04, "fake": 0.64}
    # The first lesson informed a prediction that failed.
    assert [item["confidence"] for item in parse_json_output(run_cli("lessons", "--json"))] == [
        0.5,
        0.7,
    ]
    assert (
        "It has pred-1" in run_cli("resolve", "--prediction", "x", "--outcome", "no", code=2).stderr
    )
    assert "together" in run_cli("resolve", "--outcome", "no", code=2).stderr
