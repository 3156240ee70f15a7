"""Whether a computed figure supports what a claim says about the cast."""

import re
from collections.abc import Mapping
from decimal import Decimal

from swarmfish_tui.analysis.lexicon import NEGATION, SIDE_WORDS, compile_words, find_nearest
from swarmfish_tui.analysis.quantities import Quantity
from swarmfish_tui.domain.stance import Side

_CAST = r"agents?|participants?|stakeholders?|cast|voices|agentes"
CAST_NOUN = re.compile(rf"\W*(?:\w+ )?(?:{_CAST}|critics|supporters|opponents|backers)\b|[名位]")
_QUANTIFIER = re.compile(
    rf"\b(all|every|whole|entire|most|majority|no|none)(?: of)?(?: the)? (?:{_CAST})\b"
    r"|\b(everyone|everybody|nobody|no one|majority(?! of))\b"
)
_MOMENTS = {
    "start": compile_words(r"start\w* beg[ai]n\w* initial\w* outset at_first opened inicio 开始"),
    "before_event": compile_words("before antes 之前"),
    "end": compile_words(r"end\w* final\w* finish\w* close now 结束"),
}
_SUBJECTS = {
    "agents": CAST_NOUN,
    "rounds": compile_words("rounds rondas 轮"),
    "posts": compile_words("posts mensajes 帖"),
    "mean": compile_words("mean average stance sentiment media postura 平均"),
    "public": compile_words("public publico 公众"),
}


def find_side(claim: Quantity) -> Side | None:
    """Return the side that `claim` counts."""
    following = re.split(r"\d", claim.after)[0]
    preceding = claim.sentence.partition(claim.text)[0] if claim.role else claim.before
    return find_nearest(SIDE_WORDS, "", following) or find_nearest(SIDE_WORDS, preceding, "")


def matches_figure(claim: Quantity, key: str, value: str, *, is_cited: bool) -> bool:
    """Return True if `claim` has the value, side and moment of the figure named `key`."""
    subject, _, moment = key.partition("_")
    side = find_side(claim)
    number, _, denominator = value.rstrip("%").partition("/")
    expected = Decimal(number)
    if subject == "mean":
        expected = round(expected, max(1, -int(claim.value.as_tuple().exponent)))
    if (claim.sign or 1) * claim.value != expected:
        is_fraction = claim.unit == "ratio" and denominator and claim.denominator < int(denominator)
        if not (is_fraction and claim.value * int(denominator) == expected * claim.denominator):
            return False
    elif claim.unit == "ratio" and str(claim.denominator) != denominator:
        return False
    if claim.unit not in (("%",) if subject == "public" else ("", "ratio")):
        return False
    if moment in _MOMENTS:
        stated = find_nearest(_MOMENTS, claim.before, claim.after)
        if claim.role == "from":
            stated = "start" if moment == "start" else "before_event"
        elif claim.role == "to" and stated != "before_event":
            stated = "end"
        elif not stated:
            stated = find_nearest(_MOMENTS, claim.sentence.partition(claim.text)[0], "")
        if moment != (stated or (moment if is_cited else "end")):
            return False
    if denominator:
        if claim.nouns and not side and not CAST_NOUN.match(claim.after) and not is_cited:
            return False
        is_negated = NEGATION.search(claim.after.partition(" because")[0])
        is_public = re.match(r" of (?:the )?(?:public|customers|users|people)", claim.after)
        is_cast = claim.unit or CAST_NOUN.match(claim.after) or len(claim.nouns) < 2
        is_same_side = side == subject if side else is_cited
        return bool(is_cast and is_same_side and not is_negated and not is_public)
    if subject == "public" and side not in (None, moment):
        return False
    if subject == "agents" and side and not claim.role:
        return False
    context = claim.sentence if subject in ("mean", "public") else claim.after[:24]
    return is_cited or bool(_SUBJECTS[subject].search(context))


def find_false_quantifier(folded_sentence: str, figures: Mapping[str, str]) -> str | None:
    """Return a phrase such as "all agents" if the count for its side contradicts it."""
    for match in _QUANTIFIER.finditer(folded_sentence):
        predicate = " ".join(folded_sentence[match.end() :].split()[:3])
        side = find_nearest(SIDE_WORDS, "", predicate)
        moment = find_nearest(
            _MOMENTS, folded_sentence[: match.start()], match.string[match.end() :]
        )
        value = figures.get(f"{side}_{moment or 'end'}")
        if not value or re.search(r"\b(?:who|that|will|would|else|but|except)\b", predicate):
            continue
        count, total = map(int, value.split("/"))
        quantifier = match[1] or match[2]
        if quantifier in ("most", "majority"):
            is_true = count * 2 > total
        else:
            is_true = count == (0 if quantifier.startswith("no") else total)
        if not is_true:
            return match[0]
    return None
