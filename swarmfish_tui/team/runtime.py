"""A running team: its members' clients and tools, with delegation, hooks and limits."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from swarmfish_tui.domain.errors import HookHaltError, InputError, InvalidReplyError, StoppedEarly
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.spend import JournalEntry
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import ModelReply
from swarmfish_tui.llm.spec import ModelSpec, create_pool
from swarmfish_tui.storage.journal import Journal
from swarmfish_tui.team.definition import TeamDefinition
from swarmfish_tui.team.hooks import HookDispatcher
from swarmfish_tui.team.loop import AgentJob, run_agent_loop
from swarmfish_tui.team.tools import Tool
from swarmfish_tui.util.text import strip_controls

type PromptBuilder = Callable[[int], Prompt]
"""Returns, for a token budget, the prompt that all members share."""

_TASK_REPLY_TOKENS = 2_000
_MAX_TASK_REPLY_SENTENCES = 6


def collect_specs(clients: Mapping[str, LlmClient]) -> tuple[ModelSpec, ...]:
    """Return every model that a team's members use, with pools expanded."""
    return create_pool(client.get_spec("report") for client in clients.values()).members


class TaskReply(ModelReply):
    text: str


def _validate_task_reply(reply: TaskReply) -> None:
    if not reply.text:
        raise ValueError("text is empty")


def _is_listed(tool: Tool, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(tool.name, pattern) or pattern == tool.group for pattern in patterns)


@dataclass(kw_only=True)
class TeamRuntime:
    """A team with everything that its members need to run tasks."""

    team: TeamDefinition
    clients: Mapping[str, LlmClient]
    """The client of each member, by name."""
    hooks: HookDispatcher
    tool_journal: Journal
    """The results of the tools that are not repeatable."""
    tools: list[Tool] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._settings = self.clients[self.team.lead].config.team
        self._team_semaphore = asyncio.Semaphore(self._settings.tools_at_once)
        self._member_semaphores: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(self._settings.tools_per_agent)
        )
        self._call_counts: Counter[str] = Counter()

    def add_member_prompt(self, name: str, prompt: Prompt) -> Prompt:
        """Return `prompt` with the system prompt of the member `name` appended."""
        return replace(prompt, system=(*prompt.system, self.team.agents[name].prompt))

    def build_member_tools(
        self, name: str, step: str, build_prompt: PromptBuilder, extra_tools: Iterable[Tool] = ()
    ) -> list[Tool]:
        """Return the tools that the member `name` lists, and one for each of its delegates.

        The list grows when one of its tools unlocks others.
        """
        member = self.team.agents[name]
        extra_tools = list(extra_tools)
        member_tools: list[Tool] = []

        def grant_tools(patterns: Iterable[str]) -> None:
            patterns = list(patterns)
            granted_names = {tool.name for tool in member_tools}
            for tool in (*extra_tools, *self.tools):
                if _is_listed(tool, patterns) and tool.name not in granted_names:
                    member_tools.append(
                        self._wrap_tool(
                            tool.to_text_tool(), name=name, step=step, grant_tools=grant_tools
                        )
                    )

        grant_tools(member.tools)
        for delegate_name in member.delegates_to:
            member_tools.append(
                self._build_delegation_tool(
                    name,
                    delegate_name,
                    step=step,
                    build_prompt=build_prompt,
                    extra_tools=extra_tools,
                )
            )
        return member_tools

    async def run_task(
        self,
        name: str,
        task: str,
        step: str,
        build_prompt: PromptBuilder,
        extra_tools: Iterable[Tool] = (),
    ) -> str:
        """Run `task` as the member `name`, and return its answer."""
        llm = self.clients[name]

        def build_task_prompt(token_budget: int) -> Prompt:
            user_text = llm.templates.render_text("team-task.md", task=task)
            return self.add_member_prompt(name, replace(build_prompt(token_budget), user=user_text))

        job = AgentJob(
            step=step,
            role="report",
            build_prompt=build_task_prompt,
            reply_type=TaskReply,
            tools=self.build_member_tools(
                name, step=step, build_prompt=build_prompt, extra_tools=extra_tools
            ),
            max_tokens=_TASK_REPLY_TOKENS,
            max_tool_turns=self.team.agents[name].max_turns,
            constrain_schema=lambda constraints: constraints["text"].limit_sentences(
                _MAX_TASK_REPLY_SENTENCES
            ),
            validate_reply=_validate_task_reply,
        )
        return (await run_agent_loop(llm, job)).text

    def _build_delegation_tool(
        self,
        name: str,
        delegate_name: str,
        *,
        step: str,
        build_prompt: PromptBuilder,
        extra_tools: list[Tool],
    ) -> Tool:
        async def delegate_task(task: str) -> str:
            self._count_call(f"{step}/{delegate_name}")
            try:
                task = await self.hooks.run_hooks("delegation", task, agent=name, to=delegate_name)
                return await self.run_task(
                    delegate_name,
                    task,
                    step=f"{step}/{delegate_name}-{compute_fingerprint(task)}",
                    build_prompt=build_prompt,
                    extra_tools=extra_tools,
                )
            except (HookHaltError, InvalidReplyError) as error:
                raise InputError(str(error)) from error

        description = self.team.agents[delegate_name].description or "a colleague"
        return Tool(f"ask_{delegate_name}", f"{description}; give the task in full", delegate_task)

    def _count_call(self, key: str) -> int:
        """Count a tool call, and return how many there have been with `key`."""
        self._call_counts[key] += 1
        if self._call_counts.total() > self._settings.max_tool_calls:
            raise StoppedEarly(
                f"The team has made {self._settings.max_tool_calls} tool calls without finishing. "
                "To allow more, raise team.max_tool_calls."
            )
        return self._call_counts[key]

    def _wrap_tool(
        self, tool: Tool, *, name: str, step: str, grant_tools: Callable[[Iterable[str]], None]
    ) -> Tool:
        """Add hooks, limits and journalling to the calls that the member `name` makes to `tool`."""

        async def run_tool(text: str) -> str:
            call_key = f"{step}/{tool.name}/{compute_fingerprint(text)}"
            journal_key = f"{call_key}-{self._count_call(call_key)}"
            if not tool.is_repeatable and (
                entry := self.tool_journal.get_latest_entry(journal_key)
            ):
                return entry.text
            details = {"agent": name, "tool": tool.name}
            try:
                async with self._member_semaphores[name], self._team_semaphore:
                    text = await self.hooks.run_hooks("before_tool", text, **details)
                    output = strip_controls(await tool.run(text))
                    output = await self.hooks.run_hooks("after_tool", output, input=text, **details)
            except HookHaltError as error:
                raise InputError(str(error)) from error
            if tool.get_unlocked_tools:
                grant_tools(tool.get_unlocked_tools(text))
            if not tool.is_repeatable:
                self.tool_journal.append_entry(
                    JournalEntry(
                        step=journal_key, role=name, model=tool.name, outcome="ok", text=output
                    )
                )
            return str(output)

        return replace(tool, run=run_tool)
