import zlib
from pathlib import Path

import pytest
import typst

from swarmfish_tui import Workspace
from swarmfish_tui.documents.formats import extract_text
from swarmfish_tui.domain.errors import InputError

pytestmark = pytest.mark.usefixtures("project")

SENTENCE = "Every fare on the northern line rises by one dollar from the first day of May."
FULL_PAGE_IMAGE = "q 600 0 0 800 0 0 cm /Image Do Q "
# Rows of short vertical strokes, like lines of print.
SCAN_PIXELS = (b"\xff" * 600 * 12 + b"\xff\xff\xff\xff\x00\x00" * 100 * 8) * 40
PHOTO_PIXELS = bytes(range(200)) * 2_400


def draw_text(text, x=72, y=600, state=""):
    return f"q BT /Font 12 Tf {state} {x} {y} Td ({text}) Tj ET Q "


def build_stream(compressed, entries=""):
    header = f"<<{entries}/Filter/FlateDecode/Length {len(compressed)}>>stream\n"
    return header.encode() + compressed + b"\nendstream"


def build_pdf(*pages, pixels=SCAN_PIXELS, annotations=(), trailer=""):
    """Return a PDF from content streams, given as text or as compressed bytes."""
    first_page_id = 5 + len(annotations)
    kids = " ".join(f"{first_page_id + 2 * index} 0 R" for index in range(len(pages)))
    references = " ".join(f"{5 + index} 0 R" for index in range(len(annotations)))
    image = "/Subtype/Image/Width 600/Height 800/ColorSpace/DeviceGray/BitsPerComponent 8"
    form = f"/AcroForm<</Fields[{references}]>>" if annotations else ""
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{form}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        build_stream(zlib.compress(pixels), image),
        *annotations,
    ]
    for content in pages:
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            f"/Annots[{references}]/Resources<</Font<</Font 3 0 R>>/XObject<</Image 4 0 R>>>>>>"
        )
        compressed = zlib.compress(content.encode()) if isinstance(content, str) else content
        objects.append(build_stream(compressed))
    data = b"%PDF-1.7\n"
    for number, body in enumerate(objects, start=1):
        encoded = body.encode() if isinstance(body, str) else body
        data += b"%d 0 obj\n%b\nendobj\n" % (number, encoded)
    return data + f"trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def read_pdf(data):
    Path("a.pdf").write_bytes(data)
    return Workspace().draft("a.pdf").seed.text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Pay 12#super[3] from the 1#super[st].", "Pay 12[^3] from the 1st."),
        ("Pay 12#super(typographic: false)[3] now.", "Pay 12[^3] now."),
        (
            "Pay #strike[15]12, #underline[not] #strike[a bit] more.",
            "Pay ~~15~~12, not ~~a bit~~ more.",
        ),
        ("+ First\n+ Second", "1. First\n2. Second"),
        (
            "#table(columns: 3, stroke: none, [Line], [Day], [Night], [Bus], [], [3])",
            "| Line | Day | Night |\n| Bus |  | 3 |",
        ),
        (
            f"#table(columns: (2cm, 5cm, 2cm), [A], [{SENTENCE}], [1], [B], [{SENTENCE}], [])",
            f"| A | {SENTENCE} | 1 |\n| B | {SENTENCE} |  |",
        ),
        ("#page(flipped: true, rotate(90deg, reflow: true)[Fares rise.])", "Fares rise."),
    ],
)
def test_visible_content(source, expected):
    assert read_pdf(typst.compile(source.encode())) == expected


@pytest.mark.parametrize("language", ["en", "he"])
def test_right_to_left_text_is_in_reading_order(language):
    sentence = "הנסיעה תעלה 25 שקלים (כולל מס) עם Metro Card בלבד."
    source = f'#set text(lang: "{language}", dir: rtl)\n{sentence}'
    assert read_pdf(typst.compile(source.encode())) == sentence


