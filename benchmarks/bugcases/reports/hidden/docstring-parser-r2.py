import pytest
from docstring_parser import DocstringStyle, ParseError, parse

NOT_GOOGLE = """Add two numbers.

Args:
    none of these have a colon

@param left: the first
@param right: the second
"""
NOT_REST = """Scale a number.

:returns far too many words: the product

Parameters
----------
factor : float
    How much.
"""


@pytest.mark.parametrize(
    ("text", "refusing", "fitting", "names"),
    [
        (NOT_GOOGLE, DocstringStyle.GOOGLE, DocstringStyle.EPYDOC, ["left", "right"]),
        (NOT_REST, DocstringStyle.REST, DocstringStyle.NUMPYDOC, ["factor"]),
    ],
)
def test_the_best_of_the_styles_that_can_read_it_is_chosen(text, refusing, fitting, names):
    with pytest.raises(ParseError):
        parse(text, refusing)
    docstring = parse(text)
    assert docstring.style == fitting
    assert [param.arg_name for param in docstring.params] == names
