"""The report as Markdown. Code writes every number and quote, and checks every claim."""

from swarmfish_tui.analysis.figures import sample_evenly
from swarmfish_tui.config.models import ReportSettings
from swarmfish_tui.domain.calibration import ModelCalibration, compute_share_range
from swarmfish_tui.domain.lessons import Prediction
from swarmfish_tui.domain.public import Shares
from swarmfish_tui.domain.stance import SIDES, count_sides, format_stance
from swarmfish_tui.forecast.calibration import load_calibration
from swarmfish_tui.forecast.injections import is_user_post
from swarmfish_tui.forecast.markdown import format_markdown_table
from swarmfish_tui.report.analyst import CheckedSection
from swarmfish_tui.report.assembly import ReportParts
from swarmfish_tui.report.excerpt import RunExcerpt
from swarmfish_tui.report.formatter import ReportFormatter, format_list
from swarmfish_tui.report.opening import (
    MAX_EVENT_CHARACTERS,
    format_answer,
    format_heading,
    format_overview,
)
from swarmfish_tui.report.schemas import AnyLeadReply, OutlookReply, PredictionReply
from swarmfish_tui.report.sources import format_sources
from swarmfish_tui.util.text import escape_markdown, truncate_text

_MAX_STAKEHOLDER_ROWS = 20
_MAX_STANCE_ROWS = 13
_MAX_TIMELINE_ROUNDS = 12
_MAX_ROLE_CHARACTERS = 90


