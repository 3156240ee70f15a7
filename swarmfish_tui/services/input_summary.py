"""A summary of the documents in a draft, for display before any model call."""

from collections.abc import Mapping, Sequence

from swarmfish_tui.casting.token_budgets import (
    ANNOUNCEMENT_ROLES,
    compute_token_budgets,
    plan_reading,
)
from swarmfish_tui.config.approvals import require_approval
from swarmfish_tui.domain.events import EventCallback
from swarmfish_tui.domain.input_summary import DocumentSummary, HistorySummary, InputSummary
from swarmfish_tui.llm.gateway import ProviderGateway
from swarmfish_tui.llm.profile import resolve_model_profile
from swarmfish_tui.llm.spec import ApiKeyStore
from swarmfish_tui.runtime.permissions import list_model_requests
from swarmfish_tui.runtime.roles import resolve_role_specs
from swarmfish_tui.services.drafts import Draft
from swarmfish_tui.util.text import count_words


def predict_token_budgets(draft: Draft, keys: ApiKeyStore) -> dict[str, int]:
    """Return the budgets for each provider's default context size, without contacting it."""
    specs = resolve_role_specs(draft.settings, keys)
    config = draft.settings.config
    return compute_token_budgets(
        {role: resolve_model_profile(specs[role], config) for role in ANNOUNCEMENT_ROLES}
    )


async def fetch_token_budgets(
    draft: Draft, gateway: ProviderGateway, emit: EventCallback
) -> dict[str, int]:
    """Return the budgets for the context sizes that the servers report. It costs nothing."""
    require_approval(list_model_requests(draft.settings, gateway.keys))
    specs = resolve_role_specs(draft.settings, gateway.keys)
    config = draft.settings.config
    profiles = {
        role: await gateway.get_profile(specs[role], config, emit) for role in ANNOUNCEMENT_ROLES
    }
    return compute_token_budgets(profiles)


def summarize_input(
    draft: Draft, budgets: Mapping[str, int], history: Sequence[HistorySummary] = ()
) -> InputSummary:
    seed = draft.seed
    digested_documents = plan_reading(seed.announcement, budgets).digested
    documents = [
        DocumentSummary(
            name=document.name,
            is_background=is_background,
            word_count=count_words(document.text),
            is_digested=not is_background and document in digested_documents,
            omissions=list(document.omissions),
        )
        for is_background, group in ((False, seed.announcement), (True, seed.background))
        for document in group
    ]
    return InputSummary(documents, list(draft.skipped), budgets["verbatim"], list(history))
