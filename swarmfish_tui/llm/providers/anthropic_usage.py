"""Anthropic's token counts. The Claude Code route shares this without importing the SDK."""

from typing import Any

from swarmfish_tui.domain.spend import TokenUsage


def read_anthropic_usage(counts: dict[str, Any], usage: TokenUsage) -> None:
    """Update `usage` from `counts`: running totals, whose input count excludes cached tokens."""
    usage.output_tokens = counts.get("output_tokens") or usage.output_tokens
    if search_count := (counts.get("server_tool_use") or {}).get("web_search_requests"):
        usage.web_searches = search_count
    if counts.get("input_tokens") is not None:
        usage.cache_read_tokens = counts.get("cache_read_input_tokens") or usage.cache_read_tokens
        usage.cache_write_tokens = (
            counts.get("cache_creation_input_tokens") or usage.cache_write_tokens
        )
        usage.input_tokens = (
            counts["input_tokens"] + usage.cache_read_tokens + usage.cache_write_tokens
        )
