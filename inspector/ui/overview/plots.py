"""Bar charts on pyqtgraph. It is slow to load, so only `charts.py` imports this module, after the first frame."""

import math
from collections.abc import Sequence
from typing import Any

import pyqtgraph
from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QToolTip

from inspector.ui.overview.bars import TOKEN_SERIES, Bar
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import tooltip

_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}
_FADED = 70  # the opacity, out of 255, of the bars beside the chosen one
_LABEL_ROOM = 72  # pixels for each date


class BarPlot(pyqtgraph.PlotWidget):  # type: ignore[misc]
    """Bar number n stands at n on its axis. A click or an arrow key chooses one."""

    picked = Signal(object)  # a bar's `Subset`

    _bars: Sequence[Bar] = ()
    _chosen: int | None = None

    def __init__(self, theme: Theme) -> None:
        super().__init__(background=None, enableMenu=False)
        self._theme = theme
        self._plot = self.getPlotItem()
        self._plot.setMouseEnabled(False, False)
        self._plot.disableAutoRange()
        self._plot.hideButtons()
        self.setProperty("role", "chart")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleDescription("The arrow keys choose a bar, which filters the table.")
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.92)
        for side in ("left", "bottom"):
            self._plot.getAxis(side).setStyle(tickFont=font, tickLength=0, tickTextOffset=4, tickAlpha=255)
            self._plot.getAxis(side).setZValue(-1000)  # its grid goes behind the bars
        theme.changed.connect(self._redraw)

    def show_bars(self, bars: Sequence[Bar], chosen_key: str | None) -> None:
        before = self._drawing()
        self._bars = bars
        self._chosen = next((place for place, bar in enumerate(bars) if bar.subset.key == chosen_key), None)
        if self._drawing() != before:
            self._redraw()

    def _drawing(self) -> object:
        """All that decides how it looks."""
        return self._chosen, [(bar.label, bar.parts) for bar in self._bars]

    def place_of(self, label: str) -> QPoint:
        """A point of the viewport at which that bar is."""
        place = [bar.label for bar in self._bars].index(label)
        return self.mapFromScene(self._plot.vb.mapViewToScene(self._point(place)))  # type: ignore[no-any-return]

    def _redraw(self) -> None:
        self._plot.clear()
        for side in ("left", "bottom"):
            self._plot.getAxis(side).setPen(self._theme.color("border"))
            self._plot.getAxis(side).setTextPen(self._theme.color("muted"))
        if self._bars:
            self._draw()

    def _draw(self) -> None:
        raise NotImplementedError

    def _point(self, place: int) -> Any:
        raise NotImplementedError

    def _position(self, point: Any) -> float:
        raise NotImplementedError

    def _add_bars(self, color: str, **geometry: Any) -> None:
        full = self._theme.color(color)
        faded = QColor(full)
        faded.setAlpha(_FADED)
        fill: dict[str, object] = {"brush": full}  # one brush for all is drawn much faster
        if self._chosen is not None:
            fill = {"brushes": [full if place == self._chosen else faded for place in range(len(self._bars))]}
        self._plot.addItem(pyqtgraph.BarGraphItem(pen=pyqtgraph.mkPen(None), **fill, **geometry))

    def _bar_at(self, point: QPoint) -> Bar | None:
        """The whole column or row counts, since a bar can be too small to hit."""
        place = round(self._position(self._plot.vb.mapSceneToView(self.mapToScene(point))))
        return self._bars[place] if 0 <= place < len(self._bars) else None

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            bar = self._bar_at(event.pos())
            QToolTip.showText(event.globalPos(), tooltip(bar.tip if bar else ""), self)
            return True
        return bool(super().viewportEvent(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        bar = self._bar_at(event.position().toPoint())
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if bar else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(bar.tip if bar else ""), self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        bar = self._bar_at(event.position().toPoint())
        if bar and any(bar.parts) and event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(bar.subset)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _STEPS.get(event.key())
        if not step:
            event.ignore()
            return
        places = [place for place, bar in enumerate(self._bars) if any(bar.parts)][::step]
        ahead = [place for place in places if self._chosen is None or (place - self._chosen) * step > 0]
        if ahead:
            self.picked.emit(self._bars[ahead[0]].subset)


class DayPlot(BarPlot):
    """Stacked columns of tokens, over dates."""

    def _draw(self) -> None:
        places = list(range(len(self._bars)))
        bottoms = [0.0] * len(places)
        for part, color in enumerate(TOKEN_SERIES.values()):
            tops = [bottom + bar.parts[part] for bottom, bar in zip(bottoms, self._bars, strict=True)]
            self._add_bars(color, x=places, width=0.72, y0=bottoms, y1=tops)
            bottoms = tops
        highest = max(*bottoms, 1)
        step = _round_step(highest / 4.5)
        ticks = [(tokens, _short(tokens)) for tokens in range(0, int(highest * 1.05) + 1, step)]
        amounts = self._plot.getAxis("left")
        amounts.setTicks([ticks, []])
        amounts.setGrid(255)
        amounts.setStyle(hideOverlappingLabels=False)
        amounts.setWidth(max(self.fontMetrics().horizontalAdvance(text) for _, text in ticks) + 8)
        self._plot.setRange(xRange=(-0.6, len(places) - 0.4), yRange=(0, highest * 1.12), padding=0)
        self._label_dates()

    def _label_dates(self) -> None:
        every = math.ceil(len(self._bars) * _LABEL_ROOM / max(self.width(), 1))
        dates = list(enumerate(bar.label for bar in self._bars))
        self._plot.getAxis("bottom").setTicks([dates[every // 2 :: every], []])

    def _point(self, place: int) -> Any:
        return pyqtgraph.Point(place, sum(self._bars[place].parts) / 2)

    def _position(self, point: Any) -> float:
        return float(point.x())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._bars:
            self._label_dates()


class SharePlot(BarPlot):
    """A row for each part of a whole, in percent."""

    def _draw(self) -> None:
        places = list(range(len(self._bars)))
        shares = [bar.parts[0] for bar in self._bars]
        self._add_bars("chart_strong", y=places, height=0.6, x0=0, x1=shares)
        for place, share in enumerate(shares):
            text = "<1%" if 0 < share < 1 else f"{share:.0f}%"
            label = pyqtgraph.TextItem(text, self._theme.color("text"), anchor=(0, 0.5))
            label.setFont(self._plot.getAxis("left").style["tickFont"])
            label.setPos(share, place)
            self._plot.addItem(label)
        names = self._plot.getAxis("left")
        names.setTicks([list(enumerate(bar.label for bar in self._bars)), []])
        names.setWidth(max(self.fontMetrics().horizontalAdvance(bar.label) for bar in self._bars) + 6)
        step = 25 if max(shares) < 60 else 50
        ticks = range(0, int(max(shares) * 1.1) + 1, step)  # a label at the very edge would be cut
        self._plot.getAxis("bottom").setTicks([[(share, f"{share}%") for share in ticks], []])
        self._plot.getAxis("bottom").setStyle(hideOverlappingLabels=False)
        self._plot.invertY()
        self._plot.setRange(xRange=(0, max(shares) * 1.36), yRange=(-0.5, max(len(places), 3) - 0.5), padding=0)

    def _point(self, place: int) -> Any:
        return pyqtgraph.Point(self._bars[place].parts[0] / 2, place)

    def _position(self, point: Any) -> float:
        return float(point.y())


def _round_step(least: float) -> int:
    """1, 2 or 5 times a power of ten."""
    power = 10 ** max(math.floor(math.log10(least)), 0)
    return next(int(power * factor) for factor in (1, 2, 5, 10) if power * factor >= least)


def _short(tokens: int) -> str:
    for size, unit in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if tokens >= size:
            return f"{tokens / size:g}{unit}"
    return str(tokens)
