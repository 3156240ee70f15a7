"""Resolving the model of each role."""

from swarmfish_tui.config.layers import LayeredConfig
from swarmfish_tui.config.models import ROLES, Config, Role
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.llm.spec import ApiKeyStore, ModelSpec, parse_spec


def find_source_role(role: Role, config: Config, keys: ApiKeyStore) -> Role | None:
    """Return the configured role whose model `role` uses, or None for its default.

    `objections` follows `report`, so a simulation stored without that role keeps its provider.
    Any role follows `simulation`, unless that is from Anthropic, which has a default for each.
    """
    if role in config.models:
        return role
    if role == "objections" and "report" in config.models:
        return "report"
    fallback = config.models.get("simulation")
    if fallback and parse_spec(fallback, keys).provider != "anthropic":
        return "simulation"
    return None


def fill_role_models(config: Config, keys: ApiKeyStore) -> Config:
    """Return a copy of `config` that names a model for every role.

    An unset role uses the model of the role that `find_source_role` returns, or else its default.
    """
    models = {}
    for role in ROLES:
        source_role = find_source_role(role, config, keys)
        models[role] = config.models[source_role] if source_role else keys.get_default_model(role)
    return config.model_copy(update={"models": models})


def resolve_role_specs(settings: LayeredConfig, keys: ApiKeyStore) -> dict[Role, ModelSpec]:
    """Return each role's spec, which may be a pool. An error names the layer that set it."""
    for role in ROLES:
        if layer := settings.find_origin(f"models.{role}"):
            try:
                parse_spec(settings.config.models[role], keys)
            except InputError as error:
                raise InputError(
                    f"{layer.source}: models.{role}: {error}", cli_hint=error.cli_hint
                ) from error
    models = fill_role_models(settings.config, keys).models
    return {role: parse_spec(text, keys) for role, text in models.items()}


def pin_role_models(specs: dict[Role, ModelSpec]) -> dict[str, str]:
    """Return each spec with its address, so that it no longer depends on the environment."""
    return {role: str(spec.to_absolute()) for role, spec in specs.items()}
