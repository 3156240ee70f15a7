"""The dashboard in real Chromium. Any console message, dialog or request fails a test."""

import os
from itertools import combinations

import pytest
from playwright.sync_api import expect, sync_playwright

from swarmfish_tui import Workspace
from tests.analysis import runs
from tests.export.browser import CHROMIUM, launch_browser
from tests.export.helpers import write_approved_run
from tests.fakes.synthetic import write_simulation

pytestmark = pytest.mark.skipif(
    not CHROMIUM and os.environ.get("CI") != "true", reason="there is no chromium on PATH"
)
TABS = ["Graph", "Threads", "Agents", "Sentiment", "Report", "Interviews"]
MARKUP_INJECTION = '</script><img src=x onerror="alert(1)"><!--{{7*7}}'
REPORT = "Cy turned [act-2-1] [fig-1] \\[act-1-1\\].\n\n## Sources\n\n- [fig-1] Two are against"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch_browser(playwright)


@pytest.fixture
def open_dashboard(browser, project):
    pages = []
    unexpected_events = []

    def open_dashboard(files=None, width=1280, include_private=False, **settings):
        if files:
            write_approved_run(project, files)
        workspace = Workspace(settings={f"dashboard.{k}": v for k, v in settings.items()})
        url = workspace.open().exports.dashboard(include_private=include_private).as_uri()
        page = browser.new_page(viewport={"width": width, "height": 800})
        pages.append(page)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda payload: unexpected_events.append(payload))
        page.on(
            "request",
            lambda request: request.url.startswith(url) or unexpected_events.append(request.url),
        )
        page.goto(url)
        return page

    yield open_dashboard
    for page in pages:
        page.close()
    assert unexpected_events == []


def open_tab(page, tab):
    page.locator("nav a", has_text=tab).click()
    section = page.locator(f'section[aria-label="{tab}"]')
    expect(section).to_be_visible()
    return section


@pytest.mark.parametrize("width", [1280, 360])
def test_every_tab_escapes_markup_within_the_viewport(open_dashboard, width):
    links = "\n\n[a](http://127.0.0.1:9/) ![b](http://127.0.0.1:9/b.png) <http://127.0.0.1:9/>"
    page = open_dashboard(
        runs.build_hostile_run(MARKUP_INJECTION) | {"report.md": f"See {MARKUP_INJECTION}{links}"},
        width,
        True,
    )
    page.locator('[data-entity="e-ana"]').press("Enter")
    for tab in TABS:
        expect(open_tab(page, tab)).to_contain_text(MARKUP_INJECTION, use_inner_text=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("img, a:not([href^='#'])").count() == 0
    assert page.locator("script").count() == 2


@pytest.mark.parametrize(
    ("files", "has_cast"), [(runs.build_legacy_run, True), (runs.build_casting_run, False)]
)
def test_legacy_and_empty_runs_render(open_dashboard, files, has_cast):
    page = open_dashboard(files(), include_private=True)
    assert all(open_tab(page, tab).inner_text() for tab in TABS)
    expect(open_tab(page, "Report")).to_contain_text("No report")
    header = page.locator("header")
    expect(header).to_contain_text("Simulated rehearsal")
    assert ("Mean sentiment" in header.text_content()) == has_cast


def test_graph_controls_update_the_view(open_dashboard):
    page = open_dashboard(runs.build_toll_run())
    cy = page.locator('[data-entity="e-cy"] .stance')
    detail = page.locator("#detail")
    initial_box = cy.bounding_box()
    page.mouse.move(initial_box["x"] + 10, initial_box["y"] + 10)
    page.mouse.down()
    page.mouse.move(initial_box["x"] + 70, initial_box["y"] + 10)
    page.mouse.up()
    assert cy.bounding_box()["x"] == pytest.approx(initial_box["x"] + 60, abs=1)
    page.mouse.wheel(0, -200)
    expect(detail).to_contain_text("Fares double")
    page.click("#zoom-in")
    assert cy.bounding_box()["width"] > initial_box["width"] * 1.5
    page.click("#zoom-fit")
    page.locator('[data-entity="e-cy"] .number').click()
    expect(detail).to_contain_text("Blames her for fares")
    expect(page.locator('[data-fact="fact-3"]')).to_be_hidden()
    page.locator("#slider").fill("1")
    expect(detail).to_contain_text("Admires her courage")
    expect(page.locator('[data-fact="fact-3"]')).to_be_visible()
    expect(page.locator('[data-entity="e-cy"] .number')).to_have_text("+0.4")
    page.click("#play")
    expect(page.locator("#slider-round")).to_have_text("Round 2 of 2")


def test_citation_links_to_its_source(open_dashboard):
    page = open_dashboard(runs.build_toll_run() | {"report.md": REPORT})
    open_tab(page, "Threads").locator("#find").fill("shops")
    expect(page.locator(".post:not(.context)")).to_have_count(1)
    report = open_tab(page, "Report")
    expect(report.locator("a")).to_have_text(["act-2-1", "fig-1"])
    report.get_by_text("act-2-1").click()
    expect(page.locator(".highlighted")).to_contain_text("我反对")
    expect(page.locator(".highlighted")).to_be_in_viewport()
    page.go_back()
    report.locator("a", has_text="fig-1").click()
    expect(page.locator(".highlighted")).to_have_id("source-fig-1")


def test_threads_filter_by_agent_and_show_thoughts_on_request(open_dashboard):
    page = open_dashboard(runs.build_toll_run())
    open_tab(page, "Agents").locator("article", has_text="Role of di").get_by_role("link").click()
    expect(page.locator(".post:not(.context) .words")).to_have_text(["Worth a read."])
    expect(page.get_by_text("di ponders")).to_be_hidden()
    page.check("#thoughts")
    expect(page.get_by_text("di ponders")).to_be_visible()


@pytest.mark.parametrize("layout", ["force", "hierarchical", "circular"])
def test_labels_do_not_overlap_in_a_large_graph(open_dashboard, project, layout):
    write_simulation(project, agents=60, rounds=1)
    get_boxes_script = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
    boxes = open_dashboard(graph_layout=layout).locator(".node").evaluate_all(get_boxes_script)
    assert len(boxes) == 61
    for a, b in combinations(boxes, 2):
        is_horizontally_separate = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert is_horizontally_separate or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_a_post_beyond_the_first_page_can_be_reached(open_dashboard, project):
    write_simulation(project, agents=70, rounds=3)
    page = open_dashboard()
    page.goto(f"{page.url}#simulation/post/act-3-70")
    expect(page.locator("#post-act-3-70")).to_be_in_viewport()


def test_the_theme_and_tabs_follow_the_settings(open_dashboard):
    page = open_dashboard(
        runs.build_toll_run() | {"report.md": REPORT},
        theme="light",
        include_tabs=["report", "graph"],
    )
    expect(page.locator("nav a")).to_have_text(["Report", "Graph"])
    expect(page.locator(".prose a")).to_have_text(["fig-1"])
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 246, 249)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 19, 26)")
    open_tab(page, "Graph").locator('[data-entity="e-cy"]').press("Enter")
    expect(page.locator("#detail")).to_contain_text("Blames her")
