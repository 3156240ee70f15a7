"""The actions that the config's platforms allow."""

from collections import Counter
from dataclasses import dataclass

from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.actions import ActionKind

PASS_ACTION = "pass"
"""The `do` value of an agent that does not act in a round."""


@dataclass(frozen=True, kw_only=True)
class ActionOption:
    """One action type on one platform. `round-prompt.md` reads these fields through `move`."""

    name: str
    """The name in prompts: the type, prefixed by the platform if several have that type."""
    platform: str
    type: str
    kind: ActionKind
    description: str
    weight: float


def build_action_options(config: Config) -> dict[str, ActionOption]:
    """Return the options by lower-case name."""
    type_counts = Counter(
        action.type.lower() for platform in config.platforms for action in platform.actions
    )
    options = {}
    for platform in config.platforms:
        for action in platform.actions:
            is_unique = type_counts[action.type.lower()] == 1
            name = action.type if is_unique else f"{platform.name}.{action.type}"
            options[name.lower()] = ActionOption(
                name=name,
                platform=platform.name,
                type=action.type,
                kind=action.effective_kind,
                description=action.description,
                weight=action.weight,
            )
    return options
