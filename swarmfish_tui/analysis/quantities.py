"""Parsing of the numbers in a text, with their unit, period, direction and subject."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from swarmfish_tui.analysis import lexicon
from swarmfish_tui.analysis.numerals import MAGNITUDES, convert_to_digits, parse_decimal
from swarmfish_tui.util.text import normalize_text, split_words


def _join_alternatives(options: Iterable[str]) -> str:
    ordered = sorted(options, key=len, reverse=True)
    return "|".join(re.escape(option).replace("_", "[ -]") for option in ordered)


_MONTH = _join_alternatives(lexicon.MONTHS)
_MONTH_NAME = "|".join(name for name in lexicon.MONTHS if len(name) > 3 and name != "march")
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![\d%:]|[.,]\d)"
_DAYS = rf"{_DAY}(?:(?: ?[-–] ?| (?:and|to|or|y|al) ){_DAY})*"
_QUANTITY = re.compile(
    r"(?<![a-z\d])(?<!\d[.,])(?:"
    r"(?P<version>v?\d+\.\d{1,2}(?:\.\d+)+|v\d+(?:\.\d+)?|q[1-4]\b)"
    r"|(?:rounds?|rondas?) (?P<round>\d+(?:(?:-|–| and | to | y )\d+)?)\b|第(?P<round_zh>\d+)轮"
    rf"|(?P<date>(?:{_MONTH})\.? {_DAYS}|{_DAYS} (?:of |de )?(?:{_MONTH})\b(?! (?:be|not|have)\b)"
    r"|\d\d?月\d\d?[日号](?:[至和到]\d\d?[日号])?)"
    rf"|(?P<month>(?:{_MONTH_NAME}|(?:(?<=in )|(?<=by )|(?<=from )|(?<=until ))(?:may|march))\b)"
    r"|(?P<vague>dozen|hundred|thousand|million|billion)s(?= of\b)"
    r"|(?P<hour>\d\d?)(?::(?P<minute>\d\d)|(?= ?[ap]\.?m\b))(?: ?(?P<meridiem>[ap])\.?m\b)?"
    r"|(?P<numerator>\d+)(?:/| (?:out of|of|in every|de cada|de los|de) "
    r"(?:the |our |their |its |every )?"
    r"| in (?=\d\b|10\b))"
    r"(?P<denominator>\d+)(?![\d/%]|[.,]\d| (?:day|week|month|year))"
    r"|(?P<sign>(?<![\w%])[-+−]|minus )?"
    rf"(?:(?P<currency>{_join_alternatives(lexicon.CURRENCIES)})(?<![元s]) ?)?"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?!\d)(?:,\d+)?|\d+(?:[.,]\d+)*)(?:st|nd|rd|th)?"
    rf"(?:[ -]?(?P<magnitude>{_join_alternatives(MAGNITUDES)})(?![a-z])(?: de\b)?)?"
    rf"(?:[ -]?(?:more |extra |business |working )?(?P<unit>{_join_alternatives(lexicon.UNITS)})"
    r"(?![a-z]))?)"
)
_HEDGE = r"(?: (?:about|around|roughly|nearly|almost|over|just|\w+ than))?\W*$"
_ROLES = {
    "from": re.compile(
        rf"(?:^\W*(?:it )?was|\b(?:from|instead of|rather than|desde)|[从由]){_HEDGE}"
    ),
    "to": re.compile(rf"(?:(?<!up )(?<!close )\bto|[到至]|调整为){_HEDGE}"),
    "by": re.compile(rf"\b(?:by|extra|another|additional|(?:gap|difference) of){_HEDGE}"),
}
_CHANGE = re.compile(
    r"(?: (?:an?|per) \w+)? ?(?:price |fee |pay |rate )?(?:increase|rise|hike|cut|drop|more|less"
    r"|extra|off|higher|lower|cheaper|longer|shorter|bigger|larger|smaller|apart|ahead|behind|gap|lead"
    r"|fewer|below|above|short|mas(?! de)|menos(?! de))\b"
)
_RANGE_SEPARATOR = re.compile(r" ?[-–] ?| (?:to|and|or|a|y) ")
_COMMA_LANGUAGE = lexicon.compile_words("el los las del que por una de en und der die das les des")
_ENGLISH = lexicon.compile_words("the of and to is will for in that")


@dataclass(frozen=True)
class Quantity:
    """`before` and `after` are the rest of its clause. `unit` is empty for a plain count."""

    text: str
    value: Decimal
    unit: str
    before: str = ""
    after: str = ""
    sentence: str = ""
    previous_sentence: str = ""
    precision: Decimal = Decimal(0)
    """The rounding step that a magnitude implies: 100,000 for "1.2 million"."""
    denominator: int = 0
    sign: int = 0
    direction: int = 0
    role: str = ""
    """Whether it is the old value ("from"), the new one ("to") or the difference ("by")."""
    period: str | None = None
    bound: str | None = None

    @property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"(19|20)\d\d年?", self.text))

    @property
    def dimension(self) -> str:
        """Return the group of units with which it is comparable."""
        groups = {"minute": "duration", "month": "duration", "ratio": "%"}
        return "year" if self.is_year else groups.get(self.unit, self.unit.partition(" ")[0])

    @property
    def nouns(self) -> frozenset[str]:
        """Return the stems of the words that it counts."""
        phrase = lexicon.STOP_WORDS.split(re.sub(r"^ (?:of|de)(?: \w{2,3}\b)?", "", self.after))[0]
        return lexicon.extract_stems(" ".join(split_words(phrase)[:3]))


def detect_language_group(folded_text: str) -> str:
    """Return "cjk", "decimal_comma" or "english", judged by script and function words."""
    if re.search("[\u3040-\u9fff]", folded_text):
        return "cjk"
    is_comma = len(_COMMA_LANGUAGE.findall(folded_text)) > len(_ENGLISH.findall(folded_text))
    return "decimal_comma" if is_comma else "english"


def _parse_values(match: re.Match[str], *, decimal_comma: bool) -> Iterator[Quantity]:
    text = match[0]
    integers = [Decimal(digits) for digits in re.findall(r"\d+", text)]
    if match["version"]:
        yield Quantity(text, Decimal(0), f"version {text.lstrip('v').removesuffix('.0')}")
    elif match["round"] or match["round_zh"]:
        yield from (Quantity(text, number, "round") for number in integers)
    elif match["date"]:
        name = re.search(_MONTH, text)
        month = lexicon.MONTHS[name[0]] if name else integers.pop(0)
        yield from (Quantity(text, day, f"date {month}") for day in integers)
    elif match["month"]:
        yield Quantity(text, Decimal(0), f"date {lexicon.MONTHS[text]}")
    elif match["vague"]:
        yield Quantity(text, Decimal(MAGNITUDES[match["vague"]]), "vague")
    elif match["hour"]:
        hour = int(match["hour"])
        if match["meridiem"]:
            hour = hour % 12 + (12 if match["meridiem"] == "p" else 0)
        yield Quantity(text, Decimal(hour * 60 + int(match["minute"] or 0)), "time")
    elif match["numerator"]:
        yield Quantity(text, integers[0], "ratio", denominator=int(integers[1]))
    else:
        value = parse_decimal(match["digits"], decimal_comma=decimal_comma)
        scale = MAGNITUDES.get(match["magnitude"], 1)
        step = Decimal(scale).scaleb(int(value.as_tuple().exponent)) if scale > 1 else Decimal(0)
        unit = lexicon.UNITS.get(re.sub("[ -]", "_", match["currency"] or match["unit"] or ""), "")
        is_age = re.match(r"[ -]old\b", match.string[match.end() :])
        if is_age or re.fullmatch(r"(19|20)\d\d年?", text):
            unit = ""
        sign = {None: 0, "+": 1}.get(match["sign"], -1)
        yield Quantity(text, value * scale, unit, precision=step, sign=sign)


def _add_context(quantity: Quantity, match: re.Match[str]) -> Quantity:
    before = lexicon.CLAUSE_BREAK.split(match.string[: match.start()])[-1]
    after = lexicon.CLAUSE_BREAK.split(match.string[match.end() :])[0]
    previous_words = " ".join(before.split()[-6:])
    next_text = re.split(r"\d", after)[0]
    next_words = lexicon.STOP_WORDS.split(" ".join(next_text.split()[:2]))[0]
    role = next((role for role, pattern in _ROLES.items() if pattern.search(before)), "")
    bounds = (
        bound
        for bound, pattern in lexicon.BOUNDS.items()
        if any(match.end() == len(before.rstrip()) for match in pattern.finditer(before))
    )
    direction = lexicon.find_nearest(lexicon.DIRECTIONS, previous_words, next_words)
    if re.match(r" ?or ", before):  # "cut by 7%, or 450 roles" states one change twice.
        direction = lexicon.find_nearest(lexicon.DIRECTIONS, match.string[: match.start()], "")
    is_step = direction and quantity.unit and not role and re.match(r" to \W?\d", after)
    return replace(
        quantity,
        before=before,
        after=after,
        sentence=match.string,
        direction=quantity.sign or direction or 0,
        role="by" if is_step or _CHANGE.match(after) else role,
        bound=next(bounds, None),
        period=lexicon.find_nearest(
            lexicon.PERIODS,
            " ".join(re.sub(r".*\d\S*(?: (?:an?|per) \w+| \w+ly)?", "", before).split()[-6:]),
            " ".join(next_text.split()[:5]),
        ),
    )


def _share_range_unit(first: Quantity, second: Quantity) -> Quantity:
    """Give the first end of a range, as in "10 to 15%", the unit of the second."""
    separator = first.sentence.partition(first.text)[2].partition(second.text)[0]
    if first.unit or first.is_year or not _RANGE_SEPARATOR.fullmatch(separator):
        return first
    scale = MAGNITUDES.get(second.text.split()[-1], 1) if not first.precision else 1
    return replace(first, unit=second.unit, value=first.value * scale, after=second.after)


def _inherit_unit(first: Quantity, second: Quantity) -> Quantity:
    """Give the second value of a change, as in "from 90 days to 30", the unit of the first."""
    is_old = re.search("(?:up from|down from|instead of|rather than) $", second.before)
    is_change = is_old or (first.role, second.role) == ("from", "to")
    if not is_change or second.unit or second.is_year or first.dimension in ("date", "%"):
        return second
    return replace(second, unit=first.unit)


def _normalize_unit(quantity: Quantity) -> Quantity:
    unit, factor = lexicon.CONVERSIONS.get(quantity.unit, (quantity.unit, 1))
    return replace(quantity, unit=unit, value=quantity.value * factor)


@lru_cache(maxsize=4096)
def parse_quantities(text: str) -> tuple[Quantity, ...]:
    """Return the quantities in `text`. Note marks such as `[^1]` are ignored."""
    folded = convert_to_digits(normalize_text(re.sub(r"\[\^\w+\]|\*\*|(?<=\d)[¹²³⁴⁵]", "", text)))
    folded = re.sub(r"\b(\d{4})-(\d\d)-(\d\d)\b", r"\1 \2月\3日", folded)
    folded = re.sub(r"\b(?:de|von) (\d\S*(?: \S+)?) (?:a|auf) (?=\d)", r"desde \1 to ", folded)
    decimal_comma = detect_language_group(folded) == "decimal_comma"
    quantities: list[Quantity] = []
    sentences = re.split(rf"(?<=[.!?])(?<!mrd\.)(?<!mio\.)\s+(?!{_DAY})|[\n。]", folded)
    for previous, sentence in pairwise(["", *sentences]):
        parsed = [
            _add_context(replace(quantity, previous_sentence=previous), match)
            for match in _QUANTITY.finditer(sentence)
            for quantity in _parse_values(match, decimal_comma=decimal_comma)
        ]
        parsed[1:] = [_inherit_unit(*pair) for pair in pairwise(parsed)]
        quantities += [_share_range_unit(*pair) for pair in pairwise(parsed)] + parsed[-1:]
    return tuple(map(_normalize_unit, quantities))