class ReportRenderer:
    """Renders one report or answer. Its sources and footer cover all that `formatter` checked."""

    def __init__(
        self, formatter: ReportFormatter, settings: ReportSettings, writer_model: str
    ) -> None:
        self._formatter = formatter
        self._format_label = formatter.format_label
        self._evidence = formatter.evidence
        self._state = formatter.evidence.state
        self._settings = settings
        self._writer_model = writer_model

    def render_empty_report(self) -> ReportParts:
        """Return the report of a run without public posts."""
        label_key = "no_posts_with_list" if self._state.objections.is_complete else "no_posts"
        notice = self._format_label(
            label_key, agents=len(self._state.personas), rounds=len(self._state.rounds)
        )
        return self._assemble_parts([*format_heading(self._formatter), f"**{notice}**"], [])

    def render_report(
        self,
        *,
        lead: AnyLeadReply,
        sections: list[CheckedSection],
        outlook: OutlookReply,
        predictions: dict[int, Prediction],
        notice_label_keys: tuple[str, ...],
        excerpt: RunExcerpt,
    ) -> ReportParts:
        """Return the report. `predictions` are the stored ones, by index in `outlook`."""
        answer_blocks = [
            *format_heading(self._formatter),
            *format_answer(self._formatter, lead, notice_label_keys),
        ]
        blocks = list(format_overview(self._formatter, lead))
        body = [
            (self._format_label("public"), self._format_public()),
            (self._format_label("predictions"), self._format_predictions(outlook, predictions)),
            (self._format_label("criteria"), self._format_criteria(outlook)),
        ]
        for section_number, section in enumerate(sections, 1):
            self._formatter.check_result.merge_counts(section.check_result)
            if section.markdown:
                title = self._formatter.format_phrase(section.title)
                default_title = self._format_label("finding", n=section_number)
                body.append((title or default_title, section.markdown))
        if self._settings.include_sentiment_analysis:
            label_key = "over_time" if self._state.meta.proposition else "sentiment"
            body.append((self._format_label(label_key), self._format_stance_table()))
        if self._settings.include_timeline:
            body.append((self._format_label("moments"), self._format_timeline()))
        body += [
            (self._format_label("stakeholders"), self._format_stakeholders()),
            (self._format_label("researched"), self._format_research_passages()),
            (
                self._format_label("method"),
                f"{self._format_method()} {self._format_coverage(excerpt)}",
            ),
        ]
        body = [(title, text) for title, text in body if text]
        for section_number, (title, text) in enumerate(body, 1):
            prefix = f"{section_number}. " if self._settings.style == "academic" else ""
            blocks.append(f"## {prefix}{title}\n\n{text}")
        return self._assemble_parts(answer_blocks, blocks)

    def render_answer(self, section: CheckedSection) -> str:
        """Return the answer to a follow-up question, with its sources."""
        self._formatter.check_result.merge_counts(section.check_result)
        answer = section.markdown or self._format_label("no_answer")
        return f"{answer}\n\n{format_sources(self._formatter)}\n"

    def _assemble_parts(self, before_list: list[str], after_list: list[str]) -> ReportParts:
        parts = ReportParts(
            before_list="\n\n".join(filter(None, before_list)),
            after_list="\n\n".join(filter(None, after_list)),
            prose_check_result=self._formatter.check_result,
            labels=self._formatter.labels.texts,
            last_round=self._state.last_round,
        )
        if self._state.objections.is_complete:
            return parts.render_list(self._evidence)
        if after_list:
            parts.sources = format_sources(self._formatter)
        return parts

    def _format_public(self) -> str:
        view = self._evidence.public_view
        if view is None:
            return ""
        calibration = view.calibration
        calibration_note = self._format_calibration_note(calibration)
        crowd_note = self._format_label("crowd", size=f"{view.crowd_size:,}")
        if not calibration.gives_numbers:
            return f"{calibration_note}\n\n{crowd_note}"
        rows = []
        if view.engagement_shares:
            rows.append([self._format_label("loud"), *_format_shares(view.engagement_shares)])
        rows.append([self._format_label("held"), *_format_shares(view.overall, calibration.margin)])
        for segment, shares in zip(view.segments, view.by_segment, strict=True):
            label = escape_markdown(f"{segment.name} ({segment.share:.0%})")
            rows.append([label, *_format_shares(shares, calibration.segment_margin)])
        table = format_markdown_table(["", *map(self._format_label, SIDES)], rows)
        return f"{table}\n\n{calibration_note} {crowd_note}"

    def _format_calibration_note(self, calibration: ModelCalibration) -> str:
        return self._format_label(
            f"record_{calibration.verdict}",
            model=calibration.model,
            cases=calibration.cases,
            margin=f"{100 * (calibration.margin or 0):.0f}",
        )

    def _format_predictions(self, outlook: OutlookReply, predictions: dict[int, Prediction]) -> str:
        if not self._settings.include_predictions:
            return ""
        items = []
        for index, reply in enumerate(outlook.predictions):
            if statement := self._formatter.format_claim(reply.statement, "proposal", reply.cite):
                items.append(statement + self._format_prediction_details(reply, predictions[index]))
        text = format_list(items, is_numbered=True)
        # The public's section, if there is one, already explains a withheld probability.
        models = [
            prediction.model
            for prediction in predictions.values()
            if prediction.model
            if self._evidence.public_view is None or self._is_probability_printed(prediction)
        ]
        if models:
            text += f"\n\n{self._format_calibration_note(load_calibration(models))}"
        return text

    def _is_probability_printed(self, prediction: Prediction) -> bool:
        is_available = prediction.probability is not None and not prediction.withheld
        return is_available and self._settings.include_confidence_levels

    def _format_prediction_details(self, reply: PredictionReply, prediction: Prediction) -> str:
        details = {"horizon": self._formatter.format_phrase(reply.horizon, "proposal")}
        if self._is_probability_printed(prediction):
            details["probability"] = prediction.probability_label
        elif self._settings.include_confidence_levels:
            details["confidence"] = self._format_label(reply.confidence)
        details["assumes"] = self._formatter.format_claim(reply.assumes, "proposal")
        details["overturned"] = self._formatter.format_claim(reply.overturned_by, "proposal")
        details["filed"] = escape_markdown(prediction.id)
        return "".join(
            f"\n   - {self._format_label(key)}: {text}" for key, text in details.items() if text
        )

    def _format_criteria(self, outlook: OutlookReply) -> str:
        items = []
        for criterion, assessment in zip(self._evidence.criteria, outlook.criteria, strict=False):
            reason = self._formatter.format_claim(assessment.reason, "fact", assessment.cite)
            verdict_key = assessment.verdict.replace(" ", "_") if reason else "unclear"
            text = f"{self._formatter.format_verbatim(criterion)} {reason}"
            items.append(f"**{self._format_label(verdict_key)}**: {text}".rstrip())
        return format_list(items)

    def _sample_rounds(self, round_numbers: list[int], max_count: int) -> list[int]:
        """Return an even sample of `round_numbers`, and every round that has an event."""
        event_rounds = [record.round for record in self._state.rounds.values() if record.events]
        return sorted({*sample_evenly(round_numbers, max_count), *event_rounds})

    def _format_stance_table(self) -> str:
        state = self._state
        rows = []
        for round_number in self._sample_rounds([0, *state.rounds], _MAX_STANCE_ROWS):
            label = str(round_number) if round_number else self._format_label("start")
            if round_number and state.rounds[round_number].events:
                label += f" ({self._format_label('hypothetical')})"
            side_counts = count_sides(state.get_stances(round_number).values())
            mean_stance = format_stance(state.get_mean_stance(round_number))
            rows.append([label, mean_stance, *side_counts.values()])
        header = map(self._format_label, ("round_column", "mean", *SIDES))
        table = format_markdown_table(header, rows)
        proposition = state.meta.proposition
        if not self._formatter.format_phrase(proposition, "proposal"):
            return table
        return f"{self._format_label('scale', proposition=proposition)}\n\n{table}"

    def _format_timeline(self) -> str:
        state = self._state
        items = []
        for round_number in self._sample_rounds(list(state.rounds), _MAX_TIMELINE_ROUNDS):
            parts = [
                f"⚡ {escape_markdown(truncate_text(event.event, MAX_EVENT_CHARACTERS))}"
                f"{self._formatter.format_citations(event.id)}"
                for event in state.rounds[round_number].events
            ]
            if summary := state.summaries.get(round_number):
                headline = self._formatter.format_claim(
                    summary.headline, "summary", round_number=round_number
                )
                parts.append(headline)
            if text := " ".join(parts).strip():
                items.append(f"**{self._format_label('round', n=round_number)}**: {text}")
        return format_list(items)

    def _format_stakeholders(self) -> str:
        """Tabulate the agents with the highest-ranked posts, from most in favor to most opposed."""
        state = self._state
        stances = self._evidence.stances
        top_post_ids: dict[str, str] = {}
        for post in self._evidence.posts:
            top_post_ids.setdefault(post.agent_id, post.id)
        ranked_ids = dict.fromkeys([*top_post_ids, *state.personas])
        agent_ids = [agent for agent in ranked_ids if agent in state.personas][
            :_MAX_STAKEHOLDER_ROWS
        ]
        rows = []
        for agent_id in sorted(agent_ids, key=lambda agent_id: -stances[agent_id]):
            persona = state.personas[agent_id]
            citation = self._formatter.format_citations(top_post_ids.get(agent_id, ""))
            role = truncate_text(persona.persona.role, _MAX_ROLE_CHARACTERS)
            rows.append(
                [
                    escape_markdown(self._evidence.handles[agent_id]) + citation,
                    self._formatter.format_phrase(role, "proposal")
                    or escape_markdown(persona.type),
                    format_stance(state.get_stance(agent_id, 0), 1),
                    format_stance(stances[agent_id], 1),
                ]
            )
        header = map(self._format_label, ("agent", "stake", "start", "end"))
        return format_markdown_table(header, rows)

    def _format_research_passages(self) -> str:
        return format_list(
            escape_markdown(episode.passage) + self._formatter.format_citations(episode.id)
            for episode in self._evidence.passages
            if episode.sources
        )

    def _format_method(self) -> str:
        state = self._state
        models = dict.fromkeys(
            action.model
            for action in state.actions.values()
            if action.model and not is_user_post(action)
        )
        return self._format_label(
            "method_text",
            agents=len(state.personas),
            rounds=len(state.rounds),
            model=", ".join(models) or state.meta.model_label,
            writer=self._writer_model,
        )

    def _format_coverage(self, excerpt: RunExcerpt) -> str:
        """State how much of the run the writers' prompts contained."""
        total_count = len(self._evidence.posts_and_messages)
        if excerpt.is_complete:
            label_key = "coverage_complete"
        elif len(excerpt.posts) == total_count:
            label_key = "coverage_truncated"
        elif self._state.objections.is_complete:
            label_key = "coverage_by_objection"
        else:
            label_key = "coverage_by_side"
        return self._format_label(label_key, count=len(excerpt.posts), total=total_count)


def _format_shares(shares: Shares, margin: float | None = None) -> list[str]:
    """Format the shares for, undecided and against, with their ranges if `margin` is known."""
    cells = []
    for share in reversed(shares):
        cell = f"{share:.0%}"
        if share_range := compute_share_range(share, margin):
            low, high = share_range
            cell += f" ({100 * low:.0f}–{high:.0%})"
        cells.append(cell)
    return cells
