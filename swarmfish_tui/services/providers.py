"""The state of each provider on this machine, determined without contacting or running any."""

from dataclasses import dataclass
from typing import Literal

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.llm.gateway import ProviderGateway
from swarmfish_tui.llm.providers.cli_route import find_command
from swarmfish_tui.llm.providers.local import weights
from swarmfish_tui.llm.registry import PROVIDERS
from swarmfish_tui.llm.spec import ModelSpec

ProviderState = Literal["usable", "unusable", "unknown"]


@dataclass(frozen=True)
class ProviderStatus:
    """A provider's state. It is `unknown` for a server whose state only a request can reveal."""

    provider: str
    state: ProviderState
    default_model: str
    web_search: bool
    detail: str
    cli_hint: str = ""


def list_provider_statuses(gateway: ProviderGateway) -> list[ProviderStatus]:
    return [
        _get_status(gateway, ModelSpec(name, provider.default_model))
        for name, provider in PROVIDERS.items()
    ]


def _get_status(gateway: ProviderGateway, spec: ModelSpec) -> ProviderStatus:
    cli_hint = ""
    try:
        state, detail = _check_requirements(gateway, gateway.filter_permitted_members(spec))
    except InputError as error:
        state = "unusable"
        detail = str(error)
        cli_hint = error.cli_hint
    if state == "unknown":
        cli_hint = f"`swarmfish-tui check --model {spec.provider}:ID` tries it."
    return ProviderStatus(
        provider=spec.provider,
        state=state,
        default_model=spec.model,
        web_search=spec.searches_web,
        detail=detail,
        cli_hint=cli_hint,
    )


def _check_requirements(gateway: ProviderGateway, spec: ModelSpec) -> tuple[ProviderState, str]:
    """Return the state and its description. Raise InputError that names a missing requirement."""
    provider = spec.provider_info
    if spec.is_local:
        weights.get_engine_version()
        if weights.get_weights_path(spec).exists():
            return "usable", "The starter model is on this machine."
        raise InputError(
            "Needs a download, once.", cli_hint="Run `swarmfish-tui check --model local --yes`."
        )
    if provider.program:
        if find_command(provider):
            return "usable", f"`{provider.program}` is on PATH; its login is not tested."
        raise InputError(f"Needs `{provider.program}` on PATH, signed in.")
    if gateway.keys.get_key(spec):
        return "usable", f"Has a key, for {spec.address}."
    if provider.key_variables and spec.address == provider.url:
        raise InputError(f"Needs an API key ({' or '.join(provider.key_variables)}).")
    return "unknown", f"Needs a server at {spec.address}."
