"""The Overview: filters, charts, the table of sessions, and what keeps happening."""

import asyncio
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from PySide6.QtCore import QSettings, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QKeySequence, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit

from inspector.analysis.overview.problems import ProblemExample
from inspector.analysis.overview.rows import OverviewRow, RowFilter
from inspector.analysis.overview.totals import Overview, overview_of, project_names
from inspector.timeline.text import count, one_line
from inspector.ui.coalesced import Coalesced
from inspector.ui.context import WindowContext
from inspector.ui.overview.bars import Subset
from inspector.ui.overview.charts import Charts
from inspector.ui.overview.problems import ProblemsPane
from inspector.ui.overview.session_table import SessionTable
from inspector.ui.widgets.basic import VERTICAL, ElidedLabel, Label, bind_key, push_button, row, splitter, stack_in
from inspector.workbench.features.overview import read_rows

_PERIODS = {"All time": 0, "Today": 1, "Last 7 days": 7, "Last 30 days": 30, "Last 90 days": 90}
_PERIOD_KEY = "overview_period"
_FEW = 500  # sessions; more are read in the background
_PLOTS_AFTER_MS = 30


class _Filters(NamedTuple):
    """What the controls at the top ask for."""

    chosen: RowFilter
    words: list[str]

    def add_up(self, rows: list[OverviewRow]) -> Overview:
        if self.words:
            rows = [one for one in rows if all(word in one.title.casefold() for word in self.words)]
        return overview_of(rows, self.chosen)


