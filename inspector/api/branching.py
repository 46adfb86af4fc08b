"""`Inspector.branch`: finds the cell and the calls that the caller means, and runs the branch."""

import asyncio
import json
from collections.abc import Callable, Mapping

from inspector.api.running import Ask, answer_approvals
from inspector.errors import InspectorError
from inspector.serve.branch import add_branching
from inspector.timeline.debugging import Choice, Decision
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.text import count
from inspector.workbench.control import Control
from inspector.workbench.control.branching import READ_ONLY, WRITING, Branch, PlanBranch
from inspector.workbench.remote.server import ControlServer
from inspector.workbench.workbench import Workbench


def find_cell(recording: Recording, name: str) -> RecordedCell:
    """By its number in the timeline, or else its id or its `call_id`."""
    cells = recording.cells
    if name.isdecimal() and 1 <= int(name) <= len(cells):
        return cells[int(name) - 1]
    for cell in cells:
        if name in (str(cell.entry.id), cell.entry.call_id):
            return cell
    raise InspectorError(f"The session has no cell {name}. It has {count(len(cells), 'cell')}.")


def edited_results(cell: RecordedCell, results: Mapping[int, object]) -> dict[str, Decision]:
    """From results by their call's number, those by its key."""
    calls = cell.calls
    edits = {}
    for number, result in results.items():
        if not 1 <= number <= len(calls):
            raise InspectorError(f"That cell has no call {number}. It made {count(len(calls), 'call')}.")
        edits[calls[number - 1].key] = Decision(Choice.ANSWER, json.dumps(result))
    return edits


async def run_branch(command: Branch, ask: Ask | None, warn: Callable[[str], None], workbench: Control) -> str:
    """An open window attaches to it, with its breakpoints."""
    assert isinstance(workbench, Workbench)
    add_branching(workbench)
    server = ControlServer(workbench, warn=warn)
    approver = asyncio.create_task(answer_approvals(workbench, None, ask, warn))
    try:
        plan = await workbench.send(PlanBranch(command.session, command.cell, command.codex))
        try:
            await server.open()
        except InspectorError as error:
            warn(f"No window can pause or approve this run. {error}")
        for line in (*plan.notice(), WRITING if command.write else READ_ONLY):
            warn(line)
        return await workbench.send(command)
    finally:
        approver.cancel()
        await server.close()
