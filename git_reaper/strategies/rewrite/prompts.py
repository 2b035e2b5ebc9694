"""What `rewrite` says to a model.

A prompt starts with what every try shares and ends with what varies, so that a server can reuse
the work that it did for the last one.
"""

TASK = "Bug report: {task}"
TEST = "This test fails{case}:\n```{language}\n{code}\n```"
NO_TEST = "This check fails: {name}"
ERROR = "Error: {message}"
RAISED = "Raised in {symbol} at `{line}`"
ALSO = "{name} fails too: {message}"

GUESS = "The bug may be in this {what} of {place}"
ASKED_FOR = "Here is the {what} of {place} that you named"
DOCUMENTED = ', documented as "{text}"'
CODE = ":\n```{language}\n{code}\n```"
WINDOW = "The likeliest lines of it:\n```{language}\n{code}\n```"
READS = "It uses these, which you may correct too:\n```{language}\n{code}\n```"
CULPRIT = "The test passed before this change:\n```diff\n{diff}\n```"

TRIED = "This change was tried, and is wrong:\n```diff\n{diff}\n```\n{result}"
UNCHANGED = "Your last reply changed nothing, so the bug is still there."
NOT_FOUND = "Nothing called {name} was found."
DEFINES = "{path} defines: {names}"
TEST_CODE = "{name} is test code, which may not change:\n```\n{code}\n```"
DIAGNOSE = (
    "Write `Cause:` and one sentence on what must change, then `Commit:` and a commit subject, "
    "then the corrected {what}."
)
CODE_ONLY = "Write the corrected {what}. Reply with code only."
ONLY_WINDOW = " Leave out the rest, but for a line on each side of any other change."
ELSEWHERE = " If the bug is elsewhere, write `Show:` and a name or path:line instead."

CORRECTED_CODE = "Write the corrected code."
FIX_LINE = "```{language}\n{before}{remark} Wrong: {line}\n{remark} Fixed:\n"
EXPLAIN_LINE = "```{language}\n{before}{remark} Was: {line}\n{remark} Fix:"
