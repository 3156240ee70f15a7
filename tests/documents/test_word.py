import pytest

from swarmfish_tui.documents.readers.archive import MAX_UNPACKED_BYTES, MAX_XML_NODES
from swarmfish_tui.domain.errors import InputError
from tests.documents.office_builders import (
    build_archive,
    build_docx,
    build_paragraph,
    build_run,
    read_omissions,
    read_text,
)

SUPERSCRIPT = '<w:vertAlign w:val="superscript"/>'


def read_docx(*blocks, **parts):
    return read_text("draft.docx", build_docx("".join(blocks), **parts))


def build_field(code, result="", form_data=""):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{form_data}</w:ffData></w:fldChar></w:r>'
        f'{code}<w:r><w:fldChar w:fldCharType="separate"/></w:r>'
        f'{build_run(result)}<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def build_instruction(code):
    return f"<w:r><w:instrText>{code}</w:instrText></w:r>"


def build_style(style_id, content, style_type="paragraph"):
    return (
        f'<w:style w:type="{style_type}" w:styleId="{style_id}"><w:name w:val="{style_id}"/>'
        f"{content}</w:style>"
    )


def build_item(text, level=0, list_id=1, properties=""):
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return build_paragraph(text, properties=numbering + properties)


def build_cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{build_paragraph(text)}</w:tc>"


INLINE_CASES = {
    "line_break": (["Day: $4", "<w:r><w:br/></w:r>", "7 days: $9"], "Day: $4\n7 days: $9"),
    "superscript": (["$8", build_run("1", SUPERSCRIPT), build_run("0", SUPERSCRIPT)], "$8[^10]"),
    "ordinal": (["On the 2", build_run("nd", SUPERSCRIPT), " day"], "On the 2nd day"),
    "struck": (["Now $", build_run("9", "<w:dstrike/>"), "7"], "Now $~~9~~7"),
    "disabled_properties": (
        ["Now ", build_run("$7", '<w:strike w:val="0"/><w:vanish w:val="false"/>')],
        "Now $7",
    ),
    "simple_field": (
        ["Due ", f'<w:fldSimple w:instr="REF due">{build_run("4 May")}</w:fldSimple>'],
        "Due 4 May",
    ),
    "nested_field": (
        [
            "Dear ",
            build_field(
                build_instruction("IF ") + build_field(build_instruction("REF tier"), "secret"),
                "member",
            ),
        ],
        "Dear member",
    ),
    "legacy_checkboxes": (
        [
            build_field(
                build_instruction("FORMCHECKBOX"),
                form_data='<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>',
            ),
            " Yes ",
            build_field(
                build_instruction("FORMCHECKBOX"),
                form_data='<w:checkBox><w:default w:val="0"/></w:checkBox>',
            ),
            " No",
        ],
        "☒ Yes ☐ No",
    ),
    "dropdown": (
        [
            "Billed ",
            build_field(
                build_instruction("FORMDROPDOWN"),
                form_data='<w:ddList><w:result w:val="1"/><w:listEntry w:val="weekly"/>'
                '<w:listEntry w:val="yearly"/></w:ddList>',
            ),
        ],
        "Billed yearly",
    ),
    "content_control_checkbox": (
        [
            '<w:sdt><w:sdtPr><w14:checkbox><w14:checked w14:val="1"/></w14:checkbox></w:sdtPr>'
            f"<w:sdtContent>{build_run('☑')}</w:sdtContent></w:sdt>",
            " Renew",
        ],
        "☒ Renew",
    ),
    "symbol_fonts": (
        [
            '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>',
            " Yes ",
            build_run("£", '<w:rFonts w:ascii="Wingdings 2"/>'),
            " No ",
            '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>',
        ],
        "☒ Yes ☐ No ≥",
    ),
    "tracked_changes": (
        [
            "Up ",
            '<w:del w:author="A"><w:r><w:delText>30</w:delText></w:r></w:del>',
            f'<w:moveFrom w:author="A">{build_run("20")}</w:moveFrom>',
            f'<w:ins w:author="A">{build_run("5%")}</w:ins>',
        ],
        "Up 5%",
    ),
    "fraction": (
        [
            "Pay ",
            "<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num>"
            "<m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>",
        ],
        "Pay (1)/(2)",
    ),
}


