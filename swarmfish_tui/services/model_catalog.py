"""The providers and models from which a user chooses."""

from dataclasses import dataclass, replace

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.llm.gateway import ProviderGateway
from swarmfish_tui.llm.registry import CLAUDE_ALIASES, PROVIDERS
from swarmfish_tui.llm.spec import parse_spec
from swarmfish_tui.services.providers import ProviderState, ProviderStatus, list_provider_statuses

_PLACEHOLDER_MODEL = "ID"


@dataclass(frozen=True)
class ProviderChoice:
    label: str
    provider: str
    state: ProviderState
    detail: str
    models: tuple[str, ...] = ()
    """The model IDs known without a request. The first is the default."""
    takes_key: bool = False
    takes_address: bool = False
    default_address: str = ""

    def build_spec(self, model: str, address: str = "") -> str:
        """Return the spec of `model` at `address`. Raise InputError if either is invalid."""
        if self.takes_address and not address:
            raise InputError("Give the server's address.")
        if not model:
            raise InputError("Give a model ID.")
        # Either would be parsed as another destination, and `model` can come from a server.
        if "," in model + address or "@http" in model:
            raise InputError("A model ID may not contain a URL, and neither field a comma.")
        suffix = ""
        if self.takes_address and address != self.default_address:
            suffix = f"@{self._normalize_address(address)}"
        return str(parse_spec(f"{self.provider}:{model}{suffix}"))

    def build_server_spec(self, address: str = "") -> str:
        """Return a spec that identifies only the server, as `Workspace.use_key` needs."""
        return self.build_spec(_PLACEHOLDER_MODEL, address)

    def _normalize_address(self, address: str) -> str:
        url = (address if "://" in address else f"http://{address}").rstrip("/")
        if not url.startswith(("http://", "https://")):
            raise InputError("The address must start with http:// or https://.")
        has_path = "/" in url.partition("://")[2]
        return f"{url}/v1" if self.provider == "openai" and not has_path else url


_COMPATIBLE_SERVER = ProviderChoice(
    label="OpenAI-compatible",
    provider="openai",
    state="unknown",
    detail="Needs the address of vLLM, llama-server, LM Studio or a similar server.",
    takes_key=True,
    takes_address=True,
)


class ModelCatalog:
    def __init__(self, gateway: ProviderGateway) -> None:
        self._gateway = gateway

    def list_providers(self) -> list[ProviderChoice]:
        """Return every provider with its state. None is contacted."""
        choices = [_build_choice(status) for status in list_provider_statuses(self._gateway)]
        index = [choice.provider for choice in choices].index("ollama")
        choices.insert(index + 1, _COMPATIBLE_SERVER)
        return choices

    async def list_models(self, choice: ProviderChoice, address: str = "") -> list[str]:
        """Request the model IDs of the server at `address`. Raise ModelUnusable on failure."""
        spec = parse_spec(choice.build_server_spec(address))
        return await self._gateway.list_models(replace(spec, model=""))


def _build_choice(status: ProviderStatus) -> ProviderChoice:
    name = status.provider
    provider = PROVIDERS[name]
    models = [provider.default_model]
    if name == "anthropic":
        models += CLAUDE_ALIASES.values()
    takes_address = bool(provider.url) and not provider.key_variables
    return ProviderChoice(
        label=name,
        provider=name,
        state=status.state,
        detail=status.detail,
        models=tuple(dict.fromkeys(filter(None, models))),
        takes_key=bool(provider.url),
        takes_address=takes_address,
        default_address=provider.address if takes_address else "",
    )
