import mistletoe
from mistletoe.contrib.jira_renderer import JiraRenderer


def rows(*lines):
    return mistletoe.markdown("\n".join(lines) + "\n", JiraRenderer).strip().splitlines()


def test_every_pipe_in_a_heading_or_a_cell_is_escaped():
    table = rows(r"| in\|out | note |", "|---|---|", r"| plain | a\|b\|c |")
    assert table == [r"||in\|out||note||", r"|plain|a\|b\|c|"]


def test_a_pipe_in_emphasis_is_escaped():
    assert rows("| h |", "|---|", r"| **x\|y** |") == ["||h||", r"|*x\|y*|"]


def test_a_pipe_outside_a_table_is_left_alone():
    assert rows("this | that") == ["this | that"]
