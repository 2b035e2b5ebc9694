"""Turns the Python that a task quotes into a test, so that what it does can be seen."""

import ast
import doctest
import textwrap
from collections.abc import Iterable
from contextlib import suppress

from git_reaper.languages.syntax import SAMPLE_REPORT, SampleTest

# pytest and unittest both collect it. It has the imports of its file, which a sample may leave out,
# and it goes on past an error. It always fails, with the error that came from furthest in.
_TEST = """

class ReaperSample(__import__("unittest").TestCase):
    def test_sample(self):
        import contextlib, dis, io, json, os, traceback

        def shown(value):
            if type(value).__repr__ is object.__repr__ and hasattr(value, "__dict__"):
                return type(value).__name__ + repr(vars(value))
            return "" if value is None else repr(value)

        scope, errors, steps = dict(globals(), __name__="__main__"), [AssertionError()], []
        for code, mode in {statements}:
            printed, step = io.StringIO(), dict(code=code)
            try:
                with contextlib.redirect_stdout(printed):
                    value = shown(eval(compile(code, "<sample>", mode), scope))
                step.update(value=printed.getvalue() + value)
            except (Exception, SystemExit) as error:
                errors.append(error)
                frames, last = traceback.extract_tb(error.__traceback__), error.__traceback__
                while last.tb_next:
                    last = last.tb_next
                raised = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
                step.update(
                    error="%s: %s" % (type(error).__name__, error),
                    deliberate=raised,
                    frames=[dict(path=f[0], line=f[1] or 0, symbol=f[2]) for f in frames[1:]],
                )
            steps.append(step)
        with open(os.environ["{report}"], "w") as report:
            json.dump(dict(steps=steps), report)
        raise max(errors, key=lambda error: len(traceback.extract_tb(error.__traceback__)))
"""


def sample_test(texts: Iterable[str]) -> SampleTest | None:
    """After the statements, it reports the value of each variable that they have set."""
    statements = [statement for text in texts for statement in _statements(text)]
    if not any(isinstance(node, ast.Call) for each in statements for node in ast.walk(each)):
        return None
    targets = (t for each in statements if isinstance(each, ast.Assign) for t in each.targets)
    names = dict.fromkeys(target.id for target in targets if isinstance(target, ast.Name))
    steps = [(ast.unparse(s), "eval" if isinstance(s, ast.Expr) else "exec") for s in statements]
    steps += [(name, "eval") for name in names]
    code = _TEST.format(statements=ascii(steps), report=SAMPLE_REPORT)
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
