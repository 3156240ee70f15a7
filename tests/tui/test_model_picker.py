import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.config.debug_log import enable_debug_log
from swarmfish_tui.config.paths import get_log_path
from swarmfish_tui.domain import errors
from tests.conftest import TOPIC
from tests.fakes.server import ErrorResponse, FakeServer

SMALL_TERMINAL = (80, 24)


@pytest.fixture
def other_server():
    with FakeServer() as server:
        server.models = [{"id": "alpha"}, {"id": "beta"}]
        yield server


async def enter_address(driver, server):
    await driver.wait_for_screen("ModelPickerDialog")
    await driver.press("home", *["down"] * 5, "enter")
    await driver.wait_for_screen("ModelFormDialog")
    await driver.paste_text(server.url)
    await driver.press("enter")


async def select_beta(driver):
    await driver.wait_for_text("lists 2 models")
    await driver.press("down", "enter")


async def test_picker_sets_the_form_model_after_listing_and_testing_it(
    launch_app, other_server, tmp_path
):
    other_server.key = "typed-secret"
    async with launch_app(size=SMALL_TERMINAL) as driver:
        await driver.press("n")
        await driver.wait_for_screen("NewSimulationScreen")
        await driver.press("ctrl+l")
        await driver.wait_for_text("Needs an API key", "OpenAI-compatible", "agy-cli")
        await enter_address(driver, other_server)
        await driver.wait_for_text("refused the API key")
        await driver.paste_text(other_server.key)
        await driver.press("enter")
        await select_beta(driver)
        await driver.press("tab", "enter")
        await driver.wait_for_text("A test call to beta")
        assert not other_server.requests
        await driver.press("enter")
        await driver.wait_for_text("The test passed", "first token")
        await driver.press("enter")
        await driver.wait_for_screen("ModelFormDialog")
        await driver.press("shift+tab", "enter")
        await driver.wait_for_screen("NewSimulationScreen")
        await driver.wait_for_text(f"openai:beta@{other_server.url}/v1")
    assert len(other_server.requests) == 1
    assert not any(b"typed-secret" in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())


async def test_error_dialog_changes_only_this_simulation(
    launch_app, create_simulation, server, other_server, workspace
):
    unrelated = await create_simulation()
    simulation = await create_simulation()
    server.script = lambda request, text: ErrorResponse(402)
    async with launch_app(simulation, size=SMALL_TERMINAL) as driver:
        await driver.accept_cast()
        await driver.wait_for_text("Change model")
        await driver.click_text("Change model")
        await enter_address(driver, other_server)
        await select_beta(driver)
        await driver.press("enter")
        await driver.wait_for_text("finished")
    assert other_server.get_requests("round")
    assert workspace.open(unrelated.id).config.models["simulation"] == server.spec
    assert "beta" in workspace.open(simulation.id).config.models["simulation"]
    async with Workspace() as new_workspace:
        reopened = new_workspace.open(simulation.id)
        await reopened.prepare_engine("report")  # It needs no approval.
        assert reopened.meta.model_label == "beta"


async def test_unusable_model_is_not_stored(create_simulation):
    simulation = await create_simulation()
    with pytest.raises(errors.SwarmfishError):
        await simulation.change_model("google:gemini")
    assert simulation.store.read_metadata().model_label == "fake"


async def test_forks_and_ensembles_inherit_the_changed_model(
    create_simulation, server, other_server
):
    simulation = await create_simulation(play=True, rounds=1)
    await simulation.change_model(f"openai:beta@{other_server.url}/v1")
    request_count = len(server.requests)
    await simulation.branches.fork(at=0, event=TOPIC)
    await simulation.ensemble(2)
    assert len(server.requests) == request_count


@pytest.mark.parametrize("model", ["a,anthropic:haiku", "a@http://127.0.0.1:9"])
def test_model_id_cannot_name_another_destination(workspace, model):
    choice = next(c for c in workspace.catalog.list_providers() if c.provider == "ollama")
    with pytest.raises(errors.InputError):
        choice.build_spec(model, choice.default_address)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (errors.ContentRefusedError("x"), ["model", "retry"]),
        (errors.PromptTooLongError("x"), ["model", "retry"]),
        (errors.ModelUnusableError("It mentions an API key."), ["model"]),
        (errors.MissingApiKeyError("x", model="haiku"), ["key", "model"]),
        (errors.ApiKeyRejectedError("x", model="haiku"), ["key", "retry", "model"]),
        (errors.InvalidReplyError("x"), ["retry", "model"]),
        (errors.RoundRetriesExhaustedError("x", cli_hint="Pass --model."), ["retry", "model"]),
        (errors.FileWriteError("x"), ["retry"]),
    ],
)
async def test_error_type_selects_the_buttons(launch_app, error, expected):
    async def raise_error():
        raise error

    async with launch_app() as driver:
        driver.app.run_worker(driver.app.tasks.run_job("Working", raise_error))
        await driver.wait_for_screen("ChoiceDialog")
        assert [button.id for button in driver.app.screen.query("Button")] == [*expected, "cancel"]
        assert driver.app.focused.id == expected[0]
        assert "--model" not in driver.screen_text


async def test_picker_opens_from_the_palette_and_the_simulation(launch_app, finished_simulation):
    async with launch_app() as driver:
        await driver.run_command("Choose a model")
        await driver.wait_for_text("a new simulation")
    async with launch_app(finished_simulation) as driver:
        await driver.press("M")
        await driver.wait_for_text("of this simulation")


async def test_crash_is_logged_without_local_variables(launch_app, capsys):
    async def raise_error():
        api_key = "typed-" + "secret"
        raise ZeroDivisionError(len(api_key))

    with enable_debug_log(), pytest.raises(Exception, match="ZeroDivisionError"):
        async with launch_app() as driver:
            driver.app.run_worker(raise_error())
            await driver.wait_until(lambda: driver.app.return_code)
    output = capsys.readouterr().err
    assert "The traceback is in" in output
    assert "typed-secret" not in output
    assert "raise_error" in get_log_path().read_text()
