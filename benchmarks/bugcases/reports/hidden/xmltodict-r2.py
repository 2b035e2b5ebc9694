import pytest
import xmltodict


@pytest.mark.parametrize(
    "xml",
    [
        '<shop><price unit="a">1 &lt; 2</price><price unit="b">it\'s 3</price></shop>',
        "<note><to>Kim</to>see you</note>",
        "<cell kind=\"list\">['x']</cell>",
    ],
)
@pytest.mark.parametrize("force_list", [True, ("#text",)])
def test_text_that_was_forced_into_a_list_is_written_back_as_text(xml, force_list):
    parsed = xmltodict.parse(xml, force_list=force_list)
    assert xmltodict.unparse(parsed, full_document=False) == xml


def test_text_in_a_list_is_checked_like_other_text():
    with pytest.raises(ValueError, match="Invalid text value"):
        xmltodict.unparse({"log": {"@level": "1", "#text": ["bell\x07"]}})