@pytest.mark.parametrize("case", INLINE_CASES)
def test_inline_content_is_read_as_displayed(case):
    children, expected = INLINE_CASES[case]
    assert read_docx(build_paragraph(*children)) == expected


def test_hidden_text_and_comments_are_omitted_and_reported():
    styles = (
        build_style("Internal", "<w:rPr><w:vanish/></w:rPr>")
        + build_style("Legal", '<w:basedOn w:val="Internal"/>')
        + build_style("Aside", "<w:rPr><w:vanish/></w:rPr>", "character")
    )
    body = build_paragraph("secret", properties='<w:pStyle w:val="Legal"/>') + build_paragraph(
        "Fares rise.",
        build_run("secret", "<w:vanish/>"),
        build_run("secret", '<w:rStyle w:val="Aside"/>'),
        '<w:r><w:commentReference w:id="1"/></w:r>' * 2,
    )
    data = build_docx(body, styles=styles)
    assert read_text("draft.docx", data) == "Fares rise."
    assert read_omissions("draft.docx", data) == {"hidden text", "2 comments"}


def test_deleted_paragraph_mark_joins_paragraphs():
    first = build_paragraph("Fares ", properties="<w:rPr><w:del/></w:rPr>")
    assert read_docx(first, build_paragraph("rise.")) == "Fares rise."


NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    + "".join(
        f'<w:lvl w:ilvl="{index}"><w:start w:val="1"/><w:numFmt w:val="{number_format}"/>'
        f'<w:pStyle w:val="Clause{index}"/><w:lvlText w:val="{template}"/></w:lvl>'
        for index, (number_format, template) in enumerate(
            [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("bullet", "o")]
        )
    )
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0">'
    '<w:startOverride w:val="1"/></w:lvlOverride></w:num>'
)


def test_list_numbers_are_computed():
    deleted_run = f"<w:del>{build_run('secret')}</w:del>"
    text = read_docx(
        build_item("Scope"),
        build_item("Buses", 1),
        build_item(deleted_run, properties="<w:rPr><w:del/></w:rPr>"),
        build_item("Fares"),
        build_paragraph("Adults", properties='<w:pStyle w:val="Clause1"/>'),
        build_item("Peak", 2),
        build_item("Weekdays", 3),
        build_paragraph("Annex"),
        build_item("Routes", list_id=2),
        build_item("Stops", list_id=2),
        numbering=NUMBERING,
        styles=build_style("Clause1", '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'),
    )
    assert text == (
        "1. Scope\n  1.1 Buses\n2. Fares\n  2.1 Adults\n    (a) Peak\n      - Weekdays\n\n"
        "Annex\n\n1. Routes\n2. Stops"
    )


def test_merged_and_empty_cells_keep_their_columns():
    rows = [
        build_cell("Zone", '<w:vMerge w:val="restart"/>') + build_cell("Day") + build_cell("Night"),
        build_cell("", "<w:vMerge/>") + build_cell("") + build_cell("$3"),
        build_cell("All", '<w:gridSpan w:val="2"/>') + build_cell("$5"),
        "<w:trPr><w:del/></w:trPr>" + build_cell("secret"),
        '<w:trPr><w:gridBefore w:val="1"/></w:trPr>' + build_cell("$1"),
    ]
    table = "".join(f"<w:tr>{row}</w:tr>" for row in rows)
    assert read_docx(f"<w:tbl>{table}</w:tbl>") == (
        "| Zone | Day | Night |\n|  |  | $3 |\n| All |  | $5 |\n|  | $1 |  |"
    )


def test_notes_have_their_displayed_marks():
    paragraph = build_paragraph(
        "$4",
        '<w:r><w:footnoteReference w:id="7"/></w:r>',
        " or $5",
        '<w:r><w:footnoteReference w:customMarkFollows="1" w:id="8"/><w:t>*</w:t></w:r>',
        " daily",
        '<w:r><w:endnoteReference w:id="7"/></w:r>',
    )
    footnotes = "".join(
        f'<w:footnote w:id="{note_id}">{build_paragraph(text)}</w:footnote>'
        for note_id, text in [(6, "secret"), (7, "Off-peak."), (8, "* Peak.")]
    )
    endnotes = f'<w:endnote w:id="7">{build_paragraph("Until May.")}</w:endnote>'
    assert read_docx(paragraph, footnotes=footnotes, endnotes=endnotes) == (
        "$4[^1] or $5[^*] daily[^i]\n\n[^1]: Off-peak.\n[^*]: Peak.\n[^i]: Until May."
    )


