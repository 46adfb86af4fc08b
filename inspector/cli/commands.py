"""The `inspector commands` command."""

from collections.abc import Iterator
from itertools import groupby

import click

from inspector.api import types
from inspector.cli.common import json_option, open_inspector, print_json, warn
from inspector.timeline.other_systems import format_exit
from inspector.timeline.text import count, format_duration, one_line, visible

_ENDINGS = {"looks-failed": "looks failed"}
_LAST_LINES = 3  # of a failed command's output


@click.command("commands")
@click.argument("name", metavar="[SESSION]", required=False)
@click.option("--failed", is_flag=True, help="Only those that failed, or look so, each with the end of its output.")
@click.option("--since", metavar="WHEN", help="Only those started since a date, or in the last days, such as 7d.")
@json_option
def command(name: str | None, failed: bool, since: str | None, as_json: bool) -> None:
    """List shell commands, each joined with its polls.

    Without SESSION, lists those of all sessions.
    """
    with open_inspector() as inspector:
        commands = inspector.commands(name, failed, since)
        if as_json:
            print_json(commands)
            return
        if not commands:
            warn("No failed command is on record." if failed else "No command is on record.")
            return
        titles = {session["id"]: session["title"] for session in inspector.sessions()}
        click.echo(visible("\n".join(_lines(commands, titles, failed)).rstrip()))


def _lines(commands: list[types.Command], titles: dict[str, str], with_output: bool) -> Iterator[str]:
    for session, its_commands in groupby(commands, key=lambda listed: listed["session"]):
        yield f"{session}  {titles.get(session, '')}"
        for listed in its_commands:
            yield _command_line(listed)
            if with_output:
                yield from _last_lines(listed["output"])
        yield ""


def _command_line(listed: types.Command) -> str:
    cell = f"Cell {listed['cell_number']}" if listed["cell_number"] else "no cell"
    ending = _ENDINGS.get(listed["outcome"], listed["outcome"])
    if listed["exit_code"] is not None:
        ending = format_exit(listed["exit_code"])
    duration = "" if listed["duration_ms"] is None else format_duration(round(listed["duration_ms"] * 1000))
    line = "(command unknown)" if listed["cmd"] is None else f"$ {one_line(listed['cmd'], 120)}"
    polls = f"  ({count(listed['polls'], 'poll')})" if listed["polls"] else ""
    return f"  {cell:9} {ending:12} {duration:>11}  {line}{polls}"


def _last_lines(output: str) -> Iterator[str]:
    lines = [line for line in map(one_line, output[-4000:].splitlines()) if line]
    for line in lines[-_LAST_LINES:]:
        yield f"      > {line}"
