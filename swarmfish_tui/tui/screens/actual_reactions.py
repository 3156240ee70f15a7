"""The screen that compares the objections with the reactions that the announcement drew."""

from functools import partial

from textual import work

from swarmfish_tui.domain.actual_reactions import ActualComparison, RaisedObjection
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.columns import retry_with_columns
from swarmfish_tui.tui.dialogs.common import InputDialog, confirm_action
from swarmfish_tui.tui.render.lines import (
    Line,
    indent_lines,
    make_gap,
    make_span,
    render_rule,
    wrap_paragraph,
)
from swarmfish_tui.tui.render.objections import render_objection_summary
from swarmfish_tui.tui.screens.forecast import ForecastScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.page_view import PageRenderer
from swarmfish_tui.tui.widgets.path_input import create_path_input, split_paths
from swarmfish_tui.util.concurrency import run_in_daemon_thread
from swarmfish_tui.util.text import collapse_whitespace, format_count

_INDENT_WIDTH = 7
_MAX_EXCERPT_LINES = 2


def render_comparison(comparison: ActualComparison, width: int, styles: ThemeStyles) -> list[Line]:
    raised_count = len(comparison.caught) + len(comparison.missed)
    reactions = format_count(comparison.reaction_count, "real reaction")
    if comparison.compared_count < comparison.reaction_count:
        reactions = f"a sample of {comparison.compared_count:,} of {reactions}"
    objections = format_count(raised_count, "objection")
    summary = f"The list caught {len(comparison.caught)} of the {objections} in {reactions}."
    lines = wrap_paragraph(summary, width, styles.strong)

    def render_heading(title: str, count: int) -> list[Line]:
        label = [make_span(title, styles.title), make_span(f" {count}", styles.muted)]
        return [[], render_rule(label, width, styles.faint)]

    for title, items in (("Missed", comparison.missed), ("Caught", comparison.caught)):
        lines += render_heading(title, len(items))
        for item in items:
            lines += _render_raised(item, width, styles)
    lines += render_heading("Never raised", len(comparison.never_raised))
    for objection in comparison.never_raised:
        lines += render_objection_summary(objection, width, styles, max_lines=_MAX_EXCERPT_LINES)
    return lines


def _render_raised(item: RaisedObjection, width: int, styles: ThemeStyles) -> list[Line]:
    text = format_count(len(item.reactions), "reaction")
    if item.reactions:
        text += f": “{collapse_whitespace(item.reactions[0].text)}”"
    excerpt = wrap_paragraph(
        text, width - _INDENT_WIDTH, styles.aside, max_lines=_MAX_EXCERPT_LINES
    )
    summary = render_objection_summary(item.objection, width, styles, max_lines=0)
    return summary + indent_lines([make_gap(_INDENT_WIDTH)], excerpt)


class ActualReactionsScreen(ForecastScreen):
    HELP_TITLE = "Real reactions"
    HELP = (
        "A model matches what people really said to the list. Missed objections were raised and "
        "not listed, and those never raised were listed only. Reactions that you add to the "
        "project's history inform the lists of later drafts."
    )
    BINDINGS = bind_actions({"actual.remember": "remember_reactions"})

    def __init__(self, state: AppState, session: SimulationSession) -> None:
        super().__init__(state, session)
        self._paths: list[str] = []
        self._columns: list[str] = []

    def on_mount(self) -> None:
        self._compare_reactions()

    @work(group="compare")
    async def _compare_reactions(self) -> None:
        root = self.state.workspace.root

        def accept_paths(text: str) -> None:
            self._paths = split_paths(text, root)
            self.state.workspace.history.resolve_paths(self._paths)

        dialog = InputDialog(
            "Compare with real reactions",
            "Files of what people really said, with commas between. Their text is sent to "
            f"{self.simulation.meta.model_label}, without e-mail addresses or phone numbers.",
            input_widget=create_path_input(root, placeholder="CSV, XLSX, mbox or any document"),
            submit_value=accept_paths,
        )
        if await self.app.push_screen_wait(dialog):
            await self.load_page("Comparing with the real reactions", self._compute_page)
        else:
            self.dismiss()

    async def _compute_page(self) -> PageRenderer | None:
        compare = partial(self.simulation.objections.compare_actual, self._paths, self._columns)
        comparison = await retry_with_columns(self.app, self._columns, compare)
        return partial(render_comparison, comparison) if comparison else None

    @work(group="dialog")
    async def action_remember_reactions(self) -> None:
        text = "Every new simulation in this project will draw on these reactions."
        if not await confirm_action(self.app, "Add to the history?", text, verb="Add"):
            return
        add_sources = partial(self.state.workspace.history.add_sources, self._paths, self._columns)
        if await self.tasks.run_job("Saving", partial(run_in_daemon_thread, add_sources)):
            self.notify("Added to the project's history.")
