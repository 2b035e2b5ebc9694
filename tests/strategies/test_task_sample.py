"""The code that a task quotes is run, and shows where to look."""

import pytest

from tests.scripted import call

FILES = {
    "post/__init__.py": "from post.quote import quote\n",
    "post/quote.py": "from post import zones\n\n\n"
    "def quote(grams, abroad=False):\n"
    "    return zones.far(grams) if abroad else zones.near(grams)\n",
    "post/zones.py": "def near(n):\n    return n + 1\n\n\n"
    "def far(n):\n    while n == 7:\n        pass\n    return 100 // n\n",
    "tests/test_quote.py": "from post import quote\n\n\n"
    "def test_quote():\n    assert quote(1) == 2\n",
}
GIVE_UP = call("finish", summary="Nothing to do")
WORDINGS = {
    "fenced, with its output": "It is too cheap.\r\n```\r\nquote(50, True)\r\n=> 2 ü\r\n```\r\n",
    "a session": "It is too cheap.\n\n>>> missing()\n>>> quote(50,\n...       True)\n2\n",
    "inline": "`quote(50, True)` is too cheap",
    "a hang": "`quote(7, True)` never ends",
}


@pytest.mark.parametrize("task", WORDINGS.values(), ids=WORDINGS)
def test_the_code_that_a_sample_runs_is_in_the_first_prompt(run_fix, model, task):
    model.script(GIVE_UP, GIVE_UP)
    done = run_fix(FILES, "", task=task)
    assert next(s.symbol for s in done.run.suspects if s.in_sample and not s.named) == "far"
    assert "return 100 // n" in model.prompt(0) and "ReaperSample" not in model.prompt(0)
    assert done.run.series is None


def test_a_samples_error_and_code_come_before_files_and_other_failures(run_fix, model):
    task = "See NOTES.md.\n\n    open('other.txt')\n    quote(0, True)\n"
    unrelated = {"tests/test_else.py": "def test_else():\n    assert False\n"}
    model.script(GIVE_UP, GIVE_UP)
    run_fix(
        FILES | unrelated | {"NOTES.md": "words\n" * 900, "other.txt": "private"}, "", task=task
    )
    prompt = model.prompt(0)
    assert prompt.index("return 100 // n") < prompt.index("|words") and "private" not in prompt
    assert "The sample fails at post/zones.py:8: ZeroDivisionError" in prompt


def test_a_model_without_tools_rewrites_what_the_sample_runs_and_then_proves_it(run_fix, model):
    model.native = False
    head = "```python\ndef far(n):\n    while n == 7:\n        pass\n"
    test = "from post import quote\n\n\ndef test_free():\n    assert quote(0, True) == 0\n"
    model.script(
        f"It divides by zero.\n{head}    return 100 // n if n else 0\n```",
        call("write_file", path="tests/test_free.py", content=test),
        call("finish", summary="Send nothing for free"),
    )
    done = run_fix(FILES, "", task="Nothing should be free.\n\n    quote(0, True)\n")
    assert "ZeroDivisionError" in model.prompt(0) and "Add a test of it" in model.prompt(1)
    assert done.outcome == "verified" and "if n else 0" in done.read("post/zones.py")


@pytest.mark.parametrize("setting", [("sandbox", "off"), ("network", "5432")])
def test_a_sample_is_not_run_where_it_could_reach_something(run_fix, repo, model, setting):
    repo.git("config", f"reaper.{setting[0]}", setting[1])
    model.script(GIVE_UP, GIVE_UP)
    done = run_fix(FILES, "", task=WORDINGS["inline"])
    assert done.run.suspects and not any(suspect.in_sample for suspect in done.run.suspects)


def far(result):
    return f"```python\ndef far(n):\n    while n == 7:\n        pass\n    return {result}\n```"


