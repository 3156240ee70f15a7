from datetime import date

import openpyxl
import pptx
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

from swarmfish_tui.documents.readers.rtf_syntax import MAX_RTF_TOKENS
from swarmfish_tui.domain.errors import InputError
from tests.documents.office_builders import (
    build_archive,
    build_odt,
    read_omissions,
    read_text,
    save_to_bytes,
)

RTF_HEADER = (
    r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset2 Wingdings;}"
    r"{\f2\fcharset134 SimSun;}}{\info{\title secret}}"
)
RTF_CASES = {
    "encodings": (r"Caf\'e9 \u8364\'80 {\f2\'bc\'db}{\uc0\u-10179\u-8704}", "Café € 价😀"),
    "breaks": ("Day\\line Week\\par Month\\\nYear", "Day\nWeek\n\nMonth\n\nYear"),
    "hidden": (r"Up {\v secret}{\deleted secret}\v secret\v0 5%{\*\annotation secret}", "Up 5%"),
    "no_contrast": (
        r"{\colortbl;\red0\green0\blue0;\red255\green255\blue255;}Up {\cf2 secret}"
        r"{\highlight1 secret}{\cf1\chcbpat1 secret}{\cf2\chcbpat1 5%}\par\cbpat1\cf2 Banner\par"
        r"\pard\trowd\clcbpat1\cellx10\intbl Cell\cell\row",
        "Up 5%\n\nBanner\n\nCell",
    ),
    "marks": (r"${\strike 9}7\super 1\nosupersub  on 1{\super st}", "$~~9~~7[^1] on 1st"),
    "note": (r"$7{\super\chftn}{\*\footnote\chftn Off-peak.}", "$7[^1]\n\n[^1]: Off-peak."),
    "custom_note": (r"$7{\super *}{\footnote{\super *} Peak.}", "$7[^*]\n\n[^*]: Peak."),
    "margins": (r"{\header Metro}{\headerf secret}{\footer Ends}Body", "Metro\n\nBody\n\nEnds"),
    "field": (r"Due {\field{\*\fldinst REF secret}{\fldrslt 4 May}}", "Due 4 May"),
    "checkboxes": (
        r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1}}}{\fldrslt}} A {\f1\'a8} B",
        "☒ A ☐ B",
    ),
    "stored_labels": (
        r"{\listtext\tab 4.\tab}Day\par{\listtext\f1\'a7\tab}Week\par",
        "4. Day\n- Week",
    ),
    "computed_labels": (
        r"{\*\listtable{\list{\listlevel\levelnfc4\levelstartat1{\leveltext\'03(\'00);}}\listid5}}"
        r"{\*\listoverridetable{\listoverride\listid5\ls1}}\ls1 Day\par"
        r"{\listtext (b)}{\deleted secret}\par{\listtext (c)}Week\par",
        "(a) Day\n(b) Week",
    ),
    "table": (
        r"\trowd\cellx10\cellx20\cellx30\intbl A\cell\cell C\cell\row"
        r"\trowd\cellx20\cellx30\intbl D\cell E\cell\row\pard End",
        "| A |  | C |\n| D |  | E |\n\nEnd",
    ),
    "text_box": (
        r"Body{\shp{\*\shpinst{\sp{\sn fillColor}{\sv 9}}{\shptxt Box}}{\shprslt Box}}",
        "Body\n\nBox",
    ),
    "fraction": (r"Pay {\mmath{\*\moMath{\mf{\mnum 1}{\mden 2}}}}", "Pay (1)/(2)"),
    "images": (r"Fares {\pict\pngblip 89504e}{\pict\bin3 }}}}rise", "Fares rise"),
}


@pytest.mark.parametrize("case", RTF_CASES)
def test_rtf_is_read_as_displayed(case):
    body, expected = RTF_CASES[case]
    assert read_text("draft.rtf", f"{RTF_HEADER}{body}}}".encode()) == expected


