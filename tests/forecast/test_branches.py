import json
import random
import shutil
from pathlib import Path

import pytest

from swarmfish_tui import Scenario, Workspace
from swarmfish_tui.domain.errors import ApprovalNeeded, SwarmfishError
from swarmfish_tui.forecast.statistics import apply_holm_correction, run_welch_test
from swarmfish_tui.services.branches import BranchService
from swarmfish_tui.services.execution import run_simulation
from tests.conftest import TOPIC
from tests.fakes.server import ErrorResponse
from tests.fakes.synthetic import write_simulation
from tests.forecast.helpers import (
    create_keyword_sensitive_generator,
    get_listed_model_spec,
    parse_json_output,
)
from tests.helpers import (
    assert_files_consistent,
    get_simulation_directory,
    is_round_request,
    patch_replies,
    snapshot_directory,
)
from tests.storage.test_legacy import directory  # noqa: F401

SCENARIO_WITH_EVENT = Scenario(
    seed=TOPIC, interventions=[{"round": 3, "event": "A rival cuts prices"}]
)
VARIANTS_YAML = "variants:\n  Gentle: We ask a little more.\n  Blunt: Pay up or leave.\n"


def get_findings(comparison):
    return {row.label: row.differences[0].finding for row in comparison.rows}


def test_fork_is_an_independent_copy_made_without_model_calls(run_cli, server, project):
    run_cli("predict", "price-change", "--model", server.spec)
    parent = get_simulation_directory(project)
    snapshot = snapshot_directory(parent)
    request_count = len(server.requests)
    fork_metadata = parse_json_output(
        run_cli("fork", "--at", 2, "--inject", "A leak", "--no-run", "--json")
    )
    fork = parent.with_name(fork_metadata["sim_id"])
    assert len(server.requests) == request_count
    assert fork_metadata["spend"]["calls"] == 0
    assert {path.name: path.read_bytes() for path in (fork / "rounds").iterdir()} == {
        name: (parent / "rounds" / name).read_bytes() for name in ("round-1.json", "round-2.json")
    }
    assert (
        len({json.loads((path / "meta.json").read_text())["seed"] for path in (parent, fork)}) == 1
    )
    assert not (fork / "report.md").exists()
    run_cli("run", fork.name)
    run_cli("compare", parent.name, fork.name)
    assert snapshot_directory(parent) == snapshot
    last_prompt = server.get_requests("round")[-1].prompt
    assert "A leak" in last_prompt
    assert "Notewren" in last_prompt
    assert len(server.get_requests("round")) == 4
    Workspace().delete(parent.name)
    assert_files_consistent(fork, rounds=3, agents=4)
    run_cli("report", fork.name)


async def test_fork_with_the_same_seed_and_replies_reproduces_its_parent(
    create_simulation, workspace
):
    parent = await create_simulation(SCENARIO_WITH_EVENT, play=True)
    fork = await parent.branches.fork(1)
    assert fork.world.rounds == parent.world.rounds
    assert workspace.open().id == parent.id
    workspace.delete(fork.id)
    assert workspace.open().world.rounds == parent.world.rounds


async def test_fork_can_drop_an_inherited_event(create_simulation):
    parent = await create_simulation(SCENARIO_WITH_EVENT, play=True)
    assert not (await parent.branches.fork(2, without=["event-1"])).world.rounds[3].events


async def test_fork_at_the_planned_end_adds_two_rounds(create_simulation):
    parent = await create_simulation(rounds=1, play=True)
    assert (await parent.branches.fork(1, "Later")).world.last_round == 3


