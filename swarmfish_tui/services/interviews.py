"""Interviewing the cast."""

import secrets
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from swarmfish_tui.domain.actions import ChatMessage
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.record import get_timestamp
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.validation import validate_user_text
from swarmfish_tui.services.hooks import build_hooks
from swarmfish_tui.util.concurrency import gather_with_limit


class InterviewService:
    """Questions to the agents. Answers are stored, and never affect a round."""

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation

    def history(self, agent: str | None = None) -> list[ChatMessage]:
        """Return the stored questions and answers of `agent`, or else of every agent."""
        personas = self._simulation.world.personas
        ids_by_name = {persona.name: agent_id for agent_id, persona in personas.items()}
        messages = self._simulation.store.chat.read_records()
        for message in messages:  # A legacy message has only a name, under the key `agent`.
            message.agent_name = message.agent_name or str(getattr(message, "agent", ""))
            message.agent_id = message.agent_id or ids_by_name.get(message.agent_name, "")
        if agent is None:
            return messages
        agent_id = self._simulation.get_agent(agent).agent_id
        return [message for message in messages if message.agent_id == agent_id]

    async def ask(
        self, agent: str, question: str, on_text: Callable[[str], None] | None = None
    ) -> str:
        """Return the agent's answer, calling `on_text` with the whole answer so far as it streams.

        A cancelled exchange is not stored.
        """
        persona = self._simulation.get_agent(agent)
        history = self.history(persona.agent_id)
        return await self._ask_agent(persona, question, history=history, on_text=on_text)

    async def ask_everyone(
        self, question: str, on_text: Callable[[str, str], None] | None = None
    ) -> dict[str, str]:
        """Return the answers by agent id. `on_text` receives an id and that answer so far."""
        personas = dict(self._simulation.world.personas)
        histories = defaultdict(list)
        for message in self.history():
            histories[message.agent_id].append(message)
        interviews = (
            self._ask_agent(
                persona,
                question,
                history=histories[agent_id],
                on_text=partial(on_text, agent_id) if on_text else None,
            )
            for agent_id, persona in personas.items()
        )
        concurrency = self._simulation.config.simulation.parallel_agents
        return dict(zip(personas, await gather_with_limit(interviews, concurrency), strict=True))

    async def _ask_agent(
        self,
        persona: Persona,
        question: str,
        *,
        history: list[ChatMessage],
        on_text: Callable[[str], None] | None,
    ) -> str:
        from swarmfish_tui.simulation.interviews import interview_agent  # It loads `llm`.

        simulation = self._simulation
        question = validate_user_text(question, "question")
        hooks = build_hooks(simulation)
        question = await hooks.run_hooks("question", question, agent=persona.agent_id)
        step = f"interview/{persona.agent_id}/{secrets.token_hex(4)}"
        async with simulation.use_engine("interaction") as engine:
            question_message = ChatMessage(
                agent_id=persona.agent_id,
                agent_name=persona.name,
                round=simulation.world.last_round,
                role="user",
                content=question,
                timestamp=get_timestamp(),
            )
            answer = await interview_agent(
                engine,
                persona,
                question,
                step=step,
                history=history,
                on_text=on_text,
                include_concessions=True,
            )
            answer_message = question_message.model_copy(
                update={"role": "assistant", "content": answer, "timestamp": get_timestamp()}
            )
            simulation.store.append_chat(question_message, answer_message)
        return answer
