"""The screen that lists and edits the project's lessons."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import override

from textual import work

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.lessons import Lesson
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import InputDialog, confirm_action
from swarmfish_tui.tui.render.lines import Line, justify_line, make_span, wrap_paragraph
from swarmfish_tui.tui.render.marks import render_meter
from swarmfish_tui.tui.screens.item_list import ItemListScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.util.text import format_count, truncate_text

_MAX_SEARCH_RESULTS = 100
_MAX_EXCERPT_LENGTH = 300
_CONFIDENCE_METER_WIDTH = 10


class LessonsScreen(ItemListScreen[Lesson]):
    HELP_TITLE = "Lessons"
    HELP = (
        "Real outcomes, the reviewer's verdicts and your corrections. The five that best match a "
        "simulation inform its casting and its report. One that loses too much confidence is "
        "archived, and no longer recalled."
    )
    BINDINGS = bind_actions(
        {
            "lessons.search": "search_lessons",
            "lessons.add": "add_lesson",
            "lessons.correct": "correct_lesson",
            "lessons.remove": "remove_lesson",
            "lessons.approve": "approve_lesson",
            "lessons.archive": "toggle_archived",
            "lessons.back": "back",
            "lessons.quit": "quit",
        }
    )
    ITEM_ACTIONS = ("correct_lesson", "remove_lesson", "approve_lesson")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._search_query = ""
        self._show_archived = False
        self._unapproved_ids: set[str] = set()

    @override
    def load_items(self) -> tuple[Sequence[Lesson], str]:
        service = self.state.workspace.lessons
        if self._search_query:
            matches = service.store.search_lessons(self._search_query, _MAX_SEARCH_RESULTS)
            lessons = [lesson for lesson, _ in matches]
            note = f"Those that match “{self._search_query}”, best first."
        elif self._show_archived:
            lessons = service.store.list_lessons(archived=True)[::-1]
            note = "Archived, and no longer recalled."
        else:
            lessons = service.store.list_lessons()[::-1]
            note = "The five that best match a simulation inform its cast and report."
        with suppress(InputError):  # Lessons are listed even if the model settings are invalid.
            access = service.get_access()
            self._unapproved_ids = {
                lesson.id for lesson in lessons if not access.is_permitted(lesson)
            }
        return lessons, note

    @override
    def render_item(self, item: Lesson, width: int, styles: ThemeStyles) -> list[Line]:
        heading = [
            make_span(item.id, styles.title),
            make_span(f"  {item.type} · {format_count(item.usage_count, 'use')}", styles.muted),
        ]
        if item.id in self._unapproved_ids:
            heading.append(make_span(" · not approved", styles.error))
        confidence = [
            *render_meter(
                item.confidence, _CONFIDENCE_METER_WIDTH, style=styles.primary, styles=styles
            ),
            make_span(f" {item.confidence:.1f}", styles.muted),
        ]
        body = wrap_paragraph(item.content, min(width, self.MAX_TEXT_WIDTH), styles.text)
        return [justify_line(heading, confidence, width), *body]

    def _set_filter(self, *, query: str = "", show_archived: bool = False) -> None:
        self._search_query = query
        self._show_archived = show_archived
        self.reload_items(highlighted_index=0)

    @work(group="dialog")
    async def action_add_lesson(self, corrected_id: str | None = None) -> None:
        title = f"Correct {corrected_id}" if corrected_id else "Add a lesson"
        add_lesson = partial(self.state.workspace.lessons.add, corrects=corrected_id)
        dialog = InputDialog(title, "What should it know next time?", submit_value=add_lesson)
        if await self.app.push_screen_wait(dialog):
            self._set_filter()

    def action_correct_lesson(self) -> None:
        if lesson := self.item_list.highlighted_item:
            self.action_add_lesson(lesson.id)

    @work(group="dialog")
    async def action_approve_lesson(self) -> None:
        lesson = self.item_list.highlighted_item
        if lesson is None or lesson.id not in self._unapproved_ids:
            self.notify("This lesson needs no approval for the current models.")
            return
        service = self.state.workspace.lessons
        requests = service.get_access().get_missing_approvals(lesson)
        text = "\n".join(f"This will {request.text}." for request in requests)
        if await confirm_action(
            self.app, f"Approve {lesson.id}?", text, verb="Approve", risky=True
        ):
            self.tasks.run_and_notify_errors(partial(service.approve, lesson.id))
            self.reload_items()

    @work(group="dialog")
    async def action_remove_lesson(self) -> None:
        if (lesson := self.item_list.highlighted_item) is None:
            return
        excerpt = truncate_text(lesson.content, _MAX_EXCERPT_LENGTH)
        if await confirm_action(self.app, "Remove this lesson?", excerpt, verb="Remove"):
            store = self.state.workspace.lessons.store
            self.tasks.run_and_notify_errors(partial(store.remove_lesson, lesson.id))
            self.reload_items()

    @work(group="dialog")
    async def action_search_lessons(self) -> None:
        dialog = InputDialog("Search the lessons", value=self._search_query)
        if query := await self.app.push_screen_wait(dialog):
            self._set_filter(query=query)

    def action_toggle_archived(self) -> None:
        self._set_filter(show_archived=not self._show_archived)

    @override
    def action_back(self) -> None:
        if self._search_query or self._show_archived:
            self._set_filter()
        else:
            self.dismiss()
