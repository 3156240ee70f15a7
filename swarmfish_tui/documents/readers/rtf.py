"""Rich Text Format."""

import re
from collections import Counter

from swarmfish_tui.documents.readers.composition import (
    BLACK,
    WHITE,
    Block,
    Composer,
    Span,
    is_raised_mark,
    join_blocks,
)
from swarmfish_tui.documents.readers.extraction import Extraction
from swarmfish_tui.documents.readers.numbering import MAX_LIST_LEVEL, format_bullet, format_number
from swarmfish_tui.documents.readers.rtf_story import Story
from swarmfish_tui.documents.readers.rtf_syntax import (
    MAX_RTF_TOKENS,
    Control,
    Font,
    RtfGroup,
    get_encoding,
    parse_groups,
    read_colors,
    read_fonts,
    read_lists,
)
from swarmfish_tui.documents.readers.symbols import (
    EQUATION_DELIMITERS,
    decode_symbols,
    format_checkbox,
)
from swarmfish_tui.domain.errors import InputError

type State = dict[str, int]

_CHARACTERS = {
    **{"line": "\n", "tab": "\t", "~": "\u00a0", "_": "-", "emdash": "—", "endash": "–"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•"},
    **{"emspace": " ", "enspace": " ", "qmspace": " ", "zwj": "\u200d", "zwnj": "\u200c"},
    **{"page": "\n", "column": "\n", "nestcell": " | ", "nestrow": "\n"},
}
_COLOR_PROPERTIES = ("cf", "highlight", "chcbpat", "cb")
_CHARACTER_PROPERTIES = (
    "v",
    "deleted",
    "strike",
    "striked",
    "super",
    "up",
    "f",
    *_COLOR_PROPERTIES,
)
_PARAGRAPH_PROPERTIES = ("intbl", "itap", "ls", "ilvl", "cbpat")
_PROPERTIES = {*_CHARACTER_PROPERTIES, *_PARAGRAPH_PROPERTIES, "uc"}
_SKIPPED_DESTINATIONS = {
    *("fonttbl", "colortbl", "stylesheet", "info", "listtable", "listoverridetable", "revtbl"),
    *("nonshppict", "shprslt", "nonesttables", "xe", "tc", "txe", "pn", "fldinst", "filetbl"),
    "mmathPict",
}
# These hold visible text although they are marked as optional.
_OPTIONAL_DESTINATIONS = {"shpinst", "shppict", "ud", "do", "nesttableprops", "fldrslt", "moMath"}
_OMISSION_NOUNS = {
    "annotation": "comment",
    "pict": "image",
    "NeXTGraphic": "image",
    "object": "embedded object",
}
# Shapes, page backgrounds and TextEdit's dark mode colors make the page color unknown.
_PAGE_FILL = re.compile(rb"\\(shp|do|background|cname)\b")
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(\d{1,5})\s.*?\\f\s*"([^"]+)"')


