"""The report states nothing that the run does not support."""

import pytest

from swarmfish_tui import Scenario
from swarmfish_tui.analysis.figures import measure_event_effects
from swarmfish_tui.config.paths import TEMPLATES_DIRECTORY
from swarmfish_tui.config.yaml_files import read_yaml
from swarmfish_tui.domain.objections import ObjectionList
from swarmfish_tui.report.labels import find_placeholders
from tests.conftest import TOPIC
from tests.helpers import patch_replies

EVENT = "A rival bookshop announces free delivery."
FALSE_TEXT = "Within days 87% leave."


def patch_stances(server, stances):
    """Make every agent post, with `stances` in cast order."""

    def modify_reply(reply, request):
        for turn in reply["actions"]:
            name = turn["who"]
            turn.update(do="post", to="", stance=stances[name], say=f"{turn['say']} {name}.")

    server.script = patch_replies("round", modify_reply)


async def run_round(simulation, server, *stances):
    names = simulation.world.build_handles().values()
    patch_stances(server, dict(zip(names, stances, strict=True)))
    await simulation.run(more=1)
    server.script = lambda request, text: None


@pytest.fixture
async def simulation(create_simulation, server):
    scenario = Scenario(seed=TOPIC, success_criteria=["Nobody sues."])
    simulation = await create_simulation(scenario, play=True, rounds=1)
    await run_round(simulation, server, 0.8, -0.8, 0.0, 0.6)
    return simulation


def remove_objection_list(simulation):
    simulation.runtime.store.objections.write_list(ObjectionList())


def get_last_post(simulation, agent_index):
    return simulation.world.get_turns(list(simulation.world.personas)[agent_index])[-1]


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("lead", ("support", "text")),
        ("lead", ("objections", 0, "text")),
        ("lead", ("advice", 0)),
        ("sections", ("sections", 0, "title")),
        *(
            ("predictions", ("predictions", 0, field))
            for field in ("statement", "horizon", "assumes", "overturned_by")
        ),
        ("predictions", ("criteria", 0, "reason")),
    ],
)
async def test_invented_number_is_removed_and_counted(simulation, server, kind, path):
    def modify_reply(reply, request):
        for key in path[:-1]:
            reply = reply[key]
        reply[path[-1]] = FALSE_TEXT

    if "objections" in path:
        remove_objection_list(simulation)
    server.script = patch_replies(kind, modify_reply)
    report = await simulation.reports.write()
    assert "87%" not in report
    assert "Removed as untraceable: 1." in report


async def test_title_role_and_headline_are_checked(simulation):
    world = simulation.world
    world.meta.scenario_name = FALSE_TEXT
    world.summaries[1].headline = FALSE_TEXT
    next(iter(world.personas.values())).persona.role = FALSE_TEXT
    report = await simulation.reports.write()
    assert "87%" not in report
    assert report.startswith("# Report\n")


async def test_untraceable_answer_is_sent_back_once_and_counted(simulation, server):
    server.script = patch_replies("lead", lambda reply, request: reply.update(answer=FALSE_TEXT))
    report = await simulation.reports.write()
    assert len(server.get_requests("lead")) == 2
    assert "**No answer could be traced to the run.**" in report
    assert "sent back to their writer: 1." in report


@pytest.mark.parametrize(("agent_index", "is_printed"), [(0, True), (1, False), (None, False)])
async def test_support_needs_a_supporters_post(simulation, server, agent_index, is_printed):
    cited = [] if agent_index is None else [get_last_post(simulation, agent_index).id]
    support = {"cite": cited, "text": "It seems sensible."}
    server.script = patch_replies("lead", lambda reply, request: reply.update(support=support))
    assert ("It seems sensible." in await simulation.reports.write()) == is_printed


async def test_event_is_labelled_and_its_effect_is_separate(simulation, server):
    assert measure_event_effects(simulation.world) is None
    simulation.interventions.inject(EVENT)
    await run_round(simulation, server, -0.8, -0.8, -0.8, -0.8)
    answer = "They turned after the rival offered free delivery."
    server.script = patch_replies("lead", lambda reply, request: reply.update(answer=answer))
    report = await simulation.reports.write()
    assert f"**{answer} [event-1] (hypothetical event)**" in report
    assert all("ypothetical" in line for line in report.splitlines() if "free delivery" in line)
    assert "after round 2: For 2, Undecided 1, Against 1; Mean +0.15" in report
    assert "at the end: For 0, Undecided 0, Against 4; Mean -0.80" in report
    assert "Call each one hypothetical" in server.get_requests("lead")[0].prompt


async def test_post_is_labelled_with_user_authorship_and_side_change(simulation, server):
    post = get_last_post(simulation, 2)
    await run_round(simulation, server, 0.8, -0.8, -0.8, 0.6)
    simulation.world.actions[post.id].model = "user"
    remove_objection_list(simulation)
    objections = [{"cite": [post.id], "text": "It seems sudden."}]
    server.script = patch_replies(
        "lead", lambda reply, request: reply.update(objections=objections)
    )
    report = await simulation.reports.write()
    assert f"It seems sudden. [{post.id}] (written by the user)" in report
    assert "Round 2 (undecided then, against at the end) (written by the user):" in report


async def test_shifts_are_ranked_by_size(simulation, server):
    for persona, stance in zip(
        simulation.world.personas.values(), (0.3, -0.3, 0.15, 0.1), strict=True
    ):
        persona.behavior.sentiment_baseline = stance
    for index, stance in enumerate((1.0, -0.8, 0.25, 0.4)):
        get_last_post(simulation, index).action.sentiment = stance
    report = await simulation.reports.write()
    shift_list = report.partition("Who changed their mind\n\n")[2].partition("\n\n")[0]
    names = list(simulation.world.build_handles().values())
    assert [line[2:].partition(":")[0] for line in shift_list.splitlines()] == [
        *names[:2],
        names[3],
    ]


async def test_run_without_posts_makes_no_model_call(simulation, server):
    for action in simulation.world.actions.values():
        action.action = None
    request_count = len(server.requests)
    report = await simulation.reports.write()
    assert "Nobody posted" in report
    assert "### Objections (" in report
    remove_objection_list(simulation)
    assert "Objections" not in await simulation.reports.write(fresh=True)
    assert len(server.requests) == request_count


def test_every_language_has_every_label():
    english, *others = read_yaml(TEMPLATES_DIRECTORY / "report-labels.yaml").values()
    expected = {key: find_placeholders(text) for key, text in english.items()}
    for labels in others:
        assert {key: find_placeholders(text) for key, text in labels.items()} == expected
