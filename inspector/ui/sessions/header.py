"""The title above the timeline, with the facts about the session."""

from collections import Counter

from PySide6.QtWidgets import QFrame

from inspector.analysis.summary import can_replay
from inspector.database.reader import TopRow
from inspector.timeline.records import Kind, Session
from inspector.timeline.text import count, format_time
from inspector.timeline.values import Copy, Origin, Verdict
from inspector.ui.context import WindowContext
from inspector.ui.widgets.basic import ElidedLabel, column, row, stack_in
from inspector.workbench.control import DEMO_CONFIG

_ORIGINS: dict[str, str] = {
    Origin.MANUAL: "Run here",
    Origin.REPLAY: "Run again on recorded results, with recorded times",
    Origin.CODEX_TRACE: "Codex trace",
    Origin.CODEX_ROLLOUT: "Codex rollout",
    Origin.CODEX_HOST: "Codex, hosted here",
    Origin.MCP: "An agent's scripts, served over MCP",
    Origin.ANTHROPIC: "Anthropic programmatic tool calling",
    Origin.CLOUDFLARE: "Cloudflare Code Mode",
}
_ELSEWHERE: dict[str, str] = {Origin.MANUAL: "Run in the editor", Origin.CODEX_HOST: "Codex, hosted"}
_COPIES: dict[str | None, str] = {Copy.WHOLE: "From an export", Copy.MASKED: "Secrets masked, so a replay may differ"}


class SessionHeader(QFrame):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self._context = context
        self.title, self.facts = ElidedLabel(role="title"), ElidedLabel(role="muted")
        stack_in(self, row(column(self.title, self.facts, spacing=3), None, margins=(12, 9, 8, 4)))
        context.selection.session_changed.connect(self._update)
        context.selection.session_revised.connect(self._update)
        self._update()

    def _update(self) -> None:
        session = self._context.selection.session
        self.title.setText(session.title if session else "New session")
        facts = [_COPIES.get(session.copy), *self._facts(session)] if session else ["It begins when you run a script."]
        self.facts.setText("  ·  ".join(filter(None, facts)))

    def _facts(self, session: Session) -> list[str | None]:
        if session.origin == Origin.REPLAY:
            verdicts = Counter(cell.replay for cell in self._cells())
            tally = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict])
            return [count(session.cell_count, "cell") + f": {tally}" * bool(tally), _ORIGINS[session.origin]]
        demo = session.config == DEMO_CONFIG
        origin = (_ORIGINS | _ELSEWHERE if session.copy else _ORIGINS).get(session.origin, session.origin)
        return [
            "Sample data from the demo's own servers" if demo else origin,
            count(session.cell_count, "cell"),
            self._replayable(session),
            format_time(session.started_at),
            None if demo else session.cwd,
        ]

    def _replayable(self, session: Session) -> str | None:
        if not session.imported:
            return None
        if session.in_python:
            return "Python, which cannot be re-run here"
        able = [cell for cell in self._cells() if can_replay(cell.replay, cell.unanswered)]
        at_most = "up to " * any(not cell.replay for cell in able)
        return f"{at_most}{len(able):,} can be replayed (see Summary)" if len(able) < session.cell_count else None

    def _cells(self) -> list[TopRow]:
        return [row for row in self._context.selection.outline if row.kind == Kind.CELL]
