from swarmfish_tui import Scenario
from tests.conftest import TOPIC


async def test_ensemble_writeup_labels_an_event_as_hypothetical(create_simulation):
    scenario = Scenario(seed=TOPIC, interventions=[{"round": 2, "event": "A leak"}])
    simulation = await create_simulation(scenario, rounds=2)
    markdown = (await simulation.ensemble(2)).path.read_text("utf-8")
    assert "Hypothetical event in round 2: “A leak”" in markdown
