"""The title above the timeline, with the facts about the session and the strip of its context."""

from collections import Counter

from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from inspector.analysis.digest import Digest
from inspector.analysis.summary import can_replay
from inspector.database.reader import TopRow
from inspector.timeline.records import Kind, Session
from inspector.timeline.text import count, format_span, format_time, format_tokens, one_line
from inspector.timeline.values import Copy, Origin, Verdict
from inspector.ui.context import WindowContext
from inspector.ui.sessions.context_strip import ContextStrip
from inspector.ui.widgets.basic import ElidedLabel, Label, row, stack_in, tooltip
from inspector.workbench.control import DEMO_CONFIG

_ORIGINS: dict[str, str] = {
    Origin.MANUAL: "Run here",
    Origin.REPLAY: "Run again on recorded results, with recorded times",
    Origin.CODEX_TRACE: "Codex trace",
    Origin.CODEX_ROLLOUT: "Codex session",
    Origin.CODEX_HOST: "Codex, hosted here",
    Origin.MCP: "An agent's scripts, served over MCP",
    Origin.ANTHROPIC: "Anthropic programmatic tool calling",
    Origin.CLOUDFLARE: "Cloudflare Code Mode",
    Origin.OPENAI: "OpenAI programmatic tool calling",
    Origin.PI: "pi session",
}
_ELSEWHERE: dict[str, str] = {Origin.MANUAL: "Run in the editor", Origin.CODEX_HOST: "Codex, hosted"}
_COPIES: dict[str | None, str] = {Copy.WHOLE: "From an export", Copy.MASKED: "Secrets masked, so a replay may differ"}
_SEPARATOR = "  ·  "


class SessionHeader(QFrame):
    """Says what the session is at the left, and what it cost at the right."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self._context = context
        self.title = ElidedLabel(role="title")
        self.facts = ElidedLabel(role="muted")
        self.cost = Label(role="strong")
        self.time_split = Label(role="muted")
        self.strip = ContextStrip(context)
        for label in (self.title, self.facts):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for figure in (self.cost, self.time_split):
            figure.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            figure.setContentsMargins(16, 0, 0, 0)
        self._buttons = row(margins=(0, 0, 0, 0))
        self._buttons.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        first_line = row(self.title, self._buttons, self.cost, margins=(12, 8, 12, 1))
        second_line = row(self.facts, self.time_split, margins=(12, 1, 12, 6))
        stack_in(self, first_line, second_line, self.strip)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        for signal in (context.selection.session_changed, context.selection.session_revised, context.digest.changed):
            signal.connect(self._update)
        self._update()

    def add_button(self, button: QWidget) -> None:
        layout = self._buttons.layout()
        assert layout
        layout.addWidget(button)

    def _update(self) -> None:
        session = self._context.selection.session
        self.title.setText(session.title if session else "New session")
        facts = [_COPIES.get(session.copy), *self._facts(session)] if session else ["It begins when you run a script."]
        self.facts.setText(_SEPARATOR.join(filter(None, facts)))
        self._show_cost(self._context.digest.current)

    def _show_cost(self, digest: Digest | None) -> None:
        time = digest.time if digest else None
        used = [turn.tokens for turn in digest.turns if turn.tokens] if digest else []
        sent = sum(tokens.input_tokens for tokens in used)
        cached = sum(tokens.cached_tokens for tokens in used)
        written = sum(tokens.output_tokens for tokens in used)
        totals = []
        parts = []
        if time and time.total:
            totals.append(format_span(time.total))
            shares = {"model": time.model, "tools": time.tools, "waiting for you": time.waiting}
            parts = [f"{name} {format_span(share)}" for name, share in shares.items() if share]
        if used:
            totals.append(f"{format_tokens(sent + written)} tokens")
        self.cost.show_text(_SEPARATOR.join(totals))
        spent = f"{sent - cached:,} fresh input tokens\n{cached:,} cached input tokens\n{written:,} output tokens"
        self.cost.setToolTip(tooltip(spent if used else ""))
        self.time_split.show_text(_SEPARATOR.join(parts))

    def _settings(self) -> list[str]:
        """Each model and effort that a turn had, and the commit at which the session began."""
        digest = self._context.digest.current
        turns = [turn.entry for turn in digest.turns if turn.entry] if digest else []
        models = dict.fromkeys(turn.model for turn in turns if turn.model)
        efforts = dict.fromkeys(turn.effort for turn in turns if turn.effort)
        settings = [" / ".join(models), f"{' / '.join(efforts)} effort" if efforts else ""]
        first = next((turn for turn in turns if turn.commit), None)
        commit = f"{first.branch or 'commit'} {(first.commit or '')[:7]}" if first else ""
        return [one_line(", ".join(filter(None, settings)), 80), one_line(commit, 40)]

    def _facts(self, session: Session) -> list[str | None]:
        if session.origin == Origin.REPLAY:
            verdicts = Counter(cell.replay for cell in self._cells())
            tally = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict])
            return [count(session.cell_count, "cell") + f": {tally}" * bool(tally), _ORIGINS[session.origin]]
        demo = session.config == DEMO_CONFIG
        origin = (_ORIGINS | _ELSEWHERE if session.copy else _ORIGINS).get(session.origin, session.origin)
        if session.is_branch:
            origin = "A branch, hosted here"
        return [
            *self._settings(),
            "Sample data from the demo's own servers" if demo else origin,
            count(session.cell_count, "cell"),
            format_time(session.started_at),
            None if demo else session.cwd,
            self._replayable(session),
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
