"""The screen that shows the report, its citations and follow-up questions."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Container, Iterator, Sequence
from functools import partial
from typing import override

from textual import work
from textual.app import ComposeResult, SystemCommand
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Markdown

from swarmfish_tui.api.formatting import CITATION_ID_PATTERN
from swarmfish_tui.domain.actions import Action
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import (
    InputDialog,
    ViewerDialog,
    confirm_action,
)
from swarmfish_tui.tui.messages import CopyRequested
from swarmfish_tui.tui.render.lines import (
    Line,
    justify_line,
    make_gap,
    make_span,
    wrap_paragraph,
)
from swarmfish_tui.tui.render.marks import render_stance
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.screens.explore import build_export_commands
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.item_list import ItemList
from swarmfish_tui.tui.widgets.page_view import KeyboardScroll
from swarmfish_tui.tui.widgets.status import StatusBar
from swarmfish_tui.util.text import (
    strip_controls,
)

_CITATION_PATTERN = re.compile(rf"\\?\[({CITATION_ID_PATTERN})\\?\]")
_SECTION_BOUNDARY = re.compile(r"(?<=\n\n)(?=###? )")
_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_MAX_EXCERPT_LINES = 4


def link_citations(markdown: str, action_ids: Container[str]) -> str:
    """Convert each citation to a link, except one of an action that is not in `action_ids`."""

    def format_link(match: re.Match[str]) -> str:
        source_id = match[1]
        if source_id in action_ids:
            return f"[↗{source_id}](#{source_id})"
        if source_id.startswith("act-"):
            return match[0]
        return f"[{source_id}](#{source_id})"

    return _CITATION_PATTERN.sub(format_link, markdown)


def find_source_text(linked_markdown: str, source_id: str) -> str | None:
    """Return the text after the last link to `source_id`, which is in the list of sources."""
    for line in reversed(linked_markdown.splitlines()):
        _, link, text = line.partition(f"(#{source_id})")
        if link:
            return text.replace("\\", "")
    return None


def _render_cited_post(post: Action, width: int, styles: ThemeStyles) -> list[Line]:
    byline = [make_span(post.agent_name, styles.strong), make_gap(1)]
    if post.action and post.action.sentiment is not None:
        byline.append(render_stance(post.action.sentiment, styles))
    return [
        justify_line(byline, [make_span(post.id, styles.primary)], width),
        *wrap_paragraph(post.content, width, styles.muted, max_lines=_MAX_EXCERPT_LINES),
    ]


class CitationList(ItemList[Action]):
    BORDER_TITLE = "Cited posts"


class ReportDocument(KeyboardScroll):
    """One Markdown widget for the report, and one for each follow-up answer."""

    BORDER_TITLE = "Report"

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._update_lock = asyncio.Lock()

    async def set_pages(self, pages: Sequence[str]) -> None:
        async with self._update_lock:
            for index, markdown in enumerate(pages):
                if index == len(self.children):
                    await self.mount(Markdown(open_links=False))
                await self._update_page(self.query(Markdown)[index], markdown)

    async def _update_page(self, page: Markdown, markdown: str) -> None:
        """Append one section per frame, because the layout of a whole report takes about 0.5 s."""
        if markdown == page.source:
            return
        # Text passed to `update` would lose its last block to the next `append`.
        # Cancelling either call would cancel the message loop of a block that it is removing.
        await asyncio.shield(page.update(""))
        for section in _SECTION_BOUNDARY.split(markdown):
            await asyncio.shield(page.append(section))
            await self.screen.wait_for_refresh()


class ReportScreen(FullScreen[str]):
    """The report. Its result is the id of the post to jump to, if the user chose one."""

    HELP_TITLE = "Report"
    HELP = (
        "Click a citation, or choose it among the cited posts, to jump to that post in the feed. "
        "A follow-up question is answered with the same tools and checks as the report. Exports "
        "are in the command palette."
    )
    BINDINGS = bind_actions(
        {
            "report.write": "write_report",
            "report.ask": "ask_question",
            "report.citations": "toggle_citation_focus",
            "report.jump": "jump_to_post",
            "report.copy": "copy_report",
            "report.back": "back",
            "report.quit": "quit",
        }
    )
    AUTO_FOCUS = "ReportDocument"

    def __init__(
        self,
        state: AppState,
        session: SimulationSession,
        confirm_writable: Callable[[], Awaitable[bool]],
    ) -> None:
        super().__init__(state)
        self._session = session
        self._reports = session.simulation.reports
        self._confirm_writable = confirm_writable
        self._report_markdown = ""
        self._is_busy = False
        self._document = ReportDocument()
        self._citation_list = CitationList(_render_cited_post, has_separators=True, classes="pane")

    @override
    def compose(self) -> ComposeResult:
        yield StatusBar(self.state)
        with Horizontal():
            yield self._document
            yield self._citation_list
        yield KeyFooter()

    def on_mount(self) -> None:
        self.tasks.run_and_notify_errors(self._read_report)
        self.run_worker(self._update_widgets())

    @override
    def get_palette_commands(self) -> Iterator[SystemCommand]:
        return build_export_commands(self, self._session)

    def _read_report(self) -> None:
        self._report_markdown = self._reports.read() or ""
        key = self.state.keymap.get_key("report.write")
        stale_note = Content(f"out of date · {key} writes it again")
        self._document.border_subtitle = stale_note if self._reports.is_stale else None

    async def _update_widgets(self) -> None:
        actions = self._session.world.actions
        pages = [self._report_markdown or self._format_placeholder()]
        pages += self._session.follow_up_answers
        cited_ids = dict.fromkeys(_CITATION_PATTERN.findall("".join(pages)))
        cited_posts = [actions[source_id] for source_id in cited_ids if source_id in actions]
        self._citation_list.set_items(cited_posts)
        self._citation_list.display = bool(cited_posts)
        self.refresh_bindings()
        await self._document.set_pages([link_citations(page, actions) for page in pages])

    def _format_placeholder(self) -> str:
        if not self._session.world.rounds:
            return "# No report yet\n\nPlay at least one round first."
        key = self.state.keymap.get_key("report.write")
        return (
            f"# No report yet\n\nPress **{key}** to have one written "
            "from the rounds so far. It answers the question, says who is for and against and why, "
            "and traces each quote and figure to its source."
        )

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        match action:
            case "write_report" | "ask_question":
                return not self._is_busy and bool(self._session.world.rounds)
            case "toggle_citation_focus":
                return bool(self._citation_list.items)
            case "jump_to_post":
                return self._citation_list.has_focus
            case "copy_report":
                return bool(self._report_markdown)
        return True

    @override
    def get_binding_label(self, action: str) -> str:
        return "cancel" if action == "back" and self._is_busy else ""

    def on_markdown_link_clicked(self, event: Markdown.LinkClicked) -> None:
        source_id = event.href.removeprefix("#")
        if source_id in self._session.world.actions:
            self.dismiss(source_id)
        elif (text := find_source_text(event.markdown.source, source_id)) is not None:
            dialog = ViewerDialog(
                source_id, lambda width, styles: wrap_paragraph(text, width, styles.text)
            )
            self.app.push_screen(dialog)

    def on_option_list_option_selected(self) -> None:
        self.action_jump_to_post()

    def action_jump_to_post(self) -> None:
        if post := self._citation_list.highlighted_item:
            self.dismiss(post.id)

    def action_toggle_citation_focus(self) -> None:
        self.set_focus(self._document if self._citation_list.has_focus else self._citation_list)

    def action_copy_report(self) -> None:
        self.post_message(CopyRequested(self._report_markdown, "report"))

    async def _run_and_reload(self, label: str, job: Callable[[], Awaitable[object]]) -> bool:
        """Run `job`, reload the report, and return whether the job finished."""
        self._is_busy = True
        self.refresh_bindings()
        try:
            is_finished = await self.tasks.run_job(label, job)
        finally:
            self._is_busy = False
            self.refresh_bindings()
        self.tasks.run_and_notify_errors(self._read_report)
        await self._update_widgets()
        return is_finished

    @work(group="report")
    async def action_write_report(self) -> None:
        if not await self._confirm_writable():
            return
        is_up_to_date = bool(self._report_markdown) and not self._reports.is_stale
        if is_up_to_date:
            text = "This one is up to date. A new one is paid for again, and replaces it."
            if not await confirm_action(self.app, "Write it again?", text, verb="Write"):
                return
        await self._run_and_reload(
            "Writing the report", partial(self._reports.write, fresh=is_up_to_date)
        )

    @work(group="report")
    async def action_ask_question(self) -> None:
        if not await self._confirm_writable():
            return
        question = await self.app.push_screen_wait(InputDialog("Ask about this run"))
        if not question:
            return

        async def store_answer() -> None:
            escaped_question = _ASCII_PUNCTUATION.sub(r"\\\g<0>", question)
            answer = await self._reports.ask(question)
            page = strip_controls(f"---\n\n# {escaped_question}\n\n{answer}")
            self._session.follow_up_answers.append(page)

        if await self._run_and_reload("Answering", store_answer):
            last_page = self._document.children[-1]
            self.call_after_refresh(last_page.scroll_visible, animate=False, top=True)

    @override
    def action_back(self) -> None:
        if self._is_busy:
            self.workers.cancel_group(self, "report")
        else:
            self.dismiss()
