"""The environment of hook commands, the shell tool and vendors' programs."""

import os
import re
from collections.abc import Collection

from swarmfish_tui.llm.registry import PROVIDERS

_EXTRA_KEY_VARIABLES = frozenset({"ANTHROPIC_AUTH_TOKEN", "CODEX_API_KEY"})
_CREDENTIAL_PATTERN = re.compile(
    r"(ANTHROPIC|CLAUDE|CODEX|OLLAMA|OPENAI|OPENROUTER|GEMINI|GOOGLE|SWARMFISH)_.*(KEY|TOKEN)"
)


def build_child_environment(
    *,
    allowed_keys: Collection[str] = (),
    allowed_prefixes: tuple[str, ...] = (),
    removed_prefixes: tuple[str, ...] = (),
) -> dict[str, str]:
    """Return the environment without API keys and other credentials of model providers.

    An API key variable, including one of a plugin's provider, stays only if it is in
    `allowed_keys`. Any other credential stays only if it starts with one of `allowed_prefixes`.
    Every variable that starts with one of `removed_prefixes` is removed.
    """
    key_variables = _EXTRA_KEY_VARIABLES.union(
        *(provider.key_variables for provider in PROVIDERS.values())
    )

    def is_allowed(name: str) -> bool:
        if name.startswith(removed_prefixes):
            return False
        if name in key_variables:
            return name in allowed_keys
        return name.startswith(allowed_prefixes) or not _CREDENTIAL_PATTERN.match(name)

    return {name: value for name, value in os.environ.items() if is_allowed(name)}
