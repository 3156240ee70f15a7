"""A description of the environment and the models for a bug report, without secrets."""

import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from swarmfish_tui.config.paths import get_log_path
from swarmfish_tui.util.text import strip_controls

_PACKAGES = ("swarmfish-tui", "anthropic", "openai", "xllamacpp", "textual")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_URL_QUERY = re.compile(r"(://[^\s?]*)\?\S*")


@dataclass
class Diagnosis:
    provider: str
    model: str
    address: str
    error: str = ""
    was_called: bool = False
    context_tokens: int | None = None
    first_token_seconds: float | None = None
    adaptations: list[str] = field(default_factory=list)
    """The request features that the route dropped or changed for this server."""

    def format_result(self) -> str:
        if self.error:
            return f"failed: {self.error}"
        if not self.was_called:
            return "not made"
        if self.first_token_seconds is None:
            return "passed"
        return f"passed, first token after {self.first_token_seconds:.2f} s"

    def format_lines(self) -> list[str]:
        context = f"{self.context_tokens:,} tokens" if self.context_tokens else "unknown"
        adaptations = "; ".join(self.adaptations) or ("none" if self.was_called else "unknown")
        return [
            f"Model: {self.model}",
            f"  Provider: {self.provider}",
            f"  Address: {self.address}",
            f"  Context: {context}",
            f"  Test call: {self.format_result()}",
            f"  Adaptations: {adaptations}",
        ]


def redact_secrets(text: str, key: str = "") -> str:
    """Remove `key`, the credentials and query of any URL, and the home directory from `text`."""
    if key:
        text = text.replace(key, "[key]")
    text = _URL_QUERY.sub(r"\1", _URL_CREDENTIALS.sub("", text))
    with suppress(RuntimeError):  # There may be no home directory.
        if (home := Path.home()).name:
            text = text.replace(str(home), "~")
    return strip_controls(text)


def format_bug_report(diagnoses: Iterable[Diagnosis]) -> str:
    """Return the versions, the platform, `diagnoses` and the debug log's path."""
    versions = []
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    return "\n".join(
        [
            f"Versions: {', '.join(versions)}",
            f"Platform: Python {platform.python_version()}, {platform.platform()}",
            *(line for diagnosis in diagnoses for line in diagnosis.format_lines()),
            f"Debug log: {redact_secrets(str(get_log_path()))}",
        ]
    )