ODT_STYLES = """
<style:style style:name="Hidden" style:family="text">
  <style:text-properties text:display="none"/></style:style>
<style:style style:name="Legal" style:family="text" style:parent-style-name="Hidden"/>
<style:style style:name="Raised" style:family="text">
  <style:text-properties style:text-position="33% 58%"/></style:style>
<style:style style:name="Struck" style:family="text">
  <style:text-properties style:text-line-through-style="solid"/></style:style>
<style:style style:name="White" style:family="text">
  <style:text-properties fo:color="#ffffff"/></style:style>
<style:style style:name="Redacted" style:family="text">
  <style:text-properties fo:color="#000000" fo:background-color="#000000"/></style:style>
<style:style style:name="Banner" style:family="paragraph">
  <style:paragraph-properties fo:background-color="#000080"/></style:style>
<text:list-style style:name="Clauses">
  <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>
  <text:list-level-style-number text:level="2" style:num-format="a" text:display-levels="2"/>
</text:list-style>
"""
ODT_CASES = {
    "inline": (
        '<text:p>$<text:span text:style-name="Struck">9</text:span>7'
        '<text:span text:style-name="Raised">1</text:span><text:line-break/>a<text:s/>day</text:p>',
        "$~~9~~7[^1]\na day",
    ),
    "hidden": (
        "<text:tracked-changes><text:changed-region><text:deletion><text:p>secret</text:p>"
        "</text:deletion></text:changed-region></text:tracked-changes>"
        '<text:section text:display="none"><text:p>secret</text:p></text:section>'
        '<text:p>Fares <text:span text:style-name="Legal">secret</text:span>'
        "<office:annotation><text:p>secret</text:p></office:annotation>rise</text:p>",
        "Fares rise",
    ),
    "no_contrast": (
        '<text:p>Up<text:span text:style-name="White">secret</text:span>'
        '<text:span text:style-name="Redacted">secret</text:span></text:p>'
        '<text:p text:style-name="Banner"><text:span text:style-name="White">Banner</text:span>'
        "</text:p><table:table><table:table-row><table:table-cell><text:p>"
        '<text:span text:style-name="White">Cell</text:span></text:p></table:table-cell>'
        "</table:table-row></table:table>",
        "Up\n\nBanner\n\nCell",
    ),
    "note_and_text_box": (
        "<text:p>Fares<text:note><text:note-citation>1</text:note-citation><text:note-body>"
        "<text:p>Peak.</text:p></text:note-body></text:note><draw:frame><draw:text-box>"
        "<text:p>Box</text:p></draw:text-box><svg:title>secret</svg:title></draw:frame></text:p>",
        "Fares[^1]\n\nBox\n\n[^1]: Peak.",
    ),
    "lists": (
        '<text:list text:style-name="Clauses"><text:list-item><text:p>A</text:p><text:list>'
        "<text:list-item><text:p>B</text:p></text:list-item></text:list></text:list-item>"
        '</text:list><text:list text:style-name="Clauses" text:continue-numbering="true">'
        "<text:list-item><text:p>C</text:p></text:list-item></text:list>"
        '<text:list text:style-name="Clauses"><text:list-item><text:p>D</text:p>'
        "</text:list-item></text:list>",
        "1. A\n  1.a B\n2. C\n1. D",
    ),
    "repeated_cells": (
        '<table:table><table:table-row><table:table-cell table:number-columns-repeated="2">'
        "<text:p>A</text:p></table:table-cell><table:covered-table-cell/><table:table-cell>"
        "<text:p>B</text:p></table:table-cell>"
        '<table:table-cell table:number-columns-repeated="999"/>'
        '</table:table-row><table:table-row table:number-rows-repeated="999999999">'
        "<table:table-cell/></table:table-row></table:table>",
        "| A | A |  | B |",
    ),
    "checkbox": (
        '<office:forms><form:form><form:checkbox form:id="c" form:current-state="checked" '
        'form:label="Renew"/></form:form></office:forms>'
        '<text:p><draw:control draw:control="c"/></text:p>',
        "☒ Renew",
    ),
}


