"""The options of a research request, which the API, the command line and MCP share.

The command line builds its help from this module, so it must stay quick to import.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict, get_args

SecondRoundKind = Literal["gaps", "critique"]
RankMode = Literal["auto", "on", "off"]


@dataclass(frozen=True)
class OptionInfo:
    setting: str
    """The dotted config key that the option overrides."""
    description: str
    placeholder: str | None = None
    value_type: type = str
    choices: tuple[str, ...] = ()


class ResearchOptions(TypedDict, total=False):
    """Overrides for one request. None keeps the configured value."""

    workers: Annotated[
        int | None, OptionInfo("research.workers", "The number of workers, up to 12.", "N", int)
    ]
    rounds: Annotated[
        int | None, OptionInfo("research.rounds", "1, or 2 for a second round.", "N", int)
    ]
    round2: Annotated[
        SecondRoundKind | None,
        OptionInfo(
            "research.round2", "The second round's kind.", choices=get_args(SecondRoundKind)
        ),
    ]
    rank: Annotated[
        RankMode | None,
        OptionInfo("research.rank", "Rank files by relevance.", choices=get_args(RankMode)),
    ]
    searxng_url: Annotated[
        str | None, OptionInfo("research.searxng_url", "Search with this SearXNG instance.", "URL")
    ]
    language: Annotated[str | None, OptionInfo("language", "The language of the answer.", "NAME")]
    planner_model: Annotated[
        str | None, OptionInfo("models.research_planner", "The planner's model.", "SPEC")
    ]
    worker_model: Annotated[
        str | None, OptionInfo("models.research_worker", "The workers' model or pool.", "SPEC")
    ]
    synthesis_model: Annotated[
        str | None,
        OptionInfo("models.research_synthesis", "The model that writes the answer.", "SPEC"),
    ]


RESEARCH_OPTIONS: dict[str, OptionInfo] = {
    name: get_args(annotation)[1] for name, annotation in ResearchOptions.__annotations__.items()
}


def build_research_settings(options: Mapping[str, Any], model: str | None = None) -> dict[str, Any]:
    """Return `options` by dotted config key. `model` is the default of the three model options."""
    if unknown_names := options.keys() - RESEARCH_OPTIONS.keys():
        raise TypeError(f"Unknown research options: {', '.join(sorted(unknown_names))}")
    settings = {}
    for name, option in RESEARCH_OPTIONS.items():
        value = options.get(name)
        if not value and option.setting.startswith("models."):
            value = model
        settings[option.setting] = value
    return settings
