import jsonpatch
import pytest

LONE = {"op": "add", "path": "/size", "value": 3}


@pytest.mark.parametrize(
    "patch", [LONE, {"path": "/a", "op": "remove"}, ["op"], [LONE, "copy /a to /b"]]
)
def test_a_patch_that_is_no_list_of_operations_is_invalid(patch):
    with pytest.raises(jsonpatch.InvalidJsonPatch):
        jsonpatch.JsonPatch(patch).apply({"a": 1})


def test_a_lone_operation_in_json_text_is_invalid():
    with pytest.raises(jsonpatch.InvalidJsonPatch):
        jsonpatch.apply_patch({"a": 1}, '{"op": "remove", "path": "/a"}')


@pytest.mark.parametrize("sequence", [list, tuple])
def test_a_sequence_of_operations_still_applies(sequence):
    assert jsonpatch.apply_patch({}, sequence([LONE])) == {"size": 3}
