"""Reading the real reactions to an announcement, and comparing the list with them."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from swarmfish_tui.domain.actual_reactions import ActualComparison
from swarmfish_tui.domain.history import ColumnSelection
from swarmfish_tui.history.readers import remove_duplicates
from swarmfish_tui.objections.actual import compare_reactions
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.services.history import HistoryService


async def compare_actual(
    simulation: SimulationContext,
    paths: Sequence[str | Path],
    *,
    column: ColumnSelection,
    remember: bool,
) -> ActualComparison:
    """Compare the list with the reactions in `paths`, and optionally store them as history."""
    history = HistoryService(simulation.workspace)
    sources = await asyncio.to_thread(history.read_sources, paths, column)
    reactions = remove_duplicates(comment for source in sources for comment in source.comments)
    async with simulation.use_engine("objections") as engine:
        comparison = await compare_reactions(engine, reactions)
    if remember:
        addresses = history.list_addresses(simulation.settings)
        await asyncio.to_thread(history.store_sources, sources, addresses)
    return comparison
