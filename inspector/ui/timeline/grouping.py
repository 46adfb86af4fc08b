"""How a session's top-level entries belong together: in turns, and polls under their command."""

from collections.abc import Sequence

from inspector.analysis.commands import ShellCommand
from inspector.analysis.digest import Digest
from inspector.analysis.polling import poll_runs
from inspector.database.reader import TopRow
from inspector.timeline.records import Kind
from inspector.timeline.tool_names import POLLING_TOOL
from inspector.timeline.values import Notice

_REMARKS = ((Kind.MESSAGE, "assistant"), (Kind.NOTICE, Notice.REASONING))  # they may lie between two polls


class Grouping:
    """It holds ids only. The digest may be missing or lag behind, so recorded turns are taken from the outline."""

    def __init__(self, outline: Sequence[TopRow] = (), digest: Digest | None = None) -> None:
        self.outline = outline
        self.digest = digest
        self.turns: dict[int, int] = {}  # each turn's number, by its first entry, which stands for its heading
        self.turn_of: dict[int, int] = {}  # for each entry in a turn, that first entry
        self.prompts: dict[int, int] = {}  # by turn; a prompt is shown in the heading
        self.answers = {turn.answer.id for turn in digest.turns if turn.answer} if digest else set()
        self.commands: dict[int, list[ShellCommand]] = {}  # by the cell or top-level call that started them
        self.polls: dict[int, list[int]] = {}  # by the entry that they fold into, with the remarks among them
        self.head_of: dict[int, int] = {}  # the reverse
        for command in digest.commands if digest else ():
            self.commands.setdefault(command.cell or command.call, []).append(command)
        self._find_turns()
        self._join_polls_to_commands()
        self._join_other_polls()

    def is_in_heading(self, top: int) -> bool:
        turn = self.turn_of.get(top)
        return turn is not None and top in (turn, self.prompts.get(turn))

    def _find_turns(self) -> None:
        digested = {turn.members[0]: turn for turn in self.digest.turns} if self.digest else {}
        if not digested and not any(row.kind == Kind.TURN for row in self.outline):
            return
        turn = None
        for row in self.outline:
            if row.kind == Kind.TURN or row.id in digested:
                turn = row.id
                self.turns[turn] = len(self.turns) + 1
            if turn is None:
                continue
            self.turn_of[row.id] = turn
            if (row.kind, row.name) == (Kind.MESSAGE, "user"):
                self.prompts.setdefault(turn, row.id)
        for first, known in digested.items():
            if known.prompt and known.prompt.id in self.turn_of:
                self.prompts.setdefault(first, known.prompt.id)

    def _join_polls_to_commands(self) -> None:
        """A poll stays in place if it comes in a later turn, or its cell also starts a command or patches a file."""
        changes = self.digest.changes if self.digest else []
        busy = self.commands.keys() | {cell for change in changes for cell in change.cells}
        heads = {
            poll: head
            for head, commands in self.commands.items()
            for command in commands
            for poll in command.cells + command.calls[1:]
            if poll not in busy
        }
        if not heads:
            return
        seen = set()
        latest = None  # the head of the last row that was no remark
        remarks: list[int] = []
        for row in self.outline:
            if self._is_remark(row):
                remarks.append(row.id)
                continue
            seen.add(row.id)
            head = heads.get(row.id, 0)
            only_polls = row.poll or row.lead_tool == POLLING_TOOL or row.kind == Kind.CALL
            if head in seen and only_polls and self.turn_of.get(head) == self.turn_of.get(row.id):
                self._join(head, [*remarks, row.id] if latest == head else [row.id])
                latest = head
            else:
                latest = row.id
            remarks = []

    def _join_other_polls(self) -> None:
        """A run of polls with no command to fold into gets a row of its own, with the negated id of its first cell."""
        if not any(row.poll for row in self.outline):
            return
        rows = [row for row in self.outline if row.id not in self.head_of]
        remarks = {place for place, row in enumerate(rows) if self._is_remark(row)}
        for run in poll_runs([row.poll for row in rows], remarks):
            self._join(-rows[run[0]].id, [rows[place].id for place in run])

    def _join(self, head: int, members: list[int]) -> None:
        self.polls.setdefault(head, []).extend(members)
        self.head_of.update(dict.fromkeys(members, head))

    def _is_remark(self, row: TopRow) -> bool:
        return (row.kind, row.name) in _REMARKS and row.id not in self.answers
