"""The parts of report writing that depend on the model's tier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, override

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.stance import Side
from swarmfish_tui.llm.profile import ModelProfile, select_strategy
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.report.evidence import ReportEvidence

_MAX_STANDARD_SECTIONS = 20
_MAX_CONSTRAINED_CLAIMS = 2
_INSTRUCTION_TOKENS = 1_500
_MAX_RESERVED_TOKENS = 12_000
_SIDES_BY_TITLE_OPENING: dict[str, Side] = {"Concerns about": "against", "Support for": "for"}
_ATTRIBUTION_VERBS = ("argues", "warns", "says")
_HORIZON_OPENINGS = ("within a", "within three", "within six")
_PREDICTION_OPENINGS = ("Critics will", "Supporters will")


@dataclass(frozen=True)
class PromptSources:
    """A run's evidence, and those of its posts that every prompt contains."""

    evidence: ReportEvidence
    posts: Sequence[Action]


class ReportStrategy(Protocol):
    """Each `constrain_*` method adds to the shared constraints, and by default adds nothing."""

    can_translate_labels: bool
    can_revise_lead: bool
    """Whether an answer that fails the citation check is requested again."""
    can_use_structured_tools: bool
    """Whether it gets the tools that take more than search terms."""
    can_analyze_dynamics: bool
    """Whether it gets the list's uptake and the other computed lines, and may omit a finding."""
    has_reliable_reviews: bool
    """Whether lessons may be derived from its reviews."""
    notice_label_keys: tuple[str, ...]
    """The labels of additional caveats on the first page."""

    def get_max_section_count(self, sources: PromptSources) -> int:
        """Return the upper bound on `report.max_sections`."""

    def get_excerpt_budget(self, prompt_budget: int, announcement_tokens: int) -> int:
        """Return the tokens of a prompt that the run excerpt may use."""

    def constrain_outline(
        self, schema: SchemaConstraints, sources: PromptSources, max_count: int
    ) -> None:
        """Constrain an `OutlineReply` of at most `max_count` sections."""
        return

    def constrain_section(
        self, schema: SchemaConstraints, sources: PromptSources, *, title: str, tool_output: str
    ) -> None:
        """Constrain a `SectionReply`, whose prompt also contains `tool_output`."""
        return

    def constrain_review(self, schema: SchemaConstraints) -> None:
        """Constrain a `SectionReviewReply`."""
        return

    def constrain_lead(self, schema: SchemaConstraints, sources: PromptSources) -> None:
        """Constrain the fields that `LeadReply` and `ListedLeadReply` share."""
        return

    def constrain_lead_objections(self, schema: SchemaConstraints, sources: PromptSources) -> None:
        """Constrain the `objections` of a `LeadReply`."""
        return

    def constrain_outlook(
        self, schema: SchemaConstraints, sources: PromptSources, *, include_predictions: bool
    ) -> None:
        """Constrain an `OutlookReply`."""
        return


