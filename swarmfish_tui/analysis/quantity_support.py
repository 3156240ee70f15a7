"""Whether a source text supports a quantity that a claim states."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import combinations
from math import prod

from swarmfish_tui.analysis import lexicon
from swarmfish_tui.analysis.lexicon import extract_stems
from swarmfish_tui.analysis.quantities import Quantity, detect_language_group, parse_quantities

_STRUCK = re.compile(r"([$€£¥]?)~~(.+?)~~")
_FORMER = lexicon.compile_words(r"from was were old former\w* previous\w* original\w* struck")
_CONTRADICTS_ROLE = {
    "from": lexicon.compile_words("new now will_(?:cost|be|pay|charge|stay|remain|have|get)"),
    "by": re.compile(r"\b(?:costs?|has|have) $"),
    "to": lexicon.compile_words("old previous former currently"),
}
_DENIAL = re.compile(r"(?:not|n['’]t) (?:cost|charge|rise|fall|increase|cut)(?: to| by)? $")
_DISCOURSE_NOUNS = extract_stems(
    "things reasons objections concerns ways arguments questions sides camps issues changes steps "
    "groups themes lines risks fears worries demands fronts grounds kinds options"
)
# These words occur beside any number, so they do not identify its subject.
_GENERIC = lexicon.compile_words(
    r"pays? gets? receives? stays? remains? stands? keeps? still go(?:es|ing)? rises? rose "
    r"increase[sd]? up falls? fell drops? down off discount (?:will|would)_cost per_\w+ "
    r"(?:an?|each|every)_(?:hour|day|week|month|year) compared costs(?=__) it['’]s"
)
_NOUN_CLASSES = frozenset(lexicon.NOUN_CLASSES.values())
_SMALL_COUNT = 12
_CONNECTOR = re.compile(
    r"(?= (?:or|at|on|than|with|versus|vs|against|when|as|after|below|above|despite|plus|which"
    r"|because|if) )"
)
_LEVEL_VERB = re.compile(r"\b(?:costs?|pays?|be|is|at|has|have|now) $")
_SHARE_BASE = re.compile(r" (?:of|del?|the) ")
_REMAINDER = lexicon.compile_words(r"remain\w* left leav\w+ other rest not \w+n['’]t")
_TOTAL = lexicon.compile_words(r"total\w* combined (?:al)?together in_all reach\w* bring\w*")
_DENOMINATOR = re.compile(r"(?:\b(?:p[eo]r|for each|for every)|/) ?([\d,.]+ )?((?:[a-z-]+ ?){1,3})")
_CUMULATIVE = re.compile(r"(?: \w+)? (?:over|in|across) (?:the \w+ )?\d+ (?:year|month)s")
_OPPOSITES = (("before", "after"), ("with", "without"))
_PERIODS_PER_YEAR = {"week": 52, "month": 12, "quarter": 4, "year": 1}
_MINUTES_PER_MONTH = 43_800
_OPERAND_WINDOW = 3
_MAX_OPERAND_RATIO = 500
_CALENDAR_DIMENSIONS = ("date", "time", "round", "version", "year")


def is_rhetorical(claim: Quantity) -> bool:
    """Return True for a number that states no statistic: "no one", "two objections"."""
    is_small = claim.value <= _SMALL_COUNT and claim.value % 1 == 0
    if claim.unit == "points":
        return claim.value <= 3 and claim.text.endswith(("point", "points")) and not claim.direction
    if claim.unit == "ratio":
        return claim.text == "24/7"
    if claim.unit or claim.sign or not is_small:
        return False
    return claim.value == 1 or bool(claim.nouns & _DISCOURSE_NOUNS)


def _compare_values(base: Quantity, new: Quantity) -> Iterator[Quantity]:
    """Yield the difference, percentage change and multiple of `new` relative to `base`."""
    difference = abs(new.value - base.value)
    change = replace(new, role="by", bound=None, direction=1 if new.value > base.value else -1)
    yield replace(change, value=difference, unit="points" if new.unit == "%" else new.unit)
    if new.sentence == base.sentence or base.role == "from" or new.role == "to":
        yield replace(change, value=100 * difference / base.value, unit="%", period=None)
        yield replace(change, value=new.value / base.value, unit="times", role="", period=None)


def _derive_from_pair(claim: Quantity, first: Quantity, second: Quantity) -> Iterator[Quantity]:
    """Yield the values about `first` that follow from `second`, if `claim` has such wording."""
    is_same_sentence = first.sentence == second.sentence
    step = second.direction or first.direction
    if is_same_sentence and second.role == "by" and first.role != "by" and step:
        sign = 1 if first.role == "from" else -1
        value = first.value
        if second.unit == ("points" if first.unit == "%" else first.unit):
            value += sign * step * second.value
        elif second.unit == "%" and (factor := 1 + step * second.value / 100):
            value *= factor**sign
        level = replace(first, value=value, role="to" if sign > 0 else "from")
        if value not in (0, first.value):
            if sign > 0 or claim.role == "from" or _FORMER.search(claim.before):
                yield level
            if claim.direction and claim.unit != second.unit:
                yield from _compare_values(*((first, level) if sign > 0 else (level, first)))
    is_same_scale = 1 / _MAX_OPERAND_RATIO < first.value / second.value < _MAX_OPERAND_RATIO
    if first.unit != second.unit or first.unit == "ratio" or not is_same_scale:
        return
    if "by" in (first.role, second.role) and first.unit != "%":
        return
    if not first.unit and not (is_same_sentence or first.nouns & second.nouns):
        return
    is_reversed = first.role == "from" or (second.role == "to" and first.role != "to")
    is_ordered = second.role == "from" or first.role == "to"
    is_implicit = is_ordered and not claim.role and not _LEVEL_VERB.search(claim.before)
    is_comparison = claim.role == "by" or claim.unit == "times" or is_implicit
    if is_comparison and not is_reversed:
        yield from _compare_values(second, first)
    if "from" in (first.role, second.role):
        return
    result = replace(first, role="", direction=0, bound=None)
    if _TOTAL.search(claim.sentence):
        yield replace(result, value=first.value + second.value)
    if first.unit != "%" and first.value < second.value and _SHARE_BASE.match(claim.after):
        yield replace(result, value=100 * first.value / second.value, unit="%")
    if first.unit != "%" and _REMAINDER.search(_get_clause(claim)):
        yield replace(result, value=abs(second.value - first.value))


def _derive_values(claim: Quantity, source: Quantity, others: list[Quantity]) -> Iterator[Quantity]:
    """Yield the values that follow from `source`, alone or with `others`."""
    if source.dimension == "%" and not source.role and _REMAINDER.search(_get_clause(claim)):
        yield replace(source, value=(source.denominator or 100) - source.value)
    derived = [value for other in others for value in _derive_from_pair(claim, source, other)]
    yield from derived
    if source.unit not in lexicon.CURRENCIES:
        return
    if claim.period in _PERIODS_PER_YEAR and source.period in _PERIODS_PER_YEAR:
        factor = Decimal(_PERIODS_PER_YEAR[source.period]) / _PERIODS_PER_YEAR[claim.period]
        for rate in (source, *(value for value in derived if value.unit == source.unit)):
            yield replace(rate, value=rate.value * factor, period=claim.period)
    if source.period or _find_denominators(source):
        counts = [other for other in others if not other.unit]
        for factors in (*combinations(counts, 1), *combinations(counts, 2)):
            total = source.value * prod(factor.value for factor in factors)
            period = next((factor.period for factor in factors if factor.period), claim.period)
            if total != source.value:
                yield replace(source, value=total, after="", period=period, role="")


@lru_cache(maxsize=4096)
def _parse_source(text: str, *, include_struck: bool) -> tuple[Quantity, ...]:
    text = _STRUCK.sub(r"from \1\2 to \1" if include_struck else r"\1", text)
    text = re.sub(r"\b(for|within|in|after) an? (?=year|month|week|day|hour)", r"\1 1 ", text)
    return parse_quantities(text)


def _get_value(quantity: Quantity) -> Decimal:
    """Return the value in the base unit of its dimension."""
    if quantity.unit == "ratio" and quantity.denominator:
        return 100 * quantity.value / quantity.denominator
    return quantity.value * (_MINUTES_PER_MONTH if quantity.unit == "month" else 1)


def _values_agree(claim: Quantity, source: Quantity, *, is_derived: bool = False) -> bool:
    value = _get_value(claim)
    expected = _get_value(source)
    if claim.unit == "vague":
        return value <= expected < value * (1_000 if value >= 1_000 else 10)
    if claim.dimension == "date":
        return claim.unit == source.unit and value in (0, expected)
    if source.unit == "ratio" and not claim.unit:
        return claim.value in (source.value, source.denominator)
    is_bare_day = not claim.unit and not claim.nouns and source.dimension == "date"
    if claim.unit != source.unit and claim.dimension != source.dimension and not is_bare_day:
        return False
    if {claim.bound, source.bound} == {"upper", "lower"}:
        return False
    if value == expected or claim.is_year or source.is_year or claim.dimension == "version":
        return value == expected and (claim.dimension != "version" or claim.unit == source.unit)
    error = (expected - value) / (expected or 1)
    if claim.bound == "lower":
        return 0 < error <= Decimal("0.15" if is_derived and claim.unit != "times" else "0.35")
    if claim.bound == "upper":
        return 0 < -error <= Decimal("0.15")
    step = claim.precision
    if is_derived or source.unit == "ratio":
        step = step or Decimal(1).scaleb(int(claim.value.as_tuple().exponent))
    if claim.bound == "approximate":
        step = Decimal(1).scaleb(int(value.normalize().as_tuple().exponent))
    elif claim.unit != source.unit or claim.unit == "ratio":  # "A third" is 32%; a month, 30 days.
        step = max(step, expected * Decimal("0.06")) if claim.unit != "%" else step
    is_rounded = abs(expected - value) * 2 <= step
    if claim.bound == "approximate":
        is_coarse = is_rounded or claim.dimension == "duration" or claim.unit == "ratio"
        return abs(error) <= Decimal("0.12" if is_coarse else "0.05")
    return is_rounded and abs(error) <= Decimal("0.05")


def _find_denominators(quantity: Quantity) -> dict[str, str]:
    """Map the stems of each "per X" to its count: 1000 in "per 1,000 calls". Skip periods."""
    following = re.split(r"(?<!per )(?<!every )(?<![\d,.])\d", quantity.after)[0]
    following = re.sub(r"(kilo|mega)watt[ -]hour", lambda match: f"{match[1][0]}wh", following)
    return {
        stem: re.sub(r"\D", "", match[1] or "1")
        for match in _DENOMINATOR.finditer(re.sub(r" (?=per )", ", ", following))
        if not any(pattern.match(f"per {match[2]}") for pattern in lexicon.PERIODS.values())
        for stem in extract_stems(" ".join(lexicon.UNITS.get(w, w) for w in match[2].split()))
    }


def _has_opposite_qualifier(claim: Quantity, source: Quantity) -> bool:
    """Return True if the two clauses have different members of one row of contrasts."""
    clauses = (_get_clause(claim), _get_clause(source))
    if not lexicon.NEGATION.search(" ".join(clauses)):
        for row in lexicon.CONTRASTS:
            stated, expected = ({p for p in row if p.search(clause)} for clause in clauses)
            if stated and expected and not stated & expected:
                return True
    return any(
        f"{opposite} {word}" in source.sentence and f"{own} {word}" not in source.sentence
        for own, opposite in (*_OPPOSITES, *(pair[::-1] for pair in _OPPOSITES))
        for word in re.findall(rf"\b{own} (?:\w+ing (?:for )?)?((?:the )?\w+)", claim.sentence)
    )


def _qualifiers_agree(claim: Quantity, source: Quantity) -> bool:
    if claim.dimension in _CALENDAR_DIMENSIONS:
        return True
    stated = _find_denominators(claim)
    expected = _find_denominators(source)
    if stated and expected and not stated.items() & expected.items():
        return False
    if claim.sign < 0 <= source.direction or (source.sign < 0 <= claim.direction):
        return False
    if claim.role and source.role and claim.role != source.role:
        return False
    if _DENIAL.search(claim.before) and not lexicon.NEGATION.search(source.before):
        return False
    is_share = source.dimension == "%"
    is_level = source.unit != "%" or _LEVEL_VERB.search(source.before)
    verb = re.search(r"(\w+)(?: by)? $" if is_share else r"(\w+) by $", claim.before)
    is_step = verb and lexicon.find_nearest(lexicon.DIRECTIONS, verb[1], "")
    if is_step and is_level and not (source.role or source.direction):
        return False
    contradiction = _CONTRADICTS_ROLE.get(source.role)
    if contradiction and not claim.role and contradiction.search(claim.before):
        return False
    is_change = claim.unit in ("%", "points", "") or (claim.role and source.role)
    if is_change and claim.direction * source.direction < 0:
        return False
    is_cumulative = _CUMULATIVE.match(source.after)
    if not claim.period or not (claim.unit in lexicon.CURRENCIES or source.period or is_cumulative):
        return True
    if source.period:
        return claim.period == source.period
    return bool(lexicon.PERIODS[claim.period].search(source.sentence))


def _get_clause(quantity: Quantity) -> str:
    """Return the words around `quantity`, up to a connector that leads to another number."""
    before = _CONNECTOR.split(quantity.before)
    after = _CONNECTOR.split(quantity.after.partition(" than ")[0])
    start = -1 if re.search(r"\d", "".join(before[:-1])) else 0
    end = next((i for i, part in enumerate(after) if i and re.search(r"\d", part)), None)
    return "".join(before[start:]) + re.split(r"(?<!to )[$€£¥]\d", "".join(after[:end]))[0]


def _get_clause_stems(quantity: Quantity) -> frozenset[str]:
    clause = re.sub(r".* sa(?:id|ys) |since \d+", "", _get_clause(quantity))
    for pattern in (*lexicon.BOUNDS.values(), _GENERIC):
        clause = pattern.sub("", clause)
    return extract_stems(clause).union(re.findall(r"\b(?:19|20)\d\d\b", clause))


def _aligns_better(claim: Quantity, source: Quantity, other: Quantity, is_later: bool) -> bool:
    """Return True if the clause of `claim` matches that of `other` better than that of `source`."""
    if other.value == source.value or other.dimension != source.dimension:
        return False
    has_nouns = not claim.unit and (source.nouns or source.role == "from") and other.nouns
    if has_nouns and (claim.nouns & source.nouns) != (claim.nouns & other.nouns):
        return not claim.nouns & source.nouns
    if any(q.value == other.value for q in parse_quantities(_get_clause(claim))):
        return False
    is_sibling = other.sentence == source.sentence
    is_range = any(q.before.endswith("between ") for q in (source, other))
    is_change = claim.role and (source.role == "from") != (other.role == "from")
    is_base = claim.dimension != source.dimension and _SHARE_BASE.match(claim.after)
    if is_sibling and (is_range or is_change or is_base):
        return False
    stems = _get_clause_stems(claim)
    own = _get_clause_stems(source) - _get_clause_stems(other)
    rival = _get_clause_stems(other) - _get_clause_stems(source)
    if is_sibling:  # Compare coverage, because a later clause omits the words that both share.
        if not source.after.strip(" .!?"):
            rival -= other.nouns
        margin = len(stems & rival) / (len(rival) or 1) - len(stems & own) / (len(own) or 1)
        return bool(own) and margin > (0.25 if stems & own else 0)
    if not own and other.sentence == source.previous_sentence:  # "It is now $15."
        return False
    if claim.period and claim.period == source.period != other.period:
        return False
    rival -= extract_stems(source.sentence)
    match_count = len(stems & rival)
    if stems & own:  # A later sentence omits the topic that an earlier one names.
        return match_count > len(stems & own) and is_later
    return match_count > 1 or (match_count == 1 and min(len(rival), len(stems)) == 1)


def _share_base_agrees(claim: Quantity, source: Quantity) -> bool:
    """Return False if a share has another base, or has become a forecast of behaviour."""
    source_stems = extract_stems(source.sentence)
    has_bases = claim.after.startswith(" of ") and source.after.startswith(" of ")
    base = extract_stems(" ".join(claim.after.split()[1:3]))
    if has_bases and source.nouns & _NOUN_CLASSES and base and not base & source_stems:
        return False
    forecast = re.match(r" of (?:\w+ ){1,3}(?:will|would) (\w+)", claim.after)
    if not forecast or re.search(r"\b(?:will|would|plan|intend)|['’](?:ll|d)\b", source.sentence):
        return True
    return not re.fullmatch("cancel|leave|quit|switch|churn|oppose|support|boycott", forecast[1])


def _subjects_agree(claim: Quantity, source: Quantity, text: str) -> bool:
    """Return False if the number counts something else in the source."""
    if detect_language_group(claim.sentence) != detect_language_group(source.sentence):
        return True
    text_stems = extract_stems(text)
    counted = claim.nouns & _NOUN_CLASSES
    is_share = claim.unit in ("%", "ratio")
    if counted and (is_share or not claim.unit):
        is_other_class = source.nouns & _NOUN_CLASSES and not source.nouns & counted
        if is_other_class and "people" not in f"{claim.after} {source.after}":
            return False
        if is_share and source.direction and not claim.direction and not counted & source.nouns:
            return False
    if is_share and not _share_base_agrees(claim, source):
        return False
    is_modifier = not claim.unit and re.match("-[a-z]", source.after)  # "12-person bakery"
    if is_modifier and claim.nouns and not claim.nouns & extract_stems(source.after.split()[0]):
        return False
    purpose = extract_stems(" ".join(claim.after.split()[:3]))  # "$5m in bonuses"
    if claim.unit in lexicon.CURRENCIES and claim.after[:4] == source.after[:4] == " in ":
        return not purpose or bool(purpose & text_stems)
    noun = extract_stems(" ".join(claim.after.split()[:1])) - _NOUN_CLASSES
    if not claim.unit and source.nouns and noun & text_stems - extract_stems(source.sentence):
        return False
    if is_share or (not claim.unit and claim.value <= _SMALL_COUNT and claim.nouns):
        is_same_change = claim.direction and claim.direction == source.direction
        stems = extract_stems(_GENERIC.sub("", claim.sentence))
        if stems & extract_stems(f"{source.previous_sentence} {source.sentence}"):
            return True
        subject = extract_stems(_GENERIC.sub("", claim.before))
        return bool(is_same_change and not subject & text_stems) or not _get_clause_stems(claim)
    return True


def supports_quantity(text: str, claim: Quantity) -> bool:
    """Return True if `text` states or implies `claim`, with its unit, qualifiers and subject."""
    is_historical = bool(_FORMER.search(claim.before) or claim.role == "by")
    stated = _parse_source(text, include_struck=is_historical and "~~" in text)
    operands = [q for q in stated if q.value and q.dimension not in _CALENDAR_DIMENSIONS]
    is_derivable = claim.dimension not in (*_CALENDAR_DIMENSIONS, "vague")
    for index, source in enumerate(stated):
        candidates = []
        if _values_agree(claim, source):
            candidates = [] if _has_opposite_qualifier(claim, source) else [source]
        elif is_derivable and source in operands:
            start = max(0, operands.index(source) - _OPERAND_WINDOW)
            nearby = operands[start : start + 2 * _OPERAND_WINDOW + 1]
            derived = _derive_values(claim, source, [q for q in nearby if q.value != source.value])
            candidates = [q for q in derived if _values_agree(claim, q, is_derived=True)]
        rivals = (_aligns_better(claim, source, q, i > index) for i, q in enumerate(stated))
        agree = (_subjects_agree(claim, q, text) for q in candidates if _qualifiers_agree(claim, q))
        if any(agree) and not any(rivals):
            return True
    return False
