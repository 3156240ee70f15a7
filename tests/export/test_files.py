import csv
import json
import os
import webbrowser
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pytest
import typst

from swarmfish_tui import Workspace
from tests.analysis import runs
from tests.export.helpers import EXPORT_COMMANDS, read_export_text, write_approved_run
from tests.fakes.synthetic import write_simulation

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def run_export(run_cli, project):
    def run_export(command, files=None):
        write_approved_run(project, files or runs.build_toll_run())
        return Path(json.loads(run_cli(*command.split(), "-o", "out", "--json").stdout)["path"])

    return run_export


@pytest.mark.parametrize("command", EXPORT_COMMANDS)
def test_export_has_notice_without_background_or_config(run_export, command):
    text = read_export_text(run_export(command))
    assert "Simulated" in text
    assert "test-model" in text
    assert "Di" in text
    assert runs.SECRET not in text
    assert "It leaked" not in text


@pytest.mark.parametrize("files", [runs.build_legacy_run, runs.build_casting_run])
@pytest.mark.parametrize("command", EXPORT_COMMANDS)
def test_legacy_and_empty_runs_can_be_exported(run_export, command, files):
    text = read_export_text(run_export(command, files()))
    assert "Simulated" in text or text.count("\n") == 1


def test_output_path_defaults_to_a_file_in_the_simulation(run_cli, project):
    directory = write_approved_run(project, runs.build_toll_run())
    assert run_cli("svg").stdout.strip() == str(directory / "graph.svg")
    assert Workspace().open().exports.graph("graphml") == directory / "graph.graphml"
    assert "directory" in run_cli("export", "-o", project, code=2).stderr


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", " \n=1", "＝1"])
def test_no_cell_is_a_formula(run_export, text):
    with run_export("export", runs.build_hostile_run(text)).open(
        encoding="utf-8-sig", newline=""
    ) as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["content"] == rows[0]["agent"] == rows[0]["thinking"] == f"'{text}"
    assert len(rows) == 8
    assert rows[1]["stance"] == "-0.8"
    assert rows[4]["content"] == "公交车票涨价了，我反对。"


def test_graphml_round_trips(run_export):
    text = '</data><node id="x"/> & \uffff'
    graph = nx.read_graphml(
        run_export("graph export graphml --as-of 1", runs.build_hostile_run(text))
    )
    assert graph.nodes["e-ana"]["label"] == text[:-1]
    assert graph.nodes["e-cy"]["stance"] == 0.4
    assert graph.edges["e-cy", "e-ana"]["label"] == "SUPPORTS"
    assert len(graph) == 7


def test_graphml_from_an_earlier_release_is_replaced(run_cli, project):
    write_approved_run(project, runs.build_toll_run())
    (project / "out").write_text('<?xml ?><data key="graph-notice">Simulated: every quote</data>')
    run_cli("graph", "export", "graphml", "-o", "out")
    assert "e-ana" in nx.read_graphml(project / "out")


def test_mermaid_labels_are_escaped(run_cli, project):
    write_approved_run(project, runs.build_hostile_run('"]\nclick n1 <b>%%{x}`|'))
    lines = run_cli("graph", "export").stdout.splitlines()
    assert lines[1] == '    n1["#34;#93; click n1 #60;b#62;#37;#37;#123;x#125;#96;#124;"]'
    assert '    n3 -->|"OPPOSES"| n1' in lines


def test_svg_sanitizes_text_and_colors(run_export):
    text = '"><script>x</script>'
    files = runs.build_hostile_run(text)
    files["graph/ontology.json"]["entity_types"] += [{"name": "lobby", "color": "#123456"}]
    files["graph/entities.json"][1]["type"] = "lobby"
    root = ElementTree.parse(run_export("svg", files)).getroot()
    assert text in [label.text for label in root.iter(f"{SVG}text")]
    assert not list(root.iter(f"{SVG}script"))
    strokes = {circle.get("stroke", "#") for circle in root.iter(f"{SVG}circle")}
    assert "#123456" in strokes
    assert all(stroke.startswith("#") for stroke in strokes)


def test_layouts_are_distinct_and_deterministic(run_export):
    names = ("force", "hierarchical", "circular", "force")
    drawings = [
        read_export_text(run_export(f"svg --set dashboard.graph_layout={name}")) for name in names
    ]
    assert len(set(drawings)) == 3


def test_pdf_notes_omitted_entities(project):
    write_simulation(project, agents=45, rounds=1)
    text = read_export_text(Workspace().open().exports.pdf())
    assert "26 most connected of 46 entities" in text
    assert "40 of 45 agents that moved most" in text


def test_pdf_prints_typst_code_literally(run_export):
    code = '#read("x") $a$ @b'
    report = (
        f"# Tolls\n\n**It holds** [act-1-1] [fig-9]. {code}\n\n## Detail\n\n| Who | Why |\n|-|-|\n"
        "| Ben | shops |\n\n7. seventh\n\n```\n#panic()\n```\n\n![alt](x.png) <b>raw</b>\n\n"
        f"{'> ' * 18}deep\n\n{'> ' * 9}| a |\n{'> ' * 9}|-|\n\n"
        "## Sources\n\n- [act-1-1] Ana\n- [act-1-1] again"
    )
    text = read_export_text(run_export("pdf", runs.build_hostile_run(code) | {"report.md": report}))
    for expected in (f"[fig-9]. {code}", "Ben shops", "7. seventh", "#panic()", "alt <b>raw</b>"):
        assert expected in text
    assert "How stance moved" in text
    assert "Who is linked to whom" in text


def test_chinese_is_printed(run_cli, project):
    directory = write_approved_run(project, runs.build_toll_run() | {"report.md": "市民反对涨价"})
    if "No font" in run_cli("pdf").stderr and os.environ.get("CI") != "true":
        pytest.skip("this system has no Chinese font")
    text = read_export_text(directory / "report.pdf")
    assert "市民反对涨价" in text
    assert "公交公司" in text


def test_a_missing_font_is_reported(run_cli, project, monkeypatch):
    embedded_fonts = typst.Fonts(include_system_fonts=False)
    monkeypatch.setattr(typst, "Fonts", lambda: embedded_fonts)
    write_approved_run(project, runs.build_toll_run())
    assert "Noto Sans CJK" in run_cli("pdf").stderr


def test_dashboard_opens_browser_unless_disabled(run_cli, project, monkeypatch):
    opened_urls = []
    monkeypatch.setattr(webbrowser, "open", opened_urls.append)
    monkeypatch.setenv("DISPLAY", ":0")
    directory = write_approved_run(project, runs.build_toll_run())
    assert "switched off" in run_cli("dashboard", "--set", "dashboard.enabled=false", code=2).stderr
    assert not (directory / "dashboard.html").exists()
    run_cli("dashboard", "--set", "dashboard.auto_open=false")
    run_cli("dashboard", "--set", "dashboard.auto_open=true", "--no-open")
    assert opened_urls == []
    run_cli("dashboard", "--set", "dashboard.auto_open=true")
    assert opened_urls == [(directory / "dashboard.html").as_uri()]


def test_disabled_tab_data_is_omitted(run_export):
    page = read_export_text(run_export("dashboard --set dashboard.include_tabs=[sentiment]"))
    assert "Shops revolt" in page
    assert "The fares did it." not in page
    assert "Keep the discount quiet." not in page
