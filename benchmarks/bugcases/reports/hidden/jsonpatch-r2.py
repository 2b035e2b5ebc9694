import json

import jsonpatch
import pytest


@pytest.mark.parametrize(
    ("gone", "come"), [(0, False), (False, 0), (True, 1), (2, 2.0), (7.0, 7), (0.0, False)]
)
def test_an_equal_value_of_another_type_arrives_with_its_own_type(gone, come):
    before, after = {"old": gone, "kept": "k"}, {"new": come, "kept": "k"}
    result = jsonpatch.make_patch(before, after).apply(before)
    assert json.dumps(result, sort_keys=True) == json.dumps(after, sort_keys=True)


@pytest.mark.parametrize("value", [5, "text", [1, 2], {"k": 1}])
def test_the_same_value_is_still_moved(value):
    patch = jsonpatch.make_patch({"old": value}, {"new": value})
    assert list(patch) == [{"op": "move", "from": "/old", "path": "/new"}]
