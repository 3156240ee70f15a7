"""Unicode equivalents of the characters in symbol fonts, and equation notation."""

from swarmfish_tui.documents.readers.extraction import CHECKED_BOX, UNCHECKED_BOX

# The text around each Office Math element whose content would otherwise fuse with its neighbour.
EQUATION_DELIMITERS = {"num": ("(", ")/"), "den": ("(", ")"), "sup": ("^(", ")"), "d": ("(", ")")}
_PRIVATE_USE_OFFSET = 0xF000
_SYMBOL_FONTS = {
    "wingdings": {
        **dict.fromkeys((0x6F, 0x70, 0x71, 0x72, 0xA8), UNCHECKED_BOX),
        **dict.fromkeys((0x78, 0xFD, 0xFE), CHECKED_BOX),
        **dict(zip(b"\xfb\xfc\xdf\xe0\xe7\xe8JL(*", "✗✓←→←→☺☹☎✉", strict=True)),
    },
    "wingdings 2": {
        **dict.fromkeys((0x2A, 0xA3), UNCHECKED_BOX),
        **dict.fromkeys((0x51, 0x52, 0x53, 0x54), CHECKED_BOX),
        0x4F: "✗",
        0x50: "✓",
    },
    "wingdings 3": {},
    "webdings": {0x61: "✓", 0x63: UNCHECKED_BOX, 0x72: "✗"},
    "symbol": {
        **{code: chr(code) for code in b"!#%&()+,./0123456789:;<=>?[]_{|}"},
        **dict(enumerate("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", start=0x41)),
        **dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", start=0x61)),
        **dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…", start=0xA0)),
        **dict(zip(b"*-\xd2\xd3\xd4\xd6\xe2\xe3\xe4", "*−®©™√®©™", strict=True)),
    },
}


def decode_symbols(text: str, font: str) -> str:
    """Return `text` as `font` displays it. An ornament with no mapping becomes a bullet."""
    table = _SYMBOL_FONTS.get(font.lower())
    if table is None:
        return text
    characters = []
    for character in text:
        code = ord(character)
        if 0 <= code - _PRIVATE_USE_OFFSET <= 0xFF:
            code -= _PRIVATE_USE_OFFSET
        characters.append(table.get(code, "•") if 0x20 < code <= 0xFF else chr(code))
    return "".join(characters)


def format_checkbox(is_checked: bool) -> str:
    return CHECKED_BOX if is_checked else UNCHECKED_BOX
