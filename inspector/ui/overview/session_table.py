"""The Overview's table of sessions, which sorts by any column."""

from collections.abc import Callable, Sequence
from operator import attrgetter, itemgetter
from typing import Any

from PySide6.QtCore import Qt

from inspector.analysis.costs import add_costs
from inspector.analysis.overview.rows import OverviewRow
from inspector.timeline.text import count, format_day, format_span, format_time, format_tokens, one_line
from inspector.ui.badges import LOOKS
from inspector.ui.overview.table import Column, RecordTable, Text
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import bind_key

_UNKNOWN = Text("?", "muted", spoken="unknown")
_STARTED = 2


def _title(row: OverviewRow) -> list[Text]:
    branch = [Text("↳", "muted", spoken="from another session")] if row.parent else []
    return [*branch, Text(one_line(row.title))]


def _figure(
    heading: str, widest: str, name: str, write: Callable[[Any], str], meaning: str, color: str = "text"
) -> Column[OverviewRow]:
    """The column for an attribute of `Figures`."""

    def value(row: OverviewRow) -> Any:
        return getattr(row.figures, name) if row.figures else None

    def texts(row: OverviewRow) -> list[Text]:
        number = value(row)
        if number is None:
            return [_UNKNOWN]
        return [Text(write(number), color if number else "muted")]

    return Column(heading, texts, widest, is_number=True, meaning=meaning, key=value)


def _findings(row: OverviewRow) -> list[Text]:
    figures = row.figures
    if row.awaits_import:
        return [Text("not imported yet", "muted")]
    if not figures:
        return [Text("not reviewed yet", "muted")]
    if not row.is_reviewed:
        return [Text("review outdated", "muted")]
    texts = []
    for severity, number in (("error", figures.errors), ("warning", figures.warnings)):
        icon, color = LOOKS[severity]
        if number:
            texts.append(Text(f"{number:,}", color, icon, spoken=count(number, severity)))
    return texts or [Text("none", "muted")]


def _explain_findings(row: OverviewRow) -> str:
    if row.awaits_import:
        return "Its file has still to be read. Opening it does that."
    if not row.figures:
        return "Sessions are reviewed in the background, newest first. Opening one reviews it at once."
    found = f"{count(row.figures.errors, 'error')} and {count(row.figures.warnings, 'warning')}"
    return found if row.is_reviewed else f"It has changed since the review, which found {found}."


def _explain_time(row: OverviewRow) -> str:
    time = row.figures.time if row.figures else None
    if not time:
        return ""
    model, tools, waiting = map(format_span, time)
    return f"The model {model}, tools {tools}, waiting for you {waiting}"


_COLUMNS: list[Column[OverviewRow]] = [
    Column("Title", _title, tip=attrgetter("title"), key=lambda row: row.title.casefold()),
    Column(
        "Project",
        lambda row: [Text(one_line(row.project_name or ""), "muted")],
        "a-project-name",
        tip=lambda row: row.project or "",
        key=lambda row: row.project_name and row.project_name.casefold(),
    ),
    Column(
        "Started",
        lambda row: [Text(format_day(row.started_at), "muted")],
        "↓ Startedi",
        is_number=True,
        tip=lambda row: format_time(row.started_at),
        key=attrgetter("started_at"),
    ),
    _figure("Turns", "↓ Turns", "turns", "{:,}".format, "Prompts, each with the work that followed"),
    _figure(
        "Time", "100 h 00 min", "duration", format_span, "From its first turn's start to its last turn's end"
    )._replace(tip=_explain_time),
    _figure("Tokens", "↓ Tokens", "total_tokens", format_tokens, "Input and output tokens")._replace(
        tip=lambda row: add_costs(row.days.values()).describe() if row.days else ""
    ),
    _figure("Polling", "↓ Polling", "polling_share", "{:.0%}".format, "The share of its tokens that only polled"),
    _figure("Failed", "↓ Failed", "failed_commands", "{:,}".format, "Commands that failed, or look failed"),
    Column(
        "Findings",
        _findings,
        "not reviewed yet",
        meaning="Errors and warnings",
        tip=_explain_findings,
        key=lambda row: (row.figures.errors, row.figures.warnings) if row.figures else None,
    ),
]


class SessionTable(RecordTable[OverviewRow]):
    """What is unknown comes last, in either direction."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "All sessions", _COLUMNS, attrgetter("id"))
        self._rows: Sequence[OverviewRow] = []
        self._column = _STARTED
        self._descending = True
        self.setAccessibleDescription("Left and Right choose the column to sort by, and Space reverses the order.")
        self.horizontalHeader().setSectionsClickable(True)
        self.horizontalHeader().sectionClicked.connect(self.sort_by)
        self.clicked.connect(lambda index: self.entered_record.emit(self.records[index.row()]))
        bind_key(self, Qt.Key.Key_Left, lambda: self.sort_by((self._column - 1) % len(_COLUMNS)))
        bind_key(self, Qt.Key.Key_Right, lambda: self.sort_by((self._column + 1) % len(_COLUMNS)))
        bind_key(self, Qt.Key.Key_Space, lambda: self.sort_by(self._column))
        self._mark_heading()

    def show_rows(self, rows: Sequence[OverviewRow]) -> None:
        self._rows = rows
        key = _COLUMNS[self._column].key
        assert key
        keyed = [(key(row), row) for row in rows]
        known = sorted((pair for pair in keyed if pair[0] is not None), key=itemgetter(0), reverse=self._descending)
        self.replace([row for _, row in known] + [row for value, row in keyed if value is None])

    def sort_by(self, column: int) -> None:
        """Names from A and numbers from the largest. The same column again reverses the order."""
        self._descending = not self._descending if column == self._column else column >= _STARTED
        self._column = column
        self._mark_heading()
        self.selectionModel().clear()
        self.show_rows(self._rows)
        self.scrollToTop()

    def _mark_heading(self) -> None:
        headings = [column.heading for column in _COLUMNS]
        headings[self._column] = f"{'↓' if self._descending else '↑'} {headings[self._column]}"
        self.set_headings(headings)
