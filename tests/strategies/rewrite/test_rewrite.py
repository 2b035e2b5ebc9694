import shutil

import pytest

from git_reaper.records.events import Checked
from git_reaper.strategies.rewrite import drafts
from tests.projects import BUGGY
from tests.scripted import Says, call

PRICES = BUGGY["shop/prices.py"]
FIXED = PRICES.replace("amount + discount", "amount - discount")


@pytest.fixture(autouse=True)
def cheap_tests(monkeypatch):
    """On a busy machine a test run would seem too dear to spend on a sample's variants."""
    monkeypatch.setattr(drafts, "SPARE_SECONDS", 1000)


def total(result, amount="sum(prices)"):
    return (
        f"```python\ndef total(prices, discount):\n    amount = {amount}\n    return {result}\n```"
    )


def test_one_small_call_fixes_and_needless_hunks_are_dropped(run_fix, model):
    model.script(total("amount - discount", amount="sum(list(prices))"))
    done = run_fix(BUGGY, "rewrite agent")
    assert (done.outcome, done.read("shop/prices.py")) == ("verified", FIXED)
    prompt = model.prompt(0)
    assert "assert total([5, 7], 2) == 10" in prompt and "14 == 10" in prompt
    assert "cheapest" not in prompt and len(prompt) < 600
    assert done.run.usage.model_calls == 1


def test_unchanged_and_repeated_samples_run_no_test_and_later_tries_differ(run_fix, model):
    wrong, again = total("amount * discount"), total("amount*discount  # fixed")
    model.script(
        total("amount + discount"), wrong, again, total("amount - discount", "max(prices)")
    )
    done = run_fix(BUGGY, "rewrite")
    assert (done.outcome, done.read("shop/prices.py")) == ("verified", FIXED)
    results = [attempt.result for attempt in done.attempts]
    assert "unchanged" in results[0] and "24 == 10" in results[1] and "repeats" in results[2]
    shared = model.prompt(0).rpartition("```")[0]
    assert all(model.prompt(n).startswith(shared) for n in range(4))
    assert "+return amount * discount" in model.prompt(2)
    assert len({request["options"]["temperature"] for request in model.requests}) > 1
    # The snapshot, the wrong sample, and the last one whole and hunk by hunk.
    assert len({event.tree for event in done.project.journal.events(done.run.id, Checked)}) == 5


def test_a_reply_is_ended_once_it_holds_the_fix(run_fix, model):
    quoted = "The fault is in\n```python\nreturn amount + discount\n```\n" + "It adds. " * 40
    model.script(Says(f"{quoted}\n{total('amount - discount')}\nThat is the fix.", hangs=True))
    done = run_fix(BUGGY, "rewrite")
    assert (done.outcome, done.read("shop/prices.py")) == ("verified", FIXED)


def test_a_model_that_copies_is_asked_for_one_line_at_a_time(run_fix, model):
    model.configure(protocol="openai", native=False)
    lines = [
        "    return amount + discount",
        Says(" take it off\n    return amount * discount\n    print(amo", cut=True),
        Says("    return amount - discount\n\n\ndef cheapest(prices):\n", endless="    return 0\n"),
    ]

    def line(body):
        begun = body["messages"][-1]["content"]
        return lines.pop(0) if "return amount + discount\n    # Fix" in begun else "\n"

    model.script(Says(total("amount + discount"), endless="\nIt is as it should be, or not."))
    model.always(line)
    done = run_fix(BUGGY | {"shop/prices.py": PRICES.replace("\n", "\r\n")}, "rewrite")
    assert (done.outcome, done.read("shop/prices.py")) == ("verified", FIXED.replace("\n", "\r\n"))
    assert "24 == 10" in done.attempts[1].result and len(done.attempts) == 3
    assert model.requests[1]["messages"][-1]["role"] == "assistant"


