"""The table of commands, and the one screen of help that is made from it."""

from typing import NamedTuple


class Command(NamedTuple):
    target: str  # module:attribute under git_reaper.cli
    group: str
    summary: str


COMMANDS = {
    "fix": Command("fix:fix", "Work", "do a task; with none, make the failing checks pass"),
    "ask": Command("ask:ask", "Work", "investigate, and answer with checked citations"),
    "chat": Command("chat:chat", "Work", "a lasting conversation that asks and fixes"),
    "check": Command("check:check", "Work", "report on the commits that a push would send"),
    "resume": Command("fix:resume", "Work", "continue an interrupted or stalled run"),
    "show": Command("show:show", "Review", "a run's patches and their proof"),
    "review": Command("review:review", "Review", "go through a series hunk by hunk"),
    "revise": Command("review:revise", "Review", "get the series' next version"),
    "accept": Command("accept:accept", "Review", "commit the series to your branch"),
    "reject": Command("accept:reject", "Review", "turn a series down"),
    "undo": Command("accept:undo", "Review", "take back an accept"),
    "export": Command("export:export", "Review", "print the series as an mbox"),
    "list": Command("listing:list_runs", "Inspect", "this repository's runs"),
    "trace": Command("trace:trace", "Inspect", "what the model saw and decided"),
    "stop": Command("listing:stop", "Inspect", "end a run that is going"),
    "ui": Command("ui:ui", "Inspect", "the workspace in a browser"),
    "demo": Command("demo:demo", "Set up", "a real run on a small buggy project"),
    "doctor": Command("doctor:doctor", "Set up", "diagnose the set-up"),
    "hook": Command("hook:app", "Set up", "install or remove the pre-push hook"),
    "memory": Command("memory:app", "Set up", "what reaper knows about this project"),
    "mcp": Command("mcp:app", "Set up", "use or serve MCP tools"),
    "eval": Command("evaluate:evaluate", "Set up", "compare models"),
    "gc": Command("gc:gc", "Set up", "free old scratch trees and runs"),
    "completion": Command("completion:completion", "Set up", "print a shell completion script"),
}

# These always search some text for secrets, so the rules for that load while their modules do.
SCANNING = frozenset(
    {"fix", "ask", "chat", "check", "resume", "revise", "accept", "export", "doctor", "eval"}
)

INTRODUCTION = """\
git reaper hands a task to a local model and brings back patches with proof.
Your branch, index and files stay as they are until you accept.

  git reaper fix                    make the failing tests pass
  git reaper fix "Add a --dry-run"  do a task; tests are written first
  git reaper ask "Who calls save?"  get an answer with checked citations
  git reaper show                   read the patches and their proof
  git reaper accept                 commit them (`undo` takes that back)
"""


def overview() -> str:
    groups: dict[str, list[str]] = {}
    for name, entry in COMMANDS.items():
        groups.setdefault(entry.group, []).append(name)
    rows = [f"{group:<9}{', '.join(names)}" for group, names in groups.items()]
    closing = "\n`git reaper COMMAND -h` explains one. New here? Try `git reaper demo`."
    return "\n".join([INTRODUCTION, *rows, closing])
