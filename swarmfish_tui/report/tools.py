"""The tools with which a report's writers search a run."""

from functools import cached_property, partial

from pydantic import Field

from swarmfish_tui.analysis.queries import QUERIES, run_query
from swarmfish_tui.analysis.search import SearchIndex
from swarmfish_tui.analysis.sentence_check import CitableSource
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.graph import Fact
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.report.evidence import ReportEvidence
from swarmfish_tui.report.history_guard import load_history_redactor
from swarmfish_tui.report.labels import ReportLabels
from swarmfish_tui.report.schemas import SubQuestionsReply
from swarmfish_tui.report.strategies import ReportStrategy
from swarmfish_tui.simulation.interviews import interview_agent
from swarmfish_tui.team.tools import Tool, ToolArguments
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

_MAX_SUB_QUESTIONS = 3
_SUB_QUESTION_REPLY_TOKENS = 300
_MAX_PASSAGES = 2
_LEADING_POST_COUNT = 3
_FACT_CANDIDATES_PER_RESULT = 5
_MAX_FACT_CHARACTERS = 200
_MAX_CELL_CHARACTERS = 240
_DESCRIPTIONS = {
    "quick_search": "posts, messages, facts and announcement passages; give keywords",
    "panorama_search": "how things changed, expired facts included; give keywords",
    "deep_search": "splits a question and searches each part; give the question",
    "query": "a computed table",
    "interview": "asks an agent in private",
}
TOOL_NAMES = tuple(_DESCRIPTIONS)


class QueryArguments(ToolArguments):
    text_separator = r"\s+"

    name: str = Field(description=f"One of: {', '.join(QUERIES)}")
    argument: str = Field("", description="The agent, round number or search words, if any")


class InterviewArguments(ToolArguments):
    text_separator = r"[:：]"

    name: str = Field(description="The name of one of the cast")
    question: str