class _RtfReader:
    def __init__(self, root: RtfGroup, composer: Composer, page_color: str) -> None:
        self._page_color = page_color
        self._colors = read_colors(root)
        self._root = root
        self._composer = composer
        self._settings = root.get_parameters()
        code_page = 10000 if "mac" in self._settings else 1252
        self._encoding = get_encoding(self._settings.get("ansicpg", code_page))
        self._fonts = read_fonts(root)
        self._lists = read_lists(root)
        self._note_counts: Counter[bool] = Counter()
        self._stale_lists: set[int] = set()
        self._has_title_page = False
        self._margins: dict[str, list[Block]] = {"header": [], "footer": []}

    def read_document(self) -> Extraction:
        body = self._read_story(self._root, {})
        margins = self._margins
        return self._composer.build_extraction(body, margins["header"], margins["footer"])

    def _read_story(self, group: RtfGroup, state: State) -> list[Block]:
        story = Story(self._composer)
        self._read_items(group, {key: state[key] for key in state.keys() & {"uc", "f"}}, story)
        return story.finish_blocks()

    def _get_font(self, state: State) -> Font:
        return self._fonts.get(state.get("f", self._settings.get("deff", 0)), Font())

    def _is_visible(self, state: State) -> bool:
        if state.get("deleted"):
            self._composer.record_omission("tracked deletions")
        elif state.get("v"):
            self._composer.record_omission("hidden text")
        return not (state.get("deleted") or state.get("v"))

    def _has_no_contrast(self, state: State) -> bool:
        color, highlight, *fills = (
            self._colors.get(state.get(name, -1)) for name in (*_COLOR_PROPERTIES, "cbpat")
        )
        if highlight:
            return highlight == (color or BLACK)
        is_in_table = state.get("intbl") or state.get("itap")
        return color == next(filter(None, fills), "" if is_in_table else self._page_color)

    def _append_text(self, text: str, state: State, story: Story) -> None:
        if text and not self._is_visible(state):
            story.has_omitted_text = True
        elif text.strip() and self._has_no_contrast(state):
            self._composer.record_omission("hidden text")
            story.has_omitted_text = True
        elif text:
            text = decode_symbols(text, self._get_font(state).name).replace("\u2028", "\n")
            is_raised = is_raised_mark(text, state.get("up", 0))
            is_struck = bool(state.get("strike") or state.get("striked"))
            story.spans.append(Span(text, is_raised or bool(state.get("super")), is_struck))

    def _read_items(self, group: RtfGroup, state: State, story: Story) -> None:
        # Bytes are decoded together, because a multibyte character can span several tokens.
        pending_bytes = bytearray()
        fallback_length = 0
        for item in (*group, Control("")):
            if isinstance(item, bytes):
                pending_bytes += item[fallback_length:]
                fallback_length = max(fallback_length - len(item), 0)
                continue
            fallback_length = 0
            if pending_bytes:
                encoding = self._get_font(state).encoding or self._encoding
                self._append_text(pending_bytes.decode(encoding, "replace"), state, story)
                pending_bytes.clear()
            if isinstance(item, RtfGroup):
                self._read_group(item, dict(state), story)
            elif item.word == "u":
                self._append_text(chr((item.parameter or 0) % 0x10000), state, story)
                fallback_length = max(state.get("uc", 1), 0)
            elif item.word in _PROPERTIES:
                state[item.word] = 1 if item.parameter is None else item.parameter
            else:
                self._apply_control(item, state, story)

    def _apply_control(self, control: Control, state: State, story: Story) -> None:
        match control.word:
            case "plain":
                for name in _CHARACTER_PROPERTIES:
                    state.pop(name, None)
            case "pard":
                for name in _PARAGRAPH_PROPERTIES:
                    state.pop(name, None)
            case "nosupersub" | "sub":
                state["super"] = 0
            case "par" | "sect" | "\n" | "\r":
                if not (state.get("deleted") or state.get("v")):
                    self._end_paragraph(state, story, bool(state.get("intbl") or state.get("itap")))
                elif not story.spans:
                    self._discard_label(state, story)
            case "cell":
                self._end_paragraph(state, story, is_in_table=True)
                story.end_cell()
            case "row":
                story.end_row()
            case "trowd":
                story.cell_edges = []
                story.covered_cells = set()
            case "cellx":
                story.cell_edges.append(control.parameter or 0)
            case "clmrg" | "clvmrg":
                story.covered_cells.add(len(story.cell_edges))
            case "sectd" | "titlepg" as word:
                self._has_title_page = word == "titlepg"
            case word if word in _CHARACTERS:
                self._append_text(_CHARACTERS[word], state, story)

    def _end_paragraph(self, state: State, story: Story, is_in_table: bool) -> None:
        level = min(max(state.get("ilvl", 0), 0), MAX_LIST_LEVEL)
        if story.has_omitted_text and not story.spans:
            self._discard_label(state, story)
        elif definition := self._lists.get(state.get("ls", -1)):
            levels, counter = definition
            computed_label = counter.advance_level(levels, level)
            # A stored \listtext takes precedence, unless it counts a deleted item.
            if story.spans and (not story.label or state["ls"] in self._stale_lists):
                story.label = computed_label
        story.end_paragraph(level, is_in_table)

    def _discard_label(self, state: State, story: Story) -> None:
        story.label = ""
        self._stale_lists.add(state.get("ls", -1))

    def _read_group(self, group: RtfGroup, state: State, story: Story) -> None:
        destination = group.destination
        if destination in _OMISSION_NOUNS:
            self._composer.count_omission(_OMISSION_NOUNS[destination])
        elif destination in _SKIPPED_DESTINATIONS:
            return
        elif destination in ("listtext", "pntext"):
            label = join_blocks(self._read_story(group, state))
            is_bullet = len(label) == 1 and (label == "o" or not label.isalnum())
            story.label = format_bullet(label, "") if is_bullet else label
        elif re.fullmatch("(header|footer)[lrf]?", destination):
            is_displayed = {"l": "facingp" in self._settings, "f": self._has_title_page}
            if is_displayed.get(destination[6:], True):
                self._margins[destination[:6]] += self._read_story(group, state)
        elif destination == "footnote":
            if self._is_visible(state):
                self._read_note(group, state, story)
        elif destination in ("shptxt", "dptxbxtext"):
            if self._is_visible(state):
                story.anchored_blocks += self._read_story(group, state)
        elif destination == "field":
            self._read_field(group, state, story)
        elif destination[:1] == "m" and (delimiters := EQUATION_DELIMITERS.get(destination[1:])):
            self._append_text(delimiters[0], state, story)
            self._read_items(group, state, story)
            self._append_text(delimiters[1], state, story)
        elif destination == "upr":
            for unicode_group in group.find_groups("ud"):
                self._read_items(unicode_group, state, story)
        elif destination == "shpinst":
            self._read_shape(group, state, story)
        elif group[:1] != [Control("*")] or destination in _OPTIONAL_DESTINATIONS:
            if destination == "nesttableprops":
                self._append_text("\n", state, story)
            elif destination != "sp":
                self._read_items(group, state, story)

    def _read_shape(self, group: RtfGroup, state: State, story: Story) -> None:
        properties = {}
        for item in group:
            if isinstance(item, RtfGroup) and item.destination == "sp":
                key = next(item.find_groups("sn"), RtfGroup()).get_bytes().strip()
                properties[key] = next(item.find_groups("sv"), RtfGroup())
        if properties.get(b"fHidden", RtfGroup()).get_bytes().strip() == b"1":
            self._composer.count_omission("hidden shape")
            return
        if b"pib" in properties:
            self._composer.count_omission("image")
        if b"gtextUNICODE" in properties:
            story.anchored_blocks += self._read_story(properties[b"gtextUNICODE"], state)
        self._read_items(group, state, story)

    def _read_note(self, group: RtfGroup, state: State, story: Story) -> None:
        blocks = self._read_story(group, state)
        # A note with a custom mark repeats the superscript that precedes it.
        if blocks and story.spans and story.spans[-1].is_superscript:
            label = story.spans[-1].text.strip()
            if label and (mark := re.match(rf"(\[\^)?{re.escape(label)}]?\s*", blocks[0].text)):
                blocks[0] = Block(blocks[0].text[mark.end() :])
                story.spans[-1] = self._composer.add_note(label, blocks)
                return
        is_endnote = Control("ftnalt") in group
        self._note_counts[is_endnote] += 1
        number_format = "lowerRoman" if is_endnote else "decimal"
        label = format_number(self._note_counts[is_endnote], number_format)
        story.spans.append(self._composer.add_note(label, blocks))

    def _read_field(self, group: RtfGroup, state: State, story: Story) -> None:
        instruction = next(group.find_groups("fldinst"), RtfGroup())
        form = next(group.find_groups("formfield"), RtfGroup())
        parameters = form.get_parameters()
        for item in form:
            if isinstance(item, RtfGroup):
                parameters |= item.get_parameters()
        # The result 25 selects the default.
        result = parameters.get("ffres", 25)
        if result == 25:
            result = parameters.get("ffdefres", 0)
        if parameters.get("fftype") == 1:
            self._append_text(format_checkbox(result == 1), state, story)
        elif parameters.get("fftype") == 2:
            for entry in list(form.find_groups("ffl"))[result : result + 1]:
                self._read_items(entry, state, story)
        elif symbol := _SYMBOL_FIELD.match(instruction.get_bytes()[:200].decode("latin-1")):
            self._append_text(decode_symbols(chr(int(symbol[1])), symbol[2]), state, story)
        else:
            if b"FORMCHECKBOX" in instruction.get_bytes():
                # LibreOffice exports a legacy checkbox without its state.
                self._composer.count_omission("checkbox state")
            self._read_items(group, state, story)


def read_document(data: bytes, name: str) -> Extraction:
    if not re.match(rb"(\xef\xbb\xbf)?\s*\{\\rtf", data):
        raise InputError(f"{name}: not a readable RTF document (it does not begin with {{\\rtf)")
    if data.count(b"\\") + data.count(b"{") > MAX_RTF_TOKENS:
        raise InputError(f"{name}: past the limit of {MAX_RTF_TOKENS:,} control words and groups")
    page_color = "" if _PAGE_FILL.search(data) else WHITE
    try:
        extraction = _RtfReader(parse_groups(data), Composer(name), page_color).read_document()
    except (ValueError, LookupError) as error:
        raise InputError(f"{name}: not a readable RTF document ({error})") from error
    # \u holds UTF-16 code units, so a character outside the BMP arrives as two surrogates.
    text = extraction.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Extraction(text, extraction.omissions)
