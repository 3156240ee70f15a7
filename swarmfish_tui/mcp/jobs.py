"""Jobs: work that continues after the request that started it."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from swarmfish_tui.domain import events
from swarmfish_tui.domain.errors import CostCapReached, InputError, SwarmfishError

JobState = Literal["running", "done", "failed", "stopped"]
type JobResult = dict[str, Any]
type JobFunction = Callable[[ServerJob], Awaitable[JobResult]]

_MAX_RUNNING_JOBS = 16
_MAX_FINISHED_JOBS = 200
_FIXED_CAP_NOTE = "Only the server's user can do that, by restarting it."

logger = logging.getLogger(__name__)
# Tasks inherit it, which attributes each event to the job that emitted it.
_current_job: ContextVar[ServerJob | None] = ContextVar("job", default=None)


@dataclass(kw_only=True)
class ServerJob:
    id: str = field(default_factory=lambda: f"job-{secrets.token_hex(4)}")
    sim_id: str = ""
    is_private: bool = False
    """Whether only a caller who has its id may read its result."""
    state: JobState = "running"
    steps: list[str] = field(default_factory=list)
    result: JobResult | None = None
    error: str = ""
    _change_event: asyncio.Event = field(default_factory=asyncio.Event)

    def record_step(self, step: str) -> None:
        """Append `step`, unless it repeats the last one."""
        if not self.steps or self.steps[-1] != step:
            self.steps.append(step)
            self.notify_followers()

    def notify_followers(self) -> None:
        self._change_event.set()
        self._change_event = asyncio.Event()

    async def follow_steps(self, timeout: float) -> AsyncIterator[tuple[int, str]]:
        """Yield the latest step and each new one, numbered from 1, until the end or `timeout`."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + timeout
        index = max(0, len(self.steps) - 1)
        while True:
            while index < len(self.steps):
                yield index + 1, self.steps[index]
                index += 1
            if self.state != "running" or loop.time() >= deadline:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await self._change_event.wait()


class JobManager:
    def __init__(self, stream: events.EventStream) -> None:
        self._jobs: dict[str, ServerJob] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        stream.subscribe(_record_event)

    def start_job(
        self, function: JobFunction, sim_id: str = "", *, is_private: bool = False
    ) -> ServerJob:
        if len(self._tasks) >= _MAX_RUNNING_JOBS:
            raise InputError(f"{_MAX_RUNNING_JOBS} jobs are running. Wait for one, or stop one.")
        finished_ids = [job_id for job_id in self._jobs if job_id not in self._tasks]
        for job_id in finished_ids[:-_MAX_FINISHED_JOBS]:
            del self._jobs[job_id]
        job = ServerJob(sim_id=sim_id, is_private=is_private)
        task = asyncio.create_task(_run_job(job, function))
        task.add_done_callback(lambda _: self._finish_job(job))
        self._jobs[job.id] = job
        self._tasks[job.id] = task
        return job

    def get_job(self, job_id: str) -> ServerJob:
        if job_id not in self._jobs:
            raise InputError(
                f"There is no job {job_id}. Jobs end when the server exits; simulations are kept."
            )
        return self._jobs[job_id]

    def list_running_jobs(self, sim_id: str) -> list[ServerJob]:
        running_jobs = [self._jobs[job_id] for job_id in self._tasks]
        return [job for job in running_jobs if job.sim_id == sim_id]

    async def stop_jobs(self, *jobs: ServerJob) -> None:
        """Cancel `jobs`, and wait until they have ended."""
        tasks = [self._tasks[job.id] for job in jobs if job.id in self._tasks]
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks)

    async def stop_all_jobs(self) -> None:
        await self.stop_jobs(*self._jobs.values())

    def _finish_job(self, job: ServerJob) -> None:
        del self._tasks[job.id]
        if job.state == "running":
            job.state = "stopped"
        job.notify_followers()


async def _run_job(job: ServerJob, function: JobFunction) -> None:
    _current_job.set(job)
    try:
        job.result = await function(job)
    except CostCapReached as error:
        job.error = f"{error.format_with_hint()} {_FIXED_CAP_NOTE}"
    except SwarmfishError as error:
        job.error = error.format_with_hint()
    except Exception:
        logger.exception("%s failed", job.id)
        job.error = "An unexpected error occurred; see the server's log."
    job.state = "failed" if job.result is None else "done"


def _record_event(event: events.Event) -> None:
    if (job := _current_job.get()) and (step := _describe_step(event)):
        job.record_step(step)


def _describe_step(event: events.Event) -> str:
    """Return the progress message for `event`, or an empty string if it has none."""
    match event:
        case events.Progress() if event.total:
            return f"{event.label} ({event.done * 100 // event.total}%)"
        case events.Progress():
            return event.label
        case events.WorkerChanged() if event.state != "waiting":
            return f"Worker {event.worker} ({event.model}): {event.outcome}"
        case events.ObjectionAdded(objection=objection):
            return f"Objection {objection.id}: {objection.text}"
        case events.RoundStarted():
            return f"Playing round {event.round} of {event.of}"
        case events.RoundCommitted():
            return (
                f"Round {event.round} of {event.of} is done; mean stance {event.mean_stance:+.2f}"
            )
        case events.Waiting():
            return event.reason
    return ""
