"""The memory tools, which are registered through the public plugin interface."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from swarmfish_tui.api.plugins import Plugin
from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.lessons import Lesson
from swarmfish_tui.lessons.access import LessonAccess, find_called_addresses, has_background
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.plugins import TEAM_SCOPE, TeamScope
from swarmfish_tui.team.tools import Tool, ToolArguments, wrap_blocking_function

# A resume runs these again, because a recorded result may not be approved for a new model.
_REPEATABLE_TOOLS = ("memory_search", "memory_read", "load_skill")
# An approval does not cover the keywords, which come from the source's announcement.
_READABLE_FIELDS = {"id", "type", "content", "confidence", "usage_count", "steps", "tools"}


class EditLessonArguments(ToolArguments):
    text_separator = r":?\s+"

    id: str
    text: str


class SaveSkillArguments(ToolArguments):
    purpose: str = Field(min_length=1)
    steps: str
    tools: list[str]


class _MemoryTools:
    def __init__(self, simulation: SimulationContext, scope: TeamScope) -> None:
        self._simulation = simulation
        self._scope = scope
        self._source = f"team@{simulation.id}"
        self._access = LessonAccess(simulation.workspace.project_directory, scope.specs)
        self._store = simulation.workspace.lesson_store

    def search_lessons(self, query: str) -> str:
        is_permitted = self._access.is_permitted
        all_matches = self._store.search_lessons(query)
        if withheld_ids := [lesson.id for lesson, _ in all_matches if not is_permitted(lesson)]:
            self._simulation.emit(self._access.build_notice(withheld_ids))
        matches = self._store.search_lessons(query, include=is_permitted)
        return "\n".join(f"{lesson.id} ({lesson.type}): {lesson.content}" for lesson, _ in matches)

    def read_lesson(self, lesson_id: str) -> str:
        return self._get_permitted_lesson(lesson_id).model_dump_json(include=_READABLE_FIELDS)

    def write_lesson(self, text: str) -> str:
        if not text.strip():
            raise InputError("A lesson cannot be empty.")
        lesson = self._store.add_lesson(
            text, "review", self._source, seen_by=self._authorize_write()
        )
        return f"Saved as {lesson.id}."

    def edit_lesson(self, arguments: EditLessonArguments) -> str:
        lesson = self._get_permitted_lesson(arguments.id)
        self._store.edit_lesson(lesson.id, arguments.text, self._authorize_write())
        return f"Changed {lesson.id}."

    def delete_lesson(self, lesson_id: str) -> str:
        self._store.remove_lesson(self._get_permitted_lesson(lesson_id).id)
        return "Deleted."

    def merge_duplicates(self, _: str) -> str:
        merges = self._store.merge_duplicates(self._access.is_permitted)
        return "\n".join(f"Merged {source_id} into {target_id}." for source_id, target_id in merges)

    def save_skill(self, arguments: SaveSkillArguments) -> str:
        skill = self._store.add_skill(
            arguments.purpose,
            arguments.steps,
            arguments.tools,
            source=self._source,
            seen_by=self._authorize_write(),
        )
        return f"Saved as {skill.id}."

    def load_skill(self, lesson_id: str) -> str:
        skill = self._get_permitted_lesson(lesson_id)
        if skill.type != "skill":
            raise InputError(f"{skill.id} is not a skill.")
        return f"{skill.content}\n{getattr(skill, 'steps', '')}"

    def list_skill_tools(self, lesson_id: str) -> list[str]:
        skill = self._get_permitted_lesson(lesson_id)
        return [str(name) for name in getattr(skill, "tools", None) or ()]

    def _get_permitted_lesson(self, lesson_id: str) -> Lesson:
        lesson = self._store.get_lesson(lesson_id.strip())
        if not self._access.is_permitted(lesson):
            self._simulation.emit(self._access.build_notice([lesson.id]))
            raise InputError(f"{lesson.id} is not approved for this team's models.")
        return lesson

    def _authorize_write(self) -> list[str]:
        """Return `seen_by` for new text. Raise InputError if the text could be private."""
        store = self._simulation.store
        if self._scope.is_private or has_background(store):
            raise InputError("No lesson is stored from a follow-up or a run with background.")
        return find_called_addresses(store, self._scope.specs)


def _build_tool(
    name: str, description: str, function: Callable[[Any], str], **options: Any
) -> Tool:
    return Tool(
        name,
        description,
        wrap_blocking_function(function),
        group="memory",
        is_repeatable=name in _REPEATABLE_TOOLS,
        **options,
    )


def _build_tools(simulation: Simulation) -> list[Tool]:
    memory = _MemoryTools(simulation.runtime, TEAM_SCOPE.get())
    return [
        _build_tool(
            "memory_search",
            "finds lessons and skills from earlier work; give keywords",
            memory.search_lessons,
        ),
        _build_tool("memory_read", "one lesson in full; give its id", memory.read_lesson),
        _build_tool(
            "memory_write", "saves a lesson for later work; give one sentence", memory.write_lesson
        ),
        _build_tool(
            "memory_edit", "rewords a lesson", memory.edit_lesson, parameters=EditLessonArguments
        ),
        _build_tool("memory_delete", "deletes a lesson; give its id", memory.delete_lesson),
        _build_tool(
            "memory_merge", "merges duplicate lessons; give nothing", memory.merge_duplicates
        ),
        _build_tool(
            "save_skill", "saves a procedure", memory.save_skill, parameters=SaveSkillArguments
        ),
        _build_tool(
            "load_skill",
            "gives a skill's steps, and hands you its tools; give its id",
            memory.load_skill,
            get_unlocked_tools=memory.list_skill_tools,
        ),
    ]


PLUGIN = Plugin(tools=_build_tools)
