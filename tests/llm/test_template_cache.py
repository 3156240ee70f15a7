"""The compiled templates that a process shares between workspaces."""

from swarmfish_tui import Workspace


async def test_an_edited_override_is_compiled_again(create_simulation, server, project):
    await create_simulation()
    override_path = project / ".swarmfish" / "templates" / "twists.md"
    override_path.parent.mkdir(parents=True)
    for text in ("The first wording.", "The second wording."):
        override_path.write_text(text)
        async with Workspace(model=server.spec) as workspace:
            await workspace.open().interventions.suggest()
        assert text in server.get_requests("twists")[-1].prompt
