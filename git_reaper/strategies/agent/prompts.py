"""Every fixed word that Sentinel says to a model."""

FIX = "Change this repository as the task asks. Fix the cause, minimally. Never weaken a test."
BATCH = "Send all the calls you can in one reply, finish included. Edits are tested for you."

ASK = """\
You are investigating a git repository with read-only tools, one step at a time.
Read the source before you state anything. Then call finish with your report, one claim a line.
End each fact with path:line or path:start-end, and put code that you quote in backticks.
Citations and quotations are checked against what you were shown."""

RUN = "Shell, offline. A lone package install asks the user."
RUN_CHECKS = "Run the project's tests. also adds its checkers: types, lint or build."
EDIT_WITH_SUBJECT = "Replace old, which occurs once. subject: for the commit."
FINISH = "summary: the commit message, with no test results."
RARE_HINTS = {
    "run_checks": "also: types|lint|build",
    "git": "show: status|log|COMMIT|A...B",
    "commit": "ends one of several commits",
}
USE_TOOL = "Call a tool that find_tools named."
FIND_TOOLS = "Find more tools, from: {servers}."
FINISH_ASK = "End. summary is your whole report."

TASK = "Task: {task}"
DEFAULT_TASK = "Make the failing checks pass by fixing the code."
LOG_TASK = "Do what the text that the user pasted asks, or mend the failure that it shows."
MAY_UPDATE_TESTS = "The user lets you change what existing tests expect, where the task needs it."
QUESTION = "Question: {task}"
FOLDER = "The user asked from the folder {folder}. Paths start at the repository's top."
BACKGROUND = "Background:\n{text}"
FEEDBACK = "Your earlier change is already applied. Revise it as the reviewer asks:\n{text}"
FAILING_IN_REVISION = (
    "These fail after the review. Mend them without what the reviewer dropped. "
    "If a test of your own expects that, change the test.\n{text}"
)
HINT = "Hint from the user: {text}"
MESSAGES = "The commits so far. Give finish the whole new message of the one you change:\n{text}"
LOG = 'The user pasted a log of {lines}. Read or search it with path "@log". From it:\n{text}'
UNREPRODUCED = (
    "The failure in the user's log does not reproduce in the checks here. "
    "Look for what differs where it ran, and do not claim to have seen it."
)
TRIED = "Tried already:\n{text}"
MAP = "Files that may matter:\n{text}"
FAILING_TEST = "The test, in"
GUESS = "A guess at the fault ({why}), in"
BY_WORDS = "from the task's words"
SAMPLE_RUNS = "The task's sample runs this, in"
SAMPLE_FAILS = "The sample fails at {error}"
NEXT_GUESS = "Or in"
IT_READS = "It reads, in"
OUTLINE = "Code that may matter, with its lines:\n{text}"
NEAREST_TESTS = "The nearest tests, in"
FAILING = "These must pass, and fail now:\n{text}"
FAILING_BEFORE = "Failing before any change, and not required: {names}"
PERHAPS_FAILING = (
    "These fail already, and may be part of the task. If they are not, add a test that is:\n{text}"
)
CHECKS = "Checks: {commands}"
NO_TARGET = (
    "No test shows this task yet. For a bug or a feature, add one that fails. If you cannot see "
    "the fault, send the test alone: its result brings the code that it points to."
)
ADD_ITS_TEST = (
    "Your fix is applied, and breaks no test. {sample} If that is not what the task asks, correct "
    "the fix. Add a test of it, then call finish."
)
NO_CHECKS = "This project has no checks."

DIGEST = "Earlier steps were dropped to make room. This is where things stand."
CHANGES = "Your changes so far:\n{text}"
FACTS = "Facts from tools:\n{text}"
ASSESSMENTS = "Your own assessments (unchecked):\n{text}"
QUESTIONS = "Open questions:\n{text}"
READ_BEFORE = "Read earlier, no longer shown: {spans}"

REPEAT = "You have this already, in {place}; nothing has changed since."
RECORDED = "From the record of step {step}; nothing has changed since:\n{text}"
REVISIT = "This puts the code back as it was at {place}. Try something different."
STILL_OPEN = "Still open: {items}."
ACT_ON_CHECKS = "mend what the checks showed, or finish if they pass"
WARNING = "{count} steps have added nothing. Do something different now, or the run ends."
CLOSED = "This is the evidence for your question: {question}"
NO_ACTION = "That reply had no tool call, so nothing happened. Call a tool, or finish if done."
MALFORMED = "That tool call could not be read: {why}. Send it again."
CUT_REPLY = "Your reply ran out of room, so nothing happened. Think less, or make a smaller edit."
CUT_OFF = (
    "This was cut off midway when the run was interrupted, and its result is unknown. "
    "The repository's files are as they were before it."
)
SKIPPED = "Not run. Send it again if it is still needed."
NO_SUCH_TOOL = "There is no tool {name}. Use one of: {names}."
BAD_ARGUMENTS = "{problem}. Call {signature}."
CLIPPED = '[Cut from {lines}. Read or search all of it with path "@{step}".]'
WHOLE_REPORT = 'The runner\'s whole report is at path "@{step}".'

PLAIN_INSTALL = (
    "The project's dependencies are installed already. To ask for a new one, send the install "
    "alone, with up to {most} registry names and versions: no option, path, URL or other command."
)
NO_MANIFEST = "The project has no {name} there, so nothing can be installed."
DECLINED = "The user declined `{command}`. Do the task without it."
NOT_INSTALLED = "`{command}` failed, and nothing was installed:\n{output}"
INSTALLED = "Installed {packages}."
REPLACED = "That replaced your own edits to {paths}."
DECLARE = "Now add it to the dependencies in {manifest}. Until then it cannot be imported."

NOT_DONE = "Not finished. {evidence}"
NOTHING_CHANGED = "You have changed nothing. Describing a fix does not apply it: use edit_file."
NOTHING_NEEDED = "If nothing needs changing, call finish again, and say why in summary."
NOTHING_OF_ITS_OWN = (
    "You have changed nothing since you were shown the code. Do the rest of the task with "
    "edit_file. If nothing is left of it, call finish again."
)
DOUBTED = "If the task truly needs that, call finish again. Otherwise undo it and fix the code."
UNCOLLECTED = (
    "Move or rename those tests so that the checks run them, as they do the project's others. "
    "If they belong where they are, call finish again."
)
NO_SUCH_CHECKS = "also must be one of: {names}."
NO_LINTER = "The project sets up no checker for {topic}."
NO_COMPLAINTS = "The checkers have no complaint."
SAME_RESULTS = "The checks' results are the same as before."
SOME_PASS = "Checks: the {count} nearest tests pass. finish runs them all."
SHOWS_NO_FAULT = "Checks: the {count} nearest tests pass on the old code, so none shows a fault."
SOME_FAIL = "Checks: these fail.\n{text}"
ALL_PASS = "If the whole task is done, call finish."
UNSUPPORTED = (
    "These claims are not supported by what you were shown:\n{text}\n"
    "Read the lines, or correct or drop the claims. Then call finish with the whole report."
)
NO_CITATIONS = "Your report cites nothing. End each fact with the path:line that you read."
LAST_CALL = "There are no steps left. Call finish now, and report what you have seen."
MORE_STEPS = "You have more steps now. Go on, then call finish with the whole report."
