from typing import Any

import click

from inspector.analysis.flows.flow import Flow, Sight, Verification
from inspector.cli.common import as_owner, json_option, print_json, session_argument, warn
from inspector.database.reader import Reader
from inspector.timeline.text import count, one_line
from inspector.workbench.control import Control
from inspector.workbench.control.review import ReviewSession, VerifyFlow


@click.command("flows")
@session_argument
@click.option("--weak", is_flag=True, help="Also list short or common matches. The JSON always has them.")
@click.option("--verify", is_flag=True, help="Replay with each strong flow's text altered. Calls no real tool.")
@json_option
def command(name: str, weak: bool, verify: bool, as_json: bool) -> None:
    """List text that travelled from a call's result into a later call's argument."""

    async def report(control: Control, reader: Reader) -> None:
        session = reader.find_session(name).id
        review = await control.send(ReviewSession(session))
        found, caveat = review.flows.found, review.flows.caveat
        listed = [flow for flow in found if as_json or weak or flow.shown_by_default]
        checks = [await control.send(VerifyFlow(session, flow)) if verify and flow.strong else None for flow in listed]
        if as_json:
            print_json([_shape(flow, check) for flow, check in zip(listed, checks, strict=True)])
        elif listed:
            click.echo("\n\n".join(_block(*pair, review.cell_numbers) for pair in zip(listed, checks, strict=True)))
        if hidden := len(found) - len(listed):
            warn(f"{count(hidden, 'weak flow')} not listed. Pass --weak to see {'it' if hidden == 1 else 'them'}.")
        if caveat:
            warn(caveat)
        elif not found and not as_json:
            warn("No text of a result was found in a later call's arguments.")

    as_owner(report)


def _shape(flow: Flow, check: Verification | None) -> dict[str, Any]:
    return {
        "from_call": str(flow.from_call),
        "to_call": str(flow.to_call),
        "store_keys": flow.store_keys,
        "text": flow.text,
        "seen_by_model": flow.sight != Sight.UNSEEN,
        "strength": "strong" if flow.strong else "weak",
        "copied_by_model": flow.sight == Sight.COPIED,
        "from_tool": flow.from_tool,
        "to_tool": flow.to_tool,
        "result_path": flow.result_path,
        "argument_path": flow.argument_path,
        "encoding": flow.encoding,
        "pieces": flow.pieces,
        "untrusted": flow.untrusted,
        "sensitive": flow.sensitive,
        "verification": check and check.effect,
    }


def _block(flow: Flow, check: Verification | None, cell_numbers: dict[int, int]) -> str:
    cells = dict.fromkeys(str(cell_numbers.get(call, "none")) for call in (flow.from_call, flow.to_call))
    lines = [f"Cell {' → '.join(cells)}: {', '.join(flow.traits)}", flow.route, f"| {one_line(flow.text, 300)}"]
    return "\n  ".join([*lines, check.message] if check else lines)