async def test_comparison_separates_a_planted_effect_from_noise(
    create_simulation, server, workspace
):
    server.reply_generator = create_keyword_sensitive_generator("scandal", "Students", noise=1.5)
    # Sequential runs receive the same noise on every execution of the test.
    workspace.configure({"limits.concurrency": 1})
    parent = await create_simulation(SCENARIO_WITH_EVENT, play=True)
    unchanged_fork = await parent.branches.fork(2, runs=5)
    null_comparison = workspace.compare(parent.id, unchanged_fork.id).comparison
    assert set(get_findings(null_comparison).values()) == {"within noise"}
    assert all(row.differences[0].reach > 0 for row in null_comparison.rows)
    planted_fork = await parent.branches.fork(2, "A scandal breaks", runs=5)
    comparison = workspace.compare(parent.id, planted_fork.id).comparison
    assert [side.runs for side in comparison.sides] == [5, 5]
    assert get_findings(comparison)["Students: for"] == "beyond noise"
    assert get_findings(comparison)["Public: for"] == "beyond noise"
    assert get_findings(comparison)["Casual buyers: for"] == "within noise"
    students_row = next(row for row in comparison.rows if row.label == "Students: for")
    assert -30 < students_row.differences[0].gap < -15


def test_false_positive_rate_stays_under_five_percent_over_many_rows():
    rng = random.Random(0)

    def has_false_positive():
        rows = [[[rng.gauss(50, 3) for _ in range(4)] for _ in "ab"] for _ in range(8)]
        return any(apply_holm_correction([run_welch_test(*row)[0] for row in rows]))

    assert 5 < sum(has_false_positive() for _ in range(600)) <= 36


def test_comparison_of_single_runs_is_inconclusive(run_cli, server):
    server.reply_generator = create_keyword_sensitive_generator("scandal")
    run_cli("predict", TOPIC, "--rounds", 2, "--model", get_listed_model_spec(server))
    assert "cannot tell" in run_cli("fork", "--at", 1, "--inject", "A scandal").stdout
    output = parse_json_output(run_cli("compare", "--json"))
    assert output["finding"] == "cannot tell"
    assert output["rows"][0]["differences"][0]["gap"] < -10
    assert "Students: for" in Path(output["path"]).read_text()


def test_same_command_resumes_a_stopped_fork(run_cli, server):
    run_cli("predict", TOPIC, "--rounds", 3, "--model", server.spec)
    billing_error = ErrorResponse(402, "no credit")
    server.script = lambda request, text: billing_error if is_round_request(request, 3) else None
    fork = ("fork", "--at", 1, "--inject", "News", "--runs", 2, "--json")
    assert "same command" in run_cli(*fork, code=3).stderr
    server.script = lambda request, text: None
    assert [side["runs"] for side in parse_json_output(run_cli(*fork))["comparison"]["sides"]] == [
        2,
        2,
    ]
    assert [meta["status"] for meta in parse_json_output(run_cli("status", "--json"))] == [
        "completed"
    ] * 4
    assert sum(is_round_request(request, 2) for request in server.requests) == 4


def test_variants_share_one_cast(run_cli, server, project):
    server.reply_generator = create_keyword_sensitive_generator("Pay up", noise=1)
    (project / "plan.yaml").write_text(
        VARIANTS_YAML + "overrides: {simulation: {max_rounds: 1, max_agents: 4}}"
    )
    output = parse_json_output(
        run_cli(
            "compare", "plan.yaml", "--runs", 4, "--json", "--model", get_listed_model_spec(server)
        )
    )
    assert [(side["change"], side["runs"]) for side in output["sides"]] == [
        ("Gentle", 4),
        ("Blunt", 4),
    ]
    assert output["rows"][0]["differences"][0]["finding"] == "beyond noise"
    assert len(server.get_requests("persona")) == 4
    assert len(server.get_requests("reaction")) == 4  # The repeats reuse their variant's.
    assert len(server.get_requests("audience")) == 1
    wordings_read = [
        ("Pay up" in request.prompt, "a little more" in request.prompt)
        for request in server.get_requests("round")
    ]
    assert sorted(wordings_read) == [(False, True)] * 4 + [(True, False)] * 4


def patch_reaction(reply, request):
    reply.update(view="The blunt tone offends me.", concerns=["Why the ultimatum?"])


