"""A cast that is saved for other drafts: identities and segments, without any reaction."""

from typing import Any

from pydantic import Field

from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.public import Segments
from swarmfish_tui.domain.record import Record, get_timestamp


class SavedCast(Record):
    """The contents of `casts/NAME.json`."""

    name: str = ""
    sim_id: str = ""
    """The simulation that it was saved from."""
    saved_at: str = Field(default_factory=get_timestamp)
    announcer: str = ""
    identities: list[Persona] = Field(min_length=1)
    segments: Segments = Field(default_factory=list)
    has_user_segments: bool = False

    def to_output(self) -> dict[str, Any]:
        """Return the documented JSON form."""
        return {
            **self.model_dump(mode="json", include={"name", "sim_id", "saved_at"}),
            "agents": [{"name": item.name, "role": item.persona.role} for item in self.identities],
            "segments": [segment.name for segment in self.segments],
        }
