from types import SimpleNamespace

import pydash
import pytest


@pytest.mark.parametrize("path", [3, "items[1]", ["items", 2, "name"], ["items", 1.5], [None]])
def test_a_key_that_is_no_string_is_just_missing(path):
    order = SimpleNamespace(items=SimpleNamespace(count=0))
    assert pydash.get(order, path, "absent") == "absent"
    assert pydash.has(order, path) is False


def test_attributes_are_still_read_and_special_ones_still_refused():
    order = SimpleNamespace(items=[SimpleNamespace(name="pen")])
    assert pydash.get(order, "items[0].name") == "pen"
    with pytest.raises(KeyError):
        pydash.get(order, "__class__")
