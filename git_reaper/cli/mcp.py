"""`git reaper mcp`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from git_reaper.app.opening import open_project
from git_reaper.app.output import shown_line
from git_reaper.cli.options import JsonOption
from git_reaper.cli.screen import print_json
from git_reaper.errors import UsageError
from git_reaper.masking import scanner
from git_reaper.records.messages import Json
from git_reaper.records.text import counted

if TYPE_CHECKING:
    from git_reaper.app.mcp_servers import ServerListing

app = typer.Typer(help="Give the model MCP servers' tools, or serve reaper's own to another agent.")

Name = Annotated[str, Argument(metavar="NAME", help="The server's name here.")]


@app.command()
def add(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The server's name here.")] = None,
    command: Annotated[
        list[str] | None, Argument(metavar="[-- COMMAND... | URL]", help="How to reach it.")
    ] = None,
    url: Annotated[str, Option(metavar="URL", help="A Streamable HTTP endpoint.")] = "",
    header: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Such as 'Authorization: Bearer ${TOKEN}'.")
    ] = None,
    env: Annotated[
        list[str] | None, Option(metavar="NAME[=VALUE]", help="A variable for the command.")
    ] = None,
    allow: Annotated[
        list[str] | None, Option(metavar="TOOL", help="A tool or pattern that the model may call.")
    ] = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="The limit for one call.")] = 60,
    source: Annotated[
        Path | None, Option("--import", metavar="FILE", help="Another tool's mcpServers JSON.")
    ] = None,
    everywhere: Annotated[bool, Option("--global", help="For all your repositories.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Add a server and list its tools. The model can call only those that you allow."""
    from git_reaper.app import mcp_servers

    words = command or []
    if len(words) == 1 and words[0].startswith(("http://", "https://")):
        url, words = words[0], []
    found: dict[str, Json]
    if source:
        found = {n: v for n, v in mcp_servers.read_definitions(source).items() if name in (None, n)}
    else:
        reach = {"command": shlex.join(words), "url": url, "env": env or [], "header": header or []}
        found = {name: reach} if name else {}
    if not found:
        raise UsageError("There is no server to add. Try `git reaper mcp add NAME -- COMMAND`.")
    project, shared = open_project(), {"allow": allow or [], "timeout": timeout}
    _print([mcp_servers.add(project, n, v | shared, everywhere) for n, v in found.items()], as_json)


@app.command("list")
def list_servers(
    refresh: Annotated[bool, Option("--refresh", help="Ask each server again.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List the servers and their tools, and say which are allowed."""
    from git_reaper.app import mcp_servers

    _print(mcp_servers.listings(open_project(), refresh), as_json)


@app.command()
def allow(
    name: Name,
    tools: Annotated[list[str], Argument(metavar="TOOL...", help="Names, or patterns like '*'.")],
    as_json: JsonOption = False,
) -> None:
    """Let the model call these tools in this repository. They act outside the sandbox."""
    from git_reaper.app import mcp_servers

    _print([mcp_servers.allow(open_project(), name, tools)], as_json)


@app.command()
def remove(name: Name, as_json: JsonOption = False) -> None:
    """Remove a server."""
    from git_reaper.app import mcp_servers

    mcp_servers.remove(open_project(), name)
    print_json({"removed": name}) if as_json else print(f"Removed {name}.")


@app.command()
def serve() -> None:
    """Offer fix, ask, chat, check, locate, list and show over standard input and output."""
    scanner.start_loading()
    from git_reaper.mcp_server import server

    server.run()


def _print(listings: "list[ServerListing]", as_json: bool) -> None:
    if as_json:
        print_json({"servers": [listing.model_dump() for listing in listings]})
        return
    for listing in listings:
        server = listing.server
        print(shown_line(f"{server.name}: {server.command or server.url}", 300))
        for tool in listing.tools:
            mark = "allowed" if server.allows(tool.name) else ""
            print(f"  {mark:<8} {shown_line(f'{tool.name}: {tool.description}', 68)}")
        if listing.to_export:
            print(f"  Secrets are not stored. Export them as {', '.join(listing.to_export)}.")
        if listing.problem:
            print(f"  {listing.problem} Try again with `git reaper mcp list --refresh`.")
        elif not server.allow:
            tools = counted(len(listing.tools), "tool")
            print(f"  {tools}, none allowed yet: `git reaper mcp allow {server.name} TOOL`.")
    if not listings:
        print("No servers yet. Add one with `git reaper mcp add NAME -- COMMAND`.")
