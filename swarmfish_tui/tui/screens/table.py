"""The screen that shows the result of a query."""

from typing import TYPE_CHECKING, override

from textual import on
from textual.app import ComposeResult
from textual.content import Content

from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.messages import CopyRequested
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.result_table import ResultTableView, format_tsv
from swarmfish_tui.tui.widgets.status import StatusBar
from swarmfish_tui.util.terminal import sanitize_line
from swarmfish_tui.util.text import format_count

if TYPE_CHECKING:
    from swarmfish_tui.api.types import ResultTable


class TableScreen(FullScreen[str]):
    """A result table. Its result is the id of the post to jump to, if the user chose one."""

    HELP_TITLE = "Table"
    HELP = "Worked out by code, as of the round that was shown. No model is called."
    BINDINGS = bind_actions(
        {
            "table.jump": "jump_to_post",
            "table.copy": "copy_table",
            "table.back": "back",
            "table.quit": "quit",
        }
    )
    AUTO_FOCUS = "ResultTableView"

    def __init__(self, state: AppState, table: ResultTable) -> None:
        super().__init__(state)
        self._table = table
        self._view = ResultTableView(table, classes="pane")

    @override
    def compose(self) -> ComposeResult:
        table = self._table
        subtitle = format_count(len(table.rows), "row")
        if table.left_out:
            subtitle += f", and {table.left_out:,} more not shown"
        self._view.border_title = Content(sanitize_line(table.title))
        self._view.border_subtitle = subtitle
        yield StatusBar(self.state)
        yield self._view
        yield KeyFooter()

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "jump_to_post" or self._view.highlighted_action_id is not None

    def on_result_table_view_cursor_moved(self) -> None:
        self.refresh_bindings()

    @on(ResultTableView.RowDoubleClicked)
    def action_jump_to_post(self) -> None:
        if action_id := self._view.highlighted_action_id:
            self.dismiss(action_id)

    def action_copy_table(self) -> None:
        self.post_message(CopyRequested(format_tsv(self._table), "table"))
