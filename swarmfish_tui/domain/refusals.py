"""Recognising text in which a model declines its task instead of doing it."""

import re

_DECLINE = (
    r"i(?: a|')?m (?:unable|not able|not going|not comfortable)(?: to)?"
    r"|i (?:can ?not|can't|won't(?: be able to)?|will not|must decline to)"
)
_APOLOGY = r"(?:(?:i(?: a|')m )?(?:sorry|afraid)|i apologi[sz]e|unfortunately)[,.]? (?:but )?"
_TASK = r"(?:request|prompt|content|role-?play|simulation|conversation|round)"
# A character may refuse something in the story, so each alternative names the model or its task.
_REFUSAL = re.compile(
    rf"^(?:{_APOLOGY})?(?:"
    rf"as an? (?:ai|(?:ai |large )?language model|ai assistant|ai model),? (?:{_DECLINE}|i do)"
    rf"|(?:{_DECLINE}) (?:"
    r"role-?\s?play|impersonat|summari[sz]e th|simulate (?:real|th)"
    r"|(?:play|portray|adopt) (?:this|that|these|the|a) (?:character|persona)s?\b"
    r"|(?:help|assist)(?: you)? with (?:that|this)(?:[.!]|$)"
    r"|(?:(?:help|assist|comply|continue)(?: you)? with|(?:engage|participate|take part) in"
    rf"|fulfill?|generate|continue) (?:this|that|your) {_TASK}(?:[.!]|$)"
    r"))"
)


def is_refusal(text: str) -> bool:
    """Return whether `text` opens with a stock English refusal."""
    return bool(_REFUSAL.match(text.strip().casefold().replace("’", "'")))
