import pytest

from swarmfish_tui import Scenario
from swarmfish_tui.domain.errors import InputError
from tests.conftest import TOPIC
from tests.forecast.helpers import parse_json_output

VALID_CSV = "name,share,description\nCafé owners,0.25,Small shops\nDrivers,0.75,Commute\n"
EXPECTED_SEGMENTS = [("Café owners", 0.25, "Small shops"), ("Drivers", 0.75, "Commute")]


def to_tuples(segments):
    return [(item.name, pytest.approx(item.share), item.description) for item in segments]


@pytest.mark.parametrize(
    "saved",
    [
        VALID_CSV.encode(),
        VALID_CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        VALID_CSV.replace(",", "\t").encode("utf-16"),
        VALID_CSV.replace(",", ";").replace(".", ",").encode(),
        "Our audience\n\nAbout, Segment , Share (%)\nSmall shops, Café owners , 25 %\n,,\n"
        "Commute,Drivers,75%\n,Total,100%\n".encode(),
        'name,size,note\nCafé owners,"1,000,000",Small shops\nDrivers,3 000 000,Commute'.encode(),
    ],
)
def test_csv_encodings_and_dialects_give_the_same_segments(workspace, project, saved):
    (project / "who.csv").write_bytes(saved)
    assert (
        to_tuples(workspace.draft(TOPIC, segments="who.csv").scenario.segments) == EXPECTED_SEGMENTS
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("who,how many\na,1", "columns `name` and `share`"),
        ("name,share\n", "holds no segments"),
        ("name,share\na,1\nb,lots", "line 3: share"),
        ("name,share\na,-1", "greater than 0"),
        ("name,share\na,nan", "finite"),
        ("name,share\na,1\nA,2", "listed twice"),
        ('name,share\na,"1,200"\nb,300', "thousands or a decimal"),
        ("name,share\na,0,5", "too many cells"),
        ("name,share\n" + "".join(f"s{n},1\n" for n in range(25)), "limit of 24"),
    ],
)
def test_invalid_csv_is_rejected_with_its_cause(run_cli, project, text, cause):
    (project / "who.csv").write_text(text)
    assert cause in run_cli("init", TOPIC, "--segments", "who.csv", code=2).stderr
    assert not (project / ".swarmfish").exists()


async def test_scenario_segments_replace_generated_segments(create_simulation, server, project):
    (project / "who.csv").write_text(VALID_CSV)
    (project / "plan.yaml").write_text(f"seed: {TOPIC}\nsegments: who.csv\npopulation: Townsfolk\n")
    assert (
        to_tuples((await create_simulation("plan.yaml", play=True)).public.segments)
        == EXPECTED_SEGMENTS
    )
    assert not server.get_requests("audience")
    assert all(
        text in server.get_requests("answers")[0].prompt for text in ("Townsfolk", "Small shops")
    )
    inline = Scenario(
        seed=TOPIC, segments=[{"name": "A", "share": "10%"}, {"name": "B", "share": 30}]
    )
    assert [item.share for item in (await create_simulation(inline)).public.segments] == [
        0.25,
        0.75,
    ]


def test_scenario_cannot_read_csv_outside_its_directory(run_cli, project):
    (project.parent / "private.csv").write_text(VALID_CSV)
    (project / "plan.yaml").write_text(f"seed: {TOPIC}\nsegments: ../private.csv\n")
    assert "outside the scenario's folder" in run_cli("init", "plan.yaml", code=2).stderr


def test_segments_can_be_replaced_until_the_first_round(run_cli, server, project):
    (project / "who.csv").write_text(VALID_CSV)
    run_cli(
        "init", TOPIC, "--rounds", 1, "--model", server.spec, "--set", "forecast.max_segments=2"
    )
    assert len(parse_json_output(run_cli("public", "--json"))["segments"]) == 2
    assert "Café owners" in run_cli("public", "--segments", "who.csv").stdout
    run_cli("run")
    assert "Drivers" in run_cli("public").stdout
    assert "only between casting" in run_cli("public", "--segments", "who.csv", code=2).stderr


async def test_empty_segment_list_is_rejected(create_simulation):
    simulation = await create_simulation()
    with pytest.raises(InputError, match="no segments"):
        simulation.public.set_segments([])
    assert len(simulation.public.segments) == 3


@pytest.mark.parametrize(
    "text",
    [
        "Segment,Sample size,Population share\nPaying,400,15%\nFree,400,85%",
        "Segment,Churn %,Users (count)\nPaying,50%,150\nFree,50%,850",
        "Segment,Revenue share,% of users\nPaying,99%,15%\nFree,1%,85%",
        "Segment,Group size,Share of riders,Share\nPaying,1,1,15\nFree,1,1,85",
        "Segment ID,Segment name,Share\n1,Paying,15%\n2,Free,85%",
        "Segment,Name,Share\n1,Paying,15%\n2,Free,85%",
        "name,share\nPaying,15%\nFree,85%\nTotal users,100%",
        "name,share\nAll customers,1000\nPaying,150\nFree,850",
        "name,share\nPaying,15%\nFree,85%\nInsgesamt,100%",
        "name,share\nPaying,150\nFree,850\n,1000",
        "name,share\nPaying,15%\nFree,0.85",
        "name,share\nPaying,15%\nFree,85",
        'name,share\nPaying,"225,000"\nFree,"1,275,000"',
        "name;share\nPaying;1.500\nFree;8.500",
        "name;share\nPaying;1,125\nFree;6,3750",
    ],
)
def test_csv_columns_and_units_are_detected(workspace, project, text):
    (project / "who.csv").write_text(text)
    segments = workspace.draft(TOPIC, segments="who.csv").scenario.segments
    assert to_tuples(segments) == [("Paying", 0.15, ""), ("Free", 0.85, "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Segment,Sample size\na,400\nb,400", "columns `name` and `share`"),
        ("Segment,Churn %\na,4\nb,9", "columns `name` and `share`"),
        ("Segment,User share,Customer share\na,1,2\nb,2,1", "“User share” or “Customer share”"),
        ("name,share\na,10\nb,20\nPaid total,30\nc,70", "looks like a total"),
        ("name,share\na,15%\nb,8500", "mixed with head counts"),
    ],
)
def test_ambiguous_csv_is_rejected(workspace, project, text, cause):
    (project / "who.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        workspace.draft(TOPIC, segments="who.csv")


def test_segment_equal_to_sum_of_others_is_not_a_total(workspace, project):
    (project / "who.csv").write_text("name,share\na,50\nb,25\nc,25")
    assert len(workspace.draft(TOPIC, segments="who.csv").scenario.segments) == 3


def test_a_scenario_can_mix_percentages_and_fractions():
    rows = [{"name": "Paying", "share": "15%"}, {"name": "Free", "share": "0.85"}]
    segments = Scenario(seed=TOPIC, segments=rows).segments
    assert to_tuples(segments) == [("Paying", 0.15, ""), ("Free", 0.85, "")]
