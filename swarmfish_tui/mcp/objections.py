"""A simulation's objections as JSON results. Only a request by id returns past comments."""

from typing import Any

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.util.text import truncate_text

# Clients truncate results at about 25,000 tokens.
_MAX_OBJECTIONS = 80
_MAX_SUMMARIZED_OBJECTIONS = 40
_MAX_ACTION_IDS = 10
_MAX_EVIDENCE_ITEMS = 30
_MAX_EVIDENCE_LENGTH = 1_000
_SUMMARY_FIELDS = {"id", "rank", "text", "severity", "origin"}


def describe_objection_list(simulation: Simulation) -> dict[str, Any]:
    objection_list = simulation.objections.read()
    objections = objection_list.objections
    return {
        "sim_id": simulation.id,
        "objections": [_describe_record(simulation, item) for item in objections[:_MAX_OBJECTIONS]],
        "objections_left_out": max(0, len(objections) - _MAX_OBJECTIONS),
        "welcomed": [point.to_json() for point in objection_list.welcomed],
    }


def describe_objection(simulation: Simulation, objection_id: str) -> dict[str, Any]:
    """Return one objection with its past comments and the public posts that raise it."""
    service = simulation.objections
    objection = service.read().get_objection(objection_id)
    comments = service.read_history(objection.id)
    posts = [action for action in service.compute_uptake(objection.id).actions if action.is_post]
    return {
        "sim_id": simulation.id,
        "objection": _describe_record(simulation, objection),
        "history": [
            {**comment.to_json(), "text": truncate_text(comment.text, _MAX_EVIDENCE_LENGTH)}
            for comment in comments[:_MAX_EVIDENCE_ITEMS]
        ],
        "posts": [
            {
                **post.model_dump(include={"id", "round", "agent_name"}),
                "text": truncate_text(post.content, _MAX_EVIDENCE_LENGTH),
            }
            for post in posts[:_MAX_EVIDENCE_ITEMS]
        ],
    }


def summarize_objections(simulation: Simulation) -> list[dict[str, Any]]:
    """Return the leading open objections in brief. They are provisional while they stream."""
    objections = simulation.world.objections.open_objections[:_MAX_SUMMARIZED_OBJECTIONS]
    return [objection.model_dump(mode="json", include=_SUMMARY_FIELDS) for objection in objections]


def _describe_record(simulation: Simulation, objection: Objection) -> dict[str, Any]:
    return {
        **objection.model_dump(mode="json"),
        "action_ids": objection.action_ids[:_MAX_ACTION_IDS],
        "action_count": len(objection.action_ids),
        "agent_count": simulation.objections.compute_uptake(objection.id).agent_count,
        "history_count": len(objection.history_ids),
    }
