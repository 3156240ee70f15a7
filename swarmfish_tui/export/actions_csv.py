"""A run's actions as CSV, escaped so that a spreadsheet cannot evaluate a cell as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.export.view import ExportView
from swarmfish_tui.forecast.injections import (
    USER_POST_LABEL,
    describe_injected_events,
    is_user_post,
)

_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")


def render_actions_csv(view: ExportView) -> str:
    """Return a row per action, then a row per interview message if `view` has any."""
    columns = (
        *("id", "round", "timestamp", "agent_id", "agent", "type", "platform", "in_reply_to"),
        *("to", view.scope.measure, "content", "mood", "thinking", "notice"),
    )
    return format_csv(columns, (*_build_action_rows(view), *_build_interview_rows(view)))


def format_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """Return `rows` as CSV in which no cell is a formula."""
    buffer = io.StringIO()
    # Without the byte order mark, Excel misreads every non-ASCII character.
    buffer.write("\ufeff")
    # All text is quoted, so that a locale that splits on semicolons cannot start a cell inside it.
    writer = csv.DictWriter(buffer, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in rows:
        writer.writerow({column: _escape_formula(value) for column, value in row.items()})
    return buffer.getvalue()


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_PREFIXES) or cell[:1] == "\t"):
        return f"'{cell}"
    return cell


def _build_action_rows(view: ExportView) -> Iterator[dict[str, object]]:
    scope = view.scope
    latest_events: list[str] = []
    for round_record in scope.rounds:
        latest_events = describe_injected_events([round_record]) or latest_events
        for action in round_record.actions:
            payload = action.action
            origin = _describe_origin(action, view.state.meta.model_label)
            yield {
                "id": action.id,
                "round": action.round,
                "timestamp": action.timestamp,
                "agent_id": action.agent_id,
                "agent": scope.names[action.agent_id],
                "type": payload.type if payload else "sat out",
                "platform": payload.platform if payload else "",
                "in_reply_to": payload.in_reply_to if payload else "",
                "to": scope.names.get(scope.get_addressee_id(action)),
                scope.measure: action.stated_stance,
                "content": action.content,
                "mood": action.internal_state.current_mood,
                "thinking": action.thinking,
                "notice": ". ".join([origin, *latest_events]),
            }


def _describe_origin(action: Action, default_model: str) -> str:
    if is_user_post(action):
        return f"Simulated, not a real quote: {USER_POST_LABEL}"
    content = "direct message" if action.kind == "dm" else "quote"
    thought = " or thought" if action.thinking else ""
    return f"Simulated, not a real {content}{thought}. Written by: {action.model or default_model}"


def _build_interview_rows(view: ExportView) -> Iterator[dict[str, object]]:
    for message_number, message in enumerate(view.private_messages or (), 1):
        is_question = message.role == "user"
        origin = "Asked by the author" if is_question else "Simulated, not a real quote"
        yield {
            "id": f"interview-{message_number}",
            "round": message.round,
            "timestamp": message.timestamp,
            "agent_id": message.agent_id,
            "agent": message.agent_name,
            "type": "interview question" if is_question else "interview answer",
            "content": message.content,
            "notice": f"Private interview. {origin}",
        }