class ReportTools:
    """The tools for one run. `step_prefix` starts the journal steps of their model calls."""

    def __init__(
        self,
        context: EngineContext,
        evidence: ReportEvidence,
        labels: ReportLabels,
        *,
        step_prefix: str,
    ) -> None:
        self._context = context
        self._evidence = evidence
        self._labels = labels
        self._step_prefix = step_prefix
        self._search_settings = context.config.graph.search
        self._graph = evidence.state.build_graph()
        self._facts = [fact for fact in self._graph.facts if not fact.from_background]

    def build_tools(self, strategy: ReportStrategy) -> list[Tool]:
        """Return the tools that both the config and `strategy` enable."""
        settings = self._context.config.report.tools
        create_tool = partial(Tool, group="simulation")
        candidates = [
            ("quick_search", self._run_quick_search, settings.quick_search),
            ("panorama_search", self._run_panorama_search, settings.panorama_search),
            ("deep_search", self._run_deep_search, settings.insight_forge),
        ]
        tools = [
            create_tool(name, _DESCRIPTIONS[name], run)
            for name, run, is_enabled in candidates
            if is_enabled
        ]
        if not strategy.can_use_structured_tools:
            return tools
        tools.append(
            create_tool("query", _DESCRIPTIONS["query"], self._run_query, parameters=QueryArguments)
        )
        if settings.interview_agents:
            tools.append(
                create_tool(
                    "interview",
                    _DESCRIPTIONS["interview"],
                    self._run_interview,
                    parameters=InterviewArguments,
                )
            )
        return tools

    async def _run_quick_search(self, query: str) -> str:
        settings = self._search_settings
        lines = self._search_run(
            query, settings.max_results, include_expired=settings.include_expired
        )
        return "\n".join(lines)

    async def _run_panorama_search(self, query: str) -> str:
        lines = self._search_run(query, self._search_settings.max_results, include_expired=True)
        return "\n".join(lines)

    async def _run_deep_search(self, question: str) -> str:
        settings = self._search_settings
        queries = [question]
        if settings.decompose_queries:
            queries += await self._decompose_question(question)
        max_count = max(2, settings.max_results // len(queries))
        lines = []
        for query in queries:
            lines += self._search_run(query, max_count, include_expired=settings.include_expired)
        return "\n".join(dict.fromkeys(lines))

    async def _run_query(self, arguments: QueryArguments) -> str:
        table = run_query(
            self._evidence.state,
            arguments.name.rstrip(":"),
            arguments.argument.strip(),
            limit=self._search_settings.max_results,
            public_only=True,
        )
        return "\n".join(" | ".join(map(_format_cell, row)) for row in (table.columns, *table.rows))

    async def _run_interview(self, arguments: InterviewArguments) -> str:
        """Interview an agent, and register the answer as a citable source."""
        name = arguments.name.strip().casefold()
        question = arguments.question.replace("：", ":").strip()
        handles = self._evidence.handles
        agent_id = next((key for key, handle in handles.items() if name in handle.casefold()), None)
        if agent_id is None or not name:
            raise InputError(f"`name` must be one of the cast, not {arguments.name!r}.")
        if not question:
            raise InputError("`question` must not be empty.")
        persona = self._evidence.state.personas[agent_id]
        fingerprint = compute_fingerprint(agent_id, question)
        step = f"{self._step_prefix}/interview/{fingerprint}"
        answer = await interview_agent(self._context, persona, question, step=step, history=[])
        answer = load_history_redactor(self._context.store).redact_text(answer)
        source = CitableSource(
            id=f"talk-{fingerprint[:5]}",
            label=self._labels.format_text("interview", name=persona.name),
            text=collapse_whitespace(answer),
            speaker=handles[agent_id],
        )
        self._evidence.checker.sources[source.id] = source
        return f"[{source.id}] {persona.name}: {source.text}"

    async def _decompose_question(self, question: str) -> list[str]:
        def constrain_schema(schema: SchemaConstraints) -> None:
            schema["questions"].limit_count(2, _MAX_SUB_QUESTIONS).limit_sentences(1)

        profile = await self._context.llm.get_profile("graph_search")
        prompt = self._context.render_prompt(
            "sub-questions.md", profile, question=question, most=_MAX_SUB_QUESTIONS
        )
        reply = await self._context.llm.request_reply(
            ModelCall(
                step=f"{self._step_prefix}/split/{compute_fingerprint(question)}",
                role="graph_search",
                reply_type=SubQuestionsReply,
                prompt=prompt,
                max_tokens=_SUB_QUESTION_REPLY_TOKENS,
                constrain_schema=constrain_schema,
            )
        )
        return reply.questions[:_MAX_SUB_QUESTIONS]

    def _search_run(self, query: str, max_count: int, *, include_expired: bool) -> list[str]:
        """Return a line per result. With `include_expired`, facts come first, and no passages."""
        evidence = self._evidence
        post_matches = self._post_index.search(query, max(1, max_count // 2))
        posts = evidence.posts_and_messages
        post_lines = [evidence.format_post(posts[index]) for index, _ in post_matches]
        fact_matches = self._fact_index.search(query, max_count * _FACT_CANDIDATES_PER_RESULT)
        facts = [self._facts[index] for index, _ in fact_matches]
        if include_expired:
            return [*self._format_facts(facts[: max_count // 2]), *post_lines]
        count_per_kind = max(1, max_count // 4)
        current_facts = [fact for fact in facts if fact.until is None][:count_per_kind]
        passage_matches = self._passage_index.search(query, min(_MAX_PASSAGES, count_per_kind))
        passages = [evidence.passages[index] for index, _ in passage_matches]
        return [
            *post_lines[:_LEADING_POST_COUNT],
            *(f"[{episode.id}] {collapse_whitespace(episode.passage)}" for episode in passages),
            *self._format_facts(current_facts),
            *post_lines[_LEADING_POST_COUNT:],
        ]

    @cached_property
    def _post_index(self) -> SearchIndex:
        evidence = self._evidence
        return SearchIndex(
            [
                f"{evidence.get_author_name(post)} {post.content}"
                for post in evidence.posts_and_messages
            ]
        )

    @cached_property
    def _fact_index(self) -> SearchIndex:
        return SearchIndex([self._format_fact(fact) for fact in self._facts])

    @cached_property
    def _passage_index(self) -> SearchIndex:
        return SearchIndex([episode.content for episode in self._evidence.passages])

    def _format_facts(self, facts: list[Fact]) -> list[str]:
        return [self._format_fact(fact) for fact in sorted(facts, key=lambda fact: fact.since)]

    def _format_fact(self, fact: Fact) -> str:
        subject = self._graph.get_name(fact.source)
        if fact.target:
            subject += f" {fact.type} {self._graph.get_name(fact.target)}"
        period = f"since round {fact.since}"
        if fact.until:
            period = f"rounds {fact.since} to {fact.until - 1}, expired"
        citation = f" [{fact.evidence}]" if fact.evidence in self._evidence.checker.sources else ""
        return f"{subject}: {truncate_text(fact.text, _MAX_FACT_CHARACTERS)} ({period}){citation}"


def _format_cell(cell: object) -> str:
    return truncate_text(collapse_whitespace(str(cell)), _MAX_CELL_CHARACTERS)
