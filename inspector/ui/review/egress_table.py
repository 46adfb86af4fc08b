"""What left this machine: a line for each destination, which opens to its calls."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from inspector.analysis.egress.listing import NOT_COVERED, Transfer, by_destination, tally_of, total_size
from inspector.analysis.review import Review
from inspector.timeline.text import format_size, one_line
from inspector.ui.context import WindowContext
from inspector.ui.review.reviews import Reviews
from inspector.ui.widgets.basic import Label, stack_in, tooltip

_COLUMNS = ("Destination", "Tool", "Sources", "Sent")
_SIZE = 3
_SIZE_WIDTH = 84
_OPEN_UP_TO = 6  # calls in all
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _Row(QTreeWidgetItem):
    """A destination, or one call to it."""

    def __init__(self, review: Review, title: str, transfers: list[Transfer]) -> None:
        size = total_size(transfers)
        senders = ", ".join(dict.fromkeys(transfer.sender for transfer in transfers))
        texts = [title, senders, review.sources_of(*transfers), "unknown" if size is None else format_size(size)]
        super().__init__([one_line(text, 400) for text in texts])
        self.transfers = transfers
        self.setTextAlignment(_SIZE, _RIGHT)
        for place, text in enumerate(texts):
            self.setToolTip(place, tooltip(text))


class EgressTable(QFrame):
    """Selecting a call's line selects the call."""

    def __init__(self, context: WindowContext, reviews: Reviews) -> None:
        super().__init__()
        self._context = context
        self._reviews = reviews
        self._shown: object = None
        self.tree = QTreeWidget()
        self.tree.setAccessibleName("What left this machine")
        self.tree.setHeaderLabels(_COLUMNS)
        self.tree.setUniformRowHeights(True)
        self.tree.headerItem().setTextAlignment(_SIZE, _RIGHT)
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        for place in range(_SIZE):
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(_SIZE, _SIZE_WIDTH)
        self.note = Label(role="aside", wrap=True)
        stack_in(self, self.tree, self.note)
        self.setFocusProxy(self.tree)
        self.tree.itemExpanded.connect(self._open)
        self.tree.currentItemChanged.connect(self._select)
        reviews.changed.connect(self._fill)
        context.theme.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        review = self._reviews.current
        transfers = review.transfers if review else []
        self.note.setText(NOT_COVERED if transfers else f"Nothing is known to have left this machine. {NOT_COVERED}")
        shown = transfers, self._context.theme.color("text")
        if shown == self._shown:
            return
        self._shown = shown
        self.tree.clear()
        if not review:
            return
        for destination, some in by_destination(transfers).items():
            heading = self._row(review, f"{destination}  ·  {tally_of(some)}", some)
            heading.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            self.tree.addTopLevelItem(heading)
            heading.setExpanded(len(transfers) <= _OPEN_UP_TO)

    def _row(self, review: Review, title: str, transfers: list[Transfer]) -> _Row:
        row = _Row(review, title, transfers)
        theme = self._context.theme
        sent = [transfer for transfer in transfers if transfer.allowed is not False]
        if any(transfer.has_secret for transfer in sent):
            row.setIcon(0, theme.icon("key", "error"))
        elif sent:
            row.setIcon(0, theme.icon("globe", "muted"))
        else:
            row.setIcon(0, theme.icon("circle-slash", "warning"))
        if total_size(transfers) is None:
            row.setForeground(_SIZE, theme.color("muted"))
        return row

    def _open(self, heading: QTreeWidgetItem) -> None:
        review = self._reviews.current
        if review and isinstance(heading, _Row) and not heading.childCount():
            for transfer in heading.transfers:
                title = "  ·  ".join([review.place_of_call(transfer.call), *transfer.traits])
                heading.addChild(self._row(review, title, [transfer]))

    def _select(self, row: QTreeWidgetItem | None) -> None:
        if isinstance(row, _Row) and row.parent():
            self._context.selection.select(row.transfers[0].call)
