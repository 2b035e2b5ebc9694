from collections import namedtuple

import pytest
from pyrsistent import pset

Point = namedtuple("Point", "x y")


@pytest.mark.parametrize("absent", [(), ("a", "b", "c"), Point(3, 4), ((1, 2), 3), "text", 9])
def test_removing_an_absent_element_is_a_key_error(absent):
    with pytest.raises(KeyError):
        pset([1, (5, 6)]).remove(absent)


def test_a_tuple_that_is_there_is_removed():
    assert pset([1, (5, 6)]).remove((5, 6)) == pset([1])
