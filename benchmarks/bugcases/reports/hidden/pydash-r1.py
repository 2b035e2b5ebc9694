import pydash
import pytest


@pytest.mark.parametrize("name", ["zip_object", "zip_object_deep"])
def test_no_pairs_make_an_empty_dictionary(name):
    function = getattr(pydash, name)
    assert function(()) == {}
    assert function({}.items()) == {}
    assert getattr(pydash.chain([("a", 1)]).filter(lambda pair: pair[1] > 1), name)().value() == {}


@pytest.mark.parametrize("name", ["zip_object", "zip_object_deep"])
def test_some_pairs_still_make_their_dictionary(name):
    function = getattr(pydash, name)
    assert function((("a", 0),)) == {"a": 0}
    assert function([("a", 1), ("b", 2), ("c", 3)]) == {"a": 1, "b": 2, "c": 3}
