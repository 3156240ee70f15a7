"""The entries of the home screen, their previews and the banner, as lines."""

from dataclasses import dataclass
from pathlib import Path

from rich.style import Style

from swarmfish_tui.api.workspace import ExampleScenario
from swarmfish_tui.domain.metadata import SimulationMetadata, SimulationStatus
from swarmfish_tui.tui.render.lines import (
    Line,
    center_line,
    indent_lines,
    justify_line,
    make_cell,
    make_gap,
    make_span,
    render_rule,
    wrap_paragraph,
)
from swarmfish_tui.tui.render.marks import render_meter
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.util.text import format_count


@dataclass(frozen=True)
class NewSimulationEntry:
    """The entry that opens the form for a new simulation."""


@dataclass(frozen=True)
class RecordedRunEntry:
    """The entry that replays a bundled run."""

    meta: SimulationMetadata


@dataclass(frozen=True)
class SectionHeading:
    """An entry that titles the entries below it, and cannot be selected."""

    title: str


type HomeEntry = (
    NewSimulationEntry
    | RecordedRunEntry
    | SectionHeading
    | SimulationMetadata
    | ExampleScenario
    | Path
)
"""A row of the home screen. A `Path` is the root of a recent workspace."""

_STATUS_WIDTH = 11
_PROGRESS_METER_WIDTH = 8
_ROUND_COUNT_WIDTH = 6
_STEP_NUMBER_WIDTH = 3
_INTRODUCTION_STEPS = (
    ("Give it a draft", "A topic, the text that you mean to publish, or a file."),
    ("Read the objections", "A ranked list, each tied to the words that provoke it."),
    ("Meet the cast", "A model works out who cares, on every side. You can change any of them."),
    ("Watch them argue", "Pause, throw in an event, try your own reply, or question anyone."),
    ("Read the forecast", "Every quote and figure in it leads back to its source."),
)
_WORDMARK_LINES = (
    "┏━┓╻ ╻┏━┓┏━┓┏┳┓┏━╸╻┏━┓╻ ╻",
    "┗━┓┃╻┃┣━┫┣┳┛┃┃┃┣╸ ┃┗━┓┣━┫",
    "┗━┛┗┻┛╹ ╹╹┗╸╹ ╹╹  ╹┗━┛╹ ╹",
)
_FISH_LINES = ("   ><>    ><>  ", "><>    ><>     ", "    ><>    ><> ")


def abbreviate_home_directory(path: Path) -> str:
    """Return `path` with the user's home directory replaced by `~`."""
    return f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path)


def render_banner(width: int, styles: ThemeStyles) -> list[Line]:
    logo_lines = [
        [
            make_span(fish, styles.success),
            make_span(f"  {wordmark}  ", styles.title),
            make_span(fish[::-1].replace("><>", "<><"), styles.error),
        ]
        for fish, wordmark in zip(_FISH_LINES, _WORDMARK_LINES, strict=True)
    ]
    tagline = [make_span("Rehearse an announcement before you make it.", styles.muted)]
    return [center_line(line, width) for line in ([], *logo_lines, tagline)]


