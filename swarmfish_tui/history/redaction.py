"""Replacing e-mail addresses and phone numbers with placeholders."""

import re
import unicodedata

EMAIL_PLACEHOLDER = "[email]"
PHONE_PLACEHOLDER = "[phone]"

_MIN_PHONE_DIGITS = 7
_MIN_INTERNATIONAL_DIGITS = 8
_MIN_NATIONAL_DIGITS = 9
_MAX_NATIONAL_DIGITS = 13
_MAX_PHONE_DIGITS = 17
_CONTEXT_CHARACTERS = 40

# The lookbehind keeps matching linear in the length of a long token.
_LOCAL_CHARACTER = r"[^\W\u3040-\u9fff]|[.%+'’-]"
_EMAIL = re.compile(
    rf"(?<!{_LOCAL_CHARACTER})(?:{_LOCAL_CHARACTER})+"
    r"(?:[@＠]|%40| ?[\[(]at[\])] ?)"
    r"(?:[\w-]{1,63}(?:\.| ?[\[(]dot[\])] ?)){1,8}[a-z]{2,24}(?![a-z])",
    re.IGNORECASE,
)
_EMAIL_MARKERS = ("@", "＠", "%40", "at]", "at)", "AT]", "AT)")
_SEPARATOR = r"[ \xa0\u202f.\u2010-\u2015()（）/-]"
# Explicit ranges are scanned several times faster than \d.
_DIGITS = "0-9\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\uff10-\uff19"
_DIGIT_RUN = re.compile(rf"[+＋(（{_DIGITS}](?:{_SEPARATOR}{{0,3}}[+\d]){{6,}}+")
_DIGIT_GROUP = re.compile(r"\d+")
_DASH = re.compile("[\u2010-\u2015]")
_DATE = re.compile(
    r"(?<![\d./-])(?:(?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d|[0-3]?\d([./-])[0-3]?\d\2(?:19|20)?\d\d)"
    r"(?!\d|\1\d|\2\d)"
)
_NORTH_AMERICAN_NUMBER = re.compile(
    r"(?<!\d)(?:\+?1[ .-]?)?(?:\(\d{3}\)[ .-]?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!\d)"
)
_UNSEPARATED_NUMBER = re.compile(r"1?[2-9]\d\d[2-9]\d{6}|[6-9]\d{9}|1[3-9]\d{9}")
_GROUPED_NUMBER = re.compile(
    r"\(\d{2,4}\) ?\d{3,5}[ -]?\d{3,4}|[6-9]\d{4}[ -]\d{5}|1[3-9]\d[ -]\d{4}[ -]\d{4}"
    r"|[3-9]\d\d( \d\d){3}|3\d\d \d{7}"
)
_QUANTITY = re.compile(
    r"\+?[1-9]\d{0,2}(?:\.\d{3})+|\d+\.\d+|(?:19|20)\d\d(?:\D+(?:19|20)\d\d)+"
    r"|\d{1,3}(?:\.\d{1,3}){3}|\d*00 ?- ?\d*00|[0-2]?\d\.\d\d ?- ?[0-2]?\d\.\d\d"
)
_PHONE_CONTEXT = re.compile(
    r"(?:\b(?:call|ring|text|dial|phone|telephone|tel|mobile|mob|cell|fax|whatsapp|sms|landline"
    r"|(?:reach|contact) (?:me|us)|my number|t[eé]l[eé]?(?:fono?|phone)?|handy|m[oó]vil|portable)"
    r"|电话|手机|電話|携帯)"
    r"(?:\W{1,3}(?:me|us|back|on|at|is|number|no)\b){0,4}\W{0,4}\Z"
)
_IDENTIFIER_CONTEXT = re.compile(
    r"(?:\b(?:order|ticket|invoice|case|account|acct|ref|reference|id|isbn|sku|serial|tracking"
    r"|version|build|error|code|policy|booking|transaction|issue|part|item|claim|receipt)"
    r"(?:\W{1,3}(?:number|no|nr|id|is|was)\b){0,3}\W{0,4}|订单号?\W?"
    r"|[$€£¥₹] ?|\b(?:usd|eur|gbp) ?|[a-z_][-_]?|[#=]|\d,|://\S*)\Z"
)
_UNIT_SUFFIX = re.compile(
    r" ?(?:[%€$£¥元円]|(?:usd|eur|gbp|euros?|dollars|pounds)\b)|,\d|-?(?!x\d|ext)[a-z_]",
    re.IGNORECASE,
)


