"""The open objections as CSV."""

from swarmfish_tui.analysis.objection_queries import query_objections
from swarmfish_tui.export.actions_csv import format_csv
from swarmfish_tui.export.view import ExportView


def render_objections_csv(view: ExportView) -> str:
    """Return the rows of `query objections`, each with its pinned answers."""
    table = query_objections(view.scope)
    rows = []
    for record in table.records():
        objection = view.state.objections.get_objection(str(record["objection"]))
        answers = (f"{answer.agent_name}: {answer.text}" for answer in objection.pinned_answers)
        rows.append({**record, "pinned_answers": "\n".join(answers), "notice": view.notice})
    return format_csv([*table.columns, "pinned_answers", "notice"], rows)
