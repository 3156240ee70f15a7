"""The removal of contact details from comments."""

import pytest

from swarmfish_tui.history.redaction import redact_contact_details

PHONE_NUMBERS = [
    *("+44 20 7946 0958", "+44 (0)20 7946 0958", "+1-415-555-0132", "+14155550132"),
    *("(415) 555-0132", "415-555-0132", "415.555.0132", "415 555 0132", "1-800-555-0132"),
    *("4155550132", "020 7946 0958", "07700 900123", "07700900123", "06 12 34 56 78"),
    *("06.12.34.56.78", "030/12345678", "(02) 9876 5432", "0049 30 1234567", "98765 43210"),
    *("13812345678", "090-1234-5678", "(11) 91234-5678", "415–555–0132", "(+44) 7700 900123"),
]
OTHER_NUMBERS = [
    *("$1,299.00", "1.299.000 €", "12 000 000", "$2000000000", "+15%", "+1.000.000", "500-1000"),
    *("2024-03-01", "01/02/2024", "01.02.2024 10:30", "2024-03-01 12:00:00", "2019-2024"),
    *("2019 2020 2021", "v10.2.3.4567", "10.0.19045.3803", "192.168.100.200", "3.14159265358"),
    *("order 4155550132", "#0123456789", "INV-2024-000123", "ticket no. 0123456789", "20240301"),
    *("ISBN 978-3-16-148410-0", "https://example.com/t/4155550132", "09.00-17.30", "5 @ 9.99"),
    *("react@18.2.0", "01/02/2024 - 05/02/2024", "order 112-1234567-1234567", "0900-1700"),
]


@pytest.mark.parametrize("number", PHONE_NUMBERS)
def test_phone_number_is_redacted(number):
    assert redact_contact_details(f"Too dear, {number}. Bye") == "Too dear, [phone]. Bye"


@pytest.mark.parametrize("number", OTHER_NUMBERS)
def test_other_number_is_preserved(number):
    text = f"It says {number}, which is wrong."
    assert redact_contact_details(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call me on 555-0132 today", "Call me on [phone] today"),
        ("Tel: 612 345 678", "Tel: [phone]"),
        ("(415-555-0132)", "([phone])"),
        ("415-555-0132 or 020 7946 0958 / 07700 900123", "[phone] or [phone] / [phone]"),
        ("On 2024-03-01 020 7946 0958 rang", "On 2024-03-01 [phone] rang"),
        ("Try 020 7946 0958 24 hours a day", "Try [phone] hours a day"),
        ("Write to jo.o'neil+x@mail.example.co.uk.", "Write to [email]."),
        ("<mailto:josé@example.com>", "<mailto:[email]>"),
        ("example.com/?to=jo%40example.com", "example.com/?to=[email]"),
        ("jo [at] example [dot] com", "[email]"),
        ("请联系jo@example.com或13812345678谢谢", "请联系[email]或[phone]谢谢"),
    ],
)
def test_contact_details_are_redacted_in_context(text, expected):
    assert redact_contact_details(text) == expected
