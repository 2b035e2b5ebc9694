import pytest
from pyrsistent import discard, freeze, ny, thaw


@pytest.mark.parametrize("path", [["b", "x"], ["a", "b", "c"], ["p", "q", "r", "s"]])
def test_discarding_what_is_not_there_changes_nothing(path):
    assert thaw(freeze({"a": {"k": 1}}).transform(path, discard)) == {"a": {"k": 1}}


def test_only_the_branches_that_have_the_path_change():
    users = freeze({"ann": {"auth": {"key": 1, "id": 2}}, "bob": {}})
    result = users.transform([ny, "auth", "key"], discard)
    assert thaw(result) == {"ann": {"auth": {"id": 2}}, "bob": {}}


def test_setting_a_value_still_creates_its_path():
    assert thaw(freeze({}).transform(["a", "b"], 1)) == {"a": {"b": 1}}
