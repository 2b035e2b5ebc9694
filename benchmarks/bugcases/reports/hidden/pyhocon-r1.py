import pytest
from pyhocon import ConfigFactory

PARTS = "host = alpha\nport = 80\nuser = kim\n"


@pytest.mark.parametrize(
    ("definitions", "expected"),
    [
        (["${host}-${port}", "${user}-${host}"], "kim-alpha"),
        (["${host} ${port}", "${user}"], "kim"),
        (["${host}-${port}", "guest-${port}"], "guest-80"),
        (["${user} ${host} ${port}", "${port} only"], "80 only"),
        (["${host} ${port}", "${port} ${user}", "${user} ${host}"], "kim alpha"),
    ],
)
def test_the_last_definition_wins(definitions, expected):
    text = PARTS + "".join(f"target = {definition}\n" for definition in definitions)
    assert ConfigFactory.parse_string(text)["target"] == expected


def test_the_last_definition_wins_inside_an_object():
    text = PARTS + "db {\n url = ${host} ${port}\n url = at ${host}\n}"
    assert ConfigFactory.parse_string(text)["db.url"] == "at alpha"
