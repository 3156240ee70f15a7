"""Running a study's stages in dependency order, and independent stages concurrently."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from swarmfish_tui.domain.errors import HookHaltError, InputError, StoppedEarly
from swarmfish_tui.domain.events import EventCallback, StageChanged
from swarmfish_tui.domain.hooks import GoTo, Halt, HookVerdict, Replace, Skip
from swarmfish_tui.study.models import Stage, Study
from swarmfish_tui.study.state import StageOutcome, StudyStateStore
from swarmfish_tui.team.hooks import call_with_timeout, run_hook_command
from swarmfish_tui.util.text import strip_controls

type ExecuteStage = Callable[[Stage, StageOutcome], Awaitable[str]]
"""Does a stage's work on `outcome.input`, and returns its output text."""

_TRANSFORM_TIMEOUT_SECONDS = 60
_JINJA_ENVIRONMENT = ImmutableSandboxedEnvironment(undefined=StrictUndefined)

logger = logging.getLogger(__name__)


def validate_input_templates(study: Study, source: str) -> None:
    """Render every stage's input with placeholders, to find errors before any billed call."""
    for name, stage in study.stages.items():
        upstream_names = [
            other_name
            for other_name in study.stages
            if other_name != name and name in study.find_downstream_stages(other_name)
        ]
        _render_input(
            stage.input,
            location=f"{source}: stages.{name}.input",
            study_input="",
            previous_text="",
            outcomes=dict.fromkeys(upstream_names, StageOutcome(input="")),
        )


def _render_input(
    template: str,
    *,
    location: str,
    study_input: str,
    previous_text: str,
    outcomes: dict[str, StageOutcome],
) -> str:
    stages = {name: outcome.to_json() for name, outcome in outcomes.items()}
    try:
        compiled = _JINJA_ENVIRONMENT.from_string(template)
        return compiled.render(input=study_input, previous=previous_text, stages=stages).strip()
    except (TemplateError, TypeError, ValueError, ArithmeticError) as error:
        raise InputError(f"{location}: {error}") from error


class StudyRunner:
    """Runs the unfinished stages of `study`. Commands run in `directory`."""

    def __init__(
        self,
        study: Study,
        *,
        store: StudyStateStore,
        execute_stage: ExecuteStage,
        directory: Path,
        emit: EventCallback,
    ) -> None:
        self._study = study
        self._store = store
        self._execute_stage = execute_stage
        self._directory = directory
        self._emit = emit
        self._outcomes = store.state.stages

    async def run_stages(self) -> None:
        """Run to the end. After a failure or a jump, running stages finish and no other starts."""
        running: dict[asyncio.Task[GoTo | None], str] = {}
        jumps: dict[str, GoTo] = {}
        errors: list[BaseException] = []
        try:
            while True:
                if not (jumps or errors):
                    for name in self._find_ready_stages():
                        if name not in running.values():
                            running[asyncio.create_task(self._run_stage(name))] = name
                if running:
                    finished, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                    for task in finished:
                        name = running.pop(task)
                        if error := task.exception():
                            errors.append(error)
                        elif jump := task.result():
                            jumps[name] = jump
                elif errors:
                    raise errors[0]
                elif jumps:
                    self._apply_jump(*jumps.popitem())
                else:
                    return
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    def _is_done(self, name: str) -> bool:
        return name in self._outcomes and self._outcomes[name].done

    def _find_ready_stages(self) -> list[str]:
        return [
            name
            for name, stage in self._study.stages.items()
            if not self._is_done(name) and all(map(self._is_done, stage.dependencies))
        ]

    async def _run_stage(self, name: str) -> GoTo | None:
        """Run one stage, and return the jump that one of its transforms requests."""
        stage = self._study.stages[name]
        outcome = self._outcomes.setdefault(name, StageOutcome())
        self._emit(StageChanged(name, stage.do, "started"))
        if outcome.input is None:
            text = self._build_input(name)
            verdict = await self._run_transform(name, "before", text)
            if isinstance(verdict, GoTo):
                return verdict
            outcome.input = str(verdict.value) if isinstance(verdict, Replace) else text
            if isinstance(verdict, Skip):
                outcome.text = text if verdict.value is None else verdict.value
                outcome.skipped = True
            self._store.save_state()
        if not outcome.skipped:
            outcome.text = await self._execute_stage(stage, outcome)
            verdict = await self._run_transform(name, "after", outcome.text)
            if isinstance(verdict, GoTo):
                return verdict
            if isinstance(verdict, Replace):
                outcome.text = str(verdict.value)
        outcome.text = strip_controls(outcome.text)
        outcome.done = True
        self._store.save_state()
        self._emit(
            StageChanged(
                name, stage.do, "skipped" if outcome.skipped else "done", sim_id=outcome.sim_id
            )
        )
        return None

    def _build_input(self, name: str) -> str:
        stage = self._study.stages[name]
        texts = [self._outcomes[dependency].text for dependency in stage.dependencies]
        return _render_input(
            stage.input,
            location=f"stages.{name}.input",
            study_input=self._study.input,
            previous_text="\n\n".join(texts) if texts else self._study.input,
            outcomes={key: outcome for key, outcome in self._outcomes.items() if outcome.done},
        )

    async def _run_transform(
        self, name: str, moment: Literal["before", "after"], value: str
    ) -> HookVerdict:
        """Run the stage's `before` or `after` on `value`. Raise HookHaltError on a halt."""
        stage = self._study.stages[name]
        transform = stage.before if moment == "before" else stage.after
        if transform is None:
            return None
        event = {
            "stage": name,
            "moment": moment,
            "value": value,
            "stages": {key: outcome.to_json() for key, outcome in self._outcomes.items()},
            "jumps": self._store.state.jumps,
        }
        verdict: HookVerdict | str
        try:
            if isinstance(transform, str):
                verdict = await run_hook_command(
                    transform,
                    directory=self._directory,
                    event=event,
                    timeout=_TRANSFORM_TIMEOUT_SECONDS,
                )
            else:
                verdict = await call_with_timeout(transform, event, _TRANSFORM_TIMEOUT_SECONDS)
        except Exception as error:  # A transform is the user's code, and can raise anything.
            logger.exception("A stage's function failed")
            raise StoppedEarly(f"stages.{name}.{moment} failed: {error!r}") from error
        if isinstance(verdict, Halt):
            raise HookHaltError(f"stages.{name}.{moment} halted the study: {verdict.reason}")
        return Replace(verdict) if isinstance(verdict, str) else verdict

    def _apply_jump(self, origin: str, jump: GoTo) -> None:
        """Reset the stages from the target onward. A forward jump skips the stages in between."""
        study = self._study
        state = self._store.state
        if jump.stage not in study.stages:
            raise InputError(f"stages.{origin} goes to {jump.stage}, and there is no such stage.")
        if state.jumps >= study.max_jumps:
            raise StoppedEarly(
                f"stages.{origin} goes to {jump.stage}, exceeding max_jumps ({study.max_jumps})."
            )
        state.jumps += 1
        reset_names = study.find_downstream_stages(jump.stage)
        if origin not in reset_names:
            origin_outcome = self._outcomes.get(origin, StageOutcome())
            for name in study.find_downstream_stages(origin) - reset_names:
                self._outcomes[name] = StageOutcome(
                    text=origin_outcome.text,
                    sim_id=origin_outcome.sim_id,
                    done=True,
                    skipped=name != origin,
                )
        for name in reset_names:
            self._outcomes.pop(name, None)
        if jump.value is not None:
            self._outcomes[jump.stage] = StageOutcome(input=jump.value)
        self._store.save_state()