@pytest.mark.parametrize(("setting", "prefix"), [("", ""), ("<w:titlePg/>", "Cover\n\n")])
def test_displayed_headers_and_footers_appear_once(setting, prefix):
    section = (
        '<w:sectPr><w:headerReference w:type="default" r:id="header1"/>'
        '<w:headerReference w:type="first" r:id="header2"/>'
        '<w:headerReference w:type="even" r:id="header3"/>'
        f'<w:footerReference w:type="default" r:id="footer1"/>{setting}</w:sectPr>'
    )
    text = read_docx(
        build_paragraph("Fares rise.", properties=section),
        section,
        header1=build_paragraph("Metro"),
        header2=build_paragraph("Cover"),
        header3=build_paragraph("secret"),
        footer1=build_paragraph("No refunds."),
    )
    assert text == f"{prefix}Metro\n\nFares rise.\n\nNo refunds."


@pytest.mark.parametrize(("hidden", "suffix"), [(0, "\n\nNo refunds."), (1, "")])
def test_visible_text_box_appears_once(hidden, suffix):
    content = f"<w:txbxContent>{build_paragraph('No refunds.')}</w:txbxContent>"
    run = (
        "<w:r><mc:AlternateContent><mc:Choice><w:drawing><wp:anchor>"
        f'<wp:docPr hidden="{hidden}"/>{content}</wp:anchor></w:drawing></mc:Choice>'
        f"<mc:Fallback><w:pict>{content}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )
    assert read_docx(build_paragraph("Fares ", run, "rise.")) == f"Fares rise.{suffix}"


def test_images_do_not_count_towards_the_unpacked_limit():
    images = {"word/media/image1.bmp": bytes(MAX_UNPACKED_BYTES + 1)}
    assert read_docx(build_paragraph("Fares rise."), extra_members=images) == "Fares rise."


@pytest.mark.parametrize(
    ("build_file", "cause"),
    [
        (lambda: build_docx(" " * MAX_UNPACKED_BYTES), "limit of 20 MB of XML"),
        (lambda: build_docx("<w:p/>" * MAX_XML_NODES), "limit of 1,200,000 XML elements"),
        (lambda: build_docx("<w:p>"), "tag mismatch"),
        (lambda: build_docx("")[:-40], "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(512), "password-protected"),
        (lambda: b"%PDF-1.7", "rename it to .pdf"),
        (lambda: build_archive({"xl/workbook.xml": "<workbook/>"}), "rename it to .xlsx"),
        (lambda: build_archive({"word/document.xml": "<!DOCTYPE a []><a/>"}), "type declaration"),
    ],
)
def test_unreadable_file_is_refused_with_the_cause(build_file, cause):
    with pytest.raises(InputError, match=rf"draft\.docx: .*{cause}"):
        read_text("draft.docx", build_file())


WHITE_TEXT = '<w:color w:val="FFFFFF"/>'
DARK_SHADING = '<w:shd w:val="clear" w:fill="000000"/>'


@pytest.mark.parametrize(
    "properties",
    [WHITE_TEXT, '<w:highlight w:val="black"/>', f'<w:color w:val="000000"/>{DARK_SHADING}'],
)
def test_text_without_contrast_is_omitted(properties):
    runs = (build_run("secret", properties), build_run(" ", properties))
    data = build_docx(build_paragraph("Fares", *runs, "rise"))
    assert read_text("draft.docx", data) == "Fares rise"
    assert read_omissions("draft.docx", data) == {"hidden text"}


def test_white_text_is_retained_where_the_background_can_be_dark():
    run = build_run("Fares", WHITE_TEXT)
    assert read_docx(build_paragraph(run, properties=DARK_SHADING)) == "Fares"
    assert read_docx(build_paragraph(build_run("Fares", WHITE_TEXT + DARK_SHADING))) == "Fares"
    assert read_docx(f"<w:tbl><w:tr>{build_cell(run)}</w:tr></w:tbl>") == "Fares"
    assert read_docx(build_paragraph("<w:r><w:pict/></w:r>", run)) == "Fares"
