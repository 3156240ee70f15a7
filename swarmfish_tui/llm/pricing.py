"""List prices, from the genai-prices package."""

from functools import cache

from swarmfish_tui.domain.spend import TokenUsage
from swarmfish_tui.llm.budget import BudgetReservation
from swarmfish_tui.llm.registry import CLAUDE_ALIASES
from swarmfish_tui.llm.route import ProviderRequest
from swarmfish_tui.llm.spec import ModelSpec

# The usual list price, assumed for a provider that lists none.
_DEFAULT_DOLLARS_PER_SEARCH = 0.01
# An upper bound on what a provider adds around a prompt.
_FRAMING_TOKENS = 500
# A search's results are appended to the prompt, and are usually shorter than this.
_TOKENS_PER_SEARCH = 15_000


def compute_cost(spec: ModelSpec, usage: TokenUsage) -> float | None:
    """Return the cost in US dollars, or None if it is unknown. For a pool, return the mean."""
    costs = []
    for member in spec.members:
        cost = _compute_member_cost(member, usage)
        if cost is None:
            return None
        costs.append(cost)
    return sum(costs) / len(costs)


def _compute_member_cost(spec: ModelSpec, usage: TokenUsage) -> float | None:
    provider_info = spec.provider_info
    if spec.is_free:
        return 0.0
    if provider_info.program and not provider_info.priced_as:
        return None
    model = CLAUDE_ALIASES.get(spec.model, spec.model)
    provider = provider_info.priced_as or spec.provider
    # An open-weight model on another server is not billed at OpenAI's price.
    is_self_hosted = "gpt-oss" in model and spec.address != provider_info.url
    if is_self_hosted or not _has_list_price(model, provider):
        return None
    token_cost = _compute_list_price(
        model,
        provider,
        input_tokens=max(usage.input_tokens, usage.cache_read_tokens + usage.cache_write_tokens),
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    if not usage.web_searches:
        return token_cost
    search_price = _compute_list_price(model, provider, web_searches=1)
    return token_cost + usage.web_searches * (search_price or _DEFAULT_DOLLARS_PER_SEARCH)


def _compute_list_price(model: str, provider: str, **counts: int) -> float:
    import genai_prices  # Slow to import.

    usage = genai_prices.Usage(**counts)
    return float(genai_prices.calc_price(usage, model, provider_id=provider).total_price)


@cache  # The package searches its whole list again for each miss.
def _has_list_price(model: str, provider: str) -> bool:
    try:
        _compute_list_price(model, provider)
    except LookupError:
        return False
    return True


def compute_reservation(
    spec: ModelSpec, request: ProviderRequest, context_tokens: int
) -> BudgetReservation:
    """Return the most that `request` can use, given that no token is shorter than a byte."""
    prompt_tokens = len(request.prompt.text.encode()) + len(str(request.schema)) + _FRAMING_TOKENS
    searches = request.max_searches

    def compute_amount(input_tokens: int) -> tuple[bool, float]:
        """Return whether the model has a price, and the dollars or else the tokens."""
        usage = TokenUsage(
            input_tokens=input_tokens,
            cache_write_tokens=input_tokens,
            output_tokens=request.max_tokens,
            web_searches=searches,
        )
        cost = compute_cost(spec, usage)
        return (False, input_tokens + request.max_tokens) if cost is None else (True, cost)

    is_priced, required = compute_amount(estimate_search_input(prompt_tokens, searches))
    maximum = required
    if searches:
        _, worst_case = compute_amount(compute_max_search_input(context_tokens, searches))
        maximum = max(required, worst_case)
    return BudgetReservation(is_priced=is_priced, required=required, maximum=maximum)


def estimate_search_input(prompt_tokens: int, searches: int) -> int:
    """Return a call's typical input tokens. The model rereads its context after each search."""
    return (searches + 1) * (prompt_tokens + searches * _TOKENS_PER_SEARCH // 2)


def compute_max_search_input(context_tokens: int, searches: int) -> int:
    """Return a call's input tokens if every search fills the context."""
    return (searches + 1) * context_tokens
