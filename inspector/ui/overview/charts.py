"""The row of charts above the Overview's table. Their frames are there at once, and the plots follow."""

import asyncio
import importlib
import sys
from typing import TYPE_CHECKING

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QSizePolicy, QStackedWidget, QWidget

from inspector.analysis.overview.totals import Overview
from inspector.ui.overview.bars import TOKEN_SERIES, Bars, time_by_use, tokens_by_day, tokens_by_use
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import ElidedLabel, Label, row, stack_in

if TYPE_CHECKING:
    from inspector.ui.overview.plots import BarPlot

_TURN_SECONDS = 0.001  # lets the window handle its events
_NEEDED_WITHOUT_QT = "numpy", "numpy.typing", "multiprocessing.connection", "pydoc", "xml.etree.ElementTree"


async def _import_pyqtgraph() -> None:
    """In steps, so that no stall is long.

    It touches every class of Qt, which PySide makes on first use. Doing that in another thread can crash the window.
    """
    if "pyqtgraph" in sys.modules:
        return
    for name in _NEEDED_WITHOUT_QT:
        await asyncio.to_thread(importlib.import_module, name)
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            getattr(module, name)
        await asyncio.sleep(_TURN_SECONDS)
    importlib.import_module("pyqtgraph")
    await asyncio.sleep(_TURN_SECONDS)


class Chart(QFrame):
    """A title above a plot, or above the reason why there is nothing to plot."""

    def __init__(self, *legend: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.plot: BarPlot | None = None
        self.title = ElidedLabel(role="strong")
        self._total = Label(role="muted")
        self._remark = Label(role="empty", wrap=True)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._remark)
        self._bars = Bars("", "", [])
        self._nothing = ""
        self._chosen: str | None = None
        heading = row(self.title, None, *legend, self._total, margins=(4, 0, 4, 0))
        stack_in(self, heading, self._pages, spacing=2).setContentsMargins(8, 8, 8, 2)

    def show_bars(self, bars: Bars, chosen: str | None, nothing: str) -> None:
        self._bars = bars
        self._nothing = nothing
        self._chosen = chosen
        self.title.setText(bars.title)
        self._total.show_text(bars.total)
        self._remark.setText("" if bars.bars else self._nothing)
        if self.plot:
            self.plot.setAccessibleName(bars.title)
            self.plot.show_bars(bars.bars, chosen)
            self._pages.setCurrentWidget(self.plot if bars.bars else self._remark)

    def take(self, plot: "BarPlot") -> None:
        self.plot = plot
        self._pages.addWidget(plot)
        self.show_bars(self._bars, self._chosen, self._nothing)


class Charts(QWidget):
    picked = Signal(object)  # a bar's `Subset`

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._swatches = {color: QLabel() for color in TOKEN_SERIES.values()}
        legend = [
            part for name, color in TOKEN_SERIES.items() for part in (self._swatches[color], Label(name, "muted"))
        ]
        self.days = Chart(*legend)
        self.tokens = Chart()
        self.time = Chart()
        self._all = self.days, self.tokens, self.time
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(10)
        for chart, stretch in zip(self._all, (9, 5, 5), strict=True):
            chart.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            layout.addWidget(chart, stretch)
        self._color_legend()
        theme.changed.connect(self._color_legend)

    def show_overview(self, overview: Overview, chosen: str | None) -> None:
        nothing = "Not reviewed yet" if overview.unreviewed or overview.unimported else "None on record"
        self.days.show_bars(tokens_by_day(overview), chosen, nothing)
        self.tokens.show_bars(tokens_by_use(overview), chosen, nothing)
        self.time.show_bars(time_by_use(overview), chosen, nothing)

    async def load_plots(self, before: QWidget) -> None:
        """`before` is the control that they follow under the Tab key."""
        await _import_pyqtgraph()
        from inspector.ui.overview.plots import DayPlot, SharePlot

        for chart, kind in zip(self._all, (DayPlot, SharePlot, SharePlot), strict=True):
            plot = kind(self._theme)
            plot.picked.connect(self.picked)
            chart.take(plot)
            self.setTabOrder(before, plot)
            before = plot
            await asyncio.sleep(_TURN_SECONDS)  # together they would stall the window

    def _color_legend(self) -> None:
        for color, swatch in self._swatches.items():
            swatch.setPixmap(self._theme.icon("circle-large-filled", color).pixmap(11, 11))
