"""Each general kind of fault has its fix in the catalogue, in a natural form."""

import pytest

from git_reaper.records.suspects import Suspect
from git_reaper.strategies.search.edits.catalogue import MutantCatalogue
from git_reaper.strategies.search.edits.values import Hints
from git_reaper.strategies.search.leads import reverted_purpose


def source(body):
    return "def f(a, b):\n" + "".join(f"    {line}\n" for line in body.split("\n"))


def trials_for(body, message=""):
    suspect = Suspect(path="m.py", symbol="f", start=1, end=body.count("\n") + 2, score=1)
    return MutantCatalogue({"m.py": source(body).encode()}, {}, [], Hints([message])).trials(
        [suspect]
    )


def versions(body, message=""):
    return [t.applied(source(body).encode()).decode() for t in trials_for(body, message)]


@pytest.mark.parametrize(
    ("faulty", "fixed"),
    [
        ("return 'é' if a<b else 0", "return 'é' if a<=b else 0"),
        ("return (a or  # note\n  b)", "return (a and  # note\n  b)"),
        ("return a + b * 2", "return (a + b) * 2"),
        ("return 2 * len(a)", "return 2 * (len(a) - 1)"),
        ("return range(a + 1)", "return range(a)"),
        ("return a[1:]", "return a[:1]"),
        ("return a[-1]", "return a[0]"),
        ("return g(a, b)", "return g(b, a)"),
        ("return a - a", "return a - b"),
        ("return a.startswith(b)", "return a.endswith(b)"),
        ("return a.lower()", "return a"),
        ("return a", "return a.strip()"),
        ("return f'{a + b} s'", "return f'{a - b} s'"),
        ("return re.match(r'\\d*', a)", "return re.match(r'\\d+', a)"),
        ("if not a:\n    return b", "if a is None:\n    return b"),
        ("return a.x", "if a is None:\n    return None\nreturn a.x"),
        ("a.clear()\nreturn a", "return a"),
        ("a.strip()\nreturn a", "a = a.strip()\nreturn a"),
        ("for x in a:\n    b += x\n    return b", "for x in a:\n    b += x\nreturn b"),
        ("for x in a:\n    break", "for x in a:\n    continue"),
    ],
)
def test_the_fix_is_among_the_edits(faulty, fixed):
    assert source(fixed) in versions(faulty)


def test_the_failure_suggests_text():
    found = versions("return a + ' itmes left'", "assert '3 itmes left' == '3 items left'")
    assert source("return a + ' items left'") in found[:10]


def test_a_comparison_is_negated_by_its_operator():
    found = versions("if a != b:\n    return 1")
    assert source("if a == b:\n    return 1") in found[:3]
    assert not any("not a != b" in version for version in found)


def test_putting_back_a_line_that_also_stands_elsewhere_reverts_no_purpose():
    broken, mended = b"go()\nif a:\n    stop()\n", b"go()\nif a:\n    go()\n"
    assert reverted_purpose("m.py", broken, mended) == []
    assert reverted_purpose("m.py", broken, b"go()\n")
