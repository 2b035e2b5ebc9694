import pytest
from semantic_version import Version


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024.03.09", "2024.3.9"),
        ("007", "7.0.0"),
        ("010.0200.00", "10.200.0"),
        ("1.02.3-rc1", "1.2.3-rc1"),
        ("18.04+lts", "18.4.0+lts"),
        ("1.02.3+007", "1.2.3+007"),
    ],
)
def test_leading_zeroes_are_dropped_from_the_three_numbers(text, expected):
    assert str(Version.coerce(text)) == expected


def test_the_constructor_stays_strict():
    with pytest.raises(ValueError):
        Version("1.02.3")