def test_text_columns_are_in_reading_order():
    source = f"#columns(2)[Left. {SENTENCE} #colbreak() Right. {SENTENCE}]\n\nEnd."
    text = read_pdf(typst.compile(source.encode()))
    assert " ".join(text.split()) == f"Left. {SENTENCE} Right. {SENTENCE} End."


def test_running_header_and_footer_appear_once():
    pages = [
        draw_text("Metro", y=770) + draw_text(body) + draw_text(f"Fees apply | Page {number}", y=30)
        for number, body in enumerate(["One", "Two", "Three"], start=1)
    ]
    assert read_pdf(build_pdf(*pages)) == "Metro\n\nOne\n\nFees apply\n\nTwo\n\nThree"


def test_margin_line_numbers_are_omitted():
    content = "".join(
        draw_text(number, 30, 700 - 14 * number)
        + draw_text(SENTENCE.lower(), 72, 700 - 14 * number)
        for number in range(1, 13)
    )
    assert read_pdf(build_pdf(content)).split("\n") == [SENTENCE.lower()] * 12


@pytest.mark.parametrize(
    "hidden",
    [
        draw_text("Private", y=500, state="3 Tr"),
        draw_text("Private", y=500, state="1 g"),
        draw_text("Private", x=900),
        draw_text("Private", y=500) + "70 495 60 18 re f",
    ],
)
def test_hidden_text_is_omitted(hidden):
    extraction = extract_text(build_pdf(draw_text("Shown") + hidden), ".pdf", "a.pdf")
    assert extraction.text == "Shown"
    assert extraction.omissions == ("hidden text",)


def test_form_values_are_read_and_comments_are_omitted():
    annotations = [
        "<</Subtype/Widget/FT/Tx/T(a)/V($75)/Rect[110 595 200 613]>>",
        "<</Subtype/Widget/FT/Btn/T(b)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>/Rect[56 498 68 510]>>",
        "<</Subtype/Text/Contents(Private)/Rect[0 0 9 9]>>",
    ]
    data = build_pdf(draw_text("Fare:") + draw_text("Renew", y=500), annotations=annotations)
    assert read_pdf(data) == "Fare: $75\n\n☒ Renew"
    assert extract_text(data, ".pdf", "a.pdf").omissions == ("1 comment",)


def test_ocr_layer_is_read():
    assert read_pdf(build_pdf(FULL_PAGE_IMAGE + draw_text(SENTENCE, state="3 Tr"))) == SENTENCE


def test_photo_and_blank_pages_are_reported():
    data = build_pdf(FULL_PAGE_IMAGE, "", *[draw_text(SENTENCE)] * 4, pixels=PHOTO_PIXELS)
    omissions = extract_text(data, ".pdf", "a.pdf").omissions
    assert omissions == ("1 image", "1 blank page", "the graphics that fill page 1")


@pytest.mark.parametrize(
    ("pages", "message"),
    [
        ([FULL_PAGE_IMAGE + draw_text("Received 3 May", y=20)], "probably scanned"),
        ([draw_text("See overleaf."), FULL_PAGE_IMAGE], "page 2 is a scan"),
        ([*[draw_text(SENTENCE)] * 4, FULL_PAGE_IMAGE + draw_text("Copy")], "page 5 is a scan"),
    ],
)
def test_scans_are_refused(pages, message):
    with pytest.raises(InputError, match=f"a.pdf: .*{message}"):
        read_pdf(build_pdf(*pages))


def test_encrypted_file_is_refused():
    key = "00" * 32
    trailer = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>"
    with pytest.raises(InputError, match=r"a\.pdf: the PDF is encrypted"):
        read_pdf(build_pdf(draw_text("Shown"), trailer=trailer))


def test_stream_that_unpacks_past_the_memory_limit_is_refused():
    compressor = zlib.compressobj(1)
    stream = b"".join(compressor.compress(b" " * 10_000_000) for _ in range(70))
    with pytest.raises(InputError, match=r"a\.pdf: .*unpacks past the limit"):
        read_pdf(build_pdf(stream + compressor.flush()))
