"""Reading an `objections.json` that was edited manually."""

import json
from contextlib import nullcontext

import pytest

from swarmfish_tui.domain.errors import CorruptFileError
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.storage.objections import ObjectionFile


def write_objection_file(directory, *overrides):
    path = directory / "objections.json"
    objections = [{"text": "Too soon", **fields} for fields in overrides]
    path.write_text(json.dumps({"objections": objections, "model": "fake"}))
    return ObjectionFile(path, nullcontext())


@pytest.mark.parametrize(
    ("objection_id", "message"),
    [
        ("x", "must have the form obj-3, not 'x'"),
        ("", "must have the form obj-3, not ''"),
        ("obj-01", "must have the form obj-3, not 'obj-01'"),
        ("obj-1", "duplicates obj-1"),
    ],
)
def test_an_invalid_id_is_reported_as_corruption(tmp_path, objection_id, message):
    objection_file = write_objection_file(tmp_path, {"id": "obj-1"}, {"id": objection_id})
    with pytest.raises(CorruptFileError, match=f"objections.1.id {message}"):
        objection_file.read_list()


def test_a_stale_last_number_does_not_duplicate_an_id(tmp_path):
    objection_file = write_objection_file(tmp_path, {"id": "obj-7"}, {"id": "obj-1"})
    with objection_file.edit_list() as objection_list:
        assert objection_list.add_objection(Objection(text="Too late")).id == "obj-8"


def test_ranks_follow_the_array_order_with_dismissed_objections_last(tmp_path):
    objection_file = write_objection_file(
        tmp_path,
        {"id": "obj-1", "rank": 1, "status": "dismissed"},
        {"id": "obj-3", "rank": 3},
        {"id": "obj-2", "rank": 2},
    )
    objections = objection_file.read_list().objections
    assert [objection.id for objection in objections] == ["obj-3", "obj-2", "obj-1"]
    assert [objection.rank for objection in objections] == [1, 2, 3]
