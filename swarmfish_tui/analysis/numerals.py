"""Conversion of English, Spanish and Chinese number words to digits."""

import re
from decimal import Decimal

_SMALL = (
    "zero|cero one|uno two|dos three|tres four|cuatro five|cinco six|seis seven|siete eight|ocho "
    "nine|nueve ten|diez eleven twelve|doce thirteen|trece fourteen|catorce fifteen|quince "
    "sixteen|dieciseis seventeen|diecisiete eighteen|dieciocho nineteen|diecinueve"
)
_TENS = (
    "twenty|veinte thirty|treinta forty|cuarenta fifty|cincuenta sixty|sesenta seventy|setenta "
    "eighty|ochenta ninety|noventa cien"
)
_HUNDREDS = "dosc tresc cuatroc quin seisc setec ochoc novec"
_VALUES = {
    **{word: n for n, group in enumerate(_SMALL.split()) for word in group.split("|")},
    **{word: 10 * n for n, group in enumerate(_TENS.split(), 2) for word in group.split("|")},
    **{f"{stem}ientos": 100 * n for n, stem in enumerate(_HUNDREDS.split(), 2)},
}
_VALUES |= {f"veinti{word}": 20 + n for word, n in _VALUES.items() if 0 < n < 10}
MAGNITUDES = {
    word: 10**exponent
    for exponent, group in {
        2: "hundred 百",
        3: "k thousand tausend mil 千",
        4: "万",
        6: "m mn mln mio mio. milhoes milioni million millions millon millones millionen",
        8: "亿",
        9: "b bn bln billion mrd mrd. milliard milliards milliarde milliarden miliardi bilhoes",
        12: "tn trillion billionen billones 万亿",
    }.items()
    for word in group.split()
} | {"dozen": 12}
_WORD = "|".join(sorted(_VALUES, key=len, reverse=True))
_SCALE = "hundred|thousand|million|billion|dozen|millones|millon|mil"
_SPELLED = re.compile(
    rf"\b(?:(?:{_WORD})|(?:half )?(?:an?|un)(?= (?:{_SCALE})\b)"
    r"|(?:(?<=per )|(?<=every ))(?:hundred|thousand|million))"
    rf"(?:[ -](?:{_SCALE})\b(?: and(?= (?:{_WORD})\b))?"
    rf"|(?:(?<=ty)|(?<=ta)|(?<=red)|(?<=and)|(?<=ion)|(?<=mil)|(?<=tos))"
    rf"(?:[ -]| y )(?:{_WORD})\b)*\b"
)
_CHINESE_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_CHINESE_NUMBER = "[零一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]*"
_CHINESE = re.compile(
    rf"(?<=分之){_CHINESE_NUMBER}|{_CHINESE_NUMBER}"
    r"(?=分之|美元|个月|小时|[元人名位家天年周倍轮月日]|成(?![为本功]))"
)
_DENOMINATORS = {
    "third": 3,
    "tercio": 3,
    "quarter": 4,
    "fifth": 5,
    "sixth": 6,
    "eighth": 8,
    "tenth": 10,
}
_FRACTION = re.compile(
    r"\b((?:by|about|around|roughly|nearly|almost|than|over|under|up|down) )?"
    rf"(an?|un|\d)[ -]({'|'.join(_DENOMINATORS)})"
    r"(?(1)s?\b(?![ -](?:earlier|ago|later|time|party))|(?:s\b|(?= (?:of|de|more|less)\b)))"
)
_REWRITES = (
    (r"百分之([\d.]+)", r"\1%"),
    (r"(\d+)分之(\d+)", r"\2/\1"),
    (r"(\d)成(?![为本功])", r"\g<1>0%"),
    (r"\b(?:a )?half(?: an?)?[ -](?=(?:percentage[ -])?point|year|hour|day|mile)", "0.5 "),
    (r"\b(?:1/4|(?:a )?quarter)(?: of an?)?[ -](?=(?:percentage[ -])?point)", "0.25 "),
    (r"\b(by|in|about|around|roughly|nearly|almost|than|over|under) (?:a )?half\b", r"\1 1/2"),
    (r"\b1/4 of 1(0{4,})00\b", r"25\1"),
    (r"\ba (?=decade|fortnight)", "1 "),
    (r"(?<!first )(?<!second )(?<!other )\bhalf(?= of | the )|\bmitad(?= de)|一半", "1/2"),
    (r"\bhalv(?:e|es|ed|ing)\b", "cut by 1/2"),
    (r"\b(?:doubl(?:e|es|ed|ing)\b(?![ -](?:down|stand|check|edge))|twice(?= as| the))", "2 times"),
    (r"\btripl(?:e|es|ed|ing)\b", "3 times"),
    (r"\bquadrupl(?:e|es|ed|ing)\b", "4 times"),
    (r"(?<=\d) and a half\b", ".5"),
)


def _convert_words(match: re.Match[str]) -> str:
    total = Decimal(0)
    group = Decimal(0)
    for word in re.findall(r"\w+", match[0]):
        scale = MAGNITUDES.get(word, 1)
        if scale >= 1000:
            total = total * scale if total and not group else total + (group or 1) * scale
            group = Decimal(0)
        elif scale > 1:
            group = (group or Decimal(1)) * scale
        else:
            group += Decimal("0.5") if word == "half" else _VALUES.get(word, 0)
    return f"{int(total + group):d}"


def _convert_chinese(match: re.Match[str]) -> str:
    total = group = digit = 0
    for character in match[0]:
        scale = 10 if character == "十" else MAGNITUDES.get(character, 0)
        if not scale:
            digit = digit * 10 + _CHINESE_DIGITS[character]
            continue
        if scale >= 10_000:
            total += (group + digit) * scale
            group = 0
        else:
            group += (digit or 1) * scale
        digit = 0
    return str(total + group + digit)


def convert_to_digits(folded_text: str) -> str:
    """Rewrite number words, fractions and multiples with digits: "two thirds" becomes "2/3"."""
    text = _CHINESE.sub(_convert_chinese, _SPELLED.sub(_convert_words, folded_text))
    text = _FRACTION.sub(
        lambda m: f"{m[1] or ''}{m[2] if m[2].isdigit() else 1}/{_DENOMINATORS[m[3]]}", text
    )
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text


def parse_decimal(digits: str, *, decimal_comma: bool) -> Decimal:
    """Parse `digits`. `decimal_comma` decides only ambiguous forms, such as "1.500"."""
    *groups, last = re.split(r"[., ']", digits)
    separators = re.findall(r"[., ']", digits)
    is_grouped = len(last) == 3 and len(set(separators)) == 1 and groups[0] != "0"
    if is_grouped and len(separators) == 1:
        is_grouped = separators[0] != ("," if decimal_comma else ".")
    return Decimal("".join(groups) + ("." if groups and not is_grouped else "") + last)
