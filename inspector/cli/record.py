"""The `inspector record` commands."""

import sys
from typing import TYPE_CHECKING

import click

from inspector.cli.common import json_option, open_inspector, print_json, warn
from inspector.errors import InspectorError
from inspector.timeline.text import count, visible

if TYPE_CHECKING:
    from inspector.api import types


@click.group("record", no_args_is_help=False)
def command() -> None:
    """Record every Codex run, with nothing to start: on, off or status."""


@command.command("on")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--codex", "program", metavar="BINARY", help="The Codex that checks the change. The default is on PATH.")
@json_option
def on(yes: bool, program: str | None, as_json: bool) -> None:
    """Show what will be added to Codex's files, ask, and add it."""

    def confirm(preview: str) -> bool:
        click.echo(visible(preview) + "\n", err=as_json)
        if yes:
            return True
        click.echo("Make these changes? [y/N] ", nl=False, err=True)
        answer = sys.stdin.readline()
        if not answer:
            click.echo(err=True)
            raise InspectorError("Nothing was changed, since nobody answered. Add --yes to go ahead without asking.")
        return answer.strip().lower() in ("y", "yes")

    with open_inspector() as inspector:
        _print(inspector.record_on(program, confirm), as_json)


@command.command("off")
@json_option
def off(as_json: bool) -> None:
    """Take out what `record on` added, and stop the receiver. The recordings stay."""
    with open_inspector() as inspector:
        was_receiving = inspector.record_status()["receiving"]
        _print(inspector.record_off(), as_json)
    if was_receiving:
        warn("Restart the Codex that is running. Until then it goes on sending to the receiver's port.")


@command.command("status")
@json_option
def status(as_json: bool) -> None:
    """Say whether recording is on and working, and if not, what to do."""
    with open_inspector() as inspector:
        _print(inspector.record_status(), as_json)


def _print(status: "types.RecordStatus", as_json: bool) -> None:
    if as_json:
        print_json(status)
        return
    lines = [status["summary"], *(f"Problem: {problem}" for problem in status["problems"])]
    if status["on"]:
        kept = f"for {count(status['keep_days'], 'day')}" if status["keep_days"] else "until you delete them"
        lines.append(f"Recordings are kept {kept}.")
        lines += [f"Left out: {folder}" for folder in status["exclude"]]
    click.echo(visible("\n".join(lines)))
