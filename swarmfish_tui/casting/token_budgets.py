"""How much of the announcement is read verbatim, and which documents are digested."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from swarmfish_tui.casting.extraction import get_max_chunk_tokens
from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.limits import MAX_VERBATIM_TOKENS
from swarmfish_tui.domain.scenario import Document
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.util.text import count_tokens

ANNOUNCEMENT_ROLES: tuple[Role, ...] = (
    "ontology_generation",
    "entity_extraction",
    "persona_generation",
    "simulation",
    "interaction",
    "forecast",
    "report",
)
# The rest of the largest prompt, and its reply.
_RESERVED_TOKENS = 14_000


def compute_token_budgets(profiles: Mapping[Role, ModelProfile]) -> dict[str, int]:
    """Return `meta.sizes`. It is stored, so that a resume splits the seed into the same chunks."""
    context_tokens = min(profile.context_tokens for profile in profiles.values())
    available_tokens = max(context_tokens // 3, context_tokens - _RESERVED_TOKENS)
    verbatim_tokens = min(MAX_VERBATIM_TOKENS, available_tokens)
    return {
        "verbatim": verbatim_tokens,
        "digest": min(profiles["simulation"].limits.digest_tokens, verbatim_tokens // 2),
        "piece": get_max_chunk_tokens(profiles["entity_extraction"]),
    }


@dataclass(frozen=True)
class ReadingPlan:
    """The part of the announcement that prompts quote verbatim, and the part that is digested."""

    verbatim_text: str
    digested: list[Document]
    digest_tokens: int

    @property
    def prompt_tokens(self) -> int:
        return count_tokens(self.verbatim_text) + self.digest_tokens


def plan_reading(documents: Sequence[Document], budgets: Mapping[str, int]) -> ReadingPlan:
    """Keep every document verbatim if all fit. Otherwise keep the shortest, and digest the rest."""
    text = "\n\n".join(document.text for document in documents)
    available_tokens = budgets["verbatim"]
    if count_tokens(text) <= available_tokens:
        return ReadingPlan(text, digested=[], digest_tokens=0)
    min_digest_tokens = budgets["digest"] // 3
    digested = []
    # The user's documents take precedence over a researched brief.
    for document in sorted(documents, key=lambda item: (bool(item.sources), len(item.text))):
        token_count = count_tokens(document.text)
        if token_count <= available_tokens - min_digest_tokens:
            available_tokens -= token_count
        else:
            digested.append(document)
    verbatim_text = "\n\n".join(item.text for item in documents if item not in digested)
    return ReadingPlan(verbatim_text, digested, min(budgets["digest"], available_tokens))
