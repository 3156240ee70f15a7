"""The approval requests that untrusted config layers give rise to.

An approval is stored under its exact text, so rewording a request revokes it.
"""

from collections.abc import Iterable

from swarmfish_tui.analysis.semantic_search import EMBEDDING_MODEL
from swarmfish_tui.config.approvals import ApprovalRequest, require_approval
from swarmfish_tui.config.layers import LayeredConfig
from swarmfish_tui.config.models import ROLES, Config, Role
from swarmfish_tui.config.paths import get_cache_directory
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.metadata import SimulationMetadata
from swarmfish_tui.domain.spend import TokenUsage
from swarmfish_tui.llm.pricing import compute_cost
from swarmfish_tui.llm.providers.local.weights import get_weights_path
from swarmfish_tui.llm.spec import ApiKeyStore, ModelSpec, parse_spec
from swarmfish_tui.runtime.roles import fill_role_models, find_source_role, resolve_role_specs
from swarmfish_tui.runtime.stored_config import get_approval_source

_PERMISSION_VERBS = {"read": "read", "write": "write to", "commands": "run"}
_CAP_REQUEST_TEMPLATES = {
    "max_cost": "raise the cost cap to ${:g}",
    "max_unpriced_tokens": "raise the token cap to {}",
}


def build_model_request(source: str, spec: ModelSpec) -> ApprovalRequest:
    if spec.is_local:
        return ApprovalRequest(source, f"load the model {spec.model}, downloading it if need be")
    if spec.provider_info.program:
        return ApprovalRequest(
            source, f"run {spec.address}, and send your text through it to {spec.model}"
        )
    return ApprovalRequest(source, f"send your text to {spec.model} at {spec.address}")


def _list_trusted_specs(settings: LayeredConfig, keys: ApiKeyStore) -> set[ModelSpec]:
    spec_texts = set(fill_role_models(settings.trusted_config, keys).models.values())
    return {member for text in spec_texts for member in parse_spec(text, keys).members}


def _is_covered(spec: ModelSpec, trusted_specs: set[ModelSpec]) -> bool:
    """Return whether using `spec` sends text to no new address and downloads nothing."""
    if spec.is_local:
        return spec in trusted_specs or _is_cached(spec)
    return any(spec.address == other.address for other in trusted_specs)


def require_offered_model(model: str, settings: LayeredConfig, keys: ApiKeyStore) -> None:
    """Raise `InputError` unless a server's caller may use `model`.

    A caller may use a configured model, or a priced one at the same address, so that the cost cap
    always applies.
    """
    trusted_specs = {
        member for spec in resolve_role_specs(settings, keys).values() for member in spec.members
    }
    for spec in parse_spec(model, keys).members:
        is_priced = not spec.is_local and compute_cost(spec, TokenUsage()) is not None
        if spec not in trusted_specs and not (is_priced and _is_covered(spec, trusted_specs)):
            model_names = ", ".join(sorted(map(str, trusted_specs)))
            raise InputError(
                f"This server does not offer {spec}. Use one of its models ({model_names}), or one "
                "of known price from the same provider."
            )


def list_automation_requests(settings: LayeredConfig) -> list[ApprovalRequest]:
    """Return a request for each hook command and team permission of untrusted layers."""
    requests = []
    for layer in settings.layers:
        if layer.is_trusted:
            continue
        for hook in layer.get_value("hooks") or ():
            requests.append(
                ApprovalRequest(layer.source, f"run `{hook['command']}` at {hook['on']}")
            )
        for key, verb in _PERMISSION_VERBS.items():
            for pattern in layer.get_value(f"permissions.{key}") or ():
                requests.append(ApprovalRequest(layer.source, f"let teams {verb} `{pattern}`"))
    return requests


def list_semantic_search_requests(settings: LayeredConfig) -> list[ApprovalRequest]:
    layer = settings.find_origin("search_by_meaning")
    if (
        not layer
        or not settings.config.search_by_meaning
        or settings.trusted_config.search_by_meaning
    ):
        return []
    return [ApprovalRequest(layer.source, f"download {EMBEDDING_MODEL}, to search by meaning")]


def is_semantic_search_enabled(settings: LayeredConfig) -> bool:
    """Return the setting `search_by_meaning`. Raise `ApprovalNeeded` if it is unapproved."""
    require_approval(list_semantic_search_requests(settings))
    return settings.config.search_by_meaning


def list_web_search_requests(settings: LayeredConfig) -> list[ApprovalRequest]:
    layer = settings.find_origin("research.searxng_url")
    url = settings.config.research.searxng_url
    if layer is None or url == settings.trusted_config.research.searxng_url:
        return []
    return [
        ApprovalRequest(layer.source, f"send your research queries to the search engine at {url}")
    ]


def list_model_requests(
    settings: LayeredConfig, keys: ApiKeyStore, roles: tuple[Role, ...] = ROLES
) -> list[ApprovalRequest]:
    """Return a request for each new model of `roles`, and each raised cap, in untrusted layers."""
    specs = resolve_role_specs(settings, keys)
    trusted_specs = _list_trusted_specs(settings, keys)
    requests = []
    for role in roles:
        source_role = find_source_role(role, settings.config, keys) or "simulation"
        layer = settings.find_origin(f"models.{source_role}")
        if layer and not layer.is_trusted:
            requests += [
                build_model_request(layer.source, member)
                for member in specs[role].members
                if not _is_covered(member, trusted_specs)
            ]
    for cap, template in _CAP_REQUEST_TEMPLATES.items():
        layer = settings.find_origin(f"limits.{cap}")
        value = getattr(settings.config.limits, cap)
        if layer and not layer.is_trusted and value > getattr(settings.trusted_config.limits, cap):
            requests.append(ApprovalRequest(layer.source, template.format(value)))
    return requests


def list_run_requests(settings: LayeredConfig, keys: ApiKeyStore) -> list[ApprovalRequest]:
    """Return the requests that running a simulation with `settings` depends on."""
    return list_model_requests(settings, keys) + list_automation_requests(settings)


def _is_cached(spec: ModelSpec) -> bool:
    """Return whether the weights are in the user's cache, as opposed to a project's files."""
    path = get_weights_path(spec)
    return path.exists() and get_cache_directory() in path.parents


def approve_stored_models(meta: SimulationMetadata, specs: Iterable[ModelSpec]) -> None:
    """Approve the models that the user chose, which are untrusted once read back from `meta`."""
    for spec in {member for pool in specs for member in pool.members}:
        build_model_request(get_approval_source(meta), spec.to_absolute()).approve()


def approve_stored_settings(
    meta: SimulationMetadata, config: Config, specs: Iterable[ModelSpec]
) -> None:
    """Approve the models and the caps that are stored in `meta`."""
    approve_stored_models(meta, specs)
    source = get_approval_source(meta)
    for cap, template in _CAP_REQUEST_TEMPLATES.items():
        if cap in meta.scenario.overrides.get("limits", {}):
            ApprovalRequest(source, template.format(getattr(config.limits, cap))).approve()
