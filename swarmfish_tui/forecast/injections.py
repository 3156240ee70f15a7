"""Labels for what the user injected into a run, so that readers do not mistake it for fact."""

from collections.abc import Iterable

from swarmfish_tui.domain.actions import Action, RoundRecord
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

USER_POST_LABEL = "scripted by the author"
_MAX_EVENT_CHARACTERS = 240


def is_user_post(action: Action) -> bool:
    return action.model == "user"


def describe_injected_events(rounds: Iterable[RoundRecord]) -> list[str]:
    """Return one line for each event that was injected in `rounds`."""
    return [
        f"Hypothetical event in round {round_record.round}: "
        f"“{truncate_text(collapse_whitespace(event.event), _MAX_EVENT_CHARACTERS)}”"
        for round_record in rounds
        for event in round_record.events
    ]
