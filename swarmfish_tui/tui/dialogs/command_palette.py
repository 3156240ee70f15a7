"""Textual's command palette, without its crashes on input that arrives during a refill."""

from typing import override

from textual import command
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.events import Click
from textual.widgets import LoadingIndicator

_PLACEHOLDER = "Search for commands…"


class CommandList(command.CommandList):
    @override
    def action_page_up(self) -> None:
        if self.scrollable_content_region:  # Until it is laid out, it has no lines to page by.
            super().action_page_up()  # type: ignore[no-untyped-call]

    @override
    def action_page_down(self) -> None:
        if self.scrollable_content_region:
            super().action_page_down()  # type: ignore[no-untyped-call]

    def on_click(self, event: Click) -> None:
        # The index comes from the last frame drawn, which may show options that are gone.
        if event.style.meta.get("option", -1) >= self.option_count:
            event.prevent_default()


class CommandPalette(command.CommandPalette):
    @override
    def compose(self) -> ComposeResult:
        with Vertical(id="--container"):
            with Horizontal(id="--input"):
                yield command.SearchIcon()
                yield command.CommandInput(placeholder=_PLACEHOLDER, select_on_focus=False)
            with Vertical(id="--results"):
                yield CommandList()
                yield LoadingIndicator()
