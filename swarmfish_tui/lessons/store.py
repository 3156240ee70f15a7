"""The lessons of one project: one JSON file each, recalled by search and rated by results."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from math import log
from pathlib import Path
from typing import Any, Literal

from swarmfish_tui.analysis.search import extract_terms
from swarmfish_tui.analysis.semantic_search import fuse_with_semantic_ranking
from swarmfish_tui.domain.errors import CorruptFileError, InputError
from swarmfish_tui.domain.lessons import Lesson, LessonType
from swarmfish_tui.storage.files import acquire_file_lock, read_json, reject_symlink, write_json
from swarmfish_tui.storage.predictions import ensure_ignored
from swarmfish_tui.storage.record_files import parse_record
from swarmfish_tui.storage.repository import SimulationRepository
from swarmfish_tui.util.text import collapse_whitespace, normalize_text, split_words

LessonVerdict = Literal["pass", "iterate", "pivot"]
type LessonFilter = Callable[[Lesson], bool]

MAX_RECALLED_LESSONS = 5
_CONFIDENCE_CHANGES: dict[LessonVerdict, float] = {"pass": 0.1, "iterate": -0.2, "pivot": -0.5}
_MIN_USES_FOR_INCREASE = 3
_MIN_ACTIVE_CONFIDENCE = 0.3
_MIN_DUPLICATE_SIMILARITY = 0.8
_MAX_KEYWORDS = 16
_MIN_KEYWORD_LENGTH = 3
_LESSON_ID_PATTERN = re.compile(r"mem-(\d+)")
_STOP_TERMS = frozenset(
    extract_terms(
        "a about after all also an and any are as at be because been but by can could did do does "
        "for from had has have how i if in into is it its more most no not of on one or our out "
        "should so than that the their them then there they this to up was we were what when "
        "which who will with would you your"
    )
)


def score_lesson(lesson: Lesson, query_terms: set[str]) -> float:
    """Return matches * confidence * log(uses + 1). This use counts, so a new lesson scores."""
    lesson_terms = _extract_search_terms(" ".join([lesson.content, *lesson.keywords]))
    return len(query_terms & lesson_terms) * lesson.confidence * log(lesson.usage_count + 2)


def _include_all(lesson: Lesson) -> bool:
    return True


class LessonStore:
    """The lessons in `directory`.

    A corrupt file is reported to `warn` and skipped, so that it cannot stop a simulation.
    """

    def __init__(
        self,
        directory: Path,
        warn: Callable[[str], None] = lambda _: None,
        *,
        use_semantic_search: bool = False,
    ) -> None:
        self._directory = directory
        self._archive_directory = directory / "archive"
        self._warn = warn
        self._use_semantic_search = use_semantic_search
        ensure_ignored(directory)

    def list_lessons(self, *, archived: bool = False) -> list[Lesson]:
        """Return the active or the archived lessons, oldest first."""
        lessons = []
        for _, path in _list_lesson_files(self._archive_directory if archived else self._directory):
            try:
                lessons.append(_read_lesson(path))
            except CorruptFileError as error:
                self._warn(str(error))
        return lessons

    def get_lesson(self, lesson_id: str) -> Lesson:
        """Return an active or archived lesson, or raise InputError."""
        return _read_lesson(self._find_path(lesson_id))

    def search_lessons(
        self, query: str, limit: int = MAX_RECALLED_LESSONS, include: LessonFilter = _include_all
    ) -> list[tuple[Lesson, float]]:
        """Return the best matches among the lessons that pass `include`, with their scores."""
        query_terms = _extract_search_terms(query)
        lessons = self.list_lessons()
        matches = []
        for lesson in reversed(lessons):  # The newer lesson wins a tie.
            score = score_lesson(lesson, query_terms)
            if score and include(lesson):
                matches.append((lesson, score))
        matches = sorted(matches, key=lambda match: -match[1])[:limit]
        if not self._use_semantic_search:
            return matches
        candidates = list(filter(include, lessons))
        indexes_by_id = {lesson.id: index for index, lesson in enumerate(candidates)}
        ranking = fuse_with_semantic_ranking(
            [lesson.content for lesson in candidates],
            query,
            keyword_ranking=[indexes_by_id[lesson.id] for lesson, _ in matches],
            limit=limit,
        )
        return [(candidates[index], score) for index, score in ranking]

    def find_recallable(self, query: str, include: LessonFilter = _include_all) -> list[Lesson]:
        """Return the best matches without skills, which are loaded only on demand."""
        matches = self.search_lessons(
            query, include=lambda lesson: lesson.type != "skill" and include(lesson)
        )
        return [lesson for lesson, _ in matches]

    def recall_lessons(self, query: str, include: LessonFilter = _include_all) -> list[Lesson]:
        """Return the lessons of `find_recallable`, and count each as used."""
        return self._update_lessons(
            [lesson.id for lesson in self.find_recallable(query, include)],
            lambda lesson: {"usage_count": lesson.usage_count + 1},
        )

    def add_lesson(
        self,
        content: str,
        lesson_type: LessonType,
        source: str,
        keyword_text: str = "",
        seen_by: Sequence[str] = (),
    ) -> Lesson:
        """Store a lesson with keywords from `keyword_text`. A duplicate only extends `seen_by`."""
        content = collapse_whitespace(content)
        with self._acquire_lock():
            if duplicate := self._find_by_content(content):
                if duplicate.type != "skill" and not duplicate.source.startswith("user@"):
                    duplicate.seen_by = sorted({*(duplicate.seen_by or ()), *seen_by})
                    self._write_lesson(duplicate)
                return duplicate
            lesson = Lesson(
                id=self._allocate_id(),
                type=lesson_type,
                content=content,
                keywords=_extract_keywords(keyword_text or content),
                source=source,
                seen_by=sorted(seen_by),
            )
            self._write_lesson(lesson)
        return lesson

    def add_skill(
        self, purpose: str, steps: str, tools: list[str], source: str, seen_by: list[str]
    ) -> Lesson:
        """Store a procedure. A search matches `purpose`, and loading it gives the rest."""
        lesson = self.add_lesson(purpose, "correction", source, seen_by=seen_by)
        return self._set_fields(lesson.id, type="skill", steps=steps, tools=tools, seen_by=seen_by)

    def edit_lesson(self, lesson_id: str, content: str, seen_by: list[str]) -> Lesson:
        if not content.strip():
            raise InputError("A lesson cannot be empty.")
        return self._set_fields(lesson_id, content=collapse_whitespace(content), seen_by=seen_by)

    def remove_lesson(self, lesson_id: str) -> Lesson:
        path = self._find_path(lesson_id)
        lesson = _read_lesson(path)
        with self._acquire_lock():
            path.unlink(missing_ok=True)
        return lesson

    def apply_verdict(self, lesson_ids: Iterable[str], verdict: LessonVerdict) -> list[Lesson]:
        """Adjust the confidence of the lessons that some work used, archiving those too low."""

        def compute_changes(lesson: Lesson) -> dict[str, float]:
            confidence = lesson.confidence
            if verdict != "pass" or lesson.usage_count >= _MIN_USES_FOR_INCREASE:
                confidence += _CONFIDENCE_CHANGES[verdict]
            return {"confidence": round(min(1.0, max(0.0, confidence)), 4)}

        return self._update_lessons(lesson_ids, compute_changes)

    def merge_duplicates(self, include: LessonFilter = _include_all) -> list[tuple[str, str]]:
        """Merge each near duplicate into the oldest copy. Return (archived, remaining) id pairs."""
        words_by_original_id: dict[str, set[str]] = {}
        merged_ids = []
        for lesson in self.list_lessons():
            if lesson.type == "skill" or not include(lesson):
                continue
            words = set(split_words(lesson.content))
            for original_id, original_words in words_by_original_id.items():
                if _are_near_duplicates(words, original_words):
                    self._merge_lesson(lesson, original_id)
                    merged_ids.append((lesson.id, original_id))
                    break
            else:
                words_by_original_id[lesson.id] = words
        return merged_ids

    def _merge_lesson(self, duplicate: Lesson, original_id: str) -> None:
        original = self.get_lesson(original_id)
        self._set_fields(
            original_id,
            usage_count=original.usage_count + duplicate.usage_count,
            confidence=max(original.confidence, duplicate.confidence),
            keywords=list(dict.fromkeys(original.keywords + duplicate.keywords)),
        )
        self._set_fields(duplicate.id, confidence=0.0, merged_into=original_id)

    def _find_by_content(self, content: str) -> Lesson | None:
        normalized_content = normalize_text(content)
        for lesson in self.list_lessons():
            if normalize_text(lesson.content) == normalized_content:
                return lesson
        return None

    def _list_all_files(self) -> list[tuple[int, Path]]:
        return _list_lesson_files(self._directory) + _list_lesson_files(self._archive_directory)

    def _find_path(self, lesson_id: str) -> Path:
        for _, path in self._list_all_files():
            if path.stem == lesson_id:
                return path
        raise InputError(
            f"There is no lesson {lesson_id}.", cli_hint="`swarmfish-tui lessons` lists them."
        )

    def _set_fields(self, lesson_id: str, **values: Any) -> Lesson:
        updated_lessons = self._update_lessons([self.get_lesson(lesson_id).id], lambda _: values)
        if not updated_lessons:
            raise InputError(f"{lesson_id} is archived.")
        return updated_lessons[0]

    def _update_lessons(
        self, lesson_ids: Iterable[str], compute_changes: Callable[[Lesson], dict[str, Any]]
    ) -> list[Lesson]:
        """Apply `compute_changes` to those of `lesson_ids` that are active, and return them."""
        unique_ids = list(dict.fromkeys(lesson_ids))
        if not unique_ids:
            return []
        updated_lessons = []
        with self._acquire_lock():
            lessons_by_id = {lesson.id: lesson for lesson in self.list_lessons()}
            for lesson in filter(None, map(lessons_by_id.get, unique_ids)):
                updated_lesson = lesson.model_copy(update=compute_changes(lesson))
                path = self._write_lesson(updated_lesson)
                if updated_lesson.confidence < _MIN_ACTIVE_CONFIDENCE:
                    self._archive_directory.mkdir(exist_ok=True)
                    path.replace(self._archive_directory / path.name)
                updated_lessons.append(updated_lesson)
        return updated_lessons

    def _write_lesson(self, lesson: Lesson) -> Path:
        path = self._directory / f"{lesson.id}.json"
        write_json(path, lesson)
        return path

    def _allocate_id(self) -> str:
        """Return a new id. Reports cite lessons by id, so that of a removed one is not reused."""
        path = self._directory / "last-id.json"
        serials = [serial for serial, _ in self._list_all_files()]
        last_serial = read_json(path, 0)
        serials.append(last_serial if isinstance(last_serial, int) else 0)
        next_serial = max(serials) + 1
        write_json(path, next_serial)
        return f"mem-{next_serial:03}"

    def _acquire_lock(self) -> AbstractContextManager[None]:
        reject_symlink(self._directory)
        reject_symlink(self._archive_directory)
        SimulationRepository(self._directory.parent).ensure_directory()
        return acquire_file_lock(self._directory / ".lock")


def _extract_search_terms(text: str) -> set[str]:
    return {term for term in extract_terms(text) if term not in _STOP_TERMS and not term.isdigit()}


def _extract_keywords(text: str) -> list[str]:
    keywords = (
        word
        for word in split_words(text)
        if len(word) >= _MIN_KEYWORD_LENGTH and _extract_search_terms(word)
    )
    return list(dict.fromkeys(keywords))[:_MAX_KEYWORDS]


def _are_near_duplicates(words: set[str], other_words: set[str]) -> bool:
    """Return whether the Jaccard similarity of two word sets reaches the threshold."""
    return len(words & other_words) >= _MIN_DUPLICATE_SIMILARITY * len(words | other_words)


def _list_lesson_files(directory: Path) -> list[tuple[int, Path]]:
    """Return the serial number and the path of each lesson, in ascending order."""
    return sorted(
        (int(match[1]), path)
        for path in directory.glob("mem-*.json")
        if (match := _LESSON_ID_PATTERN.fullmatch(path.stem))
    )


def _read_lesson(path: Path) -> Lesson:
    return parse_record(Lesson, read_json(path), path).model_copy(update={"id": path.stem})
