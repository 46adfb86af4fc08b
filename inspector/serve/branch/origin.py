"""Finds the place in Codex's own thread from which a branch goes on, or says why there is none."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.errors import InspectorError
from inspector.importers.codex.turn_history import TurnHistory, find_history, rollouts_of
from inspector.serve.codex.command_line import read_help
from inspector.serve.codex.planning import find_codex
from inspector.timeline.records import Entry, Kind, Session
from inspector.timeline.values import TurnEnding
from inspector.workbench.control.branching import BranchPlan
from inspector.workbench.workbench import Workbench

TOO_OLD = "This Codex is too old to go on from a cell; `npm install -g @openai/codex` gets a newer one."


@dataclass(frozen=True, slots=True)
class BranchPoint:
    """A cell of a Codex session, with its turn as Codex has it."""

    codex: str
    session: Session
    cell: Entry
    history: TurnHistory
    plan: BranchPlan


async def find_branch_point(workbench: Workbench, session_id: str, cell_key: str, program: str | None) -> BranchPoint:
    session = workbench.owner.session(session_id)
    if not session.thread_id:
        raise InspectorError(f"Session {session.id} is not a thread of Codex's, so Codex cannot go on from it.")
    cell = workbench.replays.cell(session, cell_key)
    entries = await asyncio.to_thread(workbench.owner.reader.entries, session.id, [Kind.TURN, Kind.USAGE])
    turns = [entry for entry in entries if entry.kind == Kind.TURN and entry.at <= cell.at]
    history = await asyncio.to_thread(_read_history, session.thread_id, cell, turns[-1] if turns else None)
    codex = find_codex(program)
    if "--code-mode-host" not in await asyncio.to_thread(read_help, codex, ["app-server"]):
        raise InspectorError(TOO_OLD)
    cwd = history.context.get("cwd") or session.cwd or ""
    if not cwd or not Path(cwd).is_dir():
        raise InspectorError(f"The thread worked in {cwd or 'an unknown folder'}, which is not on this machine.")
    cells = [row.id for row in workbench.owner.reader.outline(session.id) if row.kind == Kind.CELL]
    plan = BranchPlan(cells.index(cell.id) + 1, cwd, history.context.get("model"), *_estimate_tokens(entries, cell))
    return BranchPoint(codex, session, cell, history, plan)


def _read_history(thread_id: str, cell: Entry, turn: Entry | None) -> TurnHistory:
    home = codex_home()
    if not rollouts_of(home, thread_id):
        raise InspectorError(f"Thread {thread_id} is not on this machine: {home} has no rollout of it.")
    if turn and turn.status == TurnEnding.REVERTED:
        raise InspectorError("That cell's turn was taken back, so it is no longer part of Codex's thread.")
    history = find_history(home, thread_id, cell.call_id or cell.key, turn.key if turn else None)
    if not history:
        raise InspectorError(f"The rollout of thread {thread_id} in {home} does not hold that cell.")
    return history


def _estimate_tokens(entries: list[Entry], cell: Entry) -> tuple[int | None, int | None]:
    """The size of a request at the cell, and the sum of those from there to the turn's end."""
    before: list[int] = []
    after: list[int] = []
    for entry in entries:
        if entry.kind == Kind.TURN and entry.at > cell.at:
            break
        if entry.kind == Kind.USAGE:
            responses = after if entry.at > (cell.ended_at or cell.at) else before
            responses.append(entry.input_tokens + entry.output_tokens)
    nearest = after[:1] or before[-1:]
    return sum(nearest) or None, sum(after) or None
