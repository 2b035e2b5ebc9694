"""Turns the Python that a task quotes into a test, so that its way through the code can be seen."""

import ast
import doctest
import textwrap
from collections.abc import Iterable
from contextlib import suppress

from git_reaper.languages.syntax import SampleTest

# pytest and unittest both collect it. It has the imports of its file, which a sample may leave out,
# and it goes on past an error. It always fails, with the error that came from furthest in.
_TEST = """

class ReaperSample(__import__("unittest").TestCase):
    def test_sample(self):
        import traceback
        scope, errors = dict(globals(), __name__="__main__"), [AssertionError()]
        for statement in {statements}:
            try:
                exec(statement, scope)
            except (Exception, SystemExit) as error:
                errors.append(error)
        raise max(errors, key=lambda error: len(traceback.extract_tb(error.__traceback__)))
"""


def sample_test(texts: Iterable[str]) -> SampleTest | None:
    statements = [statement for text in texts for statement in _statements(text)]
    if not any(isinstance(node, ast.Call) for each in statements for node in ast.walk(each)):
        return None
    code = _TEST.format(statements=ascii([ast.unparse(each) for each in statements]))
    return SampleTest("ReaperSample::test_sample", code)


def _statements(text: str) -> list[ast.stmt]:
    """Read a session, or else a program, or else the lines that are Python by themselves."""
    with suppress(ValueError):
        if examples := doctest.DocTestParser().get_examples(text):
            return [statement for example in examples for statement in _parsed(example.source)]
    lines = (statement for line in text.splitlines() for statement in _parsed(line))
    return _parsed(text) or list(lines)


def _parsed(code: str) -> list[ast.stmt]:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse(textwrap.dedent(code)).body
    return []
