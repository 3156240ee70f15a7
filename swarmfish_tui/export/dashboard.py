"""A run as one self-contained HTML file."""

import base64
import hashlib
from functools import partial
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from swarmfish_tui.analysis.count_queries import query_sentiment
from swarmfish_tui.analysis.scope import QueryScope
from swarmfish_tui.config.models import Config
from swarmfish_tui.config.paths import TEMPLATES_DIRECTORY
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.stance import get_side
from swarmfish_tui.export.markdown_tree import ExportedReport
from swarmfish_tui.export.svg.chart import SvgStanceChart
from swarmfish_tui.export.svg.graph import SvgEntityGraph
from swarmfish_tui.export.view import ExportView, format_display_stance
from swarmfish_tui.forecast.injections import USER_POST_LABEL, is_user_post

_DASHBOARD_DIRECTORY = TEMPLATES_DIRECTORY / "dashboard"
_SCRIPT_NAMES = ("shared.js", "graph.js", "threads.js", "page.js")
_TAB_TITLES = {"simulation": "Threads", "chat": "Interviews"}
_DESKTOP_CHART_WIDTH = 960
_PHONE_CHART_WIDTH = 360


def render_dashboard(view: ExportView, config: Config, report: ExportedReport) -> str:
    """Return the HTML. The data of a disabled tab is omitted from it."""
    scope = view.scope
    tabs = _select_tabs(view, config)
    data: dict[str, Any] = {"rounds": _serialize_rounds(scope)}
    graph = None
    if "graph" in tabs:
        data |= {"entities": _serialize_entities(view), "facts": _serialize_facts(view)}
        graph = SvgEntityGraph(view, config, include_expired=True)
    if "simulation" in tabs:
        data |= {"posts": _serialize_posts(scope), "names": scope.names}
    script = "\n".join((_DASHBOARD_DIRECTORY / name).read_text("utf-8") for name in _SCRIPT_NAMES)
    template = _create_environment().get_template("page.html")
    return template.render(
        **view.build_overview(),
        view=view,
        state=view.state,
        scope=scope,
        theme=config.dashboard.theme,
        tabs={tab: _TAB_TITLES.get(tab, tab.capitalize()) for tab in tabs},
        graph=graph,
        chart=SvgStanceChart(scope, _DESKTOP_CHART_WIDTH),
        phone_chart=SvgStanceChart(scope, _PHONE_CHART_WIDTH),
        round_rows=query_sentiment(scope).records(),
        format_sparkline=partial(_format_sparkline, scope),
        report=report,
        post_ids={post["id"] for post in data.get("posts", ())},
        data=data,
        styles=Markup((_DASHBOARD_DIRECTORY / "page.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _select_tabs(view: ExportView, config: Config) -> list[str]:
    """Return the configured tabs. The chat tab is present exactly if interviews are included."""
    tabs: list[str] = list(dict.fromkeys([*config.dashboard.include_tabs, "chat"]))
    if view.private_messages is None:
        tabs.remove("chat")
    if not tabs:
        raise InputError(
            "dashboard.include_tabs has no tab to show. Its chat tab is private.",
            cli_hint="It needs --include-private.",
        )
    return tabs


def _create_environment() -> ImmutableSandboxedEnvironment:
    """Load only bundled templates: an override could put a script in a file that is shared."""
    environment = ImmutableSandboxedEnvironment(
        loader=FileSystemLoader(_DASHBOARD_DIRECTORY),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(format_stance=format_display_stance, get_side=get_side)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def _format_sparkline(scope: QueryScope, agent_id: str) -> str:
    """Return the agent's stances as the `points` of an SVG polyline."""
    history = enumerate(scope.history.values())
    return " ".join(f"{index},{-stances[agent_id]:.2f}" for index, stances in history)


def _serialize_stance(stance: float) -> tuple[str, str]:
    return format_display_stance(stance, 1), get_side(stance)


def _serialize_rounds(scope: QueryScope) -> list[dict[str, Any]]:
    return [
        {
            "round": round_record.round,
            "headline": scope.get_headline(round_record.round),
            "events": [f"Hypothetical event: {event.event}" for event in round_record.events],
        }
        for round_record in scope.rounds
    ]


def _serialize_entities(view: ExportView) -> list[dict[str, Any]]:
    agent_ids = {persona.entity_id: agent_id for agent_id, persona in view.state.personas.items()}
    entities = []
    for entity in view.entities.values():
        agent_id = agent_ids.get(entity.id)
        history = None
        if agent_id:
            history = [_serialize_stance(row[agent_id]) for row in view.scope.history.values()]
        entities.append(
            {
                "id": entity.id,
                "name": entity.name,
                "type": "proposition" if entity.origin == "proposition" else entity.type,
                "description": entity.description,
                "agent": agent_id,
                "stances": history,
            }
        )
    return entities


def _serialize_facts(view: ExportView) -> list[dict[str, Any]]:
    return [
        {
            "id": fact.id,
            "source": fact.source,
            "target": fact.target,
            "type": fact.type,
            "text": fact.text,
            "since": fact.since,
            "until": fact.until,
            "evidence": fact.evidence,
        }
        for fact in view.facts
    ]


def _serialize_posts(scope: QueryScope) -> list[dict[str, Any]]:
    """Return the actions. `parent` is set only to an earlier post, so threads have no cycle."""
    posts = []
    earlier_post_ids: set[str] = set()
    for action in scope.actions:
        if not action.action:
            continue
        stance = action.stated_stance
        has_parent = action.kind != "dm" and action.parent_id in earlier_post_ids
        post = {
            "id": action.id,
            "round": action.round,
            "agent": action.agent_id,
            "kind": action.kind,
            "text": action.content,
        }
        optional_fields = {
            "parent": action.parent_id if has_parent else None,
            "to": scope.get_addressee_id(action),
            "stance": None if stance is None else _serialize_stance(stance),
            "thinking": action.thinking,
            "userLabel": USER_POST_LABEL if is_user_post(action) else None,
        }
        posts.append(post | {key: value for key, value in optional_fields.items() if value})
        if action.is_post:
            earlier_post_ids.add(action.id)
    return posts
