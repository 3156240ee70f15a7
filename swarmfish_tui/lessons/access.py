"""The access rule that decides whether a lesson's text may be sent to a model."""

import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from swarmfish_tui.config.approvals import ApprovalRequest, filter_unapproved
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.lessons import ANY_ADDRESS, Lesson
from swarmfish_tui.llm.spec import ModelSpec, create_pool, parse_spec
from swarmfish_tui.storage.files import read_json
from swarmfish_tui.storage.record_files import parse_record
from swarmfish_tui.storage.simulation_store import SimulationStore

_EMBEDDED_ADDRESS = "the embedded model"
_SOURCE_SIM_ID_PATTERN = re.compile(r"(?:team@)?(sim-[\w-]+)")


def get_address(spec: ModelSpec) -> str:
    """Return where `spec` sends prompts. A plugin's provider may have only a name."""
    return _EMBEDDED_ADDRESS if spec.is_local else spec.address or spec.provider


def has_background(store: SimulationStore) -> bool:
    """Return whether a simulation has background, in the current or the earlier layout."""
    if (store.path / "private").exists() or store.read_metadata().background_notes:
        return True
    seed = read_json(store.seed_path, {})
    return not isinstance(seed, dict) or bool(seed.get("background"))


def find_called_addresses(
    store: SimulationStore, team_specs: Iterable[ModelSpec] = ()
) -> list[str]:
    """Return the addresses of the stored models and `team_specs` that answered a call."""
    candidates = [("report", spec) for spec in team_specs]
    stored_models = store.read_metadata().config.to_json().get("models")
    if isinstance(stored_models, dict):
        for role, text in stored_models.items():
            with suppress(InputError):
                candidates += [(role, member) for member in parse_spec(str(text)).members]
    calls = {(entry.role, entry.model) for entry in store.journal.read_entries()}
    return sorted({get_address(spec) for role, spec in candidates if (role, spec.name) in calls})


class LessonAccess:
    """The access check for one set of models, `specs`, any of which may receive a lesson."""

    def __init__(self, project: Path, specs: Iterable[ModelSpec]) -> None:
        self._project_directory = project
        self.specs = create_pool(specs).members
        self.addresses = list(dict.fromkeys(map(get_address, self.specs)))
        self._derived_addresses: dict[str, list[str]] = {}

    def get_missing_approvals(self, lesson: Lesson) -> list[ApprovalRequest]:
        """Return an approval request for each address that may not yet receive `lesson`."""
        permitted = self._get_permitted_addresses(lesson)
        if ANY_ADDRESS in permitted:
            return []
        text = " ".join(filter(None, [lesson.content, str(getattr(lesson, "steps", ""))]))
        return filter_unapproved(
            ApprovalRequest(
                str(self._project_directory / "memory" / lesson.id), f"send “{text}” to {address}"
            )
            for address in self.addresses
            if address not in permitted
        )

    def is_permitted(self, lesson: Lesson) -> bool:
        return not self.get_missing_approvals(lesson)

    def partition_stored_lessons(
        self, texts: Mapping[str, str]
    ) -> tuple[dict[str, str], list[str]]:
        """Split recalled `texts` into the permitted ones and the ids that need approval.

        A lesson that has since been removed or edited is in neither.
        """
        permitted = {}
        withheld_ids = []
        for lesson_id, text in texts.items():
            lesson = self._read_lesson(lesson_id)
            if lesson is None or lesson.content != text:
                continue
            if self.is_permitted(lesson):
                permitted[lesson_id] = text
            else:
                withheld_ids.append(lesson_id)
        return permitted, withheld_ids

    def build_notice(self, withheld_ids: list[str]) -> Notice:
        cli_hint = " ".join(f"--approve {lesson_id}" for lesson_id in withheld_ids)
        model = shlex.quote(str(create_pool(self.specs).to_absolute()))
        return Notice(
            f"Lessons not approved for this provider were left out: {', '.join(withheld_ids)}.",
            "warning",
            cli_hint=f"To approve them: swarmfish-tui lessons {cli_hint} --model {model}",
        )

    def _read_lesson(self, lesson_id: str) -> Lesson | None:
        if re.fullmatch(r"mem-\d+", lesson_id):
            for directory in ("memory", "memory/archive"):
                path = self._project_directory / directory / f"{lesson_id}.json"
                with suppress(InputError):
                    lesson = parse_record(Lesson, read_json(path), path)
                    return lesson.model_copy(update={"id": lesson_id})
        return None

    def _get_permitted_addresses(self, lesson: Lesson) -> list[str]:
        if lesson.seen_by is not None:
            return [*lesson.seen_by, _EMBEDDED_ADDRESS]
        if lesson.source not in self._derived_addresses:
            self._derived_addresses[lesson.source] = self._derive_addresses(lesson.source)
        return self._derived_addresses[lesson.source]

    def _derive_addresses(self, source: str) -> list[str]:
        """Return the permitted addresses for a lesson that was stored without `seen_by`."""
        if source.partition("@")[0] == "user":
            return [ANY_ADDRESS]
        if match := _SOURCE_SIM_ID_PATTERN.match(source):
            store = SimulationStore(self._project_directory / "simulations" / match[1])
            with suppress(InputError):
                may_quote_follow_up = source.startswith("team@") and any(
                    entry.step.startswith("ask/") for entry in store.journal.read_entries()
                )
                # Even the embedded model could copy private text into a report.
                if has_background(store) or may_quote_follow_up:
                    return []
                return [*find_called_addresses(store), _EMBEDDED_ADDRESS]
        return [_EMBEDDED_ADDRESS]
