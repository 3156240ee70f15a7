import json

import pytest

from swarmfish_tui import Workspace
from tests.fakes.synthetic import write_simulation


@pytest.mark.real_model
@pytest.mark.usefixtures("real_hub")
def test_semantic_search_finds_text_with_no_shared_word(run_cli, project):
    pytest.importorskip("fastembed", reason="onnxruntime has no wheel for this Python")
    store = write_simulation(project)
    entities = store.entities.read_records()
    entities[3].description = "A doctor who works nights at the hospital"
    store.entities.write_records(entities)
    for lesson in ("Motorists hate paying to park", "Teachers want smaller classes"):
        Workspace().lessons.add(lesson)
    assert entities[3].name not in run_cli("graph", "search", "medical physician", "--json").stdout
    assert Workspace().lessons.store.search_lessons("car drivers and fees") == []
    output = run_cli(
        "graph", "search", "medical physician", "--json", "--set", "search_by_meaning=true"
    ).stdout
    assert entities[3].name in json.dumps(json.loads(output)["rows"][0])
    lesson_store = Workspace(settings={"search_by_meaning": True}).lessons.store
    assert [lesson.id for lesson, _ in lesson_store.search_lessons("car drivers and fees")] == [
        "mem-001"
    ]


def test_project_config_needs_approval_for_the_download(run_cli, project, tmp_path):
    write_simulation(project)
    (project / ".swarmfish" / "config.yaml").write_text("search_by_meaning: true")
    assert "asks to download" in run_cli("graph", "search", "price", code=2).stderr
    assert not (tmp_path / "cache").exists()
