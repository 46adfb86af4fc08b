"""The `inspector branch` command."""

import json

import click

from inspector.cli.approvals import terminal_prompt
from inspector.cli.common import json_option, open_inspector, print_json
from inspector.script.files import read_script


@click.command("branch")
@click.argument("session")
@click.option("--cell", required=True, metavar="CELL", help="Its number in the timeline, its id or its call_id.")
@click.option("--script", metavar="FILE", help="The script to run in its place. `-` is stdin.")
@click.option("--result", "results", multiple=True, metavar="N=FILE", help="JSON to give its Nth call as the result.")
@click.option("--say", metavar="TEXT", help="A message for the model, after the cell.")
@click.option("--write", is_flag=True, help="Let it change files and call MCP servers.")
@click.option("--codex", metavar="BINARY", help="The Codex to run. By default the one on PATH.")
@json_option
def command(
    session: str,
    cell: str,
    script: str | None,
    results: tuple[str, ...],
    say: str | None,
    write: bool,
    codex: str | None,
    as_json: bool,
) -> int:
    """Run a cell again with edits, and let Codex go on from there.

    Codex works in a new thread until its turn ends, and spends your tokens. Exits with 1 if the turn fails.
    """
    source = None if script is None else read_script(script)
    edits = dict(map(_read_result, results))
    with open_inspector(warn_at_once=True) as inspector:
        branch = inspector.branch(
            session, cell, script=source, results=edits, say=say, write=write, codex=codex, ask=terminal_prompt()
        )
        if as_json:
            print_json(branch)
        else:
            from inspector.cli.printing import print_timeline

            print_timeline(inspector.reader, branch["id"])
            click.echo(f"\nTo go on in Codex: codex resume {branch['thread_id']}")
    return int(any(turn["ending"] == "failed" for turn in branch["turns"][-1:]))


def _read_result(option: str) -> tuple[int, object]:
    number, _, path = option.partition("=")
    if not number.isdecimal() or not path:
        raise click.BadParameter(f"{option} is not N=FILE, such as 1=result.json.", param_hint="'--result'")
    try:
        return int(number), json.loads(read_script(path, "a result"))
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"{path} does not hold JSON: {error}.", param_hint="'--result'") from None
