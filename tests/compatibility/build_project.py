"""Write `format_1.tar.xz`, a project stored by the first release.

Run it with the Python of a checkout of commit a1cde29, from the root of that checkout.
The archive records that release, so it should never need rebuilding.
"""

import asyncio
import os
import sys
import tarfile
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path.cwd()))

from swarmfish_tui import Workspace, events
from tests.fakes.server import FakeServer

TOPIC = "Harbor Books will raise its prices by a fifth, says Mara Quill, to pay for Reader Pro."
SETTINGS = {"report.max_sections": 2, "forecast.crowd_size": 200, "simulation.max_rounds": 2}
PORT = 18_431


async def create_simulation(workspace, name, **options):
    simulation = await workspace.create(workspace.draft(TOPIC, agents=3, seed=7, **options))
    await simulation.cast()
    workspace.rename(simulation.id, name)
    return workspace.open(simulation.id)


async def populate_project(root):
    async with Workspace(root, settings=SETTINGS) as workspace:
        workspace.lessons.add("Readers of Harbor Books resent prices that rise without notice.")
        finished = await create_simulation(workspace, "finished")
        await finished.run()
        await finished.interviews.ask("agent-001", "Why do you care?")
        await finished.public.poll("Will you stay?", ["Yes", "No"])
        await finished.reports.write()
        finished.predictions.resolve("pred-1", happened=True)
        await finished.branches.fork(1, "A rival cuts its prices.")
        await finished.ensemble(2)

        interrupted = await create_simulation(workspace, "interrupted", rounds=3)

        def stop_after_round(event):
            if isinstance(event, events.RoundCommitted):
                interrupted.controller.stop()

        unsubscribe = workspace.events.subscribe(stop_after_round)
        await interrupted.run()
        unsubscribe()

        (root / "memo.txt").write_text("The warehouse closes. Ines Varga will resign.")
        confidential = await create_simulation(workspace, "background", background=["memo.txt"])
        await confidential.run()

        workspace.configure({"simulation.max_agents": 3})
        await workspace.studies.run("rewrite", TOPIC)


def anonymize_member(member):
    return None if member.name.endswith(".lock") else member.replace(uname="", gname="", deep=False)


def write_archive():
    with tempfile.TemporaryDirectory() as directory, FakeServer(port=PORT) as server:
        root = Path(directory, "project")
        root.mkdir()
        os.environ["SWARMFISH_HOME"] = str(Path(directory, "home"))
        os.environ["SWARMFISH_MODEL"] = server.spec
        asyncio.run(populate_project(root))
        with tarfile.open(Path(__file__).with_name("format_1.tar.xz"), "w:xz") as archive:
            archive.add(root / ".swarmfish", ".swarmfish", filter=anonymize_member)


if __name__ == "__main__":
    write_archive()