@pytest.mark.parametrize("case", ODT_CASES)
def test_odt_is_read_as_displayed(case):
    body, expected = ODT_CASES[case]
    assert read_text("draft.odt", build_odt(body, ODT_STYLES)) == expected


def test_odt_includes_only_displayed_headers():
    pages = (
        '<style:master-page style:name="Standard"><style:header><text:p>Metro</text:p>'
        '</style:header><style:header-left style:display="false"><text:p>secret</text:p>'
        '</style:header-left></style:master-page><style:master-page style:name="Unused">'
        "<style:footer><text:p>secret</text:p></style:footer></style:master-page>"
    )
    data = build_odt("<text:p>Fares rise.</text:p>", master_pages=pages)
    assert read_text("draft.odt", data) == "Metro\n\nFares rise."


def test_pptx_includes_only_what_the_audience_sees():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.shapes.title.text = "New fares"
    slide.placeholders[1].text = "Day: $4\v7 days: $9\nNo refunds"
    slide.notes_slide.notes_text_frame.text = "secret"
    slide.shapes.add_textbox(-900, 0, 100, 100).text = "secret"
    hidden_shape = slide.shapes.add_textbox(0, 0, 100, 100)
    hidden_shape.text = "secret"
    hidden_shape.element.nvSpPr.cNvPr.set("hidden", "1")
    table = slide.shapes.add_table(1, 3, 0, 0, 900, 100).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text = "All zones"
    table.cell(0, 2).text = "$5"
    hidden_slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    hidden_slide.shapes.title.text = "secret"
    hidden_slide.element.set("show", "0")
    data = save_to_bytes(presentation)
    assert read_text("draft.pptx", data) == (
        "New fares\n\n- Day: $4\n7 days: $9\n- No refunds\n\n| All zones |  | $5 |"
    )
    expected_omissions = {"speaker notes", "2 hidden shapes", "1 hidden slide"}
    assert read_omissions("draft.pptx", data) == expected_omissions


def test_pptx_numbers_and_marks_in_a_group():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[6])
    frame = slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 100, 100).text_frame
    frame.text = "Day: $4\nWeek: $9"
    for paragraph in frame.paragraphs:
        properties = paragraph._p.get_or_add_pPr()
        attributes = {"type": "romanLcParenR", "startAt": "3"}
        properties.append(properties.makeelement(pptx.oxml.ns.qn("a:buAutoNum"), attributes))
    mark = frame.paragraphs[1].add_run()
    mark.text = "1"
    mark.font._element.set("baseline", "30000")
    text = read_text("draft.pptx", save_to_bytes(presentation))
    assert text == "iii) Day: $4\niv) Week: $9[^1]"


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (0.15, "0%", "15%"),
        (1200, '"$"#,##0.00', "$1,200.00"),
        (-40, "#,##0_);(#,##0)", "(40)"),
        (0.1 + 0.2, "General", "0.3"),
        (date(2030, 5, 4), "d mmmm yyyy", "4 May 2030"),
        (date(2030, 5, 4), "mm-dd-yy", "2030-05-04"),
        (0.75, "h:mm AM/PM", "6:00 PM"),
        (True, "General", "TRUE"),
        (CellRichText("$4", TextBlock(InlineFont(vertAlign="superscript"), "1")), "@", "$4[^1]"),
    ],
)
def test_xlsx_cell_is_read_as_displayed(value, number_format, expected):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Fare", value])
    workbook.active["B1"].number_format = number_format
    assert read_text("draft.xlsx", save_to_bytes(workbook)) == f"| Fare | {expected} |"


