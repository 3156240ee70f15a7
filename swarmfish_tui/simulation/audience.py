"""The interface through which the public takes part in the round loop."""

from collections.abc import Sequence
from typing import Protocol

from swarmfish_tui.domain.actions import Intervention, RoundRecord
from swarmfish_tui.domain.public import CrowdRoundResult


class RoundAudience(Protocol):
    async def apply_events(self, round_number: int, events: Sequence[Intervention]) -> None:
        """Apply a round's `events` while the cohorts run. A retried round calls it again."""

    async def react_to_round(self, round_record: RoundRecord) -> CrowdRoundResult | None:
        """Return the reaction to the round's posts, which is committed with the round."""
