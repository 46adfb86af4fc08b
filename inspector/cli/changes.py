"""The `inspector changes` command."""

from collections.abc import Iterator

import click

from inspector.analysis.changes import NOT_COVERED
from inspector.api import types
from inspector.cli.common import json_option, open_inspector, print_json, session_argument, warn
from inspector.timeline.text import count, one_line, visible

_MOST_CELLS = 6  # named on a file's line


@click.command("changes")
@session_argument
@click.option("--diff", is_flag=True, help="Also give each file's diffs, in order.")
@json_option
def command(name: str, diff: bool, as_json: bool) -> None:
    """List the files that a session's patches changed.

    Edits made by shell commands are not covered.
    """
    with open_inspector() as inspector:
        changes = inspector.changes(name, diff)
        if as_json:
            print_json(changes)
        elif changes:
            click.echo(visible("\n".join(_lines(changes))))
        else:
            warn(f"No patch is known to have applied. {NOT_COVERED}")


def _lines(changes: list[types.Change]) -> Iterator[str]:
    for change in changes:
        yield _file_line(change)
        for edit in change.get("diffs", []):
            yield ""
            yield f"Cell {edit['cell_number']}:" if edit["cell_number"] else "Outside the cells:"
            yield edit["diff"].replace("\r\n", "\n")
        if "diffs" in change:
            yield ""
    added = sum(change["added"] for change in changes)
    removed = sum(change["removed"] for change in changes)
    yield f"{count(len(changes), 'file')}, +{added:,} -{removed:,}. {NOT_COVERED}"


def _file_line(change: types.Change) -> str:
    path = one_line(change["path"], 1000)
    if change["moved_to"]:
        path += f" -> {one_line(change['moved_to'], 1000)}"
    added = f"+{change['added']:,}"
    removed = f"-{change['removed']:,}"
    return f"{change['status']:8} {added:>7} {removed:>7}  {path}{_cells(change['cell_numbers'])}"


def _cells(numbers: list[int]) -> str:
    if not numbers:
        return ""
    named = ", ".join(map(str, numbers[:_MOST_CELLS]))
    if len(numbers) > _MOST_CELLS:
        named += f" and {len(numbers) - _MOST_CELLS:,} more"
    return f"  ({'cell' if len(numbers) == 1 else 'cells'} {named})"
