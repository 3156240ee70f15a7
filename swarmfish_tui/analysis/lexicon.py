"""The word lists with which the source check interprets English, Spanish and Chinese."""

import re
from decimal import Decimal

from swarmfish_tui.domain.stance import Side
from swarmfish_tui.util.text import split_words


def compile_words(alternatives: str) -> re.Pattern[str]:
    """Compile space-separated patterns that match whole words. `_` stands for a space."""
    patterns = [
        rf"(?<![a-z]){word}(?![a-z])" if word.isascii() else word for word in alternatives.split()
    ]
    return re.compile("|".join(patterns).replace("_", "[ -]"))


def _index_groups(groups: str) -> dict[str, str]:
    """Map each word of each comma-separated group to the group's first word."""
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


CURRENCIES = _index_groups(
    "$ us$ usd dollar dollars us_dollars dolares bucks 美元, € eur euro euros 欧元,"
    "£ gbp pound pounds libras, ¥ cny rmb jpy yuan yen 元 円, ₹ inr rupees, chf francs franken,"
    "c$ ca$ cad canadian_dollars, a$ au$ aud australian_dollars, nz$ nzd new_zealand_dollars,"
    "s$ sgd singapore_dollars, hk$ hkd hong_kong_dollars, r$ brl reais, pesos mxn, ₩ krw,"
    "kr sek nok dkk kronor kroner, pln zloty, ₦ ngn naira, zar rand"
)
UNITS = CURRENCIES | _index_groups(
    "% percent pct per_cent por_ciento prozent, points point percentage_points percentage_point pp"
    " puntos 个百分点, cents cent ¢ centimos, pence p, bp bps basis_point basis_points,"
    "fortnight, decade decades, times x fold veces 倍, minute minutes min minutos 分钟,"
    "hour hours hrs horas 小时, day days dia dias tage 天, week weeks semana semanas 周,"
    "month months mes meses monate 个月, year years ano anos jahre 年, second seconds, ms,"
    "km kilometres kilometers kilometre, mile miles, mph, kg kilos, lb lbs, tonnes tons,"
    "metres meters, feet ft, mb megabytes, gb gigabytes gigabyte, tb terabytes terabyte,"
    "kwh, mwh, mw, gw, litres liters, gallons"
)
CONVERSIONS: dict[str, tuple[str, int | Decimal]] = {
    "cents": ("$", Decimal("0.01")),
    "pence": ("£", Decimal("0.01")),
    "bp": ("points", Decimal("0.01")),
    "fortnight": ("minute", 20_160),
    "decade": ("month", 120),
    "hour": ("minute", 60),
    "day": ("minute", 1_440),
    "week": ("minute", 10_080),
    "year": ("month", 12),
}
_MONTHS = (
    "january jan enero, february feb febrero, march mar marzo, april apr abril, may mayo,"
    "june jun junio, july jul julio, august aug agosto, september sep sept septiembre,"
    "october oct octubre, november nov noviembre, december dec diciembre"
)
MONTHS = {word: n for n, group in enumerate(_MONTHS.split(","), 1) for word in group.split()}
_PER = r"(?:(?:an?|per|each|every|al|por|cada|a_la|pro)_|(?<=/))"
PERIODS = {
    "use": compile_words(rf"{_PER}(?:trip|visit|ride|journey|order|entry)"),
    "second": compile_words(rf"{_PER}(?:second|sec|segundo)(?!_[a-z]{{4,}}) 每秒"),
    "minute": compile_words(rf"{_PER}(?:minute|min|minuto) 每分钟"),
    "hour": compile_words(rf"{_PER}(?:hour|hr|hora) hourly 每小时"),
    "day": compile_words(rf"{_PER}(?:day|weekday|dia|tag) daily diari[oa]s? 每天 每日"),
    "week": compile_words(rf"{_PER}(?:week|wk|semana) weekly semanal(?:es)? 每周"),
    "month": compile_words(rf"{_PER}(?:month|mo|mes|monat) monthly mensual(?:es)? 每月 月费"),
    "quarter": compile_words(rf"{_PER}quarter quarterly"),
    "year": compile_words(
        rf"{_PER}(?:year|yr|annum|ano|jahr) yearly annual(?:ly)? anual(?:es)? jahrlich 每年 年费"
    ),
}
DIRECTIONS = {
    1: compile_words(
        r"ris(?:e|es|en|ing) rose rais\w+ gr[eo]w\w* increas\w+ up(?!_to) higher more(?!_than) "
        r"gain\w* hik\w+ jump\w* climb\w* surg\w+ extra add(?:s|ed|ing)? hir(?:e|es|ed|ing) "
        r"surcharge lift\w* boost\w* soar\w* "
        r"sub(?:e|en|io|ira|ida) aument\w+ crec\w+ 涨 增 提高 上升"
    ),
    -1: compile_words(
        r"f[ae]ll\w* drop\w* cut\w* declin\w+ decreas\w+ reduc\w+ down lower\w* less(?!_than) "
        r"fewer(?!_than) los(?:e|es|t|s|ing) shr[aiu]nk\w* sav(?:e|es|ed|ings?) discount\w* off "
        r"cheaper shed\w* sl[ia](?:sh|p|d)\w* plung\w+ "
        r"baj\w+ ca(?:e|en|yo|yeron|ida) descuento 降 减 跌"
    ),
}
BOUNDS = {
    "upper": compile_words(
        "up_to at_most no_more_than (?<!no_)less_than fewer_than under below hasta menos_de 最多 "
        "as_much_as as_many_as maximum_of bis_zu"
    ),
    "lower": compile_words(
        "at_least minimum_of (?<!no_)more_than over above al_menos mas_de 至少 超过"
    ),
    "approximate": compile_words(
        "about around roughly nearly almost approximately some close_to estimated unos casi "
        "cerca_de rund etwa environ 约 近"
    ),
}
SIDE_WORDS: dict[Side, re.Pattern[str]] = {
    "for": compile_words(
        r"support\w* back(?:s|ed|ers?) back(?=_it|_the) in_favou?r favou?r(?:s|ed)? proponents? "
        r"(?:are|were|is|was|ended|stayed)_for for(?=_it|\W*$) endors\w+ a_favor apoy\w+ 支持"
    ),
    "against": compile_words(r"against oppos\w+ opponents? critics? reject\w* en_contra 反对"),
    "undecided": compile_words(r"undecided neutral unsure indecis\w+ 未定"),
}
# Semicolons separate the rows. Commas separate the mutually exclusive qualifiers in a row.
_CONTRASTS = (
    r"profits? surplus earn\w+ made net_income, loss(?:es)? lost deficit, revenues? sales turnover;"
    "each_way one_way each_direction, round_trip return_(?:trip|ticket|fare|journey); urban, rural;"
    "online, in_person in_store at_the_(?:airport|door|gate|counter|station); imports?, exports?;"
    "gross pre_tax, net after_tax take_home; including, excluding; full_time, part_time;"
    r"minimum, maximum, average median typical; permanent\w*, temporar\w+; weekdays?, weekends?;"
    "(?<!off_)peak, off_peak; in_state domestic, out_of_state international overseas foreign;"
    "new_(?:customer|user|member|subscriber|tenant|student)s?, existing; residential, commercial;"
    "(?<!non_)(?:resident|member)s?, non-?(?:resident|member)s?; adults?, child(?:ren)? kids?;"
    r"hir(?:e|es|ed|ing) recruit\w*, la(?:y|ys|id|ying)_off layoffs? fired; men male, women female;"
    "first_quarter, second_quarter, third_quarter, fourth_quarter, full_year;"
    "voluntary optional, compulsory mandatory; last_year, this_year, next_year;"
    r"open(?:s|ed|ing)?, clos(?:e|es|ed|ing|ures?)(?!_to) shut\w*"
)
CONTRASTS = [list(map(compile_words, row.split(","))) for row in _CONTRASTS.split(";")]
CONTRASTS.append([SIDE_WORDS["for"], SIDE_WORDS["against"]])
NEGATION = compile_words(r"not no never cannot \w+n['’]t hardly nunca 不")
CLAUSE_BREAK = re.compile(
    r"[,;:](?!\d)|[()—]|\b(?:and|but|while|whereas|(?:al)?though|y|pero|aunque|und|aber)\b"
)
NOUN_CLASSES = _index_groups(
    "pupil student grader child children kid learner alumno estudiante, teacher educator profesor,"
    "employee staff worker job role position people person engineer layoff "
    "workforce plantilla empleado trabajador trabajadore,"
    "customer user seat subscriber member membership client reader account shopper cliente usuario,"
    "shop store branch branche outlet location site business businesse retailer tienda,"
    "home house household family familie flat apartment, resident citizen voter local,"
    "car vehicle van truck, bus buse, school, hospital clinic, bed, patient, nurse, doctor,"
    "country countrie, city citie town, complaint, signature, driver motorist commuter,"
    "trip ride journey, violation breach offence offense"
)
STOP_WORDS = compile_words(
    "the an? and or but of to in on at by for from with as is are was were be been will would can "
    "could should has have had it its this that these those they their them s?he her his we our i "
    "my you your not no so than then who which what if about per each every only just also all "
    "after before until now says? said el la los las de del que en un una por con para se es y "
    "der die das und den bis von zu im le les des du et"
)


def extract_stems(text: str) -> frozenset[str]:
    """Return the content words of `text`, stemmed, with synonymous nouns merged."""
    return frozenset(
        NOUN_CLASSES.get(singular, singular.removesuffix("ing").removesuffix("ed").rstrip("e")[:5])
        for word in split_words(text)
        if not word[0].isdigit() and not STOP_WORDS.fullmatch(word)
        if (singular := word.removesuffix("s"))
    )


def find_nearest[K](patterns: dict[K, re.Pattern[str]], before: str, after: str) -> K | None:
    """Return the key of the match with the fewest words between it and the `before`/`after` gap."""
    distances = [
        (
            len(split_words(text[match.end() :] if is_before else text[: match.start()])),
            is_before,
            key,
        )
        for is_before, text in ((False, after), (True, before))
        for key, pattern in patterns.items()
        for match in pattern.finditer(text)
    ]
    return min(distances, key=lambda item: item[:2])[2] if distances else None
