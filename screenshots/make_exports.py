"""Take screenshots of the dashboard, the PDF and the graph.

    python screenshots/make_exports.py [SIMULATION_DIRECTORY] [--to DIRECTORY] [--all]

Needs the dev extras and, on PATH, `chromium` and `pdftoppm`. The default is the recorded run.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from swarmfish_tui import Workspace  # noqa: E402
from tests.export.browser import launch_browser  # noqa: E402

VIEWPORT_SIZES = {"desktop": (1360, 900), "phone": (390, 844)}
TABS = ("graph", "simulation", "agents", "sentiment", "report", "chat")
MAX_PDF_PAGE_COUNT = 6
MAX_PDF_COLUMN_COUNT = 3
DEFAULT_VIEWS = {
    "dashboard-graph": ("graph", "dark", "desktop"),
    "dashboard-threads": ("simulation", "dark", "desktop"),
    "dashboard-agents": ("agents", "light", "desktop"),
    "dashboard-sentiment": ("sentiment", "light", "desktop"),
    "dashboard-report": ("report", "light", "desktop"),
    "dashboard-phone": ("simulation", "dark", "phone"),
}
ALL_VIEWS = {
    f"dashboard-{device}-{theme}-{tab}": (tab, theme, device)
    for device in VIEWPORT_SIZES
    for theme in ("dark", "light")
    for tab in TABS
}


def capture_dashboard(browser, dashboard_path, *, views, output_directory):
    for name, (tab, theme, device) in views.items():
        width, height = VIEWPORT_SIZES[device]
        is_phone = device == "phone"
        page = browser.new_page(
            viewport={"width": width, "height": height},
            device_scale_factor=2 if is_phone else 1,
            is_mobile=is_phone,
        )
        page.goto(f"{dashboard_path.as_uri()}#{tab}")
        if page.get_attribute("html", "data-theme") != theme:
            page.click("#theme")
        page.screenshot(path=output_directory / f"{name}.png")
        page.close()


def capture_pdf_pages(browser, pdf_path, output_path):
    image_prefix = pdf_path.with_name("page")
    subprocess.run(["pdftoppm", "-png", "-r", "80", pdf_path, image_prefix], check=True)
    image_paths = sorted(pdf_path.parent.glob("page-*.png"))[:MAX_PDF_PAGE_COUNT]
    column_count = min(MAX_PDF_COLUMN_COUNT, len(image_paths))
    html_path = pdf_path.with_name("pages.html")
    html_path.write_text(
        '<body style="margin:0;padding:16px;background:#c9ced6;display:grid;gap:16px;'
        f'width:max-content;grid-template-columns:repeat({column_count},auto)">'
        + "".join(f'<img src="{path.name}">' for path in image_paths)
    )
    page = browser.new_page()
    page.goto(html_path.as_uri())
    page.locator("body").screenshot(path=output_path)


def capture_graph(browser, svg_path, output_path):
    page = browser.new_page()
    page.set_content(svg_path.read_text("utf-8"))
    page.locator("body > svg").screenshot(path=output_path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    recorded_directory = min((ROOT / "scenarios" / "recorded").glob("sim-*"), default=None)
    parser.add_argument("simulation_directory", nargs="?", type=Path, default=recorded_directory)
    parser.add_argument("--to", dest="output_directory", type=Path, default=ROOT / "screenshots")
    parser.add_argument("--all", action="store_true", help="every tab, theme and device")
    options = parser.parse_args()
    if not options.simulation_directory:
        parser.error("simulation_directory is required, because scenarios/recorded has no run")
    output_directory = options.output_directory.resolve()
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as workspace_root, sync_playwright() as playwright:
        sim_id = options.simulation_directory.name
        copy_directory = Path(workspace_root, ".swarmfish", "simulations", sim_id)
        shutil.copytree(options.simulation_directory, copy_directory)
        exports = Workspace(workspace_root).open(sim_id).exports
        browser = launch_browser(playwright)
        capture_dashboard(
            browser,
            exports.dashboard(show=False),
            views=ALL_VIEWS if options.all else DEFAULT_VIEWS,
            output_directory=output_directory,
        )
        capture_pdf_pages(browser, exports.pdf(), output_directory / "pdf-pages.png")
        svg_path = exports.svg(output_directory / "graph.svg")
        capture_graph(browser, svg_path, output_directory / "graph.png")


if __name__ == "__main__":
    main()
