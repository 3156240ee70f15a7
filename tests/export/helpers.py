import pypdfium2

from swarmfish_tui import Workspace
from tests.analysis import runs

EXPORT_COMMANDS = ["dashboard", "pdf", "svg", "export", "graph export", "graph export graphml"]


def read_export_text(path):
    if path.read_bytes().startswith(b"%PDF"):
        pages = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]
        return " ".join(" ".join(pages).split())
    return path.read_text("utf-8")


def write_approved_run(project, files):
    """Write a run and approve exporting it, since `runs.tolls` was cast with background."""
    directory = runs.write_run(project, files)
    for request in Workspace().open(runs.SIM_ID).exports.list_approval_requests():
        request.approve()
    return directory
