"""Markdown, word for word and with its line numbering, without what a renderer hides."""

import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from itertools import accumulate

from markdown_it import MarkdownIt

from swarmfish_tui.config.user_files import decode_text
from swarmfish_tui.documents.readers.extraction import Extraction
from swarmfish_tui.documents.readers.reporting import check_text_length, list_omissions
from swarmfish_tui.domain.errors import InputError

MAX_PARSED_LINES = 200_000

_FRONT_MATTER = re.compile(
    r"\A\s*+(?:---[ \t]*\n(?P<yaml>\S.*?\n)(?:---|\.\.\.)"
    r"|(?:\+\+\+|---toml)[ \t]*\n(?P<toml>.*?\n)(?:\+\+\+|---))[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_YAML_KEY = re.compile(r"""^["']?[\w.-]+["']?:(?:\s|$)""", re.MULTILINE)
_YAML_LINE = re.compile(r"$|[\s#\]}]|- |[^:*]{1,60}:(?:\s|$)")
_TOML_KEY = re.compile(r"""^[ \t]*[\w."-]+[ \t]*=""", re.MULTILINE)
_DATA_URI = re.compile(r"(data:[\w.+-]+/[\w.+-]+(?:;[\w=-]+)*;base64,)[\w+/=%-]++")
_IMAGE_DEFINITION = r"^[ ]{0,3}\[(?P<label>[^\]\n]{1,200})\]:[ \t]*<?data:image/.*"
_TOKEN = re.compile(
    rf"""
    (?P<literal>\\[\\`<%{{!]|(?P<ticks>`++)(?:(?:[^`\n]|\n(?!\s*\n|<!--)|`++){{1,2000}}?(?P=ticks)(?!`))?)
    |(?P<opening><!--|\{{>>|(?<![\d%])%%(?!%))
    |(?P<comment>^[ >]{{0,8}}\[(?://|comment|_[\w:-]*|)\]:[ \t]*(?:\#|<>)(?!\S)
        (?:\s*(?:\((?:[^\n)]|\n(?!\n)){{0,2000}}\)|"(?:[^\n"]|\n(?!\n)){{0,2000}}"))?.*
        |^[ ]{{0,3}}\[[^\]\n^]{{1,2000}}\]:[ \t]*(?:\#|<>)(?:[ \t]+["'(].*)?[ \t]*$)
    |(?P<definition>{_IMAGE_DEFINITION})
    |(?P<image>!\[[^\]\n]{{0,500}}\]\(<?data:[^)\n]*+\)?|<img\b[^<>]*?["']data:[^<>]*>)
    |!\[[^\]\n]{{0,500}}\]\[(?P<reference>[^\]\n]{{1,200}})\]
    |<(?P<script>script|style|template)(?:\s[^<>]*)?>
    |<(?P<hidden>[a-z]\w*+)(?=\s)(?:[^<>"']|"[^<>"]*"|'[^<>']*')*?
        (?:\shidden(?=[\s>=])|style=["'][^<>"']*(?:display:\s*none|visibility:\s*hidden))[^<>]*>
    """,
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_COMMENT_CLOSINGS = {"<!--": "-->", "{>>": "<<}", "%%": "%%"}


def read_document(data: bytes, name: str) -> Extraction:
    return read_text(decode_text(data, name).replace("\r\n", "\n").replace("\r", "\n"), name)


def read_text(text: str, name: str) -> Extraction:
    check_text_length(len(text) - sum(m.end() - m.end(1) for m in _DATA_URI.finditer(text)), name)
    omitted: Counter[str] = Counter()
    front_matter = _FRONT_MATTER.match(text)
    if front_matter and _is_metadata(front_matter):
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
        omitted["front matter"] += 1
    text = _Scanner(text, name, omitted).remove_hidden_content()
    return Extraction(text, list_omissions(omitted))


def _is_metadata(block: re.Match[str]) -> bool:
    """Distinguish front matter, even with invalid values, from prose between two rules."""
    if block["toml"]:
        return bool(_TOML_KEY.search(block["toml"]))
    lines = block["yaml"].split("\n")
    if lines[0].startswith("#") and not lines[1]:
        return False
    return bool(_YAML_KEY.search(block["yaml"])) and all(map(_YAML_LINE.match, lines))


class _Scanner:
    def __init__(self, text: str, name: str, omitted: Counter[str]) -> None:
        self._text = text
        self._name = name
        self._omitted = omitted
        self._missing_closings: set[str] = set()

    def remove_hidden_content(self) -> str:
        """Return the text with each hidden range replaced by the newlines that it contained."""
        parts = []
        copied_end = 0
        position = 0
        while match := _TOKEN.search(self._text, position):
            position = match.end()
            if match["literal"] or self._is_in_code_block(match.start()):
                continue
            end = self._find_hidden_end(match)
            if end is not None:
                parts.append(self._text[copied_end : match.start()])
                parts.append("\n" * self._text.count("\n", match.start(), end))
                copied_end = end
                position = end
        return "".join([*parts, self._text[copied_end:]])

    def _find_hidden_end(self, match: re.Match[str]) -> int | None:
        """Count the omission that starts at `match` and return its end, or None if visible."""
        end: int | None = match.end()
        kind = "image"
        if match["opening"]:
            kind = "comment"
            end = self._find_comment_end(match)
        elif match["comment"]:
            kind = "comment"
        elif tag := match["script"] or match["hidden"]:
            kind = "hidden text"
            end = self._find_element_end(tag.lower(), match.end())
        elif match["reference"]:
            return end if match["reference"].lower() in self._image_labels else None
        if end is not None:
            self._omitted[kind] += 1
        return end

    def _find_comment_end(self, match: re.Match[str]) -> int | None:
        closing = _COMMENT_CLOSINGS[match["opening"]]
        if closing not in self._missing_closings:
            index = self._text.find(closing, match.start() + 2)
            if index >= 0:
                return index + len(closing)
            self._missing_closings.add(closing)
        # CommonMark extends an unclosed HTML comment block to the end of the document.
        starts_line = match.start() == 0 or self._text[match.start() - 1] == "\n"
        return len(self._text) if closing == "-->" and starts_line else None

    def _find_element_end(self, tag: str, start: int) -> int | None:
        if tag in self._missing_closings:
            return None
        depth = 1
        for match in re.compile(rf"(?i)<(/?){tag}\b[^<>]*>").finditer(self._text, start):
            depth += -1 if match[1] else 1
            if depth == 0:
                return match.end()
        self._missing_closings.add(tag)
        return None

    def _is_in_code_block(self, offset: int) -> bool:
        return bisect_right(self._code_boundaries, offset) % 2 == 1

    @cached_property
    def _image_labels(self) -> set[str]:
        return {label.lower() for label in re.findall(_IMAGE_DEFINITION, self._text, re.MULTILINE)}

    @cached_property
    def _code_boundaries(self) -> list[int]:
        """Return the start and end offsets of the code blocks, in order."""
        if not any(marker in self._text for marker in ("```", "~~~", "    ", "\t")):
            return []
        if self._text.count("\n") > MAX_PARSED_LINES:
            raise InputError(f"{self._name}: past the limit of {MAX_PARSED_LINES:,} lines")
        offsets = [0, *accumulate(len(line) + 1 for line in self._text.split("\n"))]
        parser = MarkdownIt("commonmark").disable(["inline", "reference"])
        return [
            offsets[line_index]
            for token in parser.parse(_DATA_URI.sub(r"\1", self._text))
            if token.type in ("fence", "code_block")
            for line_index in token.map or ()
        ]
