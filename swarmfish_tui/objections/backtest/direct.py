"""The baseline: a chat that is asked for ten objections, and then for fifteen more."""

import re
from dataclasses import replace

from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.util.text import collapse_whitespace

_ITEM_COUNTS = (10, 15)
_TOKENS_PER_ITEM = 150
_NUMBERED_ITEM = re.compile(r"^[#* ]*\d+[.)]\s+(.+?)(?=^[#* ]*\d+[.)]\s|^#|\Z)", re.M | re.S)


async def request_direct_objections(context: EngineContext) -> list[str]:
    """Return the items of both replies, in order."""
    profile = await context.llm.get_profile("objections")
    conversation: tuple[tuple[str, str], ...] = ()
    items = []
    for turn, item_count in enumerate(_ITEM_COUNTS, 1):
        prompt: Prompt = context.render_prompt(
            "objections-direct.md",
            profile,
            draft=context.store.read_seed().text,
            audience=context.state.meta.scenario.population,
            is_follow_up=turn > 1,
        )
        call = ModelCall(
            step=f"direct/{turn}",
            role="objections",
            reply_type=str,
            prompt=replace(prompt, history=conversation),
            max_tokens=item_count * _TOKENS_PER_ITEM,
            validate_reply=parse_numbered_items,
            is_creative=True,
        )
        reply = await context.llm.request_reply(call)
        items += parse_numbered_items(reply)[:item_count]
        conversation += ((prompt.user, reply),)
    return items


def parse_numbered_items(text: str) -> list[str]:
    """Return the text of each item of a numbered list. Raise ValueError if there is none."""
    items = [collapse_whitespace(item.replace("**", "")) for item in _NUMBERED_ITEM.findall(text)]
    if not items:
        raise ValueError("give a numbered list")
    return items
