import json
import os
from pathlib import Path

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.domain.errors import InputError

SCENARIO = """name: 2027
seed:
  type: text
  content: |
    El café sube de precio mañana, señor: 2 € más.
    ¿Qué dirán los clientes?
overrides:
  simulation:
    max_rounds: "3"
interventions:
  - round: "2"
    event: No
success_criteria:
"""


@pytest.mark.parametrize(
    ("name", "encoding", "newline"),
    [
        ("a.yaml", "utf-8", "\n"),
        ("a.yml", "utf-8-sig", "\r\n"),
        ("A.YAML", "utf-16", "\r\n"),
        ("a.yaml", "cp1252", "\r\n"),
    ],
)
def test_a_scenario_loads_in_any_common_encoding(project, name, encoding, newline):
    (project / name).write_text(SCENARIO, encoding, newline=newline)
    draft = Workspace().draft(name)
    assert (
        draft.seed.text
        == "El café sube de precio mañana, señor: 2 € más.\n¿Qué dirán los clientes?"
    )
    assert draft.scenario.name == "2027"
    assert draft.settings.config.simulation.max_rounds == 3
    assert [(event.round, event.event) for event in draft.build_interventions()] == [(2, "No")]


ALIAS_BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 8}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: [unclosed", "line 1: invalid YAML"),
        ("seed: Hi\n\tname: x", "line 2: invalid YAML"),
        ("seed: One\nseed: Two", "line 2: invalid YAML: seed is set twice"),
        ("- a list", "key: value"),
        ("name: x", "seed: is required"),
        (
            "seed: Hi\nprediction_qestion: x",
            "prediction_qestion: unknown key; did you mean prediction_question",
        ),
        ("seed: {type: text, content: ''}", "content is empty"),
        ("seed: {type: file, path: gone.md}", "seed.path: .*gone.md: no such file"),
        ("seed: Hi\ninterventions: [{round: 0, event: x}]", "interventions.0.round"),
        ("seed: Hi\noverrides: {simulation: {max_rounds: ten}}", "overrides.simulation.max_rounds"),
        ("seed: Hi\noverrides: {models: {simulaton: haiku}}", "did you mean simulation"),
        (
            "seed: Hi\noverrides: {simulation: {agents_per_round: some}}",
            "agents_per_round: .*integer.*, or: .*'all'",
        ),
        ("seed: !!python/object/apply:os.getcwd []", "invalid YAML"),
        ("seed: " + "[" * 5_000, "deeper than the limit of 32"),
        ("seed: &a [*a]", "contains itself"),
        (ALIAS_BOMB, "aliases expanded"),
    ],
    ids=lambda value: value[:30],
)
def test_an_invalid_scenario_error_names_the_file_and_field(project, text, message):
    (project / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=f"bad.yaml: .*{message}"):
        Workspace().draft("bad.yaml")


def test_later_config_layers_override_earlier_ones(run_cli, project, monkeypatch):
    user_config = Path(os.environ["SWARMFISH_HOME"]) / "config.yaml"
    user_config.write_text(
        "model: haiku\n"
        "simulation: {max_rounds: 2, max_agents: 9, min_agents: 8, agents_per_call: 2}"
    )
    (project / ".swarmfish").mkdir()
    (project / ".swarmfish" / "config.yml").write_text(
        "simulation: {max_rounds: 3, max_agents: 7}", "utf-16"
    )
    (project / "s.yaml").write_text(
        "seed: Hi\noverrides: {model: opus, simulation: {max_rounds: 4}}"
    )
    monkeypatch.setenv("SWARMFISH_MODEL", "sonnet")
    config = Workspace(settings={"models.report": "local"}).draft("s.yaml").settings.config
    simulation = config.simulation
    assert simulation.agents_per_call == 2
    assert simulation.min_agents == 7
    assert simulation.max_agents == 7
    assert simulation.max_rounds == 4
    assert config.models["simulation"] == "sonnet"
    assert config.models["report"] == "local"
    output = json.loads(run_cli("config", "--json", "--set", "simulation.max_rounds=6").stdout)
    assert output["config"]["simulation"]["max_rounds"] == 6


async def test_a_projects_template_overrides_a_prompt(create_simulation, server, project):
    (project / ".swarmfish" / "templates").mkdir(parents=True)
    (project / ".swarmfish" / "templates" / "round-summary.md").write_text(
        "Mine: {{ lines | length }}"
    )
    await create_simulation(play=True, rounds=1)
    assert server.get_requests("summary")[0].prompt == "Mine: 4"
