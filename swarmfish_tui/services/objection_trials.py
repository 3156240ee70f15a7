"""One backtest case's arms. Calls are journalled, so a backtest can resume."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from swarmfish_tui.casting.pipeline import run_casting
from swarmfish_tui.domain.metadata import (
    FORMAT_VERSION,
    SimulationMetadata,
    SimulationStatus,
    StoredScenario,
)
from swarmfish_tui.domain.objections import HistoryComment, Objection, ObjectionList
from swarmfish_tui.domain.recall import ArmResult, CaseRecall, RecallArm
from swarmfish_tui.domain.record import get_timestamp
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.scenario import Document, Seed
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.history.retrieval import retrieve_comments
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.objections.backtest.cases import ObjectionCase
from swarmfish_tui.objections.backtest.direct import request_direct_objections
from swarmfish_tui.objections.backtest.judge import judge_items
from swarmfish_tui.objections.listing import list_objections
from swarmfish_tui.simulation.controller import SimulationController
from swarmfish_tui.simulation.runner import SimulationRunner
from swarmfish_tui.storage.loading import load_state
from swarmfish_tui.storage.repository import SimulationRepository
from swarmfish_tui.storage.simulation_store import SimulationStore
from swarmfish_tui.util.concurrency import gather_pair, gather_with_limit


@dataclass(frozen=True, kw_only=True)
class ObjectionTrial:
    """The arms of one case. Only the judge's prompts contain its real objections."""

    case: ObjectionCase
    history: list[HistoryComment]
    repository: SimulationRepository
    create_client: Callable[[SimulationStore], LlmClient]
    random_seed: int
    round_count: int

    async def run_arms(self) -> CaseRecall:
        """Run every arm. The rehearsal starts from the list with history, if there is history."""
        contexts: dict[RecallArm, EngineContext] = {"first_list": self._open_simulation([])}
        if self.history:
            retrieved = await asyncio.to_thread(
                retrieve_comments, self.case.announcement, self.history
            )
            contexts["with_history"] = self._open_simulation(retrieved)
        direct_result, list_results = await gather_pair(
            self._run_direct_arm(contexts["first_list"]),
            gather_with_limit(map(self._run_list_arm, contexts.values()), None),
        )
        arms: dict[RecallArm, ArmResult] = {"direct": direct_result}
        arms.update(zip(contexts, list_results, strict=True))
        if self.round_count:
            arms |= await self._run_rehearsal(list(contexts.values())[-1], list_results[-1])
        return CaseRecall(id=self.case.id, arms=arms)

    async def _run_direct_arm(self, context: EngineContext) -> ArmResult:
        return await self._judge(context, await request_direct_objections(context))

    async def _run_list_arm(self, context: EngineContext) -> ArmResult:
        await list_objections(context)
        objections = [
            item for item in _sort_by_number(context.state.objections) if item.origin == "draft"
        ]
        return await self._judge(context, list(map(_format_item, objections)))

    async def _run_rehearsal(
        self, context: EngineContext, first_result: ArmResult
    ) -> dict[RecallArm, ArmResult]:
        if context.state.meta.status == SimulationStatus.CASTING:
            await run_casting(context)
        runner = SimulationRunner(context, SimulationController(), is_attended=False, audience=None)
        await runner.run()
        # A stored rehearsal may be longer than this backtest's.
        state = context.state.copy_until(self.round_count)
        objections = _sort_by_number(state.objections)
        first_count = len(first_result.items)
        posts = [item.content for item in state.actions.values() if item.kind != "react"]
        new_result, post_result = await gather_pair(
            self._judge(context, list(map(_format_item, objections[first_count:]))),
            self._judge(context, [post for post in posts if post]),
        )
        # The first list retains its verdicts, so the difference is due to the rehearsal alone.
        ranks = [objection.rank - 1 for objection in objections]
        matches = [
            sorted(ranks[index] for index in (*first, *(first_count + item for item in new)))
            for first, new in zip(first_result.matches, new_result.matches, strict=True)
        ]
        ranked = state.objections.objections
        final_result = ArmResult(
            items=list(map(_format_item, ranked)),
            matches=matches,
            rounds=[item.origin if isinstance(item.origin, int) else 0 for item in ranked],
        )
        return {"after_rehearsal": final_result, "posts": post_result}

    async def _judge(self, context: EngineContext, items: list[str]) -> ArmResult:
        return ArmResult(items=items, matches=await judge_items(context, self.case, items))

    def _open_simulation(self, history: list[HistoryComment]) -> EngineContext:
        case = self.case
        history_texts = [comment.text for comment in history]
        key = compute_fingerprint(case.announcement, case.audience, history_texts, self.random_seed)
        store = SimulationStore(self.repository.path / f"sim-{key}")
        if not store.metadata_path.exists():
            metadata = SimulationMetadata(
                sim_id=store.path.name,
                format_version=FORMAT_VERSION,
                status=SimulationStatus.CASTING,
                created_at=get_timestamp(),
                seed=self.random_seed,
                scenario=StoredScenario({"population": case.audience}),
                lessons={},
            )
            seed = Seed([Document("text", case.announcement)])
            self.repository.create_simulation(metadata, seed, [])
        store.history.write_records(history)
        return EngineContext(store=store, state=load_state(store), llm=self.create_client(store))


def _sort_by_number(objection_list: ObjectionList) -> list[Objection]:
    return sorted(objection_list.objections, key=lambda objection: objection.number)


def _format_item(objection: Objection) -> str:
    return f"{objection.who}: {objection.text}" if objection.who else objection.text
