"""Parsing RTF into groups, and reading its font, color and list tables."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from swarmfish_tui.documents.readers.numbering import ListCounter, ListLevel

MAX_RTF_TOKENS = 1_000_000
_MAX_GROUP_DEPTH = 100
_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<parameter>-?\d{1,10})? ?"
    rb"|(?P<hex>(?:\\'[0-9a-fA-F]{2})++)|\\(?P<symbol>.)|(?P<brace>[{}])|(?P<text>[^\\{}]+)",
    re.DOTALL,
)
_CHARSET_CODE_PAGES = {
    **{77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254},
    **{163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250},
}
_NUMBER_FORMATS = {
    **dict(enumerate(("decimal", "upperRoman", "lowerRoman", "upperLetter", "lowerLetter"))),
    **{5: "ordinal", 22: "decimalZero", 23: "bullet", 255: "none"},
}


class Control(NamedTuple):
    word: str
    parameter: int | None = None


class RtfGroup(list["RtfGroup | Control | bytes"]):
    @property
    def destination(self) -> str:
        """The first control word, not counting the `\\*` marker."""
        for item in self[:2]:
            if not isinstance(item, Control):
                break
            if item.word != "*":
                return item.word
        return ""

    def find_groups(self, destination: str) -> Iterator[RtfGroup]:
        for item in self:
            if isinstance(item, RtfGroup):
                if item.destination == destination:
                    yield item
                else:
                    yield from item.find_groups(destination)

    def get_parameters(self) -> dict[str, int]:
        """Return the parameter of each control word. A word with no parameter has the value 1."""
        controls = (item for item in self if isinstance(item, Control))
        return {word: 1 if parameter is None else parameter for word, parameter in controls}

    def get_bytes(self) -> bytes:
        pieces = (i.get_bytes() if isinstance(i, RtfGroup) else i for i in self)
        return b"".join(piece for piece in pieces if isinstance(piece, bytes))


def parse_groups(data: bytes) -> RtfGroup:
    """Return the outermost group of `data`, without picture and object data."""
    stack = [RtfGroup()]
    controls: dict[bytes, Control] = {}
    position = data.index(b"{")
    while match := _TOKEN.match(data, position):
        position = match.end()
        group = stack[-1]
        if word := match["word"]:
            if (control := controls.get(match[0])) is None:
                parameter = match["parameter"]
                control = Control(word.decode(), int(parameter) if parameter else None)
                controls[match[0]] = control
            if word == b"bin":
                position += max(control.parameter or 0, 0)
            else:
                group.append(control)
        elif match["brace"] == b"{":
            stack.append(RtfGroup())
            group.append(stack[-1])
            if len(stack) > _MAX_GROUP_DEPTH:
                raise ValueError(f"groups are nested more than {_MAX_GROUP_DEPTH} deep")
        elif match["brace"]:
            stack.pop()
            if len(stack) == 1:
                return group
        elif symbol := match["symbol"]:
            group.append(symbol if symbol in b"\\{}" else Control(symbol.decode("latin-1")))
        elif match["hex"]:
            group.append(bytes.fromhex(match["hex"].replace(b"\\'", b"").decode()))
        elif group.destination not in ("pict", "objdata") and (
            text := match["text"].translate(None, b"\r\n\0")
        ):
            group.append(text)
    raise ValueError("it is truncated: a group is not closed")


def get_encoding(code_page: int) -> str:
    return codecs.lookup("mac_roman" if code_page == 10000 else f"cp{code_page or 1252}").name


class Font(NamedTuple):
    name: str = ""
    encoding: str = ""


def read_fonts(root: RtfGroup) -> dict[int, Font]:
    fonts = {}
    index = 0
    for table in root.find_groups("fonttbl"):
        # Word puts each font in a group, and TextEdit does not.
        entries = (entry if isinstance(entry, RtfGroup) else [entry] for entry in table)
        for item in chain.from_iterable(entries):
            match item:
                case Control("f", int(index)):
                    fonts[index] = Font()
                case Control("fcharset", 2):
                    fonts[index] = Font(encoding="latin-1")
                case Control("fcharset", int(charset)) if charset in _CHARSET_CODE_PAGES:
                    fonts[index] = Font(encoding=get_encoding(_CHARSET_CODE_PAGES[charset]))
                case bytes() if index in fonts and not fonts[index].name:
                    name = item.decode("latin-1").strip(" ;").removesuffix("-Regular")
                    fonts[index] = fonts[index]._replace(name=name)
    return fonts


def read_colors(root: RtfGroup) -> dict[int, str]:
    """Return the hexadecimal color for each index. The automatic color has no entry."""
    colors = {}
    channels: dict[str, int] = {}
    index = 0
    for item in next(root.find_groups("colortbl"), RtfGroup()):
        if isinstance(item, Control) and item.word in ("red", "green", "blue"):
            channels[item.word] = item.parameter or 0
        elif isinstance(item, bytes) and b";" in item:
            if channels:
                colors[index] = "".join(
                    f"{channels.get(c, 0):02X}" for c in ("red", "green", "blue")
                )
            channels = {}
            index += item.count(b";")
    return colors


def _read_level(group: RtfGroup) -> ListLevel:
    parameters = group.get_parameters()
    # The first byte is the length. Bytes 0 to 8 stand for the counters.
    text = next(group.find_groups("leveltext"), RtfGroup()).get_bytes()[1:].removesuffix(b";")
    return ListLevel(
        _NUMBER_FORMATS.get(parameters.get("levelnfc", 0), "decimal"),
        re.sub("[\0-\b]", lambda match: f"%{ord(match[0]) + 1}", text.decode("latin-1")),
        start=parameters.get("levelstartat", 1),
        is_legal=bool(parameters.get("levellegal")),
    )


def read_lists(root: RtfGroup) -> dict[int, tuple[dict[int, ListLevel], ListCounter]]:
    """Return the levels and the counter of each list, by its `\\ls` number."""
    definitions = {}
    for group in root.find_groups("list"):
        levels = dict(enumerate(map(_read_level, group.find_groups("listlevel"))))
        definitions[group.get_parameters().get("listid")] = (levels, ListCounter())
    lists = {}
    for override in root.find_groups("listoverride"):
        parameters = override.get_parameters()
        if parameters.get("listid") in definitions:
            lists[parameters.get("ls", 0)] = definitions[parameters.get("listid")]
    return lists
