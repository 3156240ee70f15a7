"""Finding unquoted YAML values that a comma or a `#` has truncated."""

import re
from collections.abc import Iterator
from itertools import pairwise

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from swarmfish_tui.util.paths import looks_like_path
from swarmfish_tui.util.text import is_url

_ANNOUNCEMENT_KEYS = ("seed", "background", "variants")
_SETTINGS_KEY = "overrides"
_COMMENT = re.compile(r"(?P<gap>\s*)#(?P<first>.?)")
_THOUSANDS_SEPARATOR = re.compile(r"\d,\d{3}(?!\d)")
_NUMBER = re.compile(r"[\d.,]+%?")
_FINAL_PUNCTUATION = tuple(".!?。！？")

type Problem = tuple[str, str]


def find_truncated_values(root: Node | None, text: str) -> list[Problem]:
    """Return (line, fault) for each value in `text` that was probably meant to be longer."""
    return list(dict.fromkeys(_check_node(root, None, text))) if root else []


def _check_node(node: Node, key: Node | None, text: str) -> Iterator[Problem]:
    if isinstance(node, MappingNode):
        for (_, previous), (next_key, value) in pairwise(node.value):
            if node.flow_style and ":" not in text[next_key.end_mark.index : value.end_mark.index]:
                yield _describe_truncation(previous, "a comma")
                return
        for child_key, value in node.value:
            if child_key.value != _SETTINGS_KEY:
                yield from _check_node(value, child_key, text)
    elif isinstance(node, SequenceNode):
        items = node.value if node.flow_style else []
        for item, next_item in pairwise(items):
            if _is_split_at_comma(item, next_item, key, text):
                yield _describe_truncation(item, "a comma")
                return
        for item in node.value:
            yield from _check_node(item, key, text)
    elif key and _is_unquoted(node) and _continues_after_hash(node, key, text):
        yield _describe_truncation(node, "a #, which starts a comment")


def _is_unquoted(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style


def _is_split_at_comma(item: Node, next_item: Node, key: Node | None, text: str) -> bool:
    if not (_is_unquoted(item) and _is_unquoted(next_item)):
        return False
    if _THOUSANDS_SEPARATOR.match(text, item.end_mark.index - 1):
        return True
    is_location = looks_like_path(item.value) or is_url(item.value)
    if is_location or item.value.endswith(_FINAL_PUNCTUATION):
        return False
    if key and key.value in _ANNOUNCEMENT_KEYS:
        return " " in item.value or " " in next_item.value
    continues_sentence = item.value[:1].isupper() and not next_item.value[:1].isupper()
    return next_item.value.endswith(_FINAL_PUNCTUATION) or (
        " " in item.value and continues_sentence
    )


def _continues_after_hash(node: Node, key: Node, text: str) -> bool:
    """Tell `the #1 app` from a comment, which has a space after its `#` or follows a number."""
    comment = _COMMENT.match(text, node.end_mark.index)
    if not comment or _NUMBER.fullmatch(node.value):
        return False
    is_attached = bool(comment["first"].strip("# "))
    if "\n" in comment["gap"]:
        indentation = len(comment["gap"].rpartition("\n")[2])
        return is_attached and indentation > key.start_mark.column
    is_unfinished_sentence = " " in node.value and not node.value.endswith(_FINAL_PUNCTUATION)
    return is_attached or (comment["gap"] == " " and is_unfinished_sentence)


def _describe_truncation(node: Node, cause: str) -> Problem:
    value = f"“{node.value[-60:]}”" if isinstance(node, ScalarNode) else "the value"
    fault = f"{value} is cut short by {cause}. Put the whole value in double quotes."
    return f"line {node.end_mark.line + 1}", fault