def test_the_function_that_raised_the_error_can_be_mended_in_the_first_reply(run_fix, model):
    source = "def check(key):\n    return len(key) > 4\n\n\n"
    source += "def get(key):\n    return None if check(key) else key\n"
    test = "from m import get\n\n\ndef test_get():\n    assert get(1) == 1\n"
    model.script("```python\ndef check(key):\n    return len(str(key)) > 4\n```")
    done = run_fix({"m.py": source, "test_m.py": test}, "rewrite")
    assert done.outcome == "verified" and "len(str(key))" in done.read("m.py")


TWO = {
    "shapes.py": "def area(w, h):\n    return w + h\n\n\n"
    "def volume(w, h, d):\n    return w + h + d\n",
    "test_shapes.py": "from shapes import *\n\n\ndef test_area():\n    assert area(2, 3) == 6\n\n\n"
    "def test_volume():\n    assert volume(2, 3, 4) == 24\n",
}


def test_it_builds_on_a_fix_of_one_of_two_functions(run_fix, model):
    area = "def area(w, h):\n    product = w * h\n    return product"
    volume = "def volume(w, h, d):\n    return w * h * d"
    model.always(lambda body: area if "def area" in str(body) else volume)
    done = run_fix(TWO, "rewrite")
    assert (done.outcome, done.read("shapes.py")) == ("verified", f"{area}\n\n\n{volume}\n")
    assert done.run.usage.model_calls == 2


def test_the_same_faulty_line_in_two_functions_takes_one_call(run_fix, model):
    source = "def low(xs):\n    xs = xs[1:]\n    return min(xs)\n\n\ndef high(xs):\n"
    source += "    xs = xs[1:]\n    return max(xs)\n"
    test = (
        "from m import *\n\n\ndef test_both():\n    assert (low([1, 2]), high([2, 1])) == (1, 2)\n"
    )
    model.always(source.replace("xs[1:]", "list(xs)"))
    done = run_fix({"m.py": source, "test_m.py": test}, "rewrite")
    assert (done.outcome, done.read("m.py")) == ("verified", source.replace("xs[1:]", "list(xs)"))
    assert done.run.usage.model_calls == 1


def test_a_model_that_only_copies_is_taken_through_the_suspects_and_then_left(run_fix, model):
    model.always(TWO["shapes.py"])
    done = run_fix(TWO, "rewrite")
    assert (done.outcome, done.run.usage.model_calls) == ("failed", 6)
    assert {attempt.symbol for attempt in done.attempts} == {"area", "volume"}


def test_tests_of_code_that_does_not_exist_go_straight_to_the_agent(run_fix, model):
    test = "import m\n\n\ndef test_two():\n    assert m.one()\n    assert m.two() == 2\n"
    one = "def one():\n    return 1\n"
    model.script(call("write_file", path="two.py", content="def two():\n    return 2\n"))
    model.always("Done.")
    done = run_fix({"m.py": one, "test_m.py": test}, "rewrite agent")
    assert "does not exist yet" in done.attempts[0].result
    assert "corrected function" not in model.prompt(0)


def test_passing_targets_do_not_verify_a_larger_task(run_fix, model):
    model.script(total("amount - discount"))
    done = run_fix(BUGGY, "rewrite", task="Fix test_discount, then add a `dearest` function.")
    assert done.outcome == "unproven" and done.run.verdict.lacks_only_finish
    assert done.read("shop/prices.py") == FIXED


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_javascript(run_fix, model):
    source = "exports.x = 1;\r\nfunction half(n) {\r\n  return n * 2; // exact\r\n}\r\n"
    source += "exports.half = half;\r\n"
    test = (
        "const { half } = require('./half.js');\nconst assert = require('node:assert');\n"
        "require('node:test')('half', () => {\n  assert.equal(half(4), 2);\n});\n"
    )
    model.always("```js\nfunction half(n) {\n    return n / 2;\n}\n```")
    done = run_fix({"half.js": source, "half.test.js": test}, "search rewrite", test="node --test")
    assert (done.outcome, done.read("half.js")) == ("verified", source.replace("n * 2", "n / 2"))
    assert "assert.equal(half(4), 2)" in model.prompt(0)
