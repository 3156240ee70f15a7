"""List counters and labels. Number formats have their WordprocessingML names."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import roman

from swarmfish_tui.documents.readers.composition import BULLET
from swarmfish_tui.documents.readers.symbols import decode_symbols

MAX_LIST_LEVEL = 9
_MAX_TEMPLATE_LENGTH = 255
_MEANINGFUL_BULLETS = set("☐☑☒□✓✔✗✘")
_CHINESE_FORMATS = ("chineseCounting", "japaneseCounting", "taiwaneseCounting")
_ALPHABETS = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "chicago": "*†‡§",
}


class ListLevel(NamedTuple):
    number_format: str = "decimal"
    template: str = ""
    """The label, in which %1 stands for the counter of the first level."""
    start: int = 1
    font: str = ""
    restart_level: int = MAX_LIST_LEVEL
    """The counter restarts after an item whose level is less than this one."""
    is_legal: bool = False
    """Whether the label shows the counters of all levels as decimal numbers."""


def format_number(number: int, number_format: str) -> str:
    """Return `number` in `number_format`, or as a decimal if that format is not supported."""
    if number_format in ("none", "bullet"):
        return ""
    if number_format == "decimalZero":
        return f"{number:02}"
    if number_format == "ordinal":
        suffixes = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
        return f"{number}{suffixes.get(number % 10, 'th')}"
    text = str(number)
    if number_format.endswith("Roman") and 0 < number < 4000:
        text = roman.toRoman(number).lower()
    elif number_format.endswith("Letter") and 0 < number < 780:
        repeat_count, index = divmod(number - 1, 26)
        text = chr(ord("a") + index) * (repeat_count + 1)
    elif number_format.startswith(_CHINESE_FORMATS) and 0 < number < 100:
        digits = ["", *"一二三四五六七八九"]
        tens = ["", "十", *(f"{digit}十" for digit in digits[2:])]
        text = tens[number // 10] + digits[number % 10]
    elif 0 < number <= len(_ALPHABETS.get(number_format, "")):
        text = _ALPHABETS[number_format][number - 1]
    return text.upper() if number_format.startswith("upper") else text


def format_bullet(character: str, font: str) -> str:
    """Return a tick or box as displayed, and any other bullet as a hyphen."""
    symbol = decode_symbols(character, font)
    return symbol if symbol in _MEANINGFUL_BULLETS else BULLET


class ListCounter:
    """The current number at each level of one list."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def advance_level(
        self, levels: Mapping[int, ListLevel], index: int, start: int | None = None
    ) -> str:
        """Count an item at level `index` and return its label. `start` overrides its number."""
        default_level = ListLevel()
        level = levels.get(index, default_level)
        for other_index in list(self._numbers):
            if index < min(other_index, levels.get(other_index, default_level).restart_level):
                del self._numbers[other_index]
        for parent_index in range(index):
            self._numbers.setdefault(parent_index, levels.get(parent_index, default_level).start)
        next_number = self._numbers.get(index, level.start - 1) + 1
        self._numbers[index] = next_number if start is None else start
        template = level.template[:_MAX_TEMPLATE_LENGTH]
        if level.number_format == "bullet":
            return format_bullet(template, level.font)

        def format_counter(match: re.Match[str]) -> str:
            counter_index = int(match[1]) - 1
            counter_level = levels.get(counter_index, default_level)
            number_format = counter_level.number_format
            if level.is_legal and number_format != "decimalZero":
                number_format = "decimal"
            number = self._numbers.get(counter_index, counter_level.start)
            return format_number(number, number_format)

        return re.sub(r"%(10|[1-9])", format_counter, template).strip()
