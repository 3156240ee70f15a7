"""Asking which column of a table holds the comments."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from textual.app import App

from swarmfish_tui.domain.errors import AmbiguousColumnError
from swarmfish_tui.tui.dialogs.picker import PickerDialog
from swarmfish_tui.tui.render.lines import make_span


async def retry_with_columns[T](
    app: App[Any], columns: list[str], operation: Callable[[], Awaitable[T]]
) -> T | None:
    """Run `operation`, which reads `columns`, appending a column for each ambiguous file.

    Return None if the user cancels.
    """
    while True:
        try:
            return await operation()
        except AmbiguousColumnError as error:
            dialog = PickerDialog(
                "Which column holds the comments?",
                f"{Path(error.path).name} has several columns of text.",
                error.columns,
                render_item=lambda column, width, styles: [[make_span(column, styles.text)]],
            )
        column = await app.push_screen_wait(dialog)
        if column is None:
            return None
        columns.append(column)