def test_xlsx_omits_hidden_content_and_skips_unused_columns():
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in (["Zone", "secret", "Fare"], ["secret"], ["North", "secret", 9, "secret", "=C3"]):
        sheet.append(row)
    sheet["XFD1048576"] = "End"
    sheet["A1"].comment = Comment("secret", "Author")
    sheet["C3"].font = Font(strike=True)
    sheet["D3"].number_format = ";;;"
    sheet.row_dimensions[2].hidden = True
    sheet.column_dimensions["B"].hidden = True
    sheet.oddFooter.center.text = "No refunds"
    sheet.oddFooter.right.text = "Page &P of &N"
    hidden_sheet = workbook.create_sheet("Costs")
    hidden_sheet["A1"] = "secret"
    hidden_sheet.sheet_state = "veryHidden"
    data = save_to_bytes(workbook)
    assert read_text("draft.xlsx", data) == (
        "| Zone | Fare |  |\n| North | ~~9~~ |  |\n|  |  | End |\n\nNo refunds"
    )
    assert read_omissions("draft.xlsx", data) == {
        *("1 hidden sheet", "hidden rows", "hidden columns", "hidden text"),
        *("1 comment", "1 uncalculated formula"),
    }


def test_xlsx_shows_cached_formula_values_and_not_covered_cells():
    data = build_archive(
        {
            "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet r:id="a"/></sheets>'
            "</workbook>",
            "xl/_rels/workbook.xml.rels": '<r><Relationship Id="a" Target="/xl/a.xml"/></r>',
            "xl/a.xml": "<worksheet><sheetData><row><c><f>2*3</f><v>6</v></c><c><v>7</v></c>"
            '<c t="str"><f>A9</f><v>days</v></c></row></sheetData>'
            '<mergeCells><mergeCell ref="A1:B1048576"/></mergeCells></worksheet>',
        }
    )
    assert read_text("draft.xlsx", data) == "| 6 | days |"


def test_xlsx_form_checkbox_has_its_state_and_caption():
    data = build_archive(
        {
            "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet r:id="a"/></sheets>'
            "</workbook>",
            "xl/_rels/workbook.xml.rels": '<r><Relationship Id="a" Target="a.xml"/></r>',
            "xl/a.xml": '<worksheet xmlns:r="r"><control shapeId="9" r:id="c"/></worksheet>',
            "xl/_rels/a.xml.rels": '<r><Relationship Id="c" Target="c.xml"/>'
            '<Relationship Id="d" Type="/drawing" Target="d.xml"/></r>',
            "xl/c.xml": '<formControlPr objectType="CheckBox" checked="Checked"/>',
            "xl/d.xml": '<wsDr><sp><nvSpPr><cNvPr id="9" hidden="1"/></nvSpPr>'
            "<txBody><p><r><t>Renew</t></r></p></txBody></sp></wsDr>",
        }
    )
    assert read_text("draft.xlsx", data) == "☒ Renew"


def build_repeated_table(row_count, column_count):
    return build_odt(
        f'<table:table><table:table-row table:number-rows-repeated="{row_count}">'
        f'<table:table-cell table:number-columns-repeated="{column_count}"><text:p>A</text:p>'
        "</table:table-cell></table:table-row></table:table>"
    )


ENCRYPTED_MANIFEST = {"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"}


@pytest.mark.parametrize(
    ("filename", "build_file", "cause"),
    [
        ("a.odt", lambda: build_repeated_table(10**9, 1), "limit of 5,000,000"),
        ("a.odt", lambda: build_repeated_table(1, 10**9), "limit of 5,000,000"),
        ("a.odt", lambda: build_archive(ENCRYPTED_MANIFEST), "password-protected"),
        ("a.pptx", lambda: build_odt(""), "its content is OpenDocument"),
        ("a.xlsx", lambda: b"zone,fare", "not a ZIP archive"),
        ("a.rtf", lambda: b"Fares rise.", "does not begin with"),
        ("a.rtf", lambda: rb"{\rtf1 Fares", "truncated"),
        ("a.rtf", lambda: rb"{\rtf1" + b"{" * 500, "nested"),
        ("a.rtf", lambda: rb"{\rtf1" + rb"\b" * MAX_RTF_TOKENS, "limit of 1,000,000"),
    ],
)
def test_unreadable_file_is_refused_with_the_cause(filename, build_file, cause):
    with pytest.raises(InputError, match=f"{filename}: .*{cause}"):
        read_text(filename, build_file())
