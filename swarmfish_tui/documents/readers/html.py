"""An HTML page's text, as a desktop browser displays it."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser

from swarmfish_tui.config.user_files import decode_text
from swarmfish_tui.documents.readers.extraction import Extraction
from swarmfish_tui.documents.readers.html_rendering import TextRenderer
from swarmfish_tui.documents.readers.html_styles import Stylesheet
from swarmfish_tui.documents.readers.reporting import check_text_length, list_omissions
from swarmfish_tui.domain.errors import InputError

MAX_MARKUP_CHARACTERS = 20_000_000
MAX_TAGS = 300_000
MAX_UNCLOSED_TAGS = 5_000

_BINARY_SIGNATURES = {b"%PDF-": "a PDF", b"PK\x03\x04": "a ZIP archive", b"{\\rtf": "RTF"}
_DATA_URI = re.compile(r"""data:(?<=["'(=]data:)[\w.+-]+/[\w.+;=-]+;base64,[A-Za-z0-9+/=%\r\n]++""")
_NESTING_TAG = re.compile(
    r"(?i)<(/?)(?:div|span|section|article|blockquote|table|[uod]l|font|[biu]|em|strong)[\s>]"
)
_COMMENT_BODIES = 'a[href^="#cmnt_ref"], .msocomtxt, a.comment-indicator + comment'
_COMMENT_MARKUP = (
    'a[href^="#cmnt"][id^="cmnt"], a[href^="#_msocom"], a[href^="#_msoanchor"], .msocomtxt, '
    '.MsoCommentText, [style*="mso-element:comment"], a.comment-indicator + comment'
)
_SCRIPT_PLACEHOLDER = re.compile(
    r"(?i)\A\W*(?:loading|please wait|redirecting|just a moment)\b.{0,20}\Z"
    r"|\b(?:enable|turn on|requires?|needs?|without) javascript"
    r"|javascript (?:is|must be) (?:required|disabled|enabled)"
)
_EMPTY_MOUNT_POINTS = ":is(#root, #app, #__next, #__nuxt, app-root):empty"


def read_document(data: bytes, name: str) -> Extraction:
    for signature, description in _BINARY_SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(f"{name}: this is {description}, not HTML. Correct its suffix.")
    omitted: Counter[str] = Counter()
    text = convert_html(decode_text(data, name), name, omitted)
    return Extraction(text, list_omissions(omitted))


def convert_html(markup: str, name: str, omitted: Counter[str]) -> str:
    """Return the visible text of `markup`, and count in `omitted` what is left out."""
    markup = _DATA_URI.sub("data:,", markup)
    _check_markup(markup, name)
    tree = LexborHTMLParser(markup, scripting=True)
    has_script = bool(tree.css_first('script:not([type*="json"]), noscript'))
    has_empty_mount_point = bool(tree.css_first(_EMPTY_MOUNT_POINTS))
    _remove_review_comments(tree, omitted)
    try:
        stylesheet = Stylesheet(tree, name, markup.count("<"))
        tree.strip_tags(["script", "style", "noscript"])
        if tree.body is None:
            raise InputError(f"{name}: the page is a frameset. Use the page in its frame.")
        source_text = tree.body.text()
        indentation = 2 * source_text.count("  ") + sum(map(source_text.count, "\n\t"))
        check_text_length(len(source_text) - indentation, name)
        text = TextRenderer(stylesheet, name, omitted).render_document(tree.body)
    except RecursionError as error:
        raise InputError(f"{name}: its elements or styles are nested too deeply") from error
    is_placeholder = not text or has_empty_mount_point or _SCRIPT_PLACEHOLDER.search(text[:200])
    if has_script and len(text) < 200 and is_placeholder:
        raise InputError(
            f"{name}: the page needs JavaScript to show its text. "
            "Print it to PDF from a browser, or paste the text."
        )
    check_text_length(len(text), name)
    return text


def _check_markup(markup: str, name: str) -> None:
    if len(markup) > MAX_MARKUP_CHARACTERS:
        raise InputError(
            f"{name}: past the limit of {MAX_MARKUP_CHARACTERS:,} characters of HTML, "
            "not counting images"
        )
    if "\x00" in markup:
        raise InputError(f"{name}: this is binary data, not HTML")
    if markup.count("<") > MAX_TAGS:
        raise InputError(f"{name}: past the limit of {MAX_TAGS:,} HTML tags")
    # Parsing time is quadratic in the nesting depth.
    slashes = _NESTING_TAG.findall(markup)
    if slashes.count("") - slashes.count("/") > MAX_UNCLOSED_TAGS:
        raise InputError(f"{name}: its elements are nested too deeply")


def _remove_review_comments(tree: LexborHTMLParser, omitted: Counter[str]) -> None:
    """Remove the comments that Google Docs, Word and LibreOffice export as page content."""
    omitted["comment"] += len(tree.css(_COMMENT_BODIES))
    nodes = tree.css(_COMMENT_MARKUP)
    for anchor in tree.css('a[href^="#cmnt_ref"]'):
        paragraph = anchor.parent
        if paragraph is None or paragraph.tag != "p":
            continue
        container = paragraph.parent
        # Google Docs wraps all paragraphs of one comment in a div.
        if (
            container
            and container.tag == "div"
            and next(container.iter()).mem_id == paragraph.mem_id
        ):
            nodes.append(container)
        nodes.append(paragraph)
    for node in nodes:
        node.attrs["data-review-comment"] = "true"
