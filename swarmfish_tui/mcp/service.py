"""The work behind the MCP tools: jobs on a restricted workspace, and their JSON results."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from swarmfish_tui.api.serving import RestrictedWorkspace, render_research_text
from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.api.workspace import Workspace
from swarmfish_tui.domain.errors import SimulationLockedError
from swarmfish_tui.mcp.jobs import JobManager, JobResult, ServerJob
from swarmfish_tui.mcp.objections import (
    describe_objection,
    describe_objection_list,
    summarize_objections,
)
from swarmfish_tui.util.text import truncate_text

# Clients truncate results at about 25,000 tokens.
_MAX_AGENTS = 60
_MAX_POSTS = 60
_MAX_HEADLINES = 30
_MAX_POST_LENGTH = 600
_MAX_LISTED_SIMULATIONS = 100
_LISTING_FIELDS = {"sim_id", "scenario_name", "status", "rounds_completed", "created_at"}


class McpService:
    """The state of one server. `remote` and `roots` are those of `RestrictedWorkspace`."""

    def __init__(
        self, workspace: Workspace, *, remote: bool = False, roots: Sequence[str | Path] = ()
    ) -> None:
        self.workspace = workspace
        self.jobs = JobManager(workspace.events)
        self._restricted = RestrictedWorkspace(workspace, remote=remote, roots=roots)
        self._running_simulations: dict[str, Simulation] = {}

    async def open_simulation(self, reference: str) -> Simulation:
        """Return the simulation that this server is running, or else load it in a thread."""
        sim_id = self.workspace.resolve_simulation_id(reference)
        if sim_id in self._running_simulations:
            return self._running_simulations[sim_id]
        simulation = await asyncio.to_thread(_load_simulation, self.workspace, sim_id)
        # A run may have started during the load.
        return self._running_simulations.get(sim_id, simulation)

    async def list_simulations(self) -> list[dict[str, Any]]:
        listing = await asyncio.to_thread(self.workspace.simulations)
        return [
            meta.model_dump(include=_LISTING_FIELDS) for meta in listing[:_MAX_LISTED_SIMULATIONS]
        ]

    def find_jobs(self, reference: str) -> list[ServerJob]:
        """Return the job with this id, or the running jobs of the simulation with this id."""
        if reference.startswith("sim-"):
            return self.jobs.list_running_jobs(self.workspace.resolve_simulation_id(reference))
        return [self.jobs.get_job(reference)]

    def start_research(self, question: str, paths: Sequence[str], **options: Any) -> ServerJob:
        run_research = self._restricted.prepare_research(question, paths, **options)

        async def run_job(_: ServerJob) -> JobResult:
            result = await run_research()
            fields = result.model_dump(mode="json", include={"sources", "source_check", "spend"})
            return {"text": render_research_text(result), **fields}

        return self.jobs.start_job(run_job)

    async def start_simulation(self, **input_options: Any) -> ServerJob:
        """Read the input now, then cast and run the simulation as a job."""
        return await self._start_creation_job(self._run_simulation, **input_options)

    async def start_objection_list(self, **input_options: Any) -> ServerJob:
        """Read the input now, then create a simulation and list its objections as a job."""
        return await self._start_creation_job(self._build_objection_list, **input_options)

    async def read_objections(self, reference: str, objection_id: str = "") -> ServerJob:
        """Return the stored list or one objection, as a job. A missing list is built first."""

        async def read_list(simulation: Simulation) -> JobResult:
            result = await self._build_objection_list(simulation)
            return describe_objection(simulation, objection_id) if objection_id else result

        return await self._start_simulation_job(reference, read_list, is_private=bool(objection_id))

    async def _start_creation_job(
        self,
        function: Callable[[Simulation], Awaitable[JobResult]],
        *,
        research: bool = False,
        research_paths: Sequence[str] = (),
        **draft_options: Any,
    ) -> ServerJob:
        draft = await self._restricted.read_draft(**draft_options)

        async def run_job(job: ServerJob) -> JobResult:
            simulation = await self._restricted.create_simulation(
                draft, research=research, research_paths=research_paths
            )
            job.sim_id = simulation.id
            return await function(simulation)

        return self.jobs.start_job(run_job)

    async def resume_simulation(self, reference: str, more: int | None = None) -> ServerJob:
        return await self._start_simulation_job(
            reference, lambda simulation: self._run_simulation(simulation, more)
        )

    async def start_interview(self, reference: str, agent: str, question: str) -> ServerJob:
        async def ask_agent(simulation: Simulation) -> JobResult:
            answer = await simulation.interviews.ask(agent, question)
            return {"agent": simulation.get_agent(agent).name, "answer": answer}

        return await self._start_simulation_job(reference, ask_agent, is_private=True)

    async def start_poll(self, reference: str, question: str, options: Sequence[str]) -> ServerJob:
        async def run_poll(simulation: Simulation) -> JobResult:
            return (await simulation.public.poll(question, options)).to_json()

        return await self._start_simulation_job(reference, run_poll)

    async def start_report(self, reference: str, question: str = "") -> ServerJob:
        async def write_markdown(simulation: Simulation) -> JobResult:
            if question:
                return {"markdown": await simulation.reports.ask(question)}
            return {"markdown": await simulation.reports.write()}

        return await self._start_simulation_job(
            reference, write_markdown, is_private=bool(question)
        )

    async def _start_simulation_job(
        self,
        reference: str,
        function: Callable[[Simulation], Awaitable[JobResult]],
        *,
        is_private: bool = False,
    ) -> ServerJob:
        simulation = await self.open_simulation(reference)
        return self.jobs.start_job(
            lambda _: function(simulation), simulation.id, is_private=is_private
        )

    async def _build_objection_list(self, simulation: Simulation) -> JobResult:
        if not simulation.objections.read().is_complete:
            with self._register_running(simulation):
                await simulation.objections.build()
        return describe_objection_list(simulation)

    async def _run_simulation(self, simulation: Simulation, more: int | None = None) -> JobResult:
        with self._register_running(simulation):
            await simulation.run(more=more)
        return {"status": simulation.meta.status, "rounds": simulation.world.last_round}

    @contextmanager
    def _register_running(self, simulation: Simulation) -> Iterator[None]:
        """Make `open_simulation` return this object, whose state is updated in place."""
        if simulation.id in self._running_simulations:
            raise SimulationLockedError(f"{simulation.id} is running already.")
        self._running_simulations[simulation.id] = simulation
        try:
            yield
        finally:
            del self._running_simulations[simulation.id]


def describe_simulation(simulation: Simulation, since_round: int | None = None) -> dict[str, Any]:
    """Return the status, the cast, and the posts after `since_round` or of the last round."""
    world = simulation.world
    meta = simulation.meta
    if since_round is None:
        since_round = world.last_round - 1
    posts = [
        action for action in world.actions.values() if action.is_post and action.round > since_round
    ]
    summaries = list(world.summaries.items())[-_MAX_HEADLINES:]
    return {
        **meta.model_dump(include={"sim_id", "status", "stop_reason", "proposition"}),
        "round": world.last_round,
        "of": meta.max_rounds,
        "model": meta.model_label,
        "cost": simulation.get_spend().label,
        "cast_size": len(world.personas),
        "cast": [
            {
                "id": agent_id,
                "name": agent.name,
                "role": agent.persona.role,
                "stance": world.get_stance(agent_id),
            }
            for agent_id, agent in list(world.personas.items())[:_MAX_AGENTS]
        ],
        "objections": summarize_objections(simulation),
        "headlines": {round_number: summary.headline for round_number, summary in summaries},
        "posts": [
            {
                **post.model_dump(include={"id", "round", "agent_name", "model"}),
                "in_reply_to": post.parent_id,
                "text": truncate_text(post.content, _MAX_POST_LENGTH),
            }
            for post in posts[:_MAX_POSTS]
        ],
        "posts_left_out": max(0, len(posts) - _MAX_POSTS),
    }


def _load_simulation(workspace: Workspace, sim_id: str) -> Simulation:
    simulation = workspace.open(sim_id)
    simulation.get_spend()  # Reads the journal, which would otherwise happen on the event loop.
    return simulation
