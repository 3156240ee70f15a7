"""The loop in which an agent calls tools until it can answer.

Tool calls are part of the reply's JSON, and each turn is a separate single-turn call. So the
loop works on every provider, and a resume replays it from the journal.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.events import ToolCalled
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import ModelReply, SchemaConstraints
from swarmfish_tui.team.strategies import ToolRequest, ToolRequestsReply, get_turn_reply_type
from swarmfish_tui.team.tools import Tool, ToolResult
from swarmfish_tui.util.concurrency import gather_with_limit
from swarmfish_tui.util.text import truncate_to_tokens

# This also applies where the provider does not enforce the schema's bound.
_MAX_EXECUTED_CALLS_PER_TURN = 4
_TOOL_INSTRUCTION_TOKENS = 400
_TYPICAL_INPUT_WORD_COUNT = 5


@dataclass(kw_only=True)
class AgentJob[T: ModelReply]:
    """A task for one agent, and the tools that it may call."""

    step: str
    role: Role
    build_prompt: Callable[[int], Prompt]
    """Receives a token budget, and must leave about half of it for tool results."""
    reply_type: type[T]
    tools: Sequence[Tool] = ()
    max_tokens: int = 1_200
    max_tool_turns: int = 2
    constrain_schema: Callable[[SchemaConstraints], Any] | None = None
    validate_reply: Callable[[T], Any] | None = None
    tool_results: list[ToolResult] = field(default_factory=list)
    """The results so far, which the loop extends. A call that has one is not repeated."""


async def run_agent_loop[T: ModelReply](llm: LlmClient, job: AgentJob[T]) -> T:
    """Let the agent call tools for up to `job.max_tool_turns` turns, and return its answer."""
    return await _AgentLoop(llm, job, await llm.get_profile(job.role)).run_turns()


@dataclass(frozen=True)
class _AgentLoop[T: ModelReply]:
    llm: LlmClient
    job: AgentJob[T]
    profile: ModelProfile

    async def run_turns(self) -> T:
        job = self.job
        turn_count = min(job.max_tool_turns, self.profile.limits.max_tool_turns) if job.tools else 0
        for turn_number in range(1, turn_count + 1):
            reply = await self.llm.request_reply(self._build_turn_call(turn_number))
            answer = self._get_final_answer(reply)
            if answer is not None:
                return answer
            requests = self._select_new_requests(reply.calls)
            if not requests:
                break
            job.tool_results += await gather_with_limit(map(self._call_tool, requests))
        answer_call = ModelCall(
            step=f"{job.step}/answer",
            role=job.role,
            reply_type=job.reply_type,
            prompt=partial(self._build_prompt, may_call=False),
            max_tokens=job.max_tokens,
            constrain_schema=job.constrain_schema,
            validate_reply=job.validate_reply,
            is_creative=True,
        )
        return await self.llm.request_reply(answer_call)

    def _build_turn_call(self, turn_number: int) -> ModelCall[ToolRequestsReply]:
        return ModelCall(
            step=f"{self.job.step}/turn-{turn_number}",
            role=self.job.role,
            reply_type=get_turn_reply_type(self.profile, self.job.reply_type),
            prompt=partial(self._build_prompt, may_call=True),
            max_tokens=self.job.max_tokens,
            constrain_schema=self._constrain_turn,
            validate_reply=self._validate_turn,
        )

    def _constrain_turn(self, constraints: SchemaConstraints) -> None:
        limits = self.profile.limits
        calls = constraints["calls"]
        calls.limit_count(limits.min_tool_calls_per_turn, limits.max_tool_calls_per_turn)
        calls["tool"].limit_values(tool.name for tool in self.job.tools)
        calls["input"].limit_to_phrase(_TYPICAL_INPUT_WORD_COUNT)

    def _validate_turn(self, reply: ToolRequestsReply) -> None:
        answer = self._get_final_answer(reply)
        if answer is not None and self.job.validate_reply:
            self.job.validate_reply(answer)

    def _get_final_answer(self, reply: ToolRequestsReply) -> T | None:
        """Return the answer in `reply`, unless the reply also calls tools."""
        return None if reply.calls else getattr(reply, "answer", None)

    def _select_new_requests(self, requests: list[ToolRequest]) -> list[ToolRequest]:
        completed_calls = {(result.tool, result.input) for result in self.job.tool_results}
        requests_by_call = {(request.tool, request.input): request for request in requests}
        new_requests = [
            request for call, request in requests_by_call.items() if call not in completed_calls
        ]
        return new_requests[:_MAX_EXECUTED_CALLS_PER_TURN]

    def _build_prompt(self, token_budget: int, *, may_call: bool) -> Prompt:
        job = self.job
        prompt = job.build_prompt(token_budget)
        available_tokens = token_budget - prompt.token_count - _TOOL_INSTRUCTION_TOKENS
        tokens_per_result = min(
            self.profile.limits.tool_result_tokens,
            available_tokens // max(1, len(job.tool_results)),
        )
        results = [
            replace(result, output=truncate_to_tokens(result.output, tokens_per_result))
            for result in job.tool_results
        ]
        user_text = self.llm.templates.render_text(
            "tool-loop.md",
            task=prompt.user,
            tools=[tool.to_text_tool() for tool in job.tools],
            results=results,
            may_call=may_call,
            **self.profile.template_variables,
        )
        return replace(prompt, user=user_text)

    async def _call_tool(self, request: ToolRequest) -> ToolResult:
        tools_by_name = {tool.name: tool for tool in self.job.tools}
        try:
            if request.tool not in tools_by_name:
                raise InputError(f"There is no such tool. Use one of: {', '.join(tools_by_name)}.")
            tool = tools_by_name[request.tool].to_text_tool()
            output = await tool.run(request.input) or "Nothing was found."
        except InputError as error:
            output = f"Error: {error}"
        self.llm.emit(
            ToolCalled(
                step=self.job.step,
                tool=request.tool,
                input=request.input,
                output=output if self.llm.config.log_bodies else None,
            )
        )
        return ToolResult(request.tool, request.input, output)