def redact_contact_details(text: str) -> str:
    """Return `text` without e-mail addresses and phone numbers.

    Prices, dates, years, version numbers and identifiers are preserved.
    """
    if any(marker in text for marker in _EMAIL_MARKERS):
        text = _EMAIL.sub(EMAIL_PLACEHOLDER, text)
    return _DIGIT_RUN.sub(_redact_digit_run, text)


def _redact_digit_run(match: re.Match[str]) -> str:
    prefix = match.string[max(0, match.start() - _CONTEXT_CHARACTERS) : match.start()].lower()
    suffix = match.string[match.end() : match.end() + _CONTEXT_CHARACTERS]
    run = match[0]
    segments = []
    offset = 0
    for date_match in _DATE.finditer(run):
        segments += [_redact_segment(run[offset : date_match.start()], prefix, ""), date_match[0]]
        offset = date_match.end()
        prefix = ""
    return "".join([*segments, _redact_segment(run[offset:], prefix, suffix)])


def _redact_segment(segment: str, prefix: str, suffix: str) -> str:
    """Redact a run of digits that contains no date. `prefix` and `suffix` are its context."""
    number = segment.lstrip(" -/.)").rstrip(" -/.(")
    if number.startswith("(") and ")" not in number:
        number = number[1:]
    if len(number) < _MIN_PHONE_DIGITS:
        return segment
    has_phone_context = bool(_PHONE_CONTEXT.search(prefix))
    normalized_number = " ".join(_DASH.sub("-", unicodedata.normalize("NFKC", number)).split())
    if not has_phone_context and len(normalized_number) < _MIN_NATIONAL_DIGITS:
        return segment
    is_international = number.startswith(("+", "＋", "(+"))
    if not has_phone_context and not is_international and _IDENTIFIER_CONTEXT.search(prefix):
        return segment
    if not _UNIT_SUFFIX.match(suffix) and _is_phone_number(
        normalized_number, is_international=is_international, has_phone_context=has_phone_context
    ):
        return segment.replace(number, PHONE_PLACEHOLDER)
    # A run can join a phone number to another number.
    parts = re.split(r"( / | - |\. | (?=\+)|(?<=\d{4}) (?=0\d{2,4} ?\d{3}))", segment)
    if len(parts) > 1:
        return "".join(_redact_segment(part, "", "") for part in parts)
    return _NORTH_AMERICAN_NUMBER.sub(PHONE_PLACEHOLDER, segment)


def _is_phone_number(number: str, *, is_international: bool, has_phone_context: bool) -> bool:
    digit_count = sum(map(len, _DIGIT_GROUP.findall(number)))
    if not _MIN_PHONE_DIGITS <= digit_count <= _MAX_PHONE_DIGITS:
        return False
    if has_phone_context:
        return True
    if _QUANTITY.fullmatch(number) and not re.fullmatch(r"\+\d{1,3}\.\d{8,}", number):
        return False
    if is_international:
        return digit_count >= _MIN_INTERNATIONAL_DIGITS
    if re.match(r"00 ?[1-9]\d{0,2} ", number):
        return digit_count > _MIN_NATIONAL_DIGITS
    if re.match(r"\(?0[1-9]", number):
        return _MIN_NATIONAL_DIGITS <= digit_count <= _MAX_NATIONAL_DIGITS
    patterns = (_NORTH_AMERICAN_NUMBER, _UNSEPARATED_NUMBER, _GROUPED_NUMBER)
    return any(pattern.fullmatch(number) for pattern in patterns)
