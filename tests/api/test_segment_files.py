"""Delimiter and header detection in a segments file."""

import pytest

from swarmfish_tui import InputError
from swarmfish_tui.services.segment_files import read_segments

EXPECTED_SHARES = {"Paying": pytest.approx(0.125), "Free": pytest.approx(0.875)}


@pytest.mark.parametrize(
    "text",
    [
        "name|share\nPaying|12.5\nFree|87.5",
        "name;share\r\nPaying;12,5\r\nFree;87,5\r\n",
        "Segment;Share, %\nPaying;12,5\nFree;87,5",
        "Segment\tShare, %\nPaying\t12,5\nFree\t87,5",
        '"Segment";"Share, %"\n"Paying";"12,5"\n"Free";"87,5"',
        'Segment;"Share\n(%)"\nPaying;12,5\nFree;87,5',
        'name,share,"notes; other"\nPaying,12.5,a; b\nFree,87.5,c; d',
        "name,share,notes; other\nPaying,12.5,a; b\nFree,87.5,c; d",
        "name,share,owner's notes\nPaying,12.5,it's small\nFree,87.5,",
        "Audience size, 2026\n\nname;share\nPaying;12,5\nFree;87,5",
        "sep=;\nname;share\nPaying;12,5\nFree;87,5",
        "name;share\n# An estimate\nPaying;12,5\nname;share\nFree;87,5",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_delimiter_is_detected_from_the_header(tmp_path, text, encoding):
    path = tmp_path / "segments.csv"
    path.write_bytes(text.encode(encoding))
    assert {segment.name: segment.share for segment in read_segments(path)} == EXPECTED_SHARES


def test_error_line_number_counts_the_title_lines(tmp_path):
    path = tmp_path / "segments.csv"
    path.write_text("Title\n\nname,share\nPaying,1\nFree,many")
    with pytest.raises(InputError, match="line 5: share"):
        read_segments(path)
