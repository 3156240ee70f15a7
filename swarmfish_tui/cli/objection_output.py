"""Printing objections to standard output, as they stream or as they are stored."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich.text import Text

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.cli.output import MAX_PROSE_WIDTH, CommandOutput
from swarmfish_tui.domain.errors import FileWriteError
from swarmfish_tui.domain.events import Event, EventStream, ObjectionAdded, ObjectionsChanged
from swarmfish_tui.domain.objections import HistoryComment, Objection
from swarmfish_tui.util.text import collapse_whitespace, format_count, strip_controls

SEVERITY_STYLES = {"high": "red", "medium": "yellow", "low": "green"}
_REDIRECTED_WIDTH = 80
_MIN_TEXT_WIDTH = 20
_INDENT = "    "
_SEPARATOR = " · "


class ParagraphWriter:
    """Writes wrapped paragraphs with a hanging indent. Every write is flushed."""

    def __init__(self, output: CommandOutput) -> None:
        self._console = output.stdout
        self._width = _REDIRECTED_WIDTH
        if self._console.is_terminal:
            self._width = min(self._console.width, MAX_PROSE_WIDTH)

    def write_paragraph(self, text: Text | str = "", style: str = "", *, prefix: str = "") -> None:
        if isinstance(text, str):
            text = Text(clean_line(text), style)
        lines = text.wrap(self._console, max(self._width - len(prefix), _MIN_TEXT_WIDTH))
        # Rich exits the process on a closed pipe, which would abort a billed call.
        with self._console.capture() as capture:
            for line in lines:
                line.rstrip()
                self._console.print(Text.assemble(prefix, line), soft_wrap=True)
                prefix = " " * len(prefix)
        click.echo(capture.get(), nl=False, color=True)

    def write_detail(self, text: Text | str, style: str = "") -> None:
        self.write_paragraph(text, style, prefix=_INDENT)

    def write_list_item(self, text: str, style: str = "") -> None:
        self.write_paragraph(text, style, prefix=f"{_INDENT}- ")


class ObjectionPrinter:
    """Prints one simulation's objections. `shows_comments` adds the text of past comments."""

    def __init__(
        self, output: CommandOutput, simulation: Simulation, *, shows_comments: bool = False
    ) -> None:
        self._output = output
        self._simulation = simulation
        self._shows_comments = shows_comments
        self._writer = ParagraphWriter(output)
        self._printed_objections: dict[str, Objection] = {}
        self._write_error: OSError | FileWriteError | None = None

    @contextmanager
    def stream_objections(
        self, stream: EventStream, before_write: Callable[[], None]
    ) -> Iterator[None]:
        """Print each objection as it arrives. A write error is raised only after the block."""

        def print_event(event: Event) -> None:
            if isinstance(event, ObjectionAdded):
                before_write()
                self._print_objection(event.objection)
            elif isinstance(event, ObjectionsChanged):
                before_write()
                self._withdraw_stale_objections()

        def handle_event(event: Event) -> None:
            if self._write_error is None:
                try:
                    self._output.print_result(None, lambda: print_event(event))
                except (OSError, FileWriteError) as error:
                    self._write_error = error

        unsubscribe = stream.subscribe(handle_event)
        try:
            yield
        finally:
            unsubscribe()
        if self._write_error:
            raise self._write_error

    def print_list(self) -> None:
        """Print the objections that were not streamed, the dismissed ones and what is welcomed."""
        writer = self._writer
        objection_list = self._simulation.world.objections
        open_objections = objection_list.open_objections
        for objection in open_objections:
            if objection.id not in self._printed_objections:
                self._print_objection(objection)
        ranked_ids = [objection.id for objection in open_objections]
        if ranked_ids != list(self._printed_objections):
            writer.write_paragraph(f"The final ranking replaces the above: {', '.join(ranked_ids)}")
            writer.write_paragraph()
        if dismissed_objections := objection_list.objections[len(open_objections) :]:
            writer.write_paragraph("Dismissed", "bold")
            for objection in dismissed_objections:
                writer.write_list_item(f"{objection.id}: {objection.text}", "dim")
            writer.write_paragraph()
        if objection_list.welcomed:
            writer.write_paragraph("What will be welcomed", "bold")
            for point in objection_list.welcomed:
                writer.write_list_item(f"{point.text} ({point.who})" if point.who else point.text)

    def print_objections(self, objections: Iterable[Objection]) -> None:
        for objection in objections:
            self._print_objection(objection)

    def print_evidence(self, objection: Objection) -> None:
        """Print an objection with its past comments and the posts that raise it."""
        service = self._simulation.objections
        self._print_record(objection)
        self._print_comments(service.read_history(objection.id))
        for action in service.compute_uptake(objection.id).actions:
            kind = "direct message" if action.kind == "dm" else action.kind
            self._writer.write_list_item(
                f"{action.agent_name} (round {action.round}, {kind}): {action.content}"
            )

    def _print_objection(self, objection: Objection) -> None:
        self._printed_objections[objection.id] = objection.model_copy(deep=True)
        self._print_record(objection)
        if self._shows_comments and objection.history_ids:
            comments = self._simulation.objections.read_history()
            self._print_comments([item for item in comments if item.id in objection.history_ids])
        self._writer.write_paragraph()

    def _print_record(self, objection: Objection) -> None:
        writer = self._writer
        is_open = objection.status == "open"
        writer.write_paragraph(
            objection.text, "bold", prefix=f"{objection.rank:>2}. " if is_open else _INDENT
        )
        labels = [
            Text(objection.id, "dim"),
            Text("" if is_open else "dismissed"),
            Text(objection.severity, SEVERITY_STYLES[objection.severity]),
            Text(objection.kind),
            Text(clean_line(objection.who)),
        ]
        writer.write_detail(Text(_SEPARATOR).join(label for label in labels if label))
        if objection.quote:
            writer.write_detail(f"Draft: “{objection.quote}”", "italic")
        if objection.remedy:
            writer.write_detail(f"Would accept: {objection.remedy}")
        if evidence := self._describe_evidence(objection):
            writer.write_detail(_SEPARATOR.join(evidence), "cyan")
        for answer in objection.pinned_answers:
            writer.write_detail(f"Pinned answer by {answer.agent_name}: {answer.text}")

    def _describe_evidence(self, objection: Objection) -> list[str]:
        """Return the origin, the uptake and the number of past comments, where they apply."""
        objection_list = self._simulation.world.objections
        evidence = []
        if objection.origin == "user":
            evidence.append("Added by you")
        elif objection.origin != "draft":
            evidence.append(f"First raised in round {objection.origin}")
        elif objection_list.matched_rounds:
            evidence.append("From the first list")
        if objection.action_ids:
            agent_count = self._simulation.objections.compute_uptake(objection.id).agent_count
            evidence.append(f"Taken up by {format_count(agent_count, 'agent')}")
        elif objection_list.matched_rounds and objection.origin != "user":
            evidence.append("Not raised in the rehearsal")
        if objection.history_ids:
            evidence.append(format_count(len(objection.history_ids), "past comment"))
        return evidence

    def _print_comments(self, comments: Sequence[HistoryComment]) -> None:
        for comment in comments:
            origin = ", ".join(filter(None, (comment.source, comment.date)))
            label = f"Past comment ({origin})" if origin else "Past comment"
            self._writer.write_list_item(f"{label}: {comment.text}", "dim")

    def _withdraw_stale_objections(self) -> None:
        """Mark the printed objections that the list no longer contains."""
        objection_list = self._simulation.world.objections
        current_texts = {objection.id: objection.text for objection in objection_list.objections}
        stale_ids = [
            objection_id
            for objection_id, objection in self._printed_objections.items()
            if current_texts.get(objection_id) != objection.text
        ]
        if not stale_ids:
            return
        for objection_id in stale_ids:
            del self._printed_objections[objection_id]
        self._writer.write_paragraph(
            f"WITHDRAWN: the reply was incomplete or invalid. Disregard {', '.join(stale_ids)} "
            "above.",
            "bold yellow",
        )
        self._writer.write_paragraph()


def clean_line(text: str) -> str:
    """Return `text` on one line, without control characters."""
    return collapse_whitespace(strip_controls(text))
