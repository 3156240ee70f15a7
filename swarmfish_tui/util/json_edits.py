"""Setting one value in a JSON file with comments, preserving the comments and the layout."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_STRING = r'"(?:\\.|[^"\\])*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_NEXT_TOKEN = re.compile(r"[^\s,:]")
_INDENTED_KEY = re.compile(r'^([ \t]+)"', re.MULTILINE)
_DECODER = json.JSONDecoder()


class _JsonMember(NamedTuple):
    """The value of an object's member, with its offsets in the text."""

    start: int
    end: int
    value: Any


def set_json_value(text: str, keys: Sequence[str], value: Any) -> str:
    """Return `text` with `value` under the nested `keys`. Raise ValueError if it is invalid."""
    if not _mask_extensions(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    strict_text = _mask_extensions(text)
    if not isinstance(json.loads(strict_text), dict):
        raise ValueError("it contains no JSON object")
    indent_match = _INDENTED_KEY.search(strict_text)
    indent = indent_match[1] if indent_match else "  "
    object_start = strict_text.index("{")
    for depth, key in enumerate(keys, 1):
        new_value = value
        for inner_key in reversed(keys[depth:]):
            new_value = {inner_key: new_value}
        line_prefix = f"\n{indent * depth}"
        new_text = json.dumps(new_value, indent=indent, ensure_ascii=False).replace(
            "\n", line_prefix
        )
        members = _parse_members(strict_text, object_start)
        if key not in members:
            # Inserting first avoids the trailing comma or comment of the last member.
            suffix = "," if members else f"\n{indent * (depth - 1)}"
            insertion = f"{line_prefix}{json.dumps(key)}: {new_text}{suffix}"
            return text[: object_start + 1] + insertion + text[object_start + 1 :]
        member = members[key]
        if depth == len(keys) or member.value is None:
            if member.value == new_value:
                return text
            return text[: member.start] + new_text + text[member.end :]
        if not isinstance(member.value, dict):
            raise ValueError(f"{key} is not an object")
        object_start = member.start
    return text


def _mask_extensions(text: str) -> str:
    """Replace comments and trailing commas with spaces, which keeps every offset."""
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda match: match[1] or re.sub(".", " ", match[0]), text)
    return text


def _parse_members(strict_text: str, object_start: int) -> dict[str, _JsonMember]:
    def find_token(offset: int) -> int:
        return next(_NEXT_TOKEN.finditer(strict_text, offset)).start()

    members = {}
    offset = find_token(object_start + 1)
    while strict_text[offset] != "}":
        key, key_end = _DECODER.raw_decode(strict_text, offset)
        value_start = find_token(key_end)
        value, value_end = _DECODER.raw_decode(strict_text, value_start)
        members[key] = _JsonMember(value_start, value_end, value)
        offset = find_token(value_end)
    return members
