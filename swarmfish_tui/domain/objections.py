"""The ranked list of objections to a draft, and the operations on it."""

from collections.abc import Container
from typing import Any, Literal

from pydantic import Field

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.record import Record

Severity = Literal["low", "medium", "high"]
ObjectionKind = Literal["wording", "omission", "policy"]
ObjectionStatus = Literal["open", "dismissed"]


class HistoryComment(Record):
    """Something that the audience has said or been told, without contact details."""

    id: str = ""
    text: str
    date: str = ""
    source: str = ""
    """The name of the file that it came from."""


class PinnedAnswer(Record):
    """An interview answer that the user made shareable. The question stays private."""

    agent_id: str
    agent_name: str
    text: str


class Objection(Record):
    id: str = ""
    rank: int = 0
    text: str
    quote: str = ""
    """The draft's exact words. Empty for an omission, or if the model misquoted."""
    who: str = ""
    severity: Severity = "medium"
    kind: ObjectionKind = "policy"
    remedy: str = ""
    origin: Literal["draft", "user"] | int = "draft"
    """`draft` for the first list, `user`, or the number of the round that first raised it."""
    action_ids: list[str] = Field(default_factory=list)
    history_ids: list[str] = Field(default_factory=list)
    status: ObjectionStatus = "open"
    pinned_answers: list[PinnedAnswer] = Field(default_factory=list)

    @property
    def number(self) -> int:
        """The N of `obj-N`."""
        return int(self.id.removeprefix("obj-"))


class WelcomedPoint(Record):
    text: str
    quote: str = ""
    who: str = ""


class ObjectionList(Record):
    """The contents of `objections.json`. `objections` is in rank order, dismissed ones last."""

    objections: list[Objection] = Field(default_factory=list)
    welcomed: list[WelcomedPoint] = Field(default_factory=list)
    model: str = ""
    """The model that wrote the first list. Empty until that list is complete."""
    matched_rounds: list[int] = Field(default_factory=list)
    merged_ids: dict[str, str] = Field(default_factory=dict)
    """The id that replaced each merged id."""
    last_number: int = 0
    """The highest N ever used in an id, so that no id is reused."""

    @property
    def is_complete(self) -> bool:
        return bool(self.model)

    @property
    def open_objections(self) -> list[Objection]:
        return [objection for objection in self.objections if objection.status == "open"]

    def to_output(self, sim_id: str) -> dict[str, Any]:
        """Return the documented JSON form."""
        return {
            "sim_id": sim_id,
            **self.model_dump(mode="json", include={"objections", "welcomed"}),
        }

    def find_objection(self, objection_id: str) -> Objection | None:
        """Return the objection with this id, or the one that it was merged into."""
        objection_id = self.merged_ids.get(objection_id, objection_id)
        return next((item for item in self.objections if item.id == objection_id), None)

    def get_objection(self, objection_id: str) -> Objection:
        objection = self.find_objection(objection_id)
        if objection is None:
            raise InputError(f"There is no objection {objection_id!r}. An id looks like obj-3.")
        return objection

    def list_raised_by(self, action: Action) -> list[Objection]:
        """Return the objections that `action` raises."""
        return [objection for objection in self.objections if action.id in objection.action_ids]

    def add_objection(self, objection: Objection) -> Objection:
        """Give `objection` the next id and the last open rank."""
        self.last_number += 1
        objection.id = f"obj-{self.last_number}"
        self.objections.append(objection)
        self._assign_ranks()
        return objection

    def set_status(self, objection_id: str, status: ObjectionStatus) -> Objection:
        objection = self.get_objection(objection_id)
        objection.status = status
        self._assign_ranks()
        return objection

    def move_objection(self, objection_id: str, rank: int) -> Objection:
        """Move an open objection to `rank`."""
        objection = self.get_objection(objection_id)
        open_count = len(self.open_objections)
        if objection.status != "open":
            raise InputError(f"{objection.id} is dismissed. Restore it before ranking it.")
        if not 1 <= rank <= open_count:
            raise InputError(f"The rank must be from 1 to {open_count}, not {rank}.")
        self.objections.remove(objection)
        self.objections.insert(rank - 1, objection)
        self._assign_ranks()
        return objection

    def merge_objections(self, source_id: str, target_id: str) -> Objection:
        """Move the source's evidence to the target, which retains its text and the better rank."""
        source = self.get_objection(source_id)
        target = self.get_objection(target_id)
        if source is target:
            raise InputError(f"{target.id} cannot be merged with itself.")
        target.action_ids = list(dict.fromkeys(target.action_ids + source.action_ids))
        target.history_ids = list(dict.fromkeys(target.history_ids + source.history_ids))
        target.pinned_answers += [
            answer for answer in source.pinned_answers if answer not in target.pinned_answers
        ]
        target.quote = target.quote or source.quote
        target.rank = min(target.rank, source.rank)
        if source.status == "open":
            target.status = "open"
        if isinstance(target.origin, int):
            is_source_earlier = isinstance(source.origin, str) or source.origin < target.origin
            target.origin = source.origin if is_source_earlier else target.origin
        self.objections.remove(source)
        self.objections.sort(key=lambda objection: objection.rank)
        for merged_id, replacement_id in self.merged_ids.items():
            if replacement_id == source.id:
                self.merged_ids[merged_id] = target.id
        self.merged_ids[source.id] = target.id
        self._assign_ranks()
        return target

    def sort_by_scores(self, scores: dict[str, float]) -> None:
        """Rank the objections by `scores`, highest first."""
        self.objections.sort(key=lambda objection: -scores[objection.id])
        self._assign_ranks()

    def copy_until(self, last_round: int, action_ids: Container[str]) -> ObjectionList:
        """Return the list without what rounds after `last_round` added to it.

        `action_ids` are the actions up to that round.
        """
        earlier = self.model_copy(deep=True)
        earlier.matched_rounds = [item for item in self.matched_rounds if item <= last_round]
        earlier.objections = [
            objection
            for objection in earlier.objections
            if isinstance(objection.origin, str) or objection.origin <= last_round
        ]
        for objection in earlier.objections:
            objection.action_ids = [item for item in objection.action_ids if item in action_ids]
        earlier._assign_ranks()
        return earlier

    def _assign_ranks(self) -> None:
        self.objections.sort(key=lambda objection: objection.status != "open")
        for rank, objection in enumerate(self.objections, 1):
            objection.rank = rank