async def test_a_variant_has_its_own_reactions_and_resumes_them(create_simulation, server):
    scenario = Scenario(variants={"Gentle": TOPIC, "Blunt": "Pay up or leave."})
    settings = {"simulation.parallel_agents": 1}
    original = await create_simulation(scenario, rounds=1, play=True, settings=settings)
    original_files = snapshot_directory(original.path / "personas")
    write_reaction = patch_replies("reaction", patch_reaction)
    server.script = lambda request, text: (
        ErrorResponse(401, "Invalid key")
        if len(server.get_requests("reaction")) > 2
        else write_reaction(request, text)
    )
    with pytest.raises(SwarmfishError):
        await original.branches.run_variants()
    variant_id = original.branches.list_relatives()[1].sim_id
    async with Workspace(model=server.spec) as workspace:
        assert workspace.open(variant_id).meta.status == "casting"
        server.requests.clear()
        server.script = write_reaction
        await workspace.open(original.id).branches.run_variants(2)
        variant = workspace.open(variant_id)

    reaction_requests = server.get_requests("reaction")
    assert len(reaction_requests) == 2
    for request in reaction_requests:
        assert "Pay up or leave." in request.prompt
    prompts = [item.prompt for item in server.get_requests("round") if "Pay up" in item.prompt]
    assert len(prompts) == 2
    for agent_id, persona in original.world.personas.items():
        assert variant.world.personas[agent_id].copy_identity() == persona.copy_identity()
        for prompt in prompts:
            assert "Why the ultimatum?" in prompt
            assert persona.persona.view not in prompt
            assert not any(concern in prompt for concern in persona.persona.concerns)
    assert snapshot_directory(original.path / "personas") == original_files


async def test_a_variant_of_personas_without_identities_is_not_recast(workspace, project, server):
    write_simulation(project, agents=3, rounds=1)
    variant = BranchService(workspace.open().runtime).create_variant("Blunt", "Pay up.")
    await run_simulation(variant)
    assert variant.meta.status == "completed"
    assert server.get_requests("reaction") == []


async def test_the_estimate_counts_the_calls_of_variants(workspace, server):
    def create_draft(**fields):
        return workspace.draft(Scenario(seed=TOPIC, **fields), agents=4, rounds=2)

    draft = create_draft(variants={"Same": TOPIC, "Blunt": "Pay up.", "Sorry": "We are sorry."})
    estimated_count = workspace.estimate(draft).calls - workspace.estimate(create_draft()).calls
    original = await workspace.create(draft)
    await original.run()
    server.requests.clear()
    await original.branches.run_variants()
    assert estimated_count == len(server.requests)


def test_predict_runs_every_variant(run_cli, server, project):
    (project / "plan.yaml").write_text(f"seed: {TOPIC}\n{VARIANTS_YAML}")
    output = run_cli("predict", "plan.yaml", "--rounds", 1, "--model", server.spec).stdout
    for expected in ("**A**: The original", "Gentle", "Blunt", "cannot tell"):
        assert expected in output


def test_simulation_without_a_public_is_compared_by_its_cast(run_cli, server, project):
    write_simulation(project, agents=5, rounds=3)
    output = parse_json_output(
        run_cli("fork", "--at", 2, "--inject", "News", "--json", "--model", server.spec)
    )
    assert [row["label"] for row in output["comparison"]["rows"]] == ["Cast: mean stance"]


async def test_fork_does_not_approve_its_parents_unapproved_requests(
    create_simulation, project, tmp_path
):
    parent = await create_simulation(play=True)
    shutil.rmtree(tmp_path / "home" / "approvals")
    async with Workspace() as other_workspace:
        fork = await other_workspace.open(parent.id).branches.fork(1, play=False)
        with pytest.raises(ApprovalNeeded):
            await fork.run()


