"""The table of providers. A new provider needs an entry and a `Route` class."""

import os
from dataclasses import dataclass

STARTER_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
CLAUDE_ALIASES = {
    "haiku": "claude-haiku-5-5",
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
}
ENDPOINT_KEY_VARIABLE = "SWARMFISH_ENDPOINT_KEY"
_OLLAMA_DEFAULT_PORT = "11434"
_LOOPBACK_BY_WILDCARD_HOST = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


@dataclass(frozen=True)
class Provider:
    """The static description of a provider."""

    route: str
    """Its `Route` class as `module:Class`, imported on first use."""
    url: str = ""
    key_variables: tuple[str, ...] = ()
    """The environment variables that can hold its API key."""
    url_variable: str = ""
    """The environment variable that overrides `url`."""
    default_model: str = ""
    mixed_model: str = ""
    """Its model in `mixed`, if `default_model` would repeat another provider's family."""
    default_context_tokens: int = 128_000
    """The context size that is assumed until the server reports one."""
    searches_web: bool = False
    priced_as: str = ""
    """The provider whose list prices apply, if they are not its own."""
    program: str = ""
    """The executable's name, for a vendor's command-line program."""
    reads_files: bool = False
    """Whether its access to local files cannot be reliably disabled."""
    always_online: bool = False
    """Whether its web access cannot be disabled."""

    @property
    def address(self) -> str:
        """The provider's URL in the current environment, or a description of its program."""
        if not self.url:
            return f"the {self.program} program" if self.program else ""
        address = (os.environ.get(self.url_variable) or self.url).rstrip("/")
        if self.url_variable == "OLLAMA_HOST":
            return _resolve_ollama_host(address)
        return address if "://" in address else f"http://{address}"


def _resolve_ollama_host(value: str) -> str:
    """Return the URL that Ollama's own client would connect to."""
    scheme, separator, rest = value.strip("\"' ").rpartition("://")
    authority, slash, path = rest.partition("/")
    if authority.count(":") > 1 and not authority.startswith("["):
        authority = f"[{authority}]"
    host, colon, port = authority.rpartition(":")
    if not (colon and port.isdigit()):
        host = authority
        port = "" if separator else _OLLAMA_DEFAULT_PORT
    host = _LOOPBACK_BY_WILDCARD_HOST.get(host, host)
    port_suffix = f":{port}" if port else ""
    return f"{scheme or 'http'}://{host}{port_suffix}{slash}{path}"


_OPENAI_ROUTE = "swarmfish_tui.llm.providers.openai:OpenAIRoute"
PROVIDERS = {
    "anthropic": Provider(
        route="swarmfish_tui.llm.providers.anthropic:AnthropicRoute",
        url="https://api.anthropic.com",
        key_variables=("ANTHROPIC_API_KEY",),
        url_variable="ANTHROPIC_BASE_URL",
        default_model=CLAUDE_ALIASES["haiku"],
        default_context_tokens=200_000,
        searches_web=True,
    ),
    "openai": Provider(
        route=_OPENAI_ROUTE,
        url="https://api.openai.com/v1",
        key_variables=("OPENAI_API_KEY",),
        url_variable="OPENAI_BASE_URL",
        default_model="gpt-6-luna",
        searches_web=True,
    ),
    "google": Provider(
        route=_OPENAI_ROUTE,
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        default_model="gemini-3.5-flash-lite",
    ),
    "openrouter": Provider(
        route=_OPENAI_ROUTE,
        url="https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY",),
        default_model="anthropic/claude-haiku-5.5",
        mixed_model="deepseek/deepseek-v4.1-flash",
        searches_web=True,
    ),
    "ollama": Provider(
        route="swarmfish_tui.llm.providers.ollama:OllamaRoute",
        url="http://127.0.0.1:11434",
        url_variable="OLLAMA_HOST",
        default_context_tokens=4_096,
    ),
    "local": Provider(
        route="swarmfish_tui.llm.providers.local.route:LocalRoute",
        default_model=STARTER_MODEL,
        default_context_tokens=8_192,
    ),
    "claude-cli": Provider(
        route="swarmfish_tui.llm.providers.cli_programs:ClaudeCliRoute",
        default_model="haiku",
        priced_as="anthropic",
        program="claude",
    ),
    "codex-cli": Provider(
        route="swarmfish_tui.llm.providers.cli_programs:CodexCliRoute",
        default_model="gpt-6-luna",
        program="codex",
        reads_files=True,
    ),
    "gemini-cli": Provider(
        route="swarmfish_tui.llm.providers.cli_programs:GeminiCliRoute",
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        default_model="gemini-3.5-flash-lite",
        program="gemini",
        reads_files=True,
    ),
    "agy-cli": Provider(
        route="swarmfish_tui.llm.providers.cli_programs:AntigravityCliRoute",
        default_model="gemini-3.8-flash-low",
        program="agy",
        reads_files=True,
        always_online=True,
    ),
}
