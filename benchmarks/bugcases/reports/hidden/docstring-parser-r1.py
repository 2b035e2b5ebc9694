from docstring_parser import google


def test_each_wrapped_type_keeps_its_name_and_description():
    text = """Draw a shape.

    Args:
        size (int): How large.
        corners (Dict[str,
            Tuple[int, int]]): Where they lie.
        colour (Union[str, bytes,
            None]): What to fill it with.
    """
    params = google.parse(text).params
    assert [(p.arg_name, p.description) for p in params] == [
        ("size", "How large."),
        ("corners", "Where they lie."),
        ("colour", "What to fill it with."),
    ]
    assert "".join(params[1].type_name.split()) == "Dict[str,Tuple[int,int]]"
    assert "".join(params[2].type_name.split()) == "Union[str,bytes,None]"


def test_a_description_keeps_its_own_lines():
    text = """Wait.

    Args:
        delay (Union[int,
            float]): Seconds to wait.
            Zero returns at once.
    """
    (param,) = google.parse(text).params
    assert param.arg_name == "delay"
    assert param.description == "Seconds to wait.\nZero returns at once."
