from pathlib import Path

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.documents.formats import extract_text
from swarmfish_tui.domain.errors import InputError

pytestmark = pytest.mark.usefixtures("project")


def read_html(markup):
    Path("page.html").write_text(markup, encoding="utf-8")
    return Workspace().draft("page.html").seed.text


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<h1>Fares</h1>Bus: $2<br>Tram:\n  $3", "Fares\n\nBus: $2\nTram: $3"),
        ("<title>x</title><aside>A</aside><footer><small>B</small></footer>", "A\n\nB"),
        ("<div>A</div><div>B</div><div><br></div><div>C</div>", "A\nB\n\nC"),
        ("<pre>a  b\n  c</pre>", "a  b\n  c"),
        ("<ol start=4><li>A<li value=9>B<li>C</ol>", "4. A\n9. B\n10. C"),
        ("<ol type=I reversed><li>A<li>B</ol>", "II. A\nI. B"),
        ("<ol><li>A<ol type=a><li>B</ol><li><p>C</ol>", "1. A\n  a. B\n2. C"),
        (
            "<style>ol{list-style-type:none;counter-reset:n 2}li{counter-increment:n}"
            'li:before{content:"(" counter(n,lower-roman) ") "}</style><ol><li>A<li>B</ol>',
            "(iii) A\n(iv) B",
        ),
        ("$<s>9</s>7<sup>2</sup> on the 1<sup>st</sup>", "$~~9~~7[^2] on the 1st"),
        (
            "<style>.a{vertical-align:super}.b{text-decoration:line-through}</style>"
            "<span class=b>not <b>ever</b></span> $7<span class=a>2</span>",
            "~~not ever~~ $7[^2]",
        ),
        (
            "<input type=checkbox checked>Yes <input type=radio>No <input value=42>"
            "<input type=hidden value=x><select><option>A<option selected>B</select>",
            "☒ Yes ☐ No 42 B",
        ),
        (
            "<table><tr><th rowspan=2>Line<th colspan=2>Fare<tr><td>Day<td>Night"
            "<tr><td>Bus<td><td>$3</table>",
            "| Line | Fare |  |\n|  | Day | Night |\n| Bus |  | $3 |",
        ),
        (
            "<table><tr><td><td><p>Hello</p><table><tr><td>A<td>1<tr><td>B<td>2</table>"
            "<tr><td><td>Bye</table>",
            "Hello\n\n| A | 1 |\n| B | 2 |\n\nBye",
        ),
        ('<div style="font-size:0"><p style="font-size:14px">Shown</p></div>', "Shown"),
        ('<p style="visibility:hidden">x<b style="visibility:visible">Shown</b>', "Shown"),
        ("<style>p{display:none}.a{display:block}</style><p class=a>Shown<p>x", "Shown"),
        ("<style>@media print,(max-width:600px){p{display:none}}</style><p>Shown", "Shown"),
        ('<div style="background:navy"><p style="color:#fff">Shown</div>', "Shown"),
    ],
)
def test_visible_content(markup, expected):
    assert read_html(markup) == expected


@pytest.mark.parametrize(
    "attribute",
    [
        "hidden",
        "class=preview",
        'class=preview style="display:block"',
        'style="DISPLAY: None"',
        'style="visibility:hidden"',
        'style="max-height:0;overflow:hidden"',
        'style="font-size:0px"',
        'style="opacity:0"',
        'style="color:#ffffff"',
        'style="position:absolute;left:-9999px"',
    ],
)
def test_hidden_text_is_omitted(attribute):
    markup = f"<style>body .preview{{display:none!important}}</style><p {attribute}>x<p>Shown"
    assert read_html(markup) == "Shown"
    assert extract_text(markup.encode(), ".html", "a").omissions == ("hidden text",)


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Shown<!-- private --></p>",
        '<p>Shown<sup><a href="#cmnt1" id="cmnt_ref1">[a]</a></sup></p>'
        '<div><p><a href="#cmnt_ref1" id="cmnt1">[a]</a>private</p><p>reply</p></div>',
        '<p><a style="mso-comment-reference:A_1">Shown</a><a href="#_msocom_1">[A1]</a></p>'
        '<div style="mso-element:comment-list"><div class=msocomtxt>private</div></div>',
    ],
)
def test_comments_are_omitted(markup):
    assert read_html(markup) == "Shown"
    assert extract_text(markup.encode(), ".html", "a").omissions == ("1 comment",)


def test_inline_images_do_not_count_toward_the_size_limit():
    assert read_html(f'<img src="data:image/png;base64,{"A" * 25_000_000}">Shown') == "Shown"


@pytest.mark.parametrize(
    ("markup", "repeat_count", "message"),
    [
        ("<noscript>Sorry</noscript><div></div>", 1, "needs JavaScript"),
        ("<div>Loading…</div><script src=a.js></script>", 1, "needs JavaScript"),
        ("%PDF-1.7", 1, "a PDF, not HTML"),
        ("<p>a", 300_001, "300,000 HTML tags"),
        ("<div>", 2_000, "nested too deeply"),
        ("<div>", 100_000, "nested too deeply"),
        ("word ", 1_100_000, "5,000,000 characters"),
    ],
)
def test_refusal_names_the_cause(markup, repeat_count, message):
    with pytest.raises(InputError, match=f"page.html: .*{message}"):
        read_html(markup * repeat_count)
