import html2text
import pytest


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("very <strong>loud</strong> indeed", "very loud indeed"),
        ("<p>one <b>two</b> three <b>four</b></p>", "one two three four"),
        ("un<b>broken</b>", "unbroken"),
    ],
)
def test_bold_text_is_plain_with_an_empty_mark(html, expected):
    converter = html2text.HTML2Text()
    converter.strong_mark = ""
    assert converter.handle(html).strip() == expected


def test_the_usual_mark_is_still_kept_apart_from_an_asterisk():
    assert html2text.HTML2Text().handle("a*<b>b</b>").strip() == "a* **b**"