def test_a_rewrite_must_change_what_the_sample_gives_without_a_crash(run_fix, model):
    model.native = False
    replies = iter([far("100 // abs(n)"), far("100 // n + fee"), far("100 // n + 1")])
    model.always(lambda body: next(replies) if "def far" in str(body) else "It is in `far`.")
    done = run_fix(
        FILES, "rewrite", task="`far` is too cheap.\n\n    quote(1)\n    quote(50, True)\n"
    )
    results = [attempt.result for attempt in done.attempts if attempt.change]
    assert (
        "`quote(1)` gives 2; `quote(50, True)` gives 2" in results[0] and "NameError" in results[1]
    )
    assert "100 // n + 1" in done.read("post/zones.py")
    assert done.run.summary.count("`quote(50, True)` gave 2 and now gives 3") == 1


def test_an_error_that_the_fix_raises_on_purpose_is_no_crash(run_fix, model):
    model.native = False
    guard = "if not n:\n        raise ValueError('empty')\n    while"
    model.script(far("100 // n").replace("while", guard))
    done = run_fix(FILES, "rewrite", log="`far` should refuse 0.\n\n    quote(0, True)\n")
    assert "should refuse 0" in model.prompt(0)
    assert "Raised in far at `return 100 // n`" in model.prompt(0)
    assert done.run.summary.endswith("and now gives ValueError: empty.")


def test_a_sample_that_crashes_in_two_functions_needs_both_mended(run_fix, model):
    zones = "def near(n):\n    return 2 // n\n\n\ndef far(n):\n    return 100 // n\n"
    fixed = zones.replace("// n", "// max(n, 1)")
    model.native = False
    model.always(lambda body: fixed.split("\n\n\n")["def far" in str(body)])
    task = "No weight should count as one.\n\n    quote(0)\n    quote(0, True)\n"
    done = run_fix(FILES | {"post/zones.py": zones}, "rewrite", task=task)
    assert done.read("post/zones.py") == fixed and done.run.verdict.passes


@pytest.mark.parametrize(
    ("sample", "new", "told"),
    [
        ("quote(50, True)", "200 // 2 // n", "sample gives the same results as before."),
        ("print(quote(50, True))", "200 // n", "gave 2 and now gives 4."),
        ("price = quote(50, True)", "200 // n", "`price` gave 2 and now gives 4."),
        ("quote(1); quote(50, True)", "200 // n", "now gives 4; `quote(1)` still gives 2."),
        ("import time; quote(1, True), time.time()", "n and 100 // n", "so it shows nothing."),
        ("[quote(50, True), object()]", "200 // 2 // n", "the same results as before."),
    ],
)
def test_a_fix_that_no_test_shows_says_what_it_does_to_the_sample(
    run_fix, model, sample, new, told
):
    model.script(call("edit_file", path="post/zones.py", old="100 // n", new=new))
    model.always(call("finish", summary="Charge more"))
    done = run_fix(FILES, "", task=f"It is too cheap.\n\n    {sample}\n")
    assert done.outcome == "checked" and done.run.summary.endswith(told)


def test_the_same_error_in_other_words_is_no_fix(run_fix, model):
    def refusing(line):
        return f"def far(n):\n    if not n:\n        {line}\n    return 100 // n\n"

    zones = "def near(n):\n    return 2\n\n\n" + refusing("raise ValueError('empty')")
    replies = iter([refusing("raise ValueError('no weight')"), refusing("return 0")])
    model.native = False
    model.always(lambda body: next(replies))
    task = "`far` should give 0 for 0.\n\n    quote(0, True)\n"
    done = run_fix(FILES | {"post/zones.py": zones}, "rewrite", task=task)
    assert "return 0" in done.read("post/zones.py")


def test_a_proven_patch_that_makes_the_sample_crash_is_in_doubt(run_fix, model):
    test = "from post import quote\n\n\ndef test_far():\n    assert quote(50, True) == 4\n"
    edit = call("edit_file", path="post/zones.py", old="100 // n", new="4 if n > 30 else None + n")
    model.script(edit, call("write_file", path="tests/test_far.py", content=test))
    model.always(call("finish", summary="Charge more"))
    done = run_fix(FILES, "", task="It is too cheap.\n\n    quote(50, True)\n    quote(25, True)\n")
    assert "sample crash: `quote(25, True)` gives TypeError" in model.prompt(-1)
    assert done.outcome == "unproven" and done.run.verdict.cleared
    assert [doubt.kind for doubt in done.run.verdict.doubts] == ["sample_crash"]