class OverviewPage(QFrame):
    """The filters at the top choose what is added up. A bar or a problem narrows only the table."""

    def __init__(self, context: WindowContext, settings: QSettings, session_count: int) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self._context = context
        self._settings = settings
        self._rows: list[OverviewRow] | None = None
        self._subset: Subset | None = None
        self._is_stale = session_count > _FEW
        self._is_painted = False
        self._reading = Coalesced(context.start, self._read_in_background)
        self.overview = overview_of([])
        self._build()
        self._connect()
        if not self._is_stale:
            rows = read_rows(context.reader.database)
            self._take(rows, self._filters().add_up(rows))

    def _build(self) -> None:
        theme = self._context.theme
        self.tally = ElidedLabel(role="muted")
        self.subset_button = push_button("", self.clear_subset, "chip")
        self.subset_button.setAccessibleName("Show all sessions again")
        self.subset_button.setToolTip("Show all sessions again (Esc)")
        self.subset_button.hide()
        self.period = QComboBox()
        self.period.setAccessibleName("Period")
        self.period.addItems(list(_PERIODS))
        self.period.setCurrentText(str(self._settings.value(_PERIOD_KEY, "")))
        self.project = QComboBox(minimumContentsLength=12, maxVisibleItems=20)
        self.project.setAccessibleName("Project")
        self.project.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.project.addItem("All projects")
        self.words = QLineEdit(placeholderText="Filter by title", clearButtonEnabled=True)
        self.words.setAccessibleName("Filter by title")
        self.words.setMaximumWidth(170)
        self.charts = Charts(theme)
        self.table = SessionTable(theme)
        self.table.placeholder = "Reading…"
        self.problems = ProblemsPane(theme)
        title = Label("Overview", "title")
        title.setContentsMargins(0, 0, 6, 0)
        filters = self.period, self.project, self.words
        heading = row(title, self.tally, self.subset_button, None, *filters, margins=(8, 0, 0, 2))
        line = self.fontMetrics().height()
        lists = splitter("overview", VERTICAL, (self.table, 200), (self.problems, 15 * line))
        lists.setStretchFactor(0, 1)
        layout = stack_in(self, heading, self.charts, lists, spacing=6)
        layout.setContentsMargins(12, 8, 12, 4)
        layout.setStretchFactor(lists, 1)
        self.setFocusProxy(self.table)

    def _connect(self) -> None:
        self._context.database_changed.connect(self._read_again)
        self.period.currentTextChanged.connect(lambda period: self._settings.setValue(_PERIOD_KEY, period))
        for changed in (self.period.currentIndexChanged, self.project.currentIndexChanged, self.words.textChanged):
            changed.connect(self._filters_changed)
        self.words.returnPressed.connect(self.table.setFocus)
        self.charts.picked.connect(self._toggle_subset)
        self.problems.sessions_wanted.connect(self._toggle_subset)
        self.problems.example_wanted.connect(self._open_example)
        self.table.entered_record.connect(lambda chosen: self._context.show(chosen.id))
        bind_key(self, Qt.Key.Key_Escape, lambda: self.clear_subset() if self._subset else self.words.clear())
        bind_key(self, QKeySequence.StandardKey.Find, self.words.setFocus)

    def clear_subset(self) -> None:
        self._narrow(None)

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self._reading.ask()

    def resizeEvent(self, event: QResizeEvent) -> None:
        line = self.fontMetrics().height()
        self.charts.setFixedHeight(min(max(self.height() // 4, 9 * line), 16 * line))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._rows is not None and not self._is_painted:
            self._is_painted = True
            QTimer.singleShot(_PLOTS_AFTER_MS, self, self._load_plots)

    def _load_plots(self) -> None:
        self._is_painted = self.isVisible()  # it may have been passed on the way to a session
        if self._is_painted:
            self._context.start(self.charts.load_plots(self.words))

    def _read_again(self) -> None:
        self._is_stale = True
        if self.isVisible():
            self._reading.ask()

    async def _read_in_background(self) -> None:
        self._is_stale = False
        rows = await asyncio.to_thread(read_rows, self._context.reader.database)
        if rows != self._rows:
            filters = self._filters()
            overview = await asyncio.to_thread(filters.add_up, rows)
            self._take(rows, overview if filters == self._filters() else self._filters().add_up(rows))
        await asyncio.sleep(len(rows) / 2000)  # each review changes the database, and reading competes for Python

    def _take(self, rows: list[OverviewRow], overview: Overview) -> None:
        self._rows = rows
        filters = self._filters()
        self._list_projects(project_names(rows))  # the chosen one may have gone
        self._show(overview if filters == self._filters() else self._filters().add_up(rows))
        self.update()

    def _list_projects(self, names: list[str]) -> None:
        listed = [self.project.itemData(place) for place in range(1, self.project.count())]
        if set(names) == set(listed) or self.project.view().isVisible():
            return
        chosen = self.project.currentData()
        with QSignalBlocker(self.project):
            self.project.clear()
            self.project.addItem("All projects")
            for name in sorted(names, key=str.casefold):
                self.project.addItem(one_line(name, 40), name)
            self.project.setCurrentIndex(max(self.project.findData(chosen), 0))

    def _filters_changed(self) -> None:
        self._subset = None
        self._show(self._filters().add_up(self._rows or []))
        self.table.scrollToTop()

    def _filters(self) -> _Filters:
        chosen = RowFilter(_start_of(_PERIODS[self.period.currentText()]), self.project.currentData())
        return _Filters(chosen, self.words.text().casefold().split())

    def _show(self, overview: Overview) -> None:
        self.overview = overview
        self.problems.show_overview(self.overview)
        self._show_subset()

    def _toggle_subset(self, subset: Subset) -> None:
        self._narrow(None if self._subset and self._subset.key == subset.key else subset)

    def _narrow(self, subset: Subset | None) -> None:
        self._subset = subset
        self._show_subset()
        self.table.scrollToTop()

    def _show_subset(self) -> None:
        overview = self.overview
        subset = self._subset
        rows = list(filter(subset.admits, overview.rows)) if subset else overview.rows
        self.charts.show_overview(overview, subset.key if subset else None)
        self.table.placeholder = "No session fits."
        self.table.show_rows(rows)
        self.subset_button.setText(f"{subset.label.replace('&', '&&')}  ✕" if subset else "")
        self.subset_button.setVisible(bool(subset))
        facts = [f"{len(rows):,} of " * bool(subset) + count(len(overview.rows), "session")]
        if overview.unreviewed:
            facts.append(f"{overview.unreviewed:,} not reviewed yet")
        if overview.unimported:
            facts.append(f"{overview.unimported:,} not imported yet")
        self.tally.setText("  ·  ".join(facts))

    def _open_example(self, example: ProblemExample) -> None:
        """An entry may have gone since the review, and its id may have passed to another session's."""
        context = self._context
        context.show(example.session)
        selection = context.selection
        top_rows = {top.id for top in selection.outline}
        entry = context.reader.entry(example.entry)
        if entry and (entry.cell or entry.id) in top_rows:
            context.go_to(entry.id)
        elif example.cell and example.cell in top_rows:
            context.go_to(example.cell)
        selection.untouched = False  # or the review would move on to the session's first error


def _start_of(days: int) -> int | None:
    """Midnight at the start of the last so many days, today included."""
    if not days:
        return None
    first = date.today() - timedelta(days - 1)  # noqa: DTZ011
    return int(datetime.combine(first, time()).timestamp() * 1_000_000)