class StandardReportStrategy(ReportStrategy):
    """Lets the model choose its sections and citations, and adds no schema constraints."""

    can_translate_labels = True
    can_revise_lead = True
    can_use_structured_tools = True
    can_analyze_dynamics = True
    has_reliable_reviews = True
    notice_label_keys = ()

    @override
    def get_max_section_count(self, sources: PromptSources) -> int:
        return _MAX_STANDARD_SECTIONS

    @override
    def get_excerpt_budget(self, prompt_budget: int, announcement_tokens: int) -> int:
        """Reserve tokens for tool results, or for the sections that a later call reads."""
        available_tokens = prompt_budget - announcement_tokens - _INSTRUCTION_TOKENS
        return available_tokens - min(available_tokens // 2, _MAX_RESERVED_TOKENS)


class ConstrainedReportStrategy(ReportStrategy):
    """Writes a section per side, and fixes the cited post and the opening words of each claim."""

    can_translate_labels = False
    can_revise_lead = False
    can_use_structured_tools = False
    can_analyze_dynamics = False
    has_reliable_reviews = False
    notice_label_keys = ("small_model",)

    @override
    def get_max_section_count(self, sources: PromptSources) -> int:
        return max(len(_list_title_openings(sources)), 1)

    @override
    def get_excerpt_budget(self, prompt_budget: int, announcement_tokens: int) -> int:
        return prompt_budget // 3

    @override
    def constrain_outline(
        self, schema: SchemaConstraints, sources: PromptSources, max_count: int
    ) -> None:
        headings = schema["sections"].drop_fields("focus").split_items(max_count)
        for heading, opening in zip(headings, _list_title_openings(sources), strict=False):
            heading["title"].limit_to_phrase(4, [opening])

    @override
    def constrain_section(
        self, schema: SchemaConstraints, sources: PromptSources, *, title: str, tool_output: str
    ) -> None:
        posts = _select_section_posts(sources, title=title, tool_output=tool_output)
        schema.drop_fields("quote")
        schema["paragraphs"]["text"].limit_sentences(1)
        claims = schema["paragraphs"].split_items(max(1, len(posts)))
        for claim, post in zip(claims, posts, strict=False):
            _constrain_claim_to_post(claim, post, sources.evidence)

    @override
    def constrain_review(self, schema: SchemaConstraints) -> None:
        schema.drop_fields("problem")

    @override
    def constrain_lead(self, schema: SchemaConstraints, sources: PromptSources) -> None:
        _constrain_claim(schema["support"], _list_side_post_ids(sources, "for"), ["Supporters"])
        _constrain_claim(
            schema["opposition"], _list_side_post_ids(sources, "against"), ["Opponents"]
        )

    @override
    def constrain_lead_objections(self, schema: SchemaConstraints, sources: PromptSources) -> None:
        posts = _select_objection_posts(sources)
        for claim, post in zip(schema["objections"].split_items(len(posts)), posts, strict=True):
            _constrain_claim_to_post(claim, post, sources.evidence)

    @override
    def constrain_outlook(
        self, schema: SchemaConstraints, sources: PromptSources, *, include_predictions: bool
    ) -> None:
        predictions = schema["predictions"]
        assessments = schema["criteria"]
        post_ids = [post.id for post in sources.posts]
        for items in (predictions, assessments):
            items["cite"].limit_count(min(1, len(post_ids)), 1).limit_values(post_ids)
        predictions.drop_fields("assumes", "confidence")
        predictions["horizon"].limit_to_phrase(2, _HORIZON_OPENINGS)
        predictions["overturned_by"].limit_sentences(1, ["If"])
        if include_predictions:
            prediction_items = predictions.split_items(len(_PREDICTION_OPENINGS))
            for prediction, opening in zip(prediction_items, _PREDICTION_OPENINGS, strict=True):
                prediction["statement"].limit_sentences(1, [opening])
        assessments["reason"].limit_sentences(1)
        criteria = sources.evidence.criteria
        assessment_items = assessments.split_items(len(criteria))
        for assessment, criterion in zip(assessment_items, criteria, strict=True):
            assessment["criterion"].limit_values([criterion])


def select_report_strategy(profile: ModelProfile) -> ReportStrategy:
    standard: ReportStrategy = StandardReportStrategy()
    return select_strategy(profile, standard=standard, constrained=ConstrainedReportStrategy())


def _list_title_openings(sources: PromptSources) -> list[str]:
    """Return a title opening for each side that has a post in the prompt."""
    sides = {sources.evidence.get_author_side(post) for post in sources.posts}
    return [opening for opening, side in _SIDES_BY_TITLE_OPENING.items() if side in sides]


def _list_side_post_ids(sources: PromptSources, side: Side) -> list[str]:
    """Return the ids of the prompt's posts from `side`, or of all of them if there are none."""
    posts = [post for post in sources.posts if sources.evidence.is_representative(post, side)]
    return [post.id for post in posts or sources.posts]


def _select_section_posts(sources: PromptSources, *, title: str, tool_output: str) -> list[Action]:
    """Return the posts to cite. Prefer the side that `title` names, then the tools' results."""
    evidence = sources.evidence
    retrieved_posts = [
        post for post in evidence.posts_and_messages if f"[{post.id}]" in tool_output
    ]
    retrieved_posts.sort(key=lambda post: tool_output.index(f"[{post.id}]"))
    candidates = list({post.id: post for post in (*retrieved_posts, *sources.posts)}.values())
    sides = [side for opening, side in _SIDES_BY_TITLE_OPENING.items() if title.startswith(opening)]
    matching_posts = [post for post in candidates if evidence.get_author_side(post) in sides]
    return (matching_posts or candidates)[:_MAX_CONSTRAINED_CLAIMS]


def _select_objection_posts(sources: PromptSources) -> list[Action]:
    """Return, for each of up to two opponents, their highest-ranked post in the prompt."""
    evidence = sources.evidence
    prompt_post_ids = {post.id for post in sources.posts}
    posts_by_agent = {
        post.agent_id: post
        for post in reversed(evidence.posts)
        if post.id in prompt_post_ids and evidence.get_author_side(post) == "against"
    }
    return list(reversed(posts_by_agent.values()))[:_MAX_CONSTRAINED_CLAIMS]


def _constrain_claim(claim: SchemaConstraints, post_ids: list[str], openings: list[str]) -> None:
    """Limit `claim` to one sentence that cites one of `post_ids`."""
    citation_count = min(1, len(post_ids))
    claim["cite"].limit_count(citation_count, citation_count).limit_values(post_ids)
    claim["text"].limit_sentences(1, openings)


def _constrain_claim_to_post(
    claim: SchemaConstraints, post: Action, evidence: ReportEvidence
) -> None:
    author_name = evidence.get_author_name(post)
    _constrain_claim(claim, [post.id], [f"{author_name} {verb}" for verb in _ATTRIBUTION_VERBS])
