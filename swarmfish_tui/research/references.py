"""Source references (URLs and `path:line`): finding them in text, and tracing them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, override

from swarmfish_tui.domain.resume_keys import register_stored_name

_URL = r"(?i:https?)://[^\s<>\"`\[\]，。；、）]+"
_LINE_RANGE = r":(\d{1,9})(?:[-–](\d{1,9}))?(?![A-Za-z0-9])"
# A path has a directory or an extension, unlike a time of day or a ratio. The pattern is ASCII,
# so that it excludes any Chinese words directly before the path.
_ANY_PATH = r"(?a:[\w.~@+\\/-]{0,200}(?:[\\/][\w.@+-]{0,80}[A-Za-z_]\d*|\.[A-Za-z]\w{0,15}))"
_PATH_START = r"(?<![A-Za-z0-9_.~@+\\/-])"
_FILE_REFERENCE = re.compile(rf"(.+){_LINE_RANGE}")
_TRAILING_PUNCTUATION = ".,;:!?'*"


@register_stored_name("Reference", place="location", first="first", last="last")
@dataclass(frozen=True)
class SourceReference:
    """A URL, or lines `first` to `last` of a file. `files-worker.md` reads `first`."""

    location: str
    """The URL or the file's path."""
    first: int = 0
    last: int = 0

    @override
    def __str__(self) -> str:
        if not self.first:
            return self.location
        if self.first == self.last:
            return f"{self.location}:{self.first}"
        return f"{self.location}:{self.first}-{self.last}"

    def covers_reference(self, other: SourceReference) -> bool:
        """Return whether `other` is the same URL, or a range within these lines."""
        if not self.first:
            is_same_url = self.location.removesuffix("/") == other.location.removesuffix("/")
            return is_same_url and not other.first
        is_within_lines = self.first <= other.first <= other.last <= self.last
        return is_within_lines and self.location == other.location


class ReferenceSpan(NamedTuple):
    """A reference and its offsets in a text."""

    start: int
    end: int
    reference: SourceReference


def parse_reference(text: str) -> SourceReference:
    """Parse the result of `str(reference)`."""
    if not re.match(_URL, text) and (match := _FILE_REFERENCE.fullmatch(text)):
        return _create_file_reference(*match.groups())
    return SourceReference(text)


def _create_file_reference(path: str, first: str, last: str | None) -> SourceReference:
    return SourceReference(path, int(first), int(last or first))


class ReferenceIndex:
    """The references that may be cited."""

    def __init__(self, references: Iterable[SourceReference]) -> None:
        self._references = list(dict.fromkeys(references))
        # Indexed paths are matched literally, since they may have spaces or no extension.
        paths = {reference.location for reference in self._references if reference.first}
        path_patterns = [*map(re.escape, sorted(paths, key=len, reverse=True)), _ANY_PATH]
        self._pattern = re.compile(
            rf"({_URL})|{_PATH_START}({'|'.join(path_patterns)}){_LINE_RANGE}"
        )

    def find_covering(self, reference: SourceReference) -> SourceReference | None:
        """Return the indexed reference that covers `reference`, if any."""
        return next((item for item in self._references if item.covers_reference(reference)), None)

    def find_spans(self, text: str) -> list[ReferenceSpan]:
        """Return every URL and `path:line` in `text`, whether or not it is indexed."""
        spans = []
        for match in self._pattern.finditer(text):
            if match[1]:
                url = self._strip_punctuation(match[1])
                span = ReferenceSpan(match.start(), match.start() + len(url), SourceReference(url))
            else:
                reference = _create_file_reference(*match.groups()[1:])
                span = ReferenceSpan(match.start(), match.end(), reference)
            spans.append(span)
        return spans

    def find_references(self, text: str) -> list[SourceReference]:
        return [span.reference for span in self.find_spans(text)]

    def find_first_traced(self, text: str) -> SourceReference | None:
        """Return the first reference in `text` that an indexed reference covers."""
        return next(filter(self.find_covering, self.find_references(text)), None)

    def _strip_punctuation(self, url: str) -> str:
        """Strip sentence punctuation from the end of `url`, stopping at an indexed URL."""
        while not self.find_covering(SourceReference(url)):
            is_unmatched_parenthesis = url[-1] == ")" and url.count(")") > url.count("(")
            if url[-1] not in _TRAILING_PUNCTUATION and not is_unmatched_parenthesis:
                break
            url = url[:-1]
        return url
