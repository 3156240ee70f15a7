"""The report's model calls: the outline, each section and its review, the lead and the outlook."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from swarmfish_tui.analysis.citations import CitationCheckResult
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.report.dynamics import RunDynamics
from swarmfish_tui.report.evidence import ReportEvidence
from swarmfish_tui.report.excerpt import ExcerptBuilder, RunExcerpt
from swarmfish_tui.report.labels import ReportLabels, load_english_labels
from swarmfish_tui.report.schemas import (
    AnyLeadReply,
    HeadingReply,
    LeadReply,
    ListedLeadReply,
    OutlineReply,
    OutlookReply,
    SectionReply,
    SectionReviewReply,
    require_prose,
)
from swarmfish_tui.report.strategies import PromptSources, select_report_strategy
from swarmfish_tui.report.template_views import (
    CitationsTemplateView,
    EvidenceTemplateView,
    LabelsTemplateView,
    SectionTemplateView,
)
from swarmfish_tui.report.tools import ReportTools
from swarmfish_tui.team.definition import TeamDuty
from swarmfish_tui.team.loop import AgentJob, run_agent_loop
from swarmfish_tui.team.runtime import TeamRuntime
from swarmfish_tui.util.text import (
    collapse_whitespace,
    count_tokens,
    escape_markdown,
    truncate_text,
)

MAX_OBJECTIONS = 3
_OUTLINE_TOKENS = 600
_SECTION_TOKENS = 1_100
_REVIEW_TOKENS = 300
_LEAD_TOKENS = 1_200
_BASE_OUTLOOK_TOKENS = 1_400
_TOKENS_PER_CRITERION = 120
_REPLY_MARGIN_TOKENS = 100
_MIN_EXCERPT_TOKENS = 256
_MAX_REPORTED_REMOVALS = 4
_MAX_QUOTE_CHARACTERS = 500
_MAX_TITLE_CHARACTERS = 200
_ADVICE_OPENINGS = ("Offer", "Explain", "Prepare", "Publish", "Give")


@dataclass(frozen=True)
class CheckedSection:
    """A section's Markdown after the citation check."""

    title: str
    markdown: str
    check_result: CitationCheckResult
    rejection_reason: str = ""
    """Why the first draft was rejected, if it was."""
    was_rejected_by_reviewer: bool = False
    """False if the citation check rejected it."""

    def to_template_view(self) -> SectionTemplateView:
        citations = CitationsTemplateView(self.check_result.cited)
        return SectionTemplateView(self.title, self.markdown, citations)


