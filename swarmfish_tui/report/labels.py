"""The report's fixed text, such as headings, in each bundled language."""

import re
from dataclasses import dataclass
from functools import cache

from swarmfish_tui.config.paths import TEMPLATES_DIRECTORY
from swarmfish_tui.config.yaml_files import read_yaml

_PLACEHOLDER_PATTERN = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class ReportLabels:
    """Plain text by key. A text may contain `{name}` placeholders."""

    texts: dict[str, str]

    def format_text(self, key: str, **values: object) -> str:
        return _PLACEHOLDER_PATTERN.sub(lambda match: str(values[match[1]]), self.texts[key])


def load_english_labels() -> ReportLabels:
    return ReportLabels(_read_bundled_texts()["English"])


def find_bundled_labels(language: str) -> ReportLabels | None:
    """Return the labels of the bundled language whose name occurs in `language`, if any."""
    for name, texts in _read_bundled_texts().items():
        if name.lower() in language.lower():
            return ReportLabels(texts)
    return None


def find_placeholders(text: str) -> set[str]:
    return set(_PLACEHOLDER_PATTERN.findall(text))


@cache
def _read_bundled_texts() -> dict[str, dict[str, str]]:
    return read_yaml(TEMPLATES_DIRECTORY / "report-labels.yaml")
