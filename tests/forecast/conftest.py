import pytest

from swarmfish_tui import Workspace
from tests.forecast.helpers import get_listed_model_spec


@pytest.fixture
async def workspace(server):
    """The usual workspace, with a model name whose calibration allows numbers."""
    settings = {"forecast.crowd_size": 2_000, "graph.update_after_each_round": False}
    async with Workspace(model=get_listed_model_spec(server), settings=settings) as workspace:
        workspace.emitted_events = []
        workspace.events.subscribe(workspace.emitted_events.append)
        yield workspace
