"""The dialog base class, its parts, and the general-purpose dialogs."""

from collections.abc import Callable
from typing import Any, override

from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Input, Label, Static, TextArea

from swarmfish_tui.domain.errors import SwarmfishError
from swarmfish_tui.tui.base_screen import BaseScreen
from swarmfish_tui.tui.widgets.page_view import PageRenderer, PageView
from swarmfish_tui.util.terminal import sanitize_line
from swarmfish_tui.util.text import strip_controls

_CANCEL_BUTTON_ID = "cancel"


def to_plain_content(text: str) -> Content:
    """Convert untrusted `text` to content with no control characters and no markup parsing."""
    return Content(strip_controls(text))


def create_dialog_frame(title: str, *, subtitle: str | None = None, classes: str = "") -> Vertical:
    """Create the bordered container of a dialog. `title` may be untrusted text."""
    frame = Vertical(classes=f"dialog {classes}")
    frame.border_title = Content(sanitize_line(title))
    frame.border_subtitle = subtitle
    return frame


def create_field_row(label: str, *widgets: Widget) -> Horizontal:
    """Create one row of a form: `label`, followed by `widgets`."""
    return Horizontal(Label(label), *widgets, classes="field")


class ErrorLabel(Static):
    """A validation message, which is hidden while it is empty."""

    def show_error(self, message: str) -> None:
        self.update(to_plain_content(message))
        self.display = bool(message)

    def run_and_show_error(self, operation: Callable[[], object]) -> bool:
        """Call `operation`, show any `SwarmfishError`, and return whether it succeeded."""
        try:
            operation()
        except SwarmfishError as error:
            self.show_error(str(error))
            return False
        self.show_error("")
        return True


class Dialog[T](ModalScreen[T | None], BaseScreen[T]):
    """A modal screen that Escape dismisses with None."""

    BINDINGS = [Binding("escape", "dismiss", show=False)]


class ChoiceDialog(Dialog[str]):
    """A message with buttons. `options` maps each possible result to its button label."""

    BINDINGS = [
        Binding("left,h", "app.focus_previous", show=False),
        Binding("right,l", "app.focus_next", show=False),
    ]

    def __init__(
        self,
        title: str,
        text: str,
        options: dict[str, str],
        *,
        cancel_label: str = "Cancel",
        is_alert: bool = False,
        focus_cancel: bool = False,
    ) -> None:
        super().__init__()
        self.heading = title
        self.text = text
        self._options = options
        self._cancel_label = cancel_label
        self._is_alert = is_alert
        self._focus_cancel = focus_cancel

    @override
    def compose(self) -> ComposeResult:
        with create_dialog_frame(self.heading, classes="-alert" if self._is_alert else ""):
            with VerticalScroll(classes="message", can_focus=False):
                yield Static(to_plain_content(self.text))
            with Horizontal(classes="buttons"):
                for result, label in self._options.items():
                    yield Button(label, id=result, compact=True)
                yield Button(self._cancel_label, id=_CANCEL_BUTTON_ID, compact=True)

    def on_mount(self) -> None:
        self.query(Button)[-1 if self._focus_cancel else 0].focus()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(None if event.button.id == _CANCEL_BUTTON_ID else event.button.id)


async def confirm_action(
    app: App[Any], title: str, text: str, verb: str, *, risky: bool = False
) -> bool:
    """Ask a yes-or-no question. With `risky`, the focus starts on Cancel."""
    dialog = ChoiceDialog(title, text, {"yes": verb}, is_alert=risky, focus_cancel=risky)
    return await app.push_screen_wait(dialog) == "yes"


class InputDialog(Dialog[str]):
    """A prompt for one non-empty line of text.

    If `submit_value` raises `SwarmfishError`, the dialog shows the error and stays open.
    """

    def __init__(
        self,
        title: str,
        text: str = "",
        value: str = "",
        *,
        input_widget: Input | None = None,
        password: bool = False,
        submit_value: Callable[[str], object] = lambda _: None,
    ) -> None:
        super().__init__()
        self.heading = title
        self.text = text
        self._submit_value = submit_value
        self._input = input_widget or Input(sanitize_line(value), password=password, compact=True)

    @override
    def compose(self) -> ComposeResult:
        with create_dialog_frame(self.heading, subtitle="enter accepts · esc cancels"):
            if self.text:
                yield Static(to_plain_content(self.text), classes="message")
            yield self._input
            yield ErrorLabel()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        value = event.value.strip()
        error_label = self.query_one(ErrorLabel)
        if value and error_label.run_and_show_error(lambda: self._submit_value(value)):
            self.dismiss(value)


class ViewerDialog(Dialog[None]):
    """A scrollable page of rendered lines."""

    BINDINGS = [Binding("enter,q,question_mark", "dismiss", show=False)]

    def __init__(self, title: str, render_page: PageRenderer) -> None:
        super().__init__()
        self.heading = title
        self._render_page = render_page

    @override
    def compose(self) -> ComposeResult:
        with create_dialog_frame(self.heading, subtitle="esc closes", classes="-viewer"):
            yield PageView(self._render_page)


class TextViewerDialog(Dialog[None]):
    """Read-only text that can be scrolled, selected and copied."""

    def __init__(self, title: str, text: str) -> None:
        super().__init__()
        self.heading = title
        self.text = text

    @override
    def compose(self) -> ComposeResult:
        text = strip_controls(self.text)
        with create_dialog_frame(self.heading, subtitle="esc closes", classes="-viewer"):
            yield TextArea(text, read_only=True, show_cursor=False, compact=True)
