from docstring_parser import google


def test_an_empty_returns_section_between_two_others():
    text = """Send it.

    Args:
        port (int): where to

    Returns:

    Raises:
        OSError: when it is closed
    """
    docstring = google.parse(text)
    assert [(p.arg_name, p.description) for p in docstring.params] == [("port", "where to")]
    assert [error.type_name for error in docstring.raises] == ["OSError"]


def test_an_empty_examples_section_before_arguments():
    text = """Count.

    Examples:

    Args:
        start: the first
        stop: the last
    """
    docstring = google.parse(text)
    assert (docstring.meta[0].args, docstring.meta[0].description) == (["examples"], "")
    assert [param.arg_name for param in docstring.params] == ["start", "stop"]
