"""The team file format: YAML, or Markdown with front matter."""

from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, Literal, Self

from frontmatter.default_handlers import YAMLHandler
from pydantic import Field, model_validator

from swarmfish_tui.config.paths import TEMPLATES_DIRECTORY
from swarmfish_tui.config.user_files import decode_text, read_user_file
from swarmfish_tui.config.yaml_files import parse_mapping, read_yaml, validate_model
from swarmfish_tui.domain.errors import InputError, InvalidFile
from swarmfish_tui.domain.limits import MAX_YAML_BYTES
from swarmfish_tui.domain.record import StrictModel
from swarmfish_tui.domain.resume_keys import register_stored_name
from swarmfish_tui.util.paths import is_inside_directory
from swarmfish_tui.util.text import strip_controls

TeamDuty = Literal["planner", "writer", "reviewer", "editor"]
DEFAULT_TEAM_PATH = TEMPLATES_DIRECTORY / "teams" / "report.yaml"


@register_stored_name("Member")
class TeamMember(StrictModel):
    description: str = ""
    prompt: str = Field(min_length=1)
    model: str | None = None
    tools: list[str] = []
    delegates_to: list[str] = []
    max_turns: int = Field(default=4, ge=0, le=30)


@register_stored_name("McpServer")
class McpServerSettings(StrictModel):
    command: str = ""
    args: list[str] = []
    url: str = ""

    @model_validator(mode="after")
    def _validate_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("set exactly one of command and url")
        return self


@register_stored_name("Team")
class TeamDefinition(StrictModel):
    agents: dict[str, TeamMember] = Field(min_length=1)
    lead: str = ""
    duties: dict[TeamDuty, str] = {}
    mcp_servers: dict[str, McpServerSettings] = {}

    @model_validator(mode="after")
    def _validate_member_references(self) -> Self:
        self.lead = self.lead or next(iter(self.agents))
        delegates_by_name = {name: member.delegates_to for name, member in self.agents.items()}
        delegate_names = (name for names in delegates_by_name.values() for name in names)
        for name in (self.lead, *self.duties.values(), *delegate_names):
            if name not in self.agents:
                raise ValueError(f"there is no agent {name}; the team has {', '.join(self.agents)}")
        try:
            TopologicalSorter(delegates_by_name).prepare()
        except CycleError as error:
            cycle = " -> ".join(reversed(error.args[1]))
            raise ValueError(f"delegates_to forms a cycle: {cycle}") from None
        return self

    def get_member_name(self, duty: TeamDuty) -> str:
        """Return the member that has `duty`, which by default is the lead."""
        return self.duties.get(duty, self.lead)


def load_team(path: Path) -> TeamDefinition:
    """Load a YAML team file, or a Markdown file as a team of one."""
    if path.suffix.lower() == ".md":
        data: dict[str, Any] = {"agents": {path.stem: _read_member(path)}}
    else:
        data = read_yaml(path)
        agents = data.get("agents")
        if isinstance(agents, dict):
            for name, member in agents.items():
                if isinstance(member, str):
                    agents[name] = _read_member(_resolve_member_path(path, name, member))
    return validate_model(TeamDefinition, data, str(path))


def _resolve_member_path(team_path: Path, name: str, relative_path: str) -> Path:
    path = (team_path.parent / relative_path).resolve()
    if path.suffix.lower() != ".md" or not is_inside_directory(path, team_path.parent):
        problem = f"must be a .md file in the team file's directory, not {relative_path}"
        raise InvalidFile(str(team_path), [(f"agents.{name}", problem)])
    return path


def _read_member(path: Path) -> dict[str, Any]:
    text = strip_controls(decode_text(read_user_file(path, MAX_YAML_BYTES), str(path))).lstrip()
    # Only its splitter is used, because `parse_mapping` bounds the size of the YAML.
    handler = YAMLHandler()
    if not handler.detect(text):
        if text.startswith("---"):
            raise InputError(f"{path}: the front matter must start with a line of only ---")
        return {"prompt": text}
    try:
        front_matter, body = handler.split(text)
    except ValueError:
        raise InputError(f"{path}: the front matter has no closing ---") from None
    return {**parse_mapping(front_matter, str(path)), "prompt": body}
