"""The `inspector flows` command."""

import click

from inspector.api import types
from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
    session_argument,
    warn,
)
from inspector.timeline.text import count, one_line


@click.command("flows")
@session_argument
@click.option("--weak", is_flag=True, help="Also list short, common or coincidental matches. The JSON always has them.")
@click.option("--verify", is_flag=True, help="Replay with each strong flow's result altered. Calls no real tool.")
@json_option
def command(name: str, weak: bool, verify: bool, as_json: bool) -> None:
    """List the results that reached a later call's argument, or decided a later call."""
    with open_inspector() as inspector:
        flows = inspector.flows(name, verify)
        if as_json:
            print_json(flows)
            return
        listed = [flow for flow in flows if weak or flow["strength"] == "strong" or flow["copied_by_model"]]
        hidden = len(flows) - len(listed)
        if listed:
            click.echo("\n\n".join(map(_block, listed)))
        if hidden:
            warn(f"{count(hidden, 'weak flow')} not listed. Pass --weak to see {'it' if hidden == 1 else 'them'}.")
        if not flows:
            warn("No result was found to reach a later call.")


def _block(flow: types.Flow) -> str:
    numbers = flow["from_cell_number"], flow["to_cell_number"]
    cells = dict.fromkeys(str(number or "none") for number in numbers)
    lines = [
        f"Cell {' → '.join(cells)}: {', '.join(flow['traits'])}",
        flow["route"],
        flow["text"] and f"| {one_line(flow['text'], 300)}",
        flow["explanation"],
        flow["verification_message"],
    ]
    return "\n  ".join(filter(None, lines))