class ReportAnalyst:
    """Makes each call as the team member with that duty. `profile` is the writer's."""

    def __init__(
        self,
        context: EngineContext,
        *,
        evidence: ReportEvidence,
        labels: ReportLabels,
        profile: ModelProfile,
        team_runtime: TeamRuntime,
        step_prefix: str,
    ) -> None:
        self.strategy = select_report_strategy(profile)
        report_tools = ReportTools(context, evidence, labels, step_prefix=step_prefix)
        self.tools = report_tools.build_tools(self.strategy)
        self._context = context
        self._settings = context.config.report
        self._evidence = evidence
        dynamics = RunDynamics(evidence, labels)
        self._evidence_view = EvidenceTemplateView.from_evidence(evidence, dynamics)
        self._has_list = evidence.state.objections.is_complete
        self._can_omit_findings = self._has_list and self.strategy.can_analyze_dynamics
        self._profile = profile
        self._team_runtime = team_runtime
        self._step_prefix = step_prefix
        excerpt_builder = ExcerptBuilder(
            evidence, dynamics, profile.limits, include_analysis=self.strategy.can_analyze_dynamics
        )
        self._build_excerpt = cache(excerpt_builder.build_excerpt)
        self._outlook_tokens = _BASE_OUTLOOK_TOKENS + _TOKENS_PER_CRITERION * len(evidence.criteria)
        # The outlook has the smallest prompt budget. One excerpt lets all calls share a prefix.
        self._shared_prompt_budget = profile.get_prompt_budget(
            self._outlook_tokens + _REPLY_MARGIN_TOKENS
        )
        self.excerpt = self._get_excerpt(self._shared_prompt_budget)
        self._sources = PromptSources(evidence, self.excerpt.posts)

    def render_shared_prompt(self, token_budget: int) -> Prompt:
        """Render the system prompt that every call shares."""
        excerpt = self._get_excerpt(token_budget)
        return self._render_template(
            "report-dossier.md",
            token_budget,
            evidence=replace(self._evidence_view, line=excerpt.format_post),
            dossier=excerpt,
            labels=LabelsTemplateView(load_english_labels().format_text),
        )

    async def write_outline(self) -> list[HeadingReply]:
        """Return the sections' headings, without duplicates."""
        strategy_limit = self.strategy.get_max_section_count(self._sources)
        max_count = min(self._settings.max_sections, strategy_limit)

        def constrain_schema(schema: SchemaConstraints) -> None:
            min_count = 0 if self._can_omit_findings else 1
            schema["sections"].limit_count(min_count, max_count)["title"].limit_to_phrase(5)
            self.strategy.constrain_outline(schema, self._sources, max_count)

        def validate_reply(outline: OutlineReply) -> None:
            if outline.sections or not self._can_omit_findings:
                require_prose(*(heading.title for heading in outline.sections))
            if self._can_omit_findings:
                return
            if len(outline.sections) < min(2, max_count, len(self._sources.posts)):
                raise ValueError(f"`sections` stops after one; give from 2 to {max_count}")

        def validate_completeness(outline: OutlineReply) -> None:
            # Some providers end a list after its first item.
            view = self._evidence_view
            topic_count = view.has_spread + view.has_lost_support + view.has_contested_defense
            if len(outline.sections) == 1 < min(max_count, topic_count):
                raise ValueError("`sections` stops after one; list the others, if there are any")

        outline = await self._get_client("planner").request_reply(
            ModelCall(
                step=f"{self._step_prefix}/outline",
                role="report",
                reply_type=OutlineReply,
                prompt=self._create_prompt_builder("planner", "report-outline.md", most=max_count),
                max_tokens=_OUTLINE_TOKENS,
                constrain_schema=constrain_schema,
                validate_reply=validate_reply,
                validate_completeness=validate_completeness,
                is_creative=True,
            )
        )
        headings_by_title = {
            heading.title: heading for heading in outline.sections if heading.title
        }
        return list(headings_by_title.values())[:max_count]

    async def write_section(
        self,
        name: str,
        heading: HeadingReply,
        other_titles: list[str],
        *,
        is_question: bool = False,
    ) -> CheckedSection:
        """Write a section, and rewrite it once if the citation check or the reviewer rejects it.

        `name` is part of its journal steps. The answer to a question is not reviewed.
        """
        step = f"{self._step_prefix}/{name}"
        create_prompt_builder = partial(
            self._create_prompt_builder,
            "writer",
            "report-section.md",
            heading=heading,
            others=other_titles,
            is_question=is_question,
        )
        is_optional = self._can_omit_findings and not is_question
        build_prompt = create_prompt_builder(objection="", draft="")
        job = self._create_section_job(step, heading.title, build_prompt, is_optional=is_optional)
        client = self._get_client("writer")
        draft = self._check_section(heading.title, await run_agent_loop(client, job))
        removal_reasons = draft.check_result.removal_reasons
        reason = "; ".join(removal_reasons[:_MAX_REPORTED_REMOVALS])
        is_omitted = is_optional and not draft.markdown
        if not (reason or is_question or is_omitted):
            reason = await self._review_section(step, draft)
        if not reason:
            return draft

        self._context.emit_event(Notice(f"Sent back “{draft.title}”: {reason}"))
        build_prompt = create_prompt_builder(objection=reason, draft=draft.markdown)
        rewrite_job = replace(job, step=f"{step}/again", build_prompt=build_prompt, tools=())
        rewrite = self._check_section(heading.title, await run_agent_loop(client, rewrite_job))
        is_withdrawn = is_optional and not (removal_reasons and rewrite.check_result.removed)
        section = rewrite if rewrite.markdown or is_withdrawn else draft
        section.check_result.rewritten = 1
        return replace(
            section, rejection_reason=reason, was_rejected_by_reviewer=not removal_reasons
        )

    async def write_lead(self, sections: list[CheckedSection]) -> tuple[AnyLeadReply, bool]:
        """Write the opening. Return it, and whether it was rejected and rewritten."""

        def constrain_schema(schema: SchemaConstraints) -> None:
            schema["advice"].limit_count(2, self._profile.limits.max_advice_items)
            schema["advice"].limit_sentences(1, _ADVICE_OPENINGS)
            schema["answer"].limit_sentences(2)
            self.strategy.constrain_lead(schema, self._sources)
            if not self._has_list:
                schema["objections"].limit_count(0, MAX_OBJECTIONS)
                self.strategy.constrain_lead_objections(schema, self._sources)

        findings = [section.to_template_view() for section in sections if section.markdown]
        create_prompt_builder = partial(
            self._create_prompt_builder, "editor", "report-lead.md", findings=findings
        )
        call: ModelCall[AnyLeadReply] = ModelCall(
            step=f"{self._step_prefix}/lead",
            role="report",
            reply_type=ListedLeadReply if self._has_list else LeadReply,
            prompt=create_prompt_builder(objection=""),
            max_tokens=_LEAD_TOKENS,
            constrain_schema=constrain_schema,
            validate_reply=lambda lead: require_prose(lead.answer),
            validate_completeness=self._validate_objection_count,
            is_creative=True,
        )
        client = self._get_client("editor")
        lead = await client.request_reply(call)
        check_result = CitationCheckResult()
        answer = self._evidence.checker.verify_claim(
            lead.answer, [], check_result, kind="summary", context=self._evidence.list_context_ids()
        )
        if answer or not self.strategy.can_revise_lead:
            return lead, False
        reason = f"in `answer`, {'; '.join(check_result.removal_reasons)}"
        prompt = create_prompt_builder(objection=reason)
        rewrite_call = replace(call, step=f"{call.step}/again", prompt=prompt)
        return await client.request_reply(rewrite_call), True

    async def write_outlook(self, sections: list[CheckedSection]) -> OutlookReply:
        """Write the predictions, and an assessment of each success criterion."""
        criterion_count = len(self._evidence.criteria)
        include_predictions = self._settings.include_predictions
        if not criterion_count and not include_predictions:
            return OutlookReply(predictions=[], criteria=[])

        def constrain_schema(schema: SchemaConstraints) -> None:
            if include_predictions:
                schema["predictions"].limit_count(2, self._profile.limits.max_predictions)
            else:
                schema["predictions"].limit_count(0, 0)
            schema["criteria"].limit_count(criterion_count, criterion_count)
            self.strategy.constrain_outlook(
                schema, self._sources, include_predictions=include_predictions
            )

        def validate_reply(outlook: OutlookReply) -> None:
            if len(outlook.criteria) < criterion_count:
                raise ValueError(f"`criteria` must assess all {criterion_count} criteria, in order")
            are_testable = all(item.horizon and item.overturned_by for item in outlook.predictions)
            if include_predictions and not are_testable:
                raise ValueError("each prediction needs a horizon and overturned_by")

        findings = [section.to_template_view() for section in sections if section.markdown]
        return await self._get_client("editor").request_reply(
            ModelCall(
                step=f"{self._step_prefix}/outlook",
                role="report",
                reply_type=OutlookReply,
                prompt=self._create_prompt_builder(
                    "editor", "report-outlook.md", findings=findings
                ),
                max_tokens=self._outlook_tokens,
                constrain_schema=constrain_schema,
                validate_reply=validate_reply,
                is_creative=True,
            )
        )

    def _create_section_job(
        self, step: str, title: str, build_prompt: Callable[[int], Prompt], *, is_optional: bool
    ) -> AgentJob[SectionReply]:
        def constrain_schema(schema: SchemaConstraints) -> None:
            tool_output = "\n".join(result.output for result in job.tool_results)
            self.strategy.constrain_section(
                schema, self._sources, title=title, tool_output=tool_output
            )

        def validate_reply(reply: SectionReply) -> None:
            if reply.paragraphs or not is_optional:
                require_prose(*(item.text for item in reply.paragraphs))

        team = self._team_runtime.team
        writer_name = team.get_member_name("writer")
        job: AgentJob[SectionReply] = AgentJob(
            step=step,
            role="report",
            build_prompt=build_prompt,
            reply_type=SectionReply,
            tools=self._team_runtime.build_member_tools(
                writer_name, step, build_prompt=self.render_shared_prompt, extra_tools=self.tools
            ),
            max_tokens=_SECTION_TOKENS,
            max_tool_turns=team.agents[writer_name].max_turns,
            constrain_schema=constrain_schema,
            validate_reply=validate_reply,
        )
        return job

    def _check_section(self, title: str, reply: SectionReply) -> CheckedSection:
        """Remove the unsupported sentences of `reply`, and append its block quote."""
        result = CitationCheckResult()
        checker = self._evidence.checker
        claims = [checker.verify_claim(item.text, item.cite, result) for item in reply.paragraphs]
        blocks = list(filter(None, claims))
        cited_post_ids = (source_id for source_id in result.cited if source_id.startswith("act-"))
        quote_id = reply.quote.strip("[] ") or next(cited_post_ids, "")
        is_quotable = quote_id.startswith(("act-", "talk-"))
        if blocks and is_quotable and self._settings.include_agent_quotes:
            if source := checker.sources.get(quote_id):
                text = truncate_text(collapse_whitespace(source.text), _MAX_QUOTE_CHARACTERS)
                quote = escape_markdown(text)
                event_ids = [event.id for event in checker.find_events(quote)]
                citations = checker.format_citations([quote_id, *event_ids], result)
                blocks.append(f"> “{quote}” — {escape_markdown(source.label)}{citations}")
            else:
                result.removed += 1
        title = truncate_text(collapse_whitespace(title), _MAX_TITLE_CHARACTERS)
        return CheckedSection(title, "\n\n".join(blocks), result)

    async def _review_section(self, section_step: str, section: CheckedSection) -> str:
        """Return the reviewer's reason for rejecting `section`, or an empty string."""
        view = section.to_template_view()
        review = await self._get_client("reviewer").request_reply(
            ModelCall(
                step=f"{section_step}/review",
                role="report",
                reply_type=SectionReviewReply,
                prompt=self._create_prompt_builder("reviewer", "report-review.md", written=view),
                max_tokens=_REVIEW_TOKENS,
                constrain_schema=self.strategy.constrain_review,
            )
        )
        if review.passes:
            return ""
        return review.problem or "it does not match the posts that it cites"

    def _validate_objection_count(self, lead: AnyLeadReply) -> None:
        if not isinstance(lead, LeadReply):
            return
        opponent_ids = {
            post.agent_id
            for post in self._sources.posts
            if self._evidence.get_author_side(post) == "against"
        }
        if len(lead.objections) == 1 and len(opponent_ids) > 1:
            raise ValueError("`objections` stops after one; list the others, if there are any")

    def _get_excerpt(self, prompt_budget: int) -> RunExcerpt:
        excerpt_budget = self.strategy.get_excerpt_budget(
            min(prompt_budget, self._shared_prompt_budget),
            count_tokens(self._evidence.state.meta.announcement),
        )
        return self._build_excerpt(max(_MIN_EXCERPT_TOKENS, excerpt_budget))

    def _get_client(self, duty: TeamDuty) -> LlmClient:
        return self._team_runtime.clients[self._team_runtime.team.get_member_name(duty)]

    def _create_prompt_builder(
        self, duty: TeamDuty, template: str, **variables: Any
    ) -> Callable[[int], Prompt]:
        """Return a function that renders the shared prompt and `template` for a token budget."""
        member_name = self._team_runtime.team.get_member_name(duty)

        def build_prompt(token_budget: int) -> Prompt:
            task = self._render_template(template, token_budget, **variables).user
            prompt = replace(self.render_shared_prompt(token_budget), user=task)
            return self._team_runtime.add_member_prompt(member_name, prompt)

        return build_prompt

    def _render_template(self, template: str, token_budget: int, **variables: Any) -> Prompt:
        variables.setdefault("evidence", self._evidence_view)
        return self._context.render_prompt(
            template,
            self._profile,
            settings=self._settings,
            room=token_budget,
            **variables,
        )
