"""Model specs: the provider, model id and address that a user's model name stands for."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import override

from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.errors import InputError, ModelUnusableError
from swarmfish_tui.llm.registry import CLAUDE_ALIASES, ENDPOINT_KEY_VARIABLE, PROVIDERS, Provider
from swarmfish_tui.util.text import is_plain_url

_HAIKU_ROLES = (
    "entity_extraction",
    "simulation",
    "round_summary",
    "memory_update",
    "graph_search",
    "research_worker",
)
_PARAMETER_COUNT_PATTERN = re.compile(
    r"(?<![a-z\d.])(\d+(?:\.\d+)?(?=b)|\d{3}(?:\.\d+)?(?=m))([bm])(?![a-z])"
)
_PARAMETER_COUNT_UNITS = {"m": 1e6, "b": 1e9}
_SPEC_FORMS = (
    "haiku, sonnet, opus, anthropic:ID, openai:ID, openai:ID@URL, ollama:ID, openrouter:ID, "
    "google:ID, local, local:HUB_REPO, local:FILE.gguf, claude-cli, codex-cli, gemini-cli, "
    "agy-cli, auto, mixed, or a comma list"
)
_FAMILY_PATTERN = re.compile("claude|gemini|gemma|gpt|deepseek|llama|qwen|mistral|smollm")
# The model id becomes an argument of a program, so it must not look like a flag.
_PROGRAM_MODEL_PATTERN = re.compile(r"\w[\w .:/()\[\]-]*")
_MAX_POOL_SIZE = 64


@dataclass(frozen=True)
class ModelSpec:
    """One model at one provider. `url` overrides the provider's address."""

    provider: str
    model: str
    url: str = ""

    @override
    def __str__(self) -> str:
        url_suffix = f"@{self.url}" if self.url else ""
        return f"{self.provider}:{self.model}{url_suffix}"

    @property
    def members(self) -> tuple[ModelSpec, ...]:
        """The models that share its calls: only itself, unless it is a pool."""
        return (self,)

    @property
    def provider_info(self) -> Provider:
        return PROVIDERS[self.provider]

    @property
    def name(self) -> str:
        """The name for display and for the journal."""
        if self.provider_info.program:
            return str(self)
        return Path(self.model).name.removesuffix(".gguf") if self.is_local else self.model

    @property
    def is_local(self) -> bool:
        return self.provider == "local"

    @property
    def parameter_count(self) -> float | None:
        """The model's size, if its name states one."""
        return parse_parameter_count(self.name)

    @property
    def is_free(self) -> bool:
        return self.is_local or (self.provider == "ollama" and not self.model.endswith("cloud"))

    @property
    def address(self) -> str:
        """The destination of its prompts."""
        return self.url or self.provider_info.address

    @property
    def searches_web(self) -> bool:
        """Whether it has web search. A server that only shares a provider's protocol has none."""
        is_claude = self.provider == "anthropic" and self.model.startswith("claude")
        is_official = self.address == self.provider_info.url
        return self.provider_info.searches_web and (is_claude or is_official)

    def filter_members(self, predicate: Callable[[ModelSpec], bool]) -> ModelSpec | None:
        """Return the spec of the members that satisfy `predicate`, or None if none does."""
        members = list(filter(predicate, self.members))
        return create_pool(members) if members else None

    def to_absolute(self) -> ModelSpec:
        """Return an equivalent spec that depends on neither the environment nor the directory."""
        if self.is_local:
            if self.model.endswith(".gguf") and (path := Path(self.model).expanduser()).exists():
                return replace(self, model=str(path.resolve()))
            return self
        default_url = self.provider_info.url
        if not default_url or (self.address == default_url and not self.url):
            return self
        return parse_spec(f"{self.provider}:{self.model}@{self.address}")


@dataclass(frozen=True)
class ModelPool(ModelSpec):
    """Models that share a role's calls. Inherited attributes describe the first member."""

    other_members: tuple[ModelSpec, ...] = ()

    @override
    def __str__(self) -> str:
        return ",".join(map(str, self.members))

    @property
    @override
    def members(self) -> tuple[ModelSpec, ...]:
        return (ModelSpec(self.provider, self.model, self.url), *self.other_members)

    @property
    @override
    def name(self) -> str:
        return " + ".join(dict.fromkeys(member.name for member in self.members))

    @property
    @override
    def is_free(self) -> bool:
        return all(member.is_free for member in self.members)

    @override
    def to_absolute(self) -> ModelSpec:
        return create_pool(member.to_absolute() for member in self.members)


def parse_parameter_count(text: str) -> float | None:
    """Return the largest parameter count in `text`, such as 3.2B or 135M, or None."""
    matches = _PARAMETER_COUNT_PATTERN.findall(text.lower())
    counts = (float(digits) * _PARAMETER_COUNT_UNITS[unit] for digits, unit in matches)
    return max(counts, default=None)


