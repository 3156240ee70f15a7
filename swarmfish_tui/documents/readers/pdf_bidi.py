"""Restoring the logical order of a line with right-to-left text from its visual order."""

import re
import unicodedata

RTL_CHARACTER = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

# The patterns match one class letter per glyph: L and R for letters, D for digits,
# S for number separators, C for currency signs, T for other terminators and N for neutrals.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "T"}
_LTR_RUN = re.compile(r"D*L(?:[^R]*L)?(?:[SN]?C?D+(?:SD+)*T?)?|C?D+(?:SD+)*[TC]?")
_RTL_RUN = re.compile(r"R(?:[^L]*R)?")


def is_right_to_left(text: str) -> bool:
    rtl_count = len(RTL_CHARACTER.findall(text))
    return rtl_count > 0 and 3 * rtl_count > sum(map(str.isalpha, text))


def get_logical_order(glyphs: list[str]) -> list[int]:
    """Return the indexes of `glyphs`, which run from left to right, in reading order."""
    classes = "".join(map(_classify_glyph, glyphs))
    spans = [match.span() for match in _RTL_RUN.finditer(classes)]
    if is_right_to_left("".join(glyphs)):
        spans = [(0, len(glyphs))]
    order = list(range(len(glyphs)))
    for start, end in spans:
        for match in _LTR_RUN.finditer(classes, start, end):
            order[match.start() : match.end()] = reversed(order[match.start() : match.end()])
        order[start:end] = reversed(order[start:end])
    return order


def orient_brackets(text: str) -> str:
    """Make paired brackets open and then close, since PDF producers differ in mirroring them."""
    text = re.sub(r"[()]([^()]*)[()]", r"(\1)", text)
    return re.sub(r"[\[\]]([^\[\]]*)[\[\]]", r"[\1]", text)


def _classify_glyph(text: str) -> str:
    if RTL_CHARACTER.match(text) and unicodedata.combining(text[0]):
        return "R"
    if len(text) == 1 and unicodedata.category(text) == "Sc":
        return "C"
    classes = {_CLASSES.get(unicodedata.bidirectional(character), "N") for character in text}
    return next((letter for letter in "RLDST" if letter in classes), "N")
