import mistletoe
import pytest


@pytest.mark.parametrize(
    ("markdown", "source"),
    [
        ("![p](<my photo.png>)", "my%20photo.png"),
        ('![p](say"cheese.png)', "say%22cheese.png"),
        ("![p](café.png)", "caf%C3%A9.png"),
        ("![p][ref]\n\n[ref]: /i?x=1&y=2", "/i?x=1&amp;y=2"),
        ("![p](/done%20already.png)", "/done%20already.png"),
    ],
)
def test_an_image_source_is_escaped_like_a_link_target(markdown, source):
    assert mistletoe.markdown(markdown) == f'<p><img src="{source}" alt="p" /></p>\n'