def create_pool(specs: Iterable[ModelSpec]) -> ModelSpec:
    """Return a pool of the distinct members of `specs`, or the member if there is only one."""
    members = tuple(dict.fromkeys(member for spec in specs for member in spec.members))
    if len(members) > _MAX_POOL_SIZE:
        raise InputError(f"A pool holds at most {_MAX_POOL_SIZE} models, not {len(members)}.")
    first_member = members[0]
    if len(members) == 1:
        return first_member
    return ModelPool(
        provider=first_member.provider,
        model=first_member.model,
        url=first_member.url,
        other_members=members[1:],
    )


def get_model_family(model_name: str) -> str:
    """Return the family of `model_name`, such as "claude", whichever provider serves it."""
    name = re.sub(r"^\w+-cli:|.*/", "", model_name.lower())
    match = _FAMILY_PATTERN.search(CLAUDE_ALIASES.get(name, name)) or re.search("[a-z]+", name)
    return match[0] if match else name


def parse_spec(text: str, keys: ApiKeyStore | None = None) -> ModelSpec:
    """Parse a model name or a comma list of them.

    `auto` and `mixed` are resolved with `keys`, or else with the keys in the environment.
    """
    keys = keys or ApiKeyStore()
    return create_pool(_parse_member(part.strip(), keys) for part in text.split(","))


def _parse_member(text: str, keys: ApiKeyStore) -> ModelSpec:
    if text in ("auto", "mixed"):
        return keys.select_providers(mixed=text == "mixed")
    if text in CLAUDE_ALIASES:
        return ModelSpec("anthropic", CLAUDE_ALIASES[text])
    provider_name, _, rest = text.partition(":")
    provider = PROVIDERS.get(provider_name)
    if provider is None:
        raise _build_unknown_model_error(text)
    model, url_marker, url_rest = (rest or provider.default_model).partition("@http")
    is_valid_for_program = not url_marker and _PROGRAM_MODEL_PATTERN.fullmatch(model)
    if not model or (provider.program and not is_valid_for_program):
        raise _build_unknown_model_error(text)
    if not provider.url:
        return ModelSpec(provider_name, rest or model)
    url = f"http{url_rest}".rstrip("/") if url_marker else ""
    if url and not is_plain_url(url):
        raise InputError(
            f"The address of {provider_name}:{model} must be a plain http(s) URL, with no password "
            f"or query. Put a key in {ENDPOINT_KEY_VARIABLE}."
        )
    if provider_name == "anthropic":
        model = CLAUDE_ALIASES.get(model, model)
    return ModelSpec(provider_name, model, url)


def _build_unknown_model_error(text: str) -> InputError:
    return InputError(f"Unknown model {text!r}. Write one of: {_SPEC_FORMS}.")


class ApiKeyStore:
    """API keys from the environment, and keys that the user entered, which stay in memory."""

    def __init__(self) -> None:
        self._entered_keys_by_address: dict[str, str] = {}

    def set_key(self, spec: ModelSpec, key: str) -> None:
        self._entered_keys_by_address[spec.address] = key.strip()

    def get_variable_names(self, spec: ModelSpec) -> tuple[str, ...]:
        """Return the key variables for `spec`. A provider's key goes only to its own address."""
        if spec.address == spec.provider_info.address:
            return spec.provider_info.key_variables
        return (ENDPOINT_KEY_VARIABLE,)

    def get_key(self, spec: ModelSpec) -> str:
        """Return the key for `spec`, or an empty string."""
        if key := self._entered_keys_by_address.get(spec.address):
            return key
        for name in self.get_variable_names(spec):
            if key := os.environ.get(name, "").strip():
                return key
        return ""

    def select_providers(self, *, mixed: bool) -> ModelSpec:
        """Return the first API provider that has a key, or with `mixed` a pool of them all."""
        candidates = []
        for name, provider in PROVIDERS.items():
            if provider.key_variables and provider.default_model and not provider.program:
                use_mixed_model = mixed and provider.mixed_model
                model = provider.mixed_model if use_mixed_model else provider.default_model
                candidates.append(ModelSpec(name, model))
        if usable_specs := list(filter(self.get_key, candidates)):
            return create_pool(usable_specs) if mixed else usable_specs[0]
        variable_names = ", ".join(spec.provider_info.key_variables[0] for spec in candidates)
        raise ModelUnusableError(
            f"{'mixed' if mixed else 'auto'} picks providers that have a key, and none has.",
            cli_hint=f"Set one of {variable_names}, or pass --model local.",
        )

    def get_default_model(self, role: Role) -> str:
        """Return Claude if there is a key for it, or else the embedded model."""
        if not self.get_key(parse_spec("haiku")):
            return "local"
        return "haiku" if role in _HAIKU_ROLES else "sonnet"
