"""Reading and retrieving comments."""

import json
from datetime import date

import openpyxl
import pytest

from swarmfish_tui.domain.errors import AmbiguousColumnError, InputError
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.history.readers import read_comments
from swarmfish_tui.history.retrieval import retrieve_comments

FIRST = "The price is too high, and rising."
SECOND = "Support never answers my questions."
ENVELOPE = "From jo@example.com Fri Mar  1 10:00:00 2024\nDate: 1 Mar 2024 10:00 +0000\n"
FILES = {
    "tickets.csv": (
        "Id,Requester,Subject,Description,Internal notes\n"
        f'1,Jo Ames,About the new price,"{FIRST}",Jo is a difficult customer to deal with\n'
        f"2,Al Bell,No answer at all,{SECOND},Refund him if he writes to us again\n"
        f"3,Cy Dunn,No answer at all,{SECOND.upper()},\n4,Di Earl,,n/a,\n,,,,\n"
    ),
    "title.csv": f"sep=;\nExport, March\n\nName;Kommentar\nJo Ames;{FIRST}\nAl Bell;{SECOND}\n",
    "content.tsv": f"a\tb\tc\nJo Van Ames\t{FIRST}\t5\nAl Del Bell\t{SECOND}\t1\n",
    "headerless.csv": f'1,Jo Ames,"{FIRST}"\n2,Al Bell,{SECOND}\n',
    "single.csv": f"March export\n\ncomment\n{FIRST}\n{SECOND}\n",
    "html.csv": f'id,body\n1,"<p>{FIRST}</p>"\n2,{SECOND}\n',
    "nested.jsonl": "\n".join(
        json.dumps({"user": {"name": "Jo"}, "review": {"text": text}}) for text in (FIRST, SECOND)
    ),
    "array.json": json.dumps({"results": [FIRST, SECOND]}),
    "notes.md": f"{FIRST}\n\n{SECOND}\n",
    "inbox.mbox": (
        f"{ENVELOPE}\n{FIRST}\n\nBest regards,\nJo Ames\nAcme Ltd\n\n"
        "On 1 Mar 2024, Support <help@example.com>\nwrote:\n> We value you.\n\n"
        f"{ENVELOPE}Auto-Submitted: auto-replied\n\nI am out of the office.\n\n"
        f"{ENVELOPE}Content-Type: text/html\n\n<p>{SECOND}</p><blockquote>Earlier</blockquote>\n"
    ),
}


def write_file(directory, name, content):
    path = directory / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(content, encoding="utf-8")
    return path


def read_texts(path, column=None):
    return [comment.text for comment in read_comments([path], column)]


@pytest.mark.parametrize("name", FILES)
def test_only_the_comments_are_read(project, name):
    assert read_texts(write_file(project, name, FILES[name])) == [FIRST, SECOND]


@pytest.mark.parametrize(
    ("heading", "cell", "expected_date"),
    [
        ("Created", "45352", "2024-03-01"),
        ("Created", "45352.75", "2024-03-01"),
        ("Created", '"45352,75"', "2024-03-01"),
        ("Order number", "45352", ""),
    ],
)
def test_an_excel_serial_is_a_date_only_in_a_date_column(project, heading, cell, expected_date):
    path = write_file(project, "serial.csv", f"{heading},Comment\n{cell},{SECOND}\n")
    assert [comment.date for comment in read_comments([path])] == [expected_date]


def test_workbook_yields_dated_comments_from_visible_sheets(project):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Reviews in March"])
    workbook.active.append(["Date of birth", "Review date", "Name", "Review"])
    workbook.active.append([date(1980, 1, 1), date(2024, 3, 1), "Jo Ames", FIRST])
    workbook.create_sheet("Cover").append(["Exported from our shop"])
    hidden_sheet = workbook.create_sheet("Hidden")
    hidden_sheet.sheet_state = "hidden"
    hidden_sheet.append(["Review"])
    hidden_sheet.append([SECOND])
    workbook.save(project / "reviews.xlsx")
    expected = HistoryComment(text=FIRST, date="2024-03-01", source="reviews.xlsx")
    assert read_comments([project / "reviews.xlsx"]) == [expected]


def test_workbook_with_a_huge_used_range_is_rejected(project):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "Review"
    workbook.active["XFD1000000"] = FIRST
    workbook.save(project / "sparse.xlsx")
    with pytest.raises(InputError, match="limit of 20,000,000 cells"):
        read_comments([project / "sparse.xlsx"])


def test_ambiguous_column_must_be_named(project):
    path = write_file(project, "survey.csv", f"Name;Why?;What else?\nJo Ames;{FIRST};{SECOND}\n")
    with pytest.raises(AmbiguousColumnError) as error:
        read_comments([path])
    assert error.value.columns == ["Why?", "What else?"]
    assert read_texts(path, "what else?") == [SECOND]
    assert read_texts(path, ["Why?", "What else?"]) == [FIRST, SECOND]
    with pytest.raises(InputError, match="no column 'Reason'"):
        read_comments([path], "Reason")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("names.csv", "Name,Address\nJo Ames,1 The high street\n", "no column contains comments"),
        ("quote.csv", 'text,name\n"Too dear,Jo\nToo slow,Al\n', "not valid CSV"),
        ("shifted.csv", "name,text\nAmes, Jo,Too dear\nAl,Too slow\n", "has 3 cells"),
        ("broken.jsonl", '{"text": "Too dear"}\n{"text"\n', "line 2: not valid JSON"),
        ("empty.csv", "", "contains no comments"),
        ("text.xlsx", "comment\n", "not a readable XLSX"),
        ("text.mbox", "Hello", "not an mbox file"),
        ("credentials.json", json.dumps([FIRST]), "never read"),
    ],
)
def test_invalid_file_is_rejected(project, name, content, message):
    with pytest.raises(InputError, match=message):
        read_comments([write_file(project, name, content)])


def test_retrieval_covers_each_passage_and_collapses_form_letters():
    texts = [f"Your subscription prices are rising far too fast for me. {n}" for n in range(900)]
    texts += [f"Lovely weather in town {n}" for n in range(900)]
    texts += ["Prices hurt students.", "I need the archive. " + "Nothing relevant here. " * 60]
    draft = "Subscription prices rise in May.\n\nWe are closing the archives."
    comments = retrieve_comments(draft, [HistoryComment(text=text) for text in texts])
    assert [comment.id for comment in comments] == ["hist-1", "hist-2", "hist-3"]
    (excerpt,) = [comment.text for comment in comments if "archive" in comment.text]
    assert len(excerpt) <= 600
    assert excerpt.endswith("here.")


def test_retrieval_matches_text_without_spaces():
    comments = [HistoryComment(text=text) for text in ("天气很好", "会员价格太高了", "物流很快")]
    assert retrieve_comments("会员价格将上调。", comments, limit=1)[0].text == "会员价格太高了"