def test_invalid_arguments_create_no_simulation(run_cli, server, project):
    run_cli("predict", "price-change", "--model", server.spec)
    sim_id = get_simulation_directory(project).name
    for arguments, expected_error in {
        ("fork", "--at", 4): "rounds 0 to 3",
        ("fork", "--at", -1): "rounds 0 to 3",
        ("fork", "--at", 2, "--rounds", 2): "from 3",
        ("fork", "--at", 1, "--runs", 0): "runs must be from 1 to 200",
        ("fork", "--at", 1, "--inject", " "): "event is empty",
        ("fork", "--at", 1, "--without", "event-9"): "event-1: The rival",
        ("compare",): "two or more",
        ("compare", sim_id, sim_id): "two or more",
        ("compare", sim_id, "--runs", 2): "no other wording",
        ("ensemble", "--runs", 999): "runs must be from 1 to 200",
    }.items():
        assert expected_error in run_cli(*arguments, code=2).stderr
    assert get_simulation_directory(project).name == sim_id


def test_fork_leaves_a_legacy_parent_unchanged(run_cli, server, directory):  # noqa: F811
    snapshot = snapshot_directory(directory)
    output = parse_json_output(
        run_cli("fork", "--at", 1, "--inject", "News", "--json", "--model", server.spec)
    )
    assert output["status"] == "completed"
    assert output["comparison"]["finding"] == "cannot tell"
    assert snapshot_directory(directory) == snapshot


async def test_new_proposition_resets_the_opening_opinions(create_simulation, server):
    fork = await (await create_simulation(play=True)).branches.fork(0, play=False)
    await fork.review.set_proposition("Reader Pro should be free.")
    await fork.run()
    assert "Reader Pro should be free." in server.get_requests("answers")[-1].prompt


async def test_nested_fork_is_compared_without_its_parents_repeats(create_simulation, workspace):
    fork = await (await create_simulation(play=True)).branches.fork(1, "News", runs=2)
    nested_fork = await fork.branches.fork(2, "More news")
    assert [side.runs for side in workspace.compare(nested_fork.id).comparison.sides] == [1, 1]


def test_fork_past_the_parents_end_is_compared_at_its_own_last_round(run_cli, server):
    server.reply_generator = create_keyword_sensitive_generator("scandal")
    run_cli("predict", TOPIC, "--rounds", 2, "--model", get_listed_model_spec(server))
    assert "B (round 4)" in run_cli("fork", "--at", 2, "--inject", "A scandal").stdout
    output = parse_json_output(run_cli("compare", "--json"))
    assert [side["round"] for side in output["sides"]] == [2, 4]
    assert output["rows"][0]["differences"][0]["gap"] < -10
    assert "noise" not in output["verdict"]


async def test_comparison_lists_each_sides_events_as_hypothetical(create_simulation, workspace):
    parent = await create_simulation(SCENARIO_WITH_EVENT, play=True)
    fork = await parent.branches.fork(1, "A leak", without=["event-1"])
    result = workspace.compare(parent.id, fork.id)
    assert [side.events for side in result.comparison.sides] == [
        ["Hypothetical event in round 3: “A rival cuts prices”"],
        ["Hypothetical event in round 2: “A leak”"],
    ]
    assert result.markdown.count("Hypothetical event in round") == 2


def test_unplayed_fork_is_not_compared(run_cli, server):
    run_cli("predict", TOPIC, "--rounds", 2, "--model", server.spec)
    run_cli("fork", "--at", 1, "--inject", "A leak", "--no-run")
    assert "has played no round" in run_cli("compare", code=2).stderr
    run_cli("fork", "--at", 1, "--inject", "A recall")
    assert len(parse_json_output(run_cli("compare", "--json"))["sides"]) == 2


async def test_simulation_predict_reports_each_stage(create_simulation, project):
    (project / "plan.yaml").write_text(f"seed: {TOPIC}\n{VARIANTS_YAML}")
    simulation = await create_simulation("plan.yaml", rounds=1)
    stages = []
    result = await simulation.predict(on_stage=stages.append)
    assert stages == ["run", "report", "variants"]
    assert len(result.comparison.comparison.sides) == 3
    assert result.spend.calls > simulation.get_spend().calls
