"""The extraction of JSON from a model's reply, complete or still streaming."""

import json
import re
from typing import Any

import jiter

from swarmfish_tui.util.text import strip_json_controls

_THINKING_PATTERN = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)", re.DOTALL)
_OBJECT_START_PATTERN = re.compile(r'\{\s*["}]')
_ITEM_SEPARATOR_PATTERN = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def strip_thinking(text: str) -> str:
    """Remove a leading reasoning block, even if it is not closed."""
    return _THINKING_PATTERN.sub("", text)


def extract_json_object(text: str, list_key: str | None = None) -> dict[str, Any]:
    """Return the first JSON object in `text`, ignoring fences and prose. Raise ValueError if none.

    If the object is truncated, return the complete items of the list under `list_key`.
    """
    text = strip_json_controls(strip_thinking(text))
    start = _OBJECT_START_PATTERN.search(text)
    if start is None:
        raise ValueError("the reply holds no JSON object")
    try:
        json_object: dict[str, Any] = _DECODER.raw_decode(text, start.start())[0]
    except (ValueError, RecursionError) as error:
        if list_key and (items := JsonItemParser(list_key).parse_chunk(text)):
            return {list_key: items}
        raise ValueError(f"the JSON is broken or cut off: {error}") from None
    return json_object


class JsonItemParser:
    """An incremental parser for the objects of the list under `key`."""

    def __init__(self, key: str) -> None:
        self._list_start_pattern = re.compile(rf'"{key}"\s*:\s*\[')
        self._buffer = ""
        self._is_inside_list = False

    def parse_chunk(self, chunk: str) -> list[dict[str, Any]]:
        """Return the items that `chunk` completes."""
        self._buffer += chunk
        if not self._is_inside_list and "[" in chunk:
            self._seek_list_start()
        if not self._is_inside_list or "}" not in chunk:
            return []
        items = []
        while (text := self._get_item_text()).startswith("{"):
            try:
                _, end = _DECODER.raw_decode(text)
                items.append(_DECODER.decode(strip_json_controls(text[:end])))
            except ValueError, RecursionError:
                break
            self._buffer = text[end:]
        return items

    def get_partial_item(self) -> dict[str, Any]:
        """Return the fields received so far of the incomplete item."""
        if not self._is_inside_list:
            return {}
        try:
            text = strip_json_controls(self._get_item_text())
            item = jiter.from_json(text.encode(), partial_mode="trailing-strings")
        except ValueError:
            return {}
        return item if isinstance(item, dict) else {}

    def _seek_list_start(self) -> None:
        text = strip_thinking(self._buffer)
        if match := self._list_start_pattern.search(text):
            self._is_inside_list = True
            self._buffer = text[match.end() :]

    def _get_item_text(self) -> str:
        separator = _ITEM_SEPARATOR_PATTERN.match(self._buffer)
        return self._buffer[separator.end() if separator else 0 :]
