"""A scenario's values reach the simulation untruncated, and file names are never topics."""

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.domain.errors import InputError

DRAFT = "From March the plan costs $12."


def read_scenario(project, text, **options):
    (project / "plan.yaml").write_text(text)
    return Workspace().draft("plan.yaml", **options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed: Quillbox, the #1 notes app, costs more.", "line 1: “Quillbox, the”.*#"),
        ("seed: Press the # key to pay.", "“Press the”"),
        ("seed: We did it. #proud", "“We did it.”"),
        ("seed: We did it.\n  #proud", "“We did it.”"),
        ("seed: Hi.\nname: Ticket #5", "line 2: “Ticket”"),
        ("seed: Hi.\nprediction_question: #1 worry?", "line 2"),
        ("seed: Hi.\ninterventions:\n- {round: 1, event: It costs $1,200 a year}", "\\$1”.*comma"),
        ("seed: Hi.\ninterventions:\n- {event: Fares rise, sadly, round: 1}", "“Fares rise”"),
        ("seed: Hi.\nsegments:\n- {name: Riders, share: 12,000}", "“12”.*comma"),
        ("seed: [From March, Quillbox costs more]", "“From March”"),
        ("variants: {A: Fares rise, sadly, B: Fares fall}", "“Fares rise”"),
        ("seed: Hi.\nsuccess_criteria: [Under 1,000 cancel]", "“Under 1”"),
        ("seed: Hi.\nsuccess_criteria: [Most stay, despite the rise]", "“Most stay”"),
    ],
)
def test_a_truncated_value_is_refused(project, text, cause):
    with pytest.raises(InputError, match=f"{cause}.*double quotes"):
        read_scenario(project, text)


def test_comments_and_quoted_values_are_accepted(project):
    scenario = read_scenario(
        project,
        """# A heading.
seed: "The #1 app, at $1,200" #quoted
name: Spring price rise  # two spaces
#description: disabled
prediction_question: Who leaves? # after a sentence
overrides: {activity: {peak_hours: [9,10,11]}}
success_criteria: [Most stay, Few complain]
interventions:
  - round: 2 #early
    event: C# users object, loudly
""",
    ).scenario
    assert scenario.seed[0].content == "The #1 app, at $1,200"
    assert scenario.name == "Spring price rise"
    assert scenario.success_criteria == ["Most stay", "Few complain"]
    assert scenario.interventions[0].event == "C# users object, loudly"


def test_a_file_name_in_a_scenario_is_read(project):
    (project / "draft.txt").write_text(DRAFT)
    (project / "board memo.txt").write_text("A tenth will leave.")
    seed = read_scenario(project, "seed: draft.txt\nbackground: [board memo.txt]").seed
    assert seed.text == DRAFT
    assert seed.background[0].text == "A tenth will leave."


async def test_variants_can_name_files(project, create_simulation):
    long_draft = DRAFT + " Details follow." * 400
    (project / "a.md").write_text(long_draft)
    (project / "b.md").write_text("The plan stays at $8.")
    (project / "plan.yaml").write_text("variants: [a.md, b.md]")
    meta = (await create_simulation("plan.yaml")).meta
    assert meta.announcement == long_draft
    assert meta.variant_texts == ("A", {"B": "The plan stays at $8."})


@pytest.mark.parametrize(
    "text", ["seed: gone.txt", "seed: Hi.\nbackground: gone.txt", "variants: [Hi., gone.txt]"]
)
def test_a_missing_file_in_a_scenario_is_an_error(project, text):
    with pytest.raises(InputError, match=r"gone\.txt: no such file"):
        read_scenario(project, text)


def test_a_variant_outside_the_directory_needs_approval(project):
    (project.parent / "private.txt").write_text(DRAFT)
    with pytest.raises(InputError, match="needs your approval"):
        read_scenario(project, "variants: [Hi., ../private.txt]")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("Q3 press release - final draft v2 (legal).docx", "full stop"),
        ("Q3 press release.dcox", "full stop"),
        ("draft.dcox", "Did you mean draft.docx"),
        ("notice.eml", "full stop"),
        ("price-chnage", "Did you mean price-change"),
        ("launch_notes", "full stop"),
        ("www.example.com", "write https://www.example.com"),
        ("drafts/März", "full stop"),
        ("old drafts/spring notice", "full stop"),
        ("涨价通知.docx", "full stop"),
    ],
)
def test_a_mistyped_name_is_not_a_topic(project, name, advice):
    (project / "draft.docx").touch()
    (project / "old drafts").mkdir()
    with pytest.raises(InputError, match=f"no such file.*{advice}"):
        Workspace().draft(name)


@pytest.mark.parametrize(
    "topic",
    [
        "Brexit",
        "GPT-5",
        "每月涨价5元/人",
        "Prices rise. Read more in terms.pdf",
        "We buy example.com",
    ],
)
def test_a_topic_that_resembles_a_name_is_accepted(topic):
    assert Workspace().draft(topic).seed.text == topic


LATE_EVENT = """seed: Prices rise.
overrides: {simulation: {max_rounds: 3}}
interventions: [{round: 6, event: A rival cuts prices.}]
"""


def test_an_event_after_the_last_round_is_refused(project):
    with pytest.raises(InputError, match=r"A rival cuts prices.*round 6.*last round is 3"):
        read_scenario(project, LATE_EVENT)


def test_a_run_shortened_by_a_flag_names_the_unplayed_event(run_cli, server):
    run_cli("init", "price-change", "--rounds", 1, "--model", server.spec)
    assert "round 3, so it is not played" in run_cli("run").stderr


def test_a_small_models_default_run_reaches_the_last_event(project):
    text = LATE_EVENT.replace("simulation: {max_rounds: 3}", "small_model: true")
    assert Workspace().estimate(read_scenario(project, text)).rounds == 6
