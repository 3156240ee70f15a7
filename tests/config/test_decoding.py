import pytest

from swarmfish_tui.config.scenarios import find_example_paths, load_scenario
from swarmfish_tui.config.user_files import BYTE_ORDER_MARK, decode_text, detect_encoding

TEXT = '{"name": "Café"}\r\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_the_detected_encoding_preserves_the_byte_order_mark(encoding):
    data = (BYTE_ORDER_MARK + TEXT).encode(encoding)
    assert detect_encoding(data) == encoding
    assert decode_text(data, "file") == TEXT


@pytest.mark.parametrize("data", [b"", b"{}"])
def test_ascii_is_detected_as_utf_8(data):
    assert detect_encoding(data) == "utf-8"


def test_bundled_files_skip_detection(monkeypatch):
    monkeypatch.delattr("chardet.detect")
    assert load_scenario(find_example_paths()["price-change"]).seed
