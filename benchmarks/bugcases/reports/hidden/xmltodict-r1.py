import xmltodict


def parse(text):
    return xmltodict.parse(text, process_namespaces=True)


def test_a_prefix_stays_with_the_inner_element_that_declares_it():
    text = '<top><box xmlns:p="urn:p"><p:item>1</p:item></box><next id="2"/></top>'
    assert parse(text) == {
        "top": {"box": {"@xmlns": {"p": "urn:p"}, "urn:p:item": "1"}, "next": {"@id": "2"}}
    }


def test_declarations_are_kept_when_no_element_has_attributes():
    assert parse('<a xmlns:x="urn:x" xmlns:y="urn:y"><b>t</b></a>') == {
        "a": {"@xmlns": {"x": "urn:x", "y": "urn:y"}, "b": "t"}
    }