def render_entry(entry: HomeEntry, width: int, styles: ThemeStyles) -> list[Line]:
    match entry:
        case SectionHeading():
            return [[], render_rule([make_span(entry.title, styles.muted)], width, styles.faint)]
        case SimulationMetadata():
            return _render_simulation_entry(entry, width, styles)
        case NewSimulationEntry():
            title = make_span("+ New simulation", styles.title)
            note = "a topic, a draft or a file"
        case RecordedRunEntry():
            title = make_span("▶ Watch a recorded run", styles.title)
            note = f"{entry.meta.model_label} · no key, no download"
        case ExampleScenario():
            title = make_span(entry.scenario.name or entry.name, styles.strong)
            note = entry.name
        case Path():
            title = make_span(entry.name, styles.strong)
            note = abbreviate_home_directory(entry)[-width // 2 :]
    return [justify_line([title], [make_span(note, styles.muted)], width)]


def _is_listed_only(meta: SimulationMetadata) -> bool:
    """Return whether a simulation has its objections and no cast."""
    return meta.status == SimulationStatus.CASTING and bool(meta.counts.get("listed_objections"))


def _describe_status(meta: SimulationMetadata, styles: ThemeStyles) -> tuple[str, Style]:
    """Return the label and the style of a simulation's status."""
    if _is_listed_only(meta):
        return "● listed", styles.primary
    labels = {
        SimulationStatus.COMPLETED: ("✓ finished", styles.success),
        SimulationStatus.RUNNING: ("▶ running", styles.primary),
        SimulationStatus.INITIALIZED: ("● ready", styles.primary),
        SimulationStatus.CASTING: ("■ not cast", styles.warning),
        SimulationStatus.UNREADABLE: ("✗ damaged", styles.error),
    }
    return labels.get(meta.status, ("■ stopped", styles.warning))


def _render_simulation_entry(
    meta: SimulationMetadata, width: int, styles: ThemeStyles
) -> list[Line]:
    label, style = _describe_status(meta, styles)
    fraction = meta.rounds_completed / max(1, meta.max_rounds)
    round_count = f"{meta.rounds_completed}/{meta.max_rounds}"
    progress = [
        make_cell(label, _STATUS_WIDTH, style),
        *render_meter(fraction, _PROGRESS_METER_WIDTH, style=style, styles=styles),
        make_span(round_count.rjust(_ROUND_COUNT_WIDTH), styles.text),
    ]
    if meta.status == SimulationStatus.UNREADABLE:
        detail = meta.stop_reason
    else:
        cost = "cost unknown" if meta.cost_label == "unknown" else meta.cost_label
        detail = f"{meta.created_at[:10]} · {meta.model_label} · {cost}"
    name = make_span(meta.scenario_name or meta.sim_id, styles.strong)
    return [justify_line([name], progress, width), [make_gap(2), make_span(detail, styles.muted)]]


@dataclass(frozen=True)
class _EntryPreview:
    title: str
    summary: str
    sections: dict[str, str]
    """The text under each heading. Empty sections are omitted."""


def _build_preview(entry: HomeEntry | None) -> _EntryPreview | None:
    match entry:
        case RecordedRunEntry():
            return _build_preview(entry.meta)
        case SimulationMetadata():
            agent_count = format_count(entry.counts.get("agents", 0), "agent")
            action_count = format_count(entry.counts.get("actions", 0), "action")
            summary = f"{entry.sim_id} · {agent_count} · {action_count}"
            if _is_listed_only(entry):
                objections = format_count(entry.counts["listed_objections"], "objection")
                summary = f"{entry.sim_id} · {objections} listed · not rehearsed yet"
            sections = {
                "Stopped because": entry.stop_reason,
                "Question": entry.prediction_question,
                "Stance is measured on": entry.proposition,
                "Announcement": entry.announcement,
            }
            return _EntryPreview(entry.scenario_name, summary, sections)
        case ExampleScenario(scenario=scenario):
            sections = {
                "Question": scenario.prediction_question,
                "Announcement": "\n".join(source.location for source in scenario.seed),
                **{f"In round {item.round}": item.event for item in scenario.interventions},
            }
            return _EntryPreview(scenario.name, scenario.description, sections)
        case Path():
            return _EntryPreview(entry.name, str(entry), {})
    return None


def render_preview(entry: HomeEntry | None, width: int, styles: ThemeStyles) -> list[Line]:
    """Render the details of `entry`, or an introduction if it has none."""
    preview = _build_preview(entry)
    if preview is None:
        return _render_introduction(width, styles)
    lines = wrap_paragraph(preview.title, width, styles.strong)
    lines += wrap_paragraph(preview.summary, width, styles.muted)
    for heading, text in preview.sections.items():
        if text:
            lines += [[], [make_span(heading, styles.primary)]]
            lines += wrap_paragraph(text, width, styles.text)
    return lines


def _render_introduction(width: int, styles: ThemeStyles) -> list[Line]:
    lines = [[make_span("How it works", styles.strong)]]
    for step_number, (title, text) in enumerate(_INTRODUCTION_STEPS, start=1):
        prefix = [make_cell(str(step_number), _STEP_NUMBER_WIDTH, styles.title)]
        description = wrap_paragraph(text, width - _STEP_NUMBER_WIDTH, styles.muted)
        lines += [[], *indent_lines(prefix, [[make_span(title, styles.text)], *description])]
    return lines
