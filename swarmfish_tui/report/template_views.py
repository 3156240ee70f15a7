"""The objects that the report's prompt templates receive.

Users override a template by copying it, so the field names here must not change.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from swarmfish_tui.analysis.figures import Figure
from swarmfish_tui.analysis.sentence_check import CitableSource
from swarmfish_tui.domain.actions import Action, Intervention
from swarmfish_tui.domain.calibration import ModelCalibration
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.domain.stance import Side
from swarmfish_tui.report.dynamics import RunDynamics
from swarmfish_tui.report.evidence import ReportEvidence


@dataclass(frozen=True)
class PublicTemplateView:
    """The variable `evidence.public`."""

    standing: ModelCalibration


@dataclass(frozen=True, kw_only=True)
class ObjectionTemplateView:
    """Each item of `evidence.objections`. It has no pinned answers, which can be unpinned."""

    text: str
    who: str
    quote: str
    remedy: str

    @classmethod
    def from_objection(cls, objection: Objection) -> Self:
        return cls(
            text=objection.text, who=objection.who, quote=objection.quote, remedy=objection.remedy
        )


@dataclass(frozen=True, kw_only=True)
class EvidenceTemplateView:
    """The variable `evidence`."""

    events: Sequence[Intervention]
    figures: Sequence[Figure]
    criteria: Sequence[str]
    public: PublicTemplateView | None
    line: Callable[[Action], str]
    members: Callable[[Side], list[str]]
    has_list: bool
    objections: Sequence[ObjectionTemplateView]
    """The open objections in rank order."""
    has_spread: bool
    has_lost_support: bool
    has_contested_defense: bool

    @classmethod
    def from_evidence(cls, evidence: ReportEvidence, dynamics: RunDynamics) -> Self:
        public_view = evidence.public_view
        return cls(
            events=evidence.events,
            figures=evidence.figures,
            criteria=evidence.criteria,
            public=PublicTemplateView(public_view.calibration) if public_view else None,
            line=evidence.format_post,
            members=evidence.list_side_members,
            has_list=evidence.state.objections.is_complete,
            objections=[ObjectionTemplateView.from_objection(item) for item in dynamics.objections],
            has_spread=dynamics.has_spread,
            has_lost_support=dynamics.has_lost_support,
            has_contested_defense=dynamics.has_contested_defense,
        )


@dataclass(frozen=True)
class LabelsTemplateView:
    """The variable `labels`."""

    say: Callable[..., str]


@dataclass(frozen=True)
class CitationsTemplateView:
    """The variable `written.tally`."""

    cited: Mapping[str, CitableSource]


@dataclass(frozen=True)
class SectionTemplateView:
    """The variable `written`, and each item of `findings`."""

    title: str
    markdown: str
    tally: CitationsTemplateView
