"""The state that the planner, the workers and the synthesis of one research run share."""

import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from swarmfish_tui.config.models import ResearchSettings
from swarmfish_tui.domain.events import Notice, Progress
from swarmfish_tui.domain.research import WorkerReport
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.llm.prompts import Prompt

_DATA_TAG_START = re.compile(r"<(?=\s*/?\s*(source|report|tool_results)\b)", re.IGNORECASE)


def escape_data_tags(text: str) -> str:
    """Escape the tags that mark source text as data, so that `text` cannot close them."""
    return _DATA_TAG_START.sub("‹", text)


@dataclass
class ResearchContext:
    """One research run's question and client, and the reports and notes that it has so far."""

    llm: LlmClient
    directory: Path
    question: str
    language: str = ""
    is_for_brief: bool = False
    """Whether the answer will seed a simulation."""
    reports: list[WorkerReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def settings(self) -> ResearchSettings:
        return self.llm.config.research

    def render_prompt(self, template_name: str, /, **values: Any) -> Prompt:
        """Render `research/<template_name>.md`, adding `question`, `today` and `inert`."""
        defaults = {"question": self.question, "today": date.today(), "inert": escape_data_tags}
        return self.llm.templates.render_prompt(f"research/{template_name}.md", **defaults | values)

    def emit_progress(self, label: str, done: int = 0, total: int = 0) -> None:
        self.llm.emit(Progress("research", label, done=done, total=total))

    def add_note(self, text: str) -> None:
        """Emit a warning, and keep it for the result."""
        self.notes.append(text)
        self.llm.emit(Notice(text, "warning"))
