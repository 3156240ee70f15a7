"""Writing one answer from all the workers' reports, with citations by the model or by code."""

from swarmfish_tui.domain.research import (
    Disagreement,
    DisagreementPosition,
    Finding,
    ResearchResult,
)
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.research.attribution import attribute_sentences
from swarmfish_tui.research.citations import ListedSource
from swarmfish_tui.research.context import ResearchContext
from swarmfish_tui.research.passages import Snippet
from swarmfish_tui.research.references import parse_reference
from swarmfish_tui.research.replies import DisagreementReply, ShortAnswerReply, SynthesisReply
from swarmfish_tui.research.worker_reports import truncate_reports
from swarmfish_tui.util.text import collapse_whitespace

_REPLY_TOKENS = 3_000
_MAX_SUMMARIZED_FINDINGS = 8
_MAX_SUMMARY_SENTENCES = 3
_TOKENS_PER_SENTENCE = 120


class ModelCitedSynthesis:
    """A `SynthesisStrategy` in which the model writes the answer, sources and disagreements."""

    async def write_answer(
        self, context: ResearchContext, result: ResearchResult
    ) -> list[ListedSource]:
        families = {report.worker: report.family for report in context.reports if report.findings}
        was_truncated = False

        def build_prompt(token_budget: int) -> Prompt:
            nonlocal was_truncated
            reports = truncate_reports(context.reports, token_budget)
            was_truncated = any(
                truncated.findings != report.findings
                for truncated, report in zip(reports, context.reports, strict=True)
            )
            return context.render_prompt(
                "synthesis",
                reports=reports,
                language=context.language,
                coverage=result.coverage,
                for_brief=context.is_for_brief,
            )

        def constrain_schema(schema: SchemaConstraints) -> None:
            schema["disagreements"]["sides"]["reports"].limit_values(families)

        call = ModelCall(
            step=f"research/synthesis/{compute_fingerprint(context.reports)}",
            role="research_synthesis",
            reply_type=SynthesisReply,
            prompt=build_prompt,
            max_tokens=_REPLY_TOKENS,
            constrain_schema=constrain_schema,
            validate_reply=_validate_reply,
        )
        reply = await context.llm.bind_pool_member(0).request_reply(call)
        if was_truncated:
            context.add_note("The synthesis model's context could not hold every finding.")
        result.answer = reply.answer
        for item in reply.disagreements:
            positions = _build_positions(item, families)
            if len(positions) > 1:
                point = collapse_whitespace(item.point)
                result.disagreements.append(Disagreement(point=point, positions=positions))
        return [ListedSource(source.n, source.source) for source in reply.sources]


class CodeCitedSynthesis:
    """A `SynthesisStrategy` for a small model, which writes sentences that code then cites."""

    async def write_answer(
        self, context: ResearchContext, result: ResearchResult
    ) -> list[ListedSource]:
        reports = [report for report in context.reports if report.active_findings]
        findings_by_claim = {
            finding.claim: finding for report in reports for finding in report.active_findings
        }
        findings = list(findings_by_claim.values())
        # Summarizing a single report, or the separate facts of a brief, could only lose detail.
        if context.language or (len(reports) > 1 and not context.is_for_brief):
            findings = await _summarize_findings(context, findings[:_MAX_SUMMARIZED_FINDINGS])
        citation_numbers: dict[str, int] = {}
        marks_by_claim: dict[str, str] = {}
        for finding in findings:
            mark = f"[{citation_numbers.setdefault(finding.source, len(citation_numbers) + 1)}]"
            if mark not in marks_by_claim.setdefault(finding.claim, ""):
                marks_by_claim[finding.claim] += mark
        result.answer = "\n".join(f"{claim} {marks}" for claim, marks in marks_by_claim.items())
        return [ListedSource(value, source) for source, value in citation_numbers.items()]


def _validate_reply(reply: SynthesisReply) -> None:
    if not reply.answer:
        raise ValueError("`answer` is empty")


def _build_positions(
    item: DisagreementReply, families: dict[str, str]
) -> list[DisagreementPosition]:
    """Return the positions that name a real worker. `families` is keyed by worker."""
    positions = []
    for side in item.sides:
        if workers := [worker for worker in families if worker in side.reports]:
            position = DisagreementPosition(
                says=collapse_whitespace(side.says),
                workers=workers,
                families=list(dict.fromkeys(families[worker] for worker in workers)),
            )
            positions.append(position)
    return positions


async def _summarize_findings(context: ResearchContext, findings: list[Finding]) -> list[Finding]:
    snippets = [Snippet(parse_reference(finding.source), finding.claim) for finding in findings]
    sentence_count = min(len(snippets), _MAX_SUMMARY_SENTENCES)
    prompt = context.render_prompt(
        "short-answer",
        texts=[("Notes", snippets)],
        sentences=sentence_count,
        language=context.language,
    )
    call = ModelCall(
        step=f"research/synthesis/{compute_fingerprint(findings)}",
        role="research_synthesis",
        reply_type=ShortAnswerReply,
        prompt=prompt,
        max_tokens=_TOKENS_PER_SENTENCE * sentence_count,
        constrain_schema=lambda schema: schema["answer"].limit_sentences(sentence_count),
    )
    reply = await context.llm.bind_pool_member(0).request_reply(call)
    if context.language:
        # A translation shares no words with its sources, so it cites all of them.
        claim = collapse_whitespace(reply.answer)
        return [finding.model_copy(update={"claim": claim}) for finding in findings]
    return attribute_sentences(reply.answer, snippets, context.question) or findings
