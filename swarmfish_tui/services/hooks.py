"""Collecting a simulation's hooks, and running those around a run and its rounds."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from swarmfish_tui.config.approvals import require_approval
from swarmfish_tui.config.models import HookSettings
from swarmfish_tui.domain.errors import HookHaltError, InputError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.stance import count_sides
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.permissions import list_automation_requests
from swarmfish_tui.runtime.plugins import load_plugins, register_providers
from swarmfish_tui.services.interventions import InterventionService
from swarmfish_tui.team.hooks import Hook, HookDispatcher


def build_hooks(simulation: SimulationContext) -> HookDispatcher:
    """Collect the hooks of every layer, so that a project cannot disable one of the user's."""
    workspace = simulation.workspace
    settings = simulation.settings
    register_providers()  # Commands run without the key variables of plugins' providers.
    require_approval(list_automation_requests(settings))
    config_hooks = [
        Hook.from_settings(HookSettings(**hook), workspace.root)
        for layer in settings.layers
        for hook in layer.get_value("hooks") or ()
    ]
    plugin_hooks = [hook for plugin in load_plugins() for hook in plugin.hooks]
    return HookDispatcher(
        [*config_hooks, *plugin_hooks, *workspace.hooks], simulation.id, simulation.emit
    )


@asynccontextmanager
async def install_run_hooks(
    simulation: SimulationContext, total_rounds: int
) -> AsyncIterator[None]:
    """Run the `start` and `stop` hooks around the block, and set the round callbacks."""
    hooks = _RunHooks(simulation, total_rounds)
    await hooks.on_start()
    simulation.controller.before_round = hooks.on_before_round
    simulation.controller.after_round = hooks.on_after_round
    try:
        yield
    finally:
        await hooks.on_stop()


class _RunHooks:
    def __init__(self, simulation: SimulationContext, total_rounds: int) -> None:
        self._simulation = simulation
        self._state = simulation.world
        self._total_rounds = total_rounds
        self._hooks = build_hooks(simulation)

    async def on_start(self) -> None:
        await self._hooks.run_hooks("start", **self._build_fields(self._state.last_round))

    async def on_stop(self) -> None:
        fields = self._build_fields(self._state.last_round)
        with suppress(HookHaltError):  # The run has already ended.
            await self._hooks.run_hooks("stop", status=self._state.meta.status, **fields)

    async def on_before_round(self, round_number: int) -> None:
        if "before_round" not in self._hooks:
            return
        # The hooks of a resumed round have already run, and its events are fixed.
        if self._simulation.store.journal.has_reply_with_prefix(f"round-{round_number}/play/"):
            return
        interventions = InterventionService(self._simulation)
        due_ids_by_text = {
            intervention.event: intervention.id
            for intervention in interventions.pending()
            if intervention.round <= round_number and not intervention.agent_id
        }
        fields = self._build_fields(round_number)
        texts = await self._hooks.run_hooks("before_round", list(due_ids_by_text), **fields)
        try:
            for text in texts:
                if text not in due_ids_by_text:
                    interventions.inject(text)
            for text in due_ids_by_text.keys() - set(texts):
                interventions.cancel(due_ids_by_text[text])
        except InputError as error:
            message = f"A before_round hook's events were refused: {error}"
            self._simulation.emit(Notice(message, "warning"))

    async def on_after_round(self, round_number: int) -> None:
        if "after_round" in self._hooks:
            actions = [action.to_json() for action in self._state.rounds[round_number].actions]
            fields = self._build_fields(round_number)
            await self._hooks.run_hooks("after_round", actions=actions, **fields)

    def _build_fields(self, round_number: int) -> dict[str, Any]:
        state = self._state
        counts = count_sides(state.get_stances().values())
        shares: dict[str, float] = {
            side: count / len(state.personas) for side, count in counts.items()
        }
        return {
            "round": round_number,
            "of": self._total_rounds,
            "mean_stance": round(state.get_mean_stance(), 3),
            **shares,
        }
