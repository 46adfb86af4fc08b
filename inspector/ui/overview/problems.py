"""Keeps happening: the problems that recur, and for the current one its line for AGENTS.md and its examples."""

from collections.abc import Mapping
from operator import attrgetter

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QPlainTextEdit

from inspector.analysis.costs import add_costs
from inspector.analysis.overview.problems import ProblemExample, RecurringProblem
from inspector.analysis.overview.rows import OverviewRow
from inspector.analysis.overview.totals import Overview
from inspector.analysis.overview.trend import Direction
from inspector.timeline.text import count, format_day, format_time, format_tokens, one_line, visible
from inspector.ui.overview.bars import Subset
from inspector.ui.overview.table import Column, RecordTable, Text
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import ElidedLabel, Label, column, push_button, row

_COPIED_MS = 1500
_TRENDS = {
    Direction.GONE: Text("gone", "good", "check"),
    Direction.FALLING: Text("falling", "good", "arrow-down"),
    Direction.STEADY: Text("steady", "muted", "arrow-right"),
    Direction.RISING: Text("rising", "error", "arrow-up"),
    Direction.UNKNOWN: Text("too few", "muted", "question", spoken="too few sessions for a trend"),
}


def sessions_with(problem: RecurringProblem) -> Subset:
    sessions = set(problem.sessions)
    return Subset(_identity(problem), one_line(problem.title, 50), lambda row: row.id in sessions)


def _identity(problem: RecurringProblem) -> str:
    """Its title can change with its commonest example."""
    return problem.suggestion


def _trend(problem: RecurringProblem) -> list[Text]:
    shares = [period.affected / period.sessions if period.sessions else None for period in problem.trend.periods]
    highest = max(filter(None, shares))
    return [_TRENDS[problem.trend.direction]._replace(sparkline=[share and share / highest for share in shares])]


def _explain_trend(problem: RecurringProblem) -> str:
    trend = problem.trend
    periods = [
        f"From {period.start:%d %b}: {period.affected:,} of {count(period.sessions, 'session')}"
        for period in trend.periods
        if period.sessions
    ]
    return "\n".join([f"{trend.describe().capitalize()}. Last seen {format_time(trend.last_seen)}.", *periods])


def _explain_cost(problem: RecurringProblem) -> str:
    return problem.cost.describe() if problem.cost else "No tokens can be put down to it."


class ProblemsPane(QFrame):
    sessions_wanted = Signal(object)  # a `Subset`
    example_wanted = Signal(object)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._rows: Mapping[str, OverviewRow] = {}
        self._tokens = 0
        self.table = RecordTable(theme, "Problems that keep happening", self._columns(), _identity)
        self.suggestion = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.suggestion.setAccessibleName("The line for AGENTS.md")
        self.suggestion.setProperty("role", "quote")
        self.suggestion.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 12)
        self.copy_button = push_button("Copy", self._copy, "small")
        self.copy_button.setToolTip("Copy the line. The inspector never writes AGENTS.md.")
        self.sessions_button = push_button("", self._ask_for_sessions, "small")
        self.sessions_button.setAccessibleName("List the sessions that have this problem")
        self.examples = RecordTable(theme, "Examples", self._example_columns(), attrgetter("session"))
        self.examples.horizontalHeader().hide()
        self.examples.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.examples.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self._copied = QTimer(self, singleShot=True, interval=_COPIED_MS)
        self._details = column(
            row(Label("For AGENTS.md", "strong"), None, self.copy_button, margins=(8, 0, 0, 0)),
            self.suggestion,
            row(ElidedLabel("Examples", "strong"), None, self.sessions_button, margins=(8, 2, 0, 0)),
            self.examples,
            spacing=4,
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.setSpacing(16)
        title = row(Label("Keeps happening", "title"), None, margins=(8, 0, 0, 0))
        layout.addWidget(column(title, self.table), 8)
        layout.addWidget(self._details, 5)
        self._details.hide()
        self._copied.timeout.connect(lambda: self.copy_button.setText("Copy"))
        self.table.current_changed.connect(self._show_current)
        self.table.entered_record.connect(self._ask_for_sessions)
        self.table.doubleClicked.connect(self._ask_for_sessions)
        self.examples.entered_record.connect(self.example_wanted)
        self.examples.clicked.connect(lambda: self.example_wanted.emit(self.examples.current))

    def show_overview(self, overview: Overview) -> None:
        self._rows = {one.id: one for one in overview.rows}
        self._tokens = add_costs(overview.days.values()).total
        is_complete = not overview.unreviewed and not overview.unimported
        which = "these sessions" if is_complete else "the sessions that are reviewed so far"
        has_reviews = any(one.figures for one in overview.rows)
        self.table.placeholder = f"No problem recurs in {which}." if has_reviews else "No session here is reviewed."
        # As reviews come in, the costliest stays selected, unless the user is at work here or has chosen another.
        focused = self.window().focusWidget()
        follows_first = self.table.currentIndex().row() == 0 and not (focused and self.isAncestorOf(focused))
        self.table.replace(overview.problems)
        if follows_first or not self.table.current:
            self.table.selectRow(0)
        self._show_current()

    def _columns(self) -> list[Column[RecurringProblem]]:
        return [
            Column("Problem", lambda one: [Text(one_line(one.title))], tip=attrgetter("title")),
            Column(
                "Sessions",
                lambda one: [Text(f"{len(one.sessions):,}")],
                "Sessions",
                is_number=True,
                tip=lambda one: f"{count(one.count, one.unit)} in {count(len(one.sessions), 'session')}",
            ),
            Column("Tokens", self._cost, "000.0M", True, "What it cost", _explain_cost),
            Column("Share", self._share, "Share", True, "Of all tokens of these sessions"),
            Column("Trend", _trend, "0" * 9 + "too few ", False, "The share of sessions that had it", _explain_trend),
        ]

    def _example_columns(self) -> list[Column[ProblemExample]]:
        def title(example: ProblemExample) -> list[Text]:
            return [Text(one_line(self._rows[example.session].title), "accent")]

        def day(example: ProblemExample) -> list[Text]:
            return [Text(format_day(self._rows[example.session].started_at), "muted")]

        return [Column("Session", title, tip=lambda _: "Open it at the cell"), Column("Started", day, "May 2000", True)]

    def _cost(self, problem: RecurringProblem) -> list[Text]:
        return [Text(format_tokens(problem.cost.total)) if problem.cost else Text("–", "muted", spoken="unknown")]

    def _share(self, problem: RecurringProblem) -> list[Text]:
        if not problem.cost or not self._tokens:
            return []
        share = problem.cost.total / self._tokens
        return [Text("<1%" if share < 0.01 else f"{share:.0%}", "muted")]

    def _show_current(self) -> None:
        problem = self.table.current
        self._details.setVisible(bool(problem))
        self.examples.replace(problem.examples if problem else [])
        if not problem:
            return
        self.sessions_button.setText(f"List {count(len(problem.sessions), 'session')}")
        if self.suggestion.toPlainText() != visible(problem.suggestion):
            self.suggestion.setPlainText(visible(problem.suggestion))
            self.copy_button.setText("Copy")

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.suggestion.toPlainText())
        self.copy_button.setText("Copied")
        self._copied.start()

    def _ask_for_sessions(self) -> None:
        if self.table.current:
            self.sessions_wanted.emit(sessions_with(self.table.current))
