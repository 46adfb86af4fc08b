"""The Summary tab: a session in figures, and how much of it can be replayed."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QScrollArea, QSizePolicy, QWidget

from inspector.analysis.summary import SUMMARY_KINDS, Summary, summarise
from inspector.script.dialects.description import describe
from inspector.timeline.labels import short_name
from inspector.timeline.records import Session
from inspector.timeline.text import count, format_size, one_line
from inspector.timeline.truncation import tokens
from inspector.timeline.values import Dialect, Origin, Status
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.widgets.basic import Label, column, frame, push_button, row

_MAX_TOOLS = 40


class SummaryPane(Pane):
    def __init__(self, context: WindowContext) -> None:
        self.area = QScrollArea(widgetResizable=True)
        self.area.setAccessibleName("Summary")
        self._shown: Session | None = None
        super().__init__(context, self.area)
        self.setFocusProxy(self.area)

    async def load(self) -> str | None:
        session = self.selection.session
        if not session or not self.selection.outline:
            return "The session's cells, calls and tokens are added up here."
        if session != self._shown:
            summary = await asyncio.to_thread(lambda: summarise(self.reader.entries(session.id, SUMMARY_KINDS)))
            scrolled = self.area.verticalScrollBar().value()
            self._shown = session
            self.area.setWidget(_page(summary, session, self.context))
            self.area.verticalScrollBar().setValue(scrolled)
        return None


def _page(summary: Summary, session: Session, context: WindowContext) -> QWidget:
    cards = row(*(_card(*figure) for figure in _figures(summary)), margins=(0, 0, 0, 0))
    notes = [Label(text, wrap=True) for text in (_replay_note(summary, session), _other_records(summary)) if text]
    for note in notes:
        note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    is_lacking = session.origin == Origin.CODEX_ROLLOUT and summary.replayable < summary.cells.total()
    offer = [_offer_to_record(context)] if is_lacking and not context.is_recording else []
    return column(cards, *notes, *offer, _tool_table(summary), None, role="surface", margin=12, spacing=14)


def _offer_to_record(context: WindowContext) -> QWidget:
    button = push_button("Record every Codex run…", context.record_asked.emit)
    return row(
        button, Label("Later sessions then have every call and its result.", "muted"), None, margins=(0, 0, 0, 0)
    )


def _card(figure: str, caption: str, detail: str) -> QWidget:
    texts = Label(figure, "figure"), Label(caption, "strong"), Label(detail, "muted", wrap=True)
    card = column(*texts, None, role="card", margin=10, spacing=2)
    card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)  # so all are equally wide
    return card


def _figures(summary: Summary) -> list[tuple[str, str, str]]:
    cells = summary.cells.total()
    uses = summary.tools.values()
    used = summary.tokens
    endings = ", ".join(
        f"{number:,} {status}" for status, number in summary.cells.items() if status != Status.COMPLETED
    )
    inferred = sum(use.inferred for use in uses)
    failed = sum(use.failed for use in uses)
    kinds = [
        (failed, "seen to fail"),
        (inferred, "inferred from scripts"),
        (summary.direct_calls, "made directly"),
    ]
    spent = f"{used['input']:,} in ({used['cached']:,} cached), {used['output']:,} out"
    saved = summary.round_trips_saved
    trips = f"{count(summary.script_calls, 'call')} in {count(summary.turns, 'model turn')}"
    trips += f", {summary.waits:,} of them waits" * bool(saved < 0 and summary.waits)
    return [
        (f"{cells:,}", "Cells", endings or ("All completed" if cells else "")),
        (
            f"{sum(use.calls for use in uses):,}",
            "Calls",
            ", ".join(f"{number:,} {what}" for number, what in kinds if number),
        ),
        (f"{used['input'] + used['output']:,}", "Tokens", spent)
        if summary.responses
        else ("–", "Tokens", "Not recorded"),
        (f"{saved:,}".replace("-", "−"), "Round trips saved", f"{trips} (estimate: one call a turn otherwise)"),
        _kept_out(summary),
    ]


def _kept_out(summary: Summary) -> tuple[str, str, str]:
    caption = "Kept out of context"
    size = format_size(summary.kept_out)
    estimate = f"About {tokens(summary.kept_out):,} tokens of tool output (estimate)"
    if not summary.unmeasured_cells:
        return size, caption, estimate
    unknown = f"results of {count(summary.unmeasured_cells, 'cell')} are not on record"
    return (
        (f"≥ {size}", caption, f"{estimate}; the {unknown}") if summary.kept_out else ("?", caption, f"The {unknown}")
    )


def _replay_note(summary: Summary, session: Session) -> str:
    cells = summary.cells.total()
    if not session.imported or not cells:
        return ""
    if session.in_python:
        return describe(Dialect.PYTHON).obstacle or ""
    if summary.replayable == cells:
        return "The results of every cell's calls are on record, so the session can be replayed."
    tools = [f"{number:,} {one_line(short_name(tool), 60)}" for tool, number in summary.lacking.most_common()]
    tools[_MAX_TOOLS:] = [f"and those of {count(len(tools) - _MAX_TOOLS, 'more tool')}"] * (len(tools) > _MAX_TOOLS)
    why = f"The file lacks the whole results of these calls: {', '.join(tools)}." if tools else ""
    able = f"{'Up to ' * bool(summary.unproven)}{summary.replayable:,} of {count(cells, 'cell')} can be replayed."
    return " ".join(filter(None, [able, why]))


def _other_records(summary: Summary) -> str:
    kinds = ", ".join(f"{number:,} {one_line(kind, 60)}" for kind, number in summary.other_records.most_common(20))
    return f"Kept, but of types that this version does not know: {kinds}." if kinds else ""


def _tool_table(summary: Summary) -> QWidget:
    table = frame()
    grid = QGridLayout(table)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setHorizontalSpacing(28)
    lines = [("Tool", "Calls", "Inferred", "Failed", "Results on record")] * bool(summary.tools)
    for name, use in sorted(summary.tools.items(), key=lambda pair: -pair[1].calls)[:_MAX_TOOLS]:
        numbers = [f"{number:,}" if number else "" for number in (use.calls, use.inferred, use.failed)]
        lines.append(
            (
                one_line(short_name(name), 60),
                numbers[0],
                numbers[1],
                numbers[2],
                format_size(use.returned) * bool(use.returned),
            )
        )
    for number, line in enumerate(lines):
        for place, text in enumerate(line):
            side = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
            grid.addWidget(Label(text, "" if number else "muted"), number, place, side)
    grid.setColumnStretch(5, 1)
    return table
