"""A simulation's list of objections: building it, reading it and the user's changes to it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from swarmfish_tui.domain.actions import ChatMessage
from swarmfish_tui.domain.actual_reactions import ActualComparison
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.events import ObjectionsChanged
from swarmfish_tui.domain.history import ColumnSelection
from swarmfish_tui.domain.objections import (
    HistoryComment,
    Objection,
    ObjectionKind,
    ObjectionList,
    PinnedAnswer,
    Severity,
)
from swarmfish_tui.domain.quotes import extract_exact_quote
from swarmfish_tui.domain.uptake import Uptake, compute_uptake
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.validation import validate_user_line
from swarmfish_tui.services.interviews import InterviewService
from swarmfish_tui.services.stored_report import update_stored_report
from swarmfish_tui.util.text import collapse_whitespace, strip_controls


class ObjectionService:
    """The objections to one simulation's draft. Each change is stored at once."""

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation

    async def build(self) -> ObjectionList:
        """Return the list, first writing it if it is missing. No cast is made."""
        from swarmfish_tui.services.execution import build_objection_list  # It loads `llm`.

        if not self.read().is_complete:
            self._require_writable()
            await build_objection_list(self._simulation)
        return self._simulation.world.objections

    def read(self) -> ObjectionList:
        """Return the list as it stands. It makes no model call."""
        simulation = self._simulation
        if not simulation.is_working:
            simulation.world.objections = simulation.store.objections.read_list()
        return simulation.world.objections

    def read_draft(self) -> str:
        """Return the text that the objections quote."""
        return self._simulation.store.read_seed().text

    def read_history(self, objection_id: str | None = None) -> list[HistoryComment]:
        """Return the past comments that support an objection, or all that were retrieved."""
        comments = self._simulation.store.history.read_records()
        if objection_id is None:
            return comments
        history_ids = self._simulation.world.objections.get_objection(objection_id).history_ids
        return [comment for comment in comments if comment.id in history_ids]

    def compute_uptake(self, objection_id: str, as_of: int | None = None) -> Uptake:
        """Return the posts that raise an objection, and the agents who took it up."""
        state = self._simulation.world
        return compute_uptake(state, state.objections.get_objection(objection_id), as_of)

    def add(
        self,
        text: str,
        *,
        quote: str = "",
        who: str = "",
        severity: Severity = "medium",
        kind: ObjectionKind = "policy",
        remedy: str = "",
    ) -> Objection:
        """Add the user's own objection, at the last open rank. `quote` must be in the draft."""
        _validate_choice("severity", severity, get_args(Severity))
        _validate_choice("kind", kind, get_args(ObjectionKind))
        quote = _clean_optional_line(quote, "quote")
        exact_quote = extract_exact_quote(quote, self.read_draft()) if quote else ""
        if quote and not exact_quote:
            raise InputError(f"The draft does not contain the quote “{quote}”.")
        objection = Objection(
            text=validate_user_line(text, "objection"),
            quote=exact_quote,
            who=_clean_optional_line(who, "objector"),
            severity=severity,
            kind=kind,
            remedy=_clean_optional_line(remedy, "remedy"),
            origin="user",
        )
        with self._edit_list() as objection_list:
            return objection_list.add_objection(objection)

    def dismiss(self, objection_id: str) -> Objection:
        """Move an objection to the end of the list, and out of the report."""
        with self._edit_list() as objection_list:
            return objection_list.set_status(objection_id, "dismissed")

    def restore(self, objection_id: str) -> Objection:
        """Reopen a dismissed objection."""
        with self._edit_list() as objection_list:
            return objection_list.set_status(objection_id, "open")

    def merge(self, source_id: str, target_id: str) -> Objection:
        """Merge one objection into another, whose text remains."""
        with self._edit_list() as objection_list:
            return objection_list.merge_objections(source_id, target_id)

    def move(self, objection_id: str, rank: int) -> Objection:
        """Move an objection to `rank`, counted from 1."""
        with self._edit_list() as objection_list:
            return objection_list.move_objection(objection_id, rank)

    def pin(self, objection_id: str, answer: ChatMessage | str) -> Objection:
        """Pin an interview answer, or an agent's latest, so that reports and exports show it."""
        interviews = InterviewService(self._simulation)
        if isinstance(answer, str):
            messages = interviews.history(answer)
        else:
            messages = [item for item in interviews.history() if item == answer]
        message = next((item for item in reversed(messages) if item.role != "user"), None)
        if message is None:
            name = answer if isinstance(answer, str) else answer.agent_name
            raise InputError(f"There is no interview answer by {name} to pin.")
        pinned_answer = PinnedAnswer(
            agent_id=message.agent_id, agent_name=message.agent_name, text=message.content
        )
        with self._edit_list() as objection_list:
            objection = objection_list.get_objection(objection_id)
            if pinned_answer not in objection.pinned_answers:
                objection.pinned_answers.append(pinned_answer)
            return objection

    def unpin(self, objection_id: str) -> Objection:
        """Make an objection's pinned answers private again."""
        with self._edit_list() as objection_list:
            objection = objection_list.get_objection(objection_id)
            objection.pinned_answers = []
            return objection

    async def compare_actual(
        self,
        paths: str | Path | Sequence[str | Path],
        column: ColumnSelection = None,
        *,
        remember: bool = False,
    ) -> ActualComparison:
        """Compare the list with real reactions, which are read as history is.

        With `remember`, the reactions also join the project's history.
        """
        from swarmfish_tui.services.actual_reactions import compare_actual  # It loads `llm`.

        self._require_writable()
        self._require_listed(self.read())
        path_list = [paths] if isinstance(paths, str | Path) else paths
        return await compare_actual(self._simulation, path_list, column=column, remember=remember)

    @contextmanager
    def _edit_list(self) -> Iterator[ObjectionList]:
        simulation = self._simulation
        self._require_writable()
        with simulation.store.objections.edit_list() as objection_list:
            self._require_listed(objection_list)
            yield objection_list
        simulation.world.objections = objection_list
        update_stored_report(simulation)
        simulation.emit(ObjectionsChanged())

    def _require_listed(self, objection_list: ObjectionList) -> None:
        if not objection_list.is_complete:
            sim_id = self._simulation.id
            raise InputError(
                f"The objections of {sim_id} are not listed yet.",
                cli_hint=f"`swarmfish-tui objections {sim_id}` lists them.",
            )

    def _require_writable(self) -> None:
        if self._simulation.is_recorded:
            raise InputError(f"{self._simulation.id} is a recorded run, which is read-only.")


def _clean_optional_line(text: str, name: str) -> str:
    return validate_user_line(text, name) if collapse_whitespace(strip_controls(text)) else ""


def _validate_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
