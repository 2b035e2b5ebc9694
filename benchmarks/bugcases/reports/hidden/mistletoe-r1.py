import mistletoe
import pytest


@pytest.mark.parametrize(
    ("address", "target"),
    [
        ("q&a&more@example.org", "q&amp;a&amp;more@example.org"),
        ("x{y}@example.org", "x%7By%7D@example.org"),
        ("o'neil@example.org", "o%27neil@example.org"),
        ("first.last+tag@example.org", "first.last+tag@example.org"),
    ],
)
def test_an_address_is_escaped_like_any_other_link_target(address, target):
    assert f'<a href="mailto:{target}">' in mistletoe.markdown(f"Write to <{address}> today.")
