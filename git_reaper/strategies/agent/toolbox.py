"""Which tools a request spells out. A schema costs tokens in every run, so rare tools share one."""

import json
from collections.abc import Mapping
from contextlib import suppress

from git_reaper.records.messages import ToolCall, ToolSpec
from git_reaper.strategies.agent import prompts
from git_reaper.strategies.agent.tools.tool import Tool

MORE = "more"
_RARE = ("list_files", "delete_file", "move_file", "run_checks", "git", "note", "commit")


def offered(tools: Mapping[str, Tool], fold: bool) -> tuple[list[ToolSpec], list[ToolSpec]]:
    """Return the tools to list, and those that are only named in the description of `more`."""
    rare = [tool for name, tool in tools.items() if fold and name in _RARE]
    listed = [tool.spec for name, tool in tools.items() if not (fold and name in _RARE)]
    if not rare:
        return listed, []
    hints = (f"{t.signature} {prompts.RARE_HINTS.get(t.spec.name, '')}".strip() for t in rare)
    properties = {"tool": {"type": "string"}, "arguments": {"type": "object"}}
    parameters = {"type": "object", "properties": properties, "required": ["tool"]}
    more = ToolSpec(name=MORE, description="; ".join(hints), parameters=parameters)
    return [*listed, more], [tool.spec for tool in rare]


def unfolded(call: ToolCall) -> ToolCall:
    """Return the call that a call of `more` stands for."""
    if call.name != MORE:
        return call
    beside = dict(call.arguments)
    name, given = beside.pop("tool", MORE), beside.pop("arguments", None) or {}
    with suppress(ValueError):
        given = json.loads(given) if isinstance(given, str) else given
    arguments = given if isinstance(given, dict) else {"arguments": given}
    return ToolCall(name=str(name), arguments=beside | arguments)
