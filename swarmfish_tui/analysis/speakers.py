"""Which agents a sentence names, and whether it attributes words or a side to them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from swarmfish_tui.analysis.lexicon import SIDE_WORDS, find_nearest
from swarmfish_tui.domain.stance import Side

_VERB = (
    r"(?:say|said|argu|warn|writ|wrote|call|claim|insist|not(?=e)|add|ask|tell|told|complain|fear|"
    r"worr|post|repl|respond|answer|counter|point|put|describ|threaten|demand|conced|admit|think|"
    r"thought|believ|stat|report|predict|accus|propos|suggest|urg|contend|explain|declar|prais|"
    r"dismiss|estimat|mention|promis|vow|cit|object|question|want|maintain|stress|"
    r"see|saw|view|labell?|feel|felt|fram|regard|defend|doubt)"
    r"(?:e?s|e?d|e|ing|y|ies|ied)?\b|(?:dij|dic|afirm|adviert|advirti|sostien|escrib|tem)[eoaó]n?\b"
)
_APPOSITIVE = r"(?:, [^,]{1,60},| \([^)]*\))?"
_SPEECH = re.compile(
    rf"{_APPOSITIVE}(?: (?:\w+ly|also|both|all|then|later|still|has|had|who))* (?:{_VERB})"
    r"|['’]s (?:\w+ )?(?:words|claim|warning|post|argument|complaint|objection|line|view|threat)"
    r"|:|说|表示|认为|警告|指出|担心"
)
_INTRODUCTION = re.compile(
    r"(?:according to|in the words of|según|[\0,] ?(?:said|says|wrote|writes|warned|warns)|—) ?$",
    re.IGNORECASE,
)
_POSITION = re.compile(
    rf"{_APPOSITIVE}(?: (?:\w+ly|also|still|is|was|are|were|remains?|remained|ended))* "
    r"((?:support|back|oppos|reject|endors|favou?r)\w{0,3}|against|in favou?r(?: of)?|undecided)"
    r"(?=\W*$| it\b| the (?:plan|change|proposal|announcement|policy|move|rise|increase)\b)"
)
_DESCRIPTION_AFTER = re.compile(r", an? (?:\w+ )?(supporter|backer|critic|opponent),")
_DESCRIPTION_BEFORE = re.compile(
    r"(?i)(supporters|backers|critics|opponents),? (?:such as|like|including|led by) $"
)
_OBJECT_MARKER = re.compile(
    r"\b(?:to|with|at|of|against|unlike|told|call|(?!as |whereas )\w+(?:ed|s|ing)) $", re.IGNORECASE
)
_NAMED_SPEAKER = re.compile(
    r"\b([A-Z][a-z]+ [A-Z][a-z]+) (?:says|said|argue[sd]|warn(?:s|ed)|wrote)\b"
)
_CONJUNCTION = re.compile(r",? (?:and|y) |, |[和、]")
_GROUP = re.compile(
    rf"(?:the |\w+ )?(supporters?|backers?|proponents?|critics?|opponents?)(?: \w+ly)? (?:{_VERB})"
)
_TITLES = {"The", "Mr", "Mrs", "Ms", "Dr", "Mayor", "City", "Council", "Union", "Group", "Team"}


@dataclass(frozen=True)
class Speaker:
    """`sides` and `stances` hold every value that the agent had during the run."""

    name: str
    sides: frozenset[Side] = frozenset()
    stances: frozenset[float] = frozenset()
    is_person: bool = True


@dataclass(frozen=True)
class SpeakerMention:
    speaker: Speaker
    start: int
    is_speaking: bool
    is_subject: bool
    side: Side | None


class SpeakerIndex:
    """Finds agents by full name, and people also by an unambiguous given name or surname."""

    def __init__(self, speakers: Iterable[Speaker]) -> None:
        self._by_name = {speaker.name: speaker for speaker in speakers if speaker.name}
        parts = [
            (part, speaker)
            for speaker in self._by_name.values()
            for part in re.findall(r"\b[A-ZÀ-Ý][^\W\d]+", speaker.name)
            if speaker.is_person and part not in _TITLES
        ]
        counts = Counter(part for part, _ in parts)
        self._by_name = {part: s for part, s in parts if counts[part] == 1} | self._by_name
        names = "|".join(map(re.escape, sorted(self._by_name, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(rf"(?<![A-Za-z])(?:{names})(?![A-Za-z])")

    def mask_names(self, text: str) -> str:
        """Replace the names in `text`, whose digits and number words are not quantities."""
        return self._pattern.sub("they", text)

    def find_unknown_speakers(self, sentence: str) -> list[str]:
        """Return the full names that `sentence` quotes or paraphrases and the cast lacks."""
        return _NAMED_SPEAKER.findall(self.mask_names(sentence))

    def find_mentions(self, sentence: str) -> list[SpeakerMention]:
        """Return the mentions in order. Names in a list share the predicate after the last."""
        mentions: list[SpeakerMention] = []
        for match in reversed(list(self._pattern.finditer(sentence))):
            before = sentence[: match.start()]
            position = (
                _POSITION.match(sentence, match.end())
                or _DESCRIPTION_AFTER.match(sentence, match.end())
                or _DESCRIPTION_BEFORE.search(before)
            )
            side = find_nearest(SIDE_WORDS, "", f"{position[1].lower()} it") if position else None
            is_speaking = bool(_SPEECH.match(sentence, match.end()) or _INTRODUCTION.search(before))
            is_object = _OBJECT_MARKER.search(before)
            if mentions and not is_object:
                following = mentions[0]
                if _CONJUNCTION.fullmatch(sentence, match.end(), following.start):
                    is_speaking = following.is_speaking
                    side = side or following.side
            mentions.insert(
                0,
                SpeakerMention(
                    speaker=self._by_name[match[0]],
                    start=match.start(),
                    is_speaking=is_speaking,
                    is_subject=is_speaking or not is_object,
                    side=side,
                ),
            )
        return mentions


def find_group_side(folded_sentence: str) -> Side | None:
    """Return the side of an unnamed subject, as in "Supporters argue"."""
    match = _GROUP.match(folded_sentence)
    return find_nearest(SIDE_WORDS, "", match[1]) if match else None
