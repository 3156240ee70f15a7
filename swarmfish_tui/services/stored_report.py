"""Keeping the stored `report.md` consistent with the objection list. No model is called."""

from contextlib import suppress
from dataclasses import replace

from swarmfish_tui.domain.errors import SimulationLockedError
from swarmfish_tui.report.editions import ReportEditionStore
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.storage.files import read_text
from swarmfish_tui.util.text import strip_controls

REPORT_LOCK_NAME = ".report.lock"


def refresh_stored_report(simulation: SimulationContext, *, save: bool) -> str:
    """Return `report.md` with the current list. `save` updates the file, and needs the lock."""
    store = simulation.store
    markdown = read_text(store.report_path)
    if ReportEditionStore(store).parts_path.exists():
        from swarmfish_tui.report.assembly import refresh_report  # It loads `analysis`.

        state = replace(simulation.world, objections=store.objections.read_list())
        markdown = refresh_report(store, state, markdown, save=save)
    return strip_controls(markdown)


def update_stored_report(simulation: SimulationContext) -> None:
    """Write the current list into `report.md`, unless a report writer will do so on exit."""
    store = simulation.store
    if store.report_path.exists():
        with suppress(SimulationLockedError), store.acquire_run_lock(REPORT_LOCK_NAME):
            refresh_stored_report(simulation, save=True)
