"""The Files page: each file that the session's patches changed, with its diffs in order."""

from collections import Counter

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QComboBox, QHeaderView, QTextEdit, QTreeWidget, QTreeWidgetItem

from inspector.analysis.changes import NOT_COVERED, FileChange, FileEdit, within
from inspector.analysis.digest import Digest
from inspector.analysis.patches import FileAction
from inspector.timeline.other_systems import is_absolute, with_slashes
from inspector.timeline.text import count, one_line
from inspector.timeline.values import Evidence
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.theme import code_font
from inspector.ui.values.document_view import DocumentView
from inspector.ui.values.line_styles import style_diff
from inspector.ui.values.text_finder import TextFinder
from inspector.ui.values.text_view import PAGE, displayable
from inspector.ui.widgets.basic import HORIZONTAL, ElidedLabel, column, row, splitter, tooltip

_MAX_LINES = 3000  # of diffs in view at once
_ICONS = {"added": "diff-added", "deleted": "diff-removed", "moved": "diff-renamed", "modified": "diff-modified"}
_ACTIONS = {FileAction.ADD: "new file", FileAction.DELETE: "deleted"}


class _FileRow(QTreeWidgetItem):
    """A file, or one of its edits."""

    def __init__(self, text: str, path: str, edits: list[FileEdit]) -> None:
        super().__init__([text, *_line_counts(edits)])
        self.path = path
        self.edits = edits


class FilesPane(Pane):
    def __init__(self, context: WindowContext) -> None:
        self.turns = QComboBox()
        self.turns.setAccessibleName("The turn whose changes are shown")
        self.turns.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.turns.setMinimumContentsLength(24)
        self.total = ElidedLabel(role="strong")
        self.files = QTreeWidget(columnCount=3)
        self.files.setHeaderHidden(True)
        self.files.setUniformRowHeights(True)
        self.files.setIndentation(16)
        self.files.setStyleSheet("QTreeView::item { padding-right: 6px }")
        self.files.setAccessibleName("Changed files and their edits")
        self.files.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.files.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = self.files.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.path = ElidedLabel(role="strong")
        self.diffs = DocumentView("The file's diffs")
        self.diffs.setFont(code_font())
        self.diffs.setLineWrapMode(QTextEdit.LineWrapMode.WidgetWidth)
        self.finder = TextFinder(context.theme)
        top = row(self.turns, self.total, None, ElidedLabel(NOT_COVERED, "muted"), role="strip", margins=(8, 4, 12, 4))
        shown = column(row(self.path, margins=(10, 7, 10, 0)), self.diffs)
        both = splitter("files", HORIZONTAL, (self.files, 700), (shown, 1300))
        both.setSizePolicy(self.files.sizePolicy())
        super().__init__(context, column(top, self.finder, both))
        self.finder.serve(self)
        self.setFocusProxy(self.files)
        self._listed: object = None
        self._session: str | None = None
        self._names: dict[str, str] = {}  # of the files, by path
        self._turn_numbers: dict[int, int] = {}  # by the id of each top-level entry
        self.turns.activated.connect(self.invalidate)
        self.files.currentItemChanged.connect(self._show_diffs)
        self.files.itemActivated.connect(self._activate)
        self.diffs.anchorClicked.connect(self._follow_link)
        context.digest.changed.connect(self.invalidate)

    async def load(self) -> str | None:
        session = self.selection.session
        digest = self.context.digest.current
        if not (session and digest):
            return "Loading…" if session else "Open a session to see the files that it changed."
        if not digest.changes:
            return f"No patch of this session changed a file. {NOT_COVERED}"
        if session.id != self._session:
            self._session = session.id
            self.turns.clear()
            self.files.clear()
        turn = self.turns.currentData()
        listed = session.id, digest.changes, turn, self.context.theme.color("text")
        if listed != self._listed or not self.turns.count():
            self._listed = listed
            self._names = short_paths([change.path for change in digest.changes], session.cwd)
            self._offer_turns(digest, turn)
            members = next((one.members for one in digest.turns if one.number == turn), None)
            self._list(digest.changes if members is None else within(digest.changes, members))
        return None

    def _offer_turns(self, digest: Digest, chosen: int | None) -> None:
        self._turn_numbers = {member: turn.number for turn in digest.turns for member in turn.members}
        self.turns.clear()
        self.turns.addItem("The whole session", None)
        for turn in digest.turns:
            if turn.files_changed:
                prompt = f": {one_line(turn.prompt.label, 60)}" if turn.prompt else ""
                self.turns.addItem(f"Turn {turn.number}{prompt}", turn.number)
        self.turns.setCurrentIndex(max(self.turns.findData(chosen), 0))
        self.turns.setVisible(self.turns.count() > 1)

    def _list(self, changes: list[FileChange]) -> None:
        before = self.files.currentItem()
        path_before = before.path if isinstance(before, _FileRow) else None
        added, removed = _line_counts([edit for change in changes for edit in change.edits])
        self.total.setText(f" {count(len(changes), 'file')}   {added}  {removed}")
        self.files.clear()
        rows = {change.path: self._file_row(change) for change in changes}
        self.files.addTopLevelItems(list(rows.values()))
        if rows:
            self.files.setCurrentItem(rows.get(path_before or "") or next(iter(rows.values())))

    def _file_row(self, change: FileChange) -> _FileRow:
        theme = self.context.theme
        made = _FileRow(one_line(self._names[change.path], 400), change.path, change.edits)
        made.setIcon(0, theme.icon(_ICONS[change.status], "muted"))
        made.setToolTip(0, tooltip(f"{change.path}\n{change.status.capitalize()}, {count(len(change.edits), 'edit')}"))
        edits = [_FileRow(self._place(edit), change.path, [edit]) for edit in change.edits]
        made.addChildren(edits)
        for one in (made, *edits):
            for place, color in ((1, "good"), (2, "error")):
                is_zero = one.text(place)[1:] == "0"
                one.setForeground(place, theme.color("muted" if is_zero else color))
                one.setTextAlignment(place, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return made

    def _place(self, edit: FileEdit) -> str:
        cell = self.selection.cell_numbers.get(edit.cell or 0)
        turn = self._turn_numbers.get(edit.cell or edit.call)
        place = f"Cell {cell}" if cell else "Call"
        return f"{place}, turn {turn}" if turn else place

    def _show_diffs(self, current: QTreeWidgetItem | None) -> None:
        self.diffs.clear()
        if not isinstance(current, _FileRow):
            return
        self.path.setText(one_line(current.path, 400))
        lines: list[str] = []
        headings: dict[int, FileEdit] = {}
        room = 4 * PAGE
        for edit in current.edits:
            headings[len(lines)] = edit
            body = edit.diff.partition("\n")[2]  # without the file's name
            all_lines = displayable(body[:room]).split("\n") if body else []
            shown = all_lines[: max(_MAX_LINES - len(lines), 0)]
            lines += [self._heading(edit), *shown]
            if len(body) > room or len(shown) < len(all_lines):
                lines.append("@@ The rest is not shown here. Its cell has all of it.")
            room = max(room - len(body), 0)
        self.diffs.setCurrentCharFormat(QTextCharFormat())
        self.diffs.setPlainText("\n".join(lines))
        style_diff(self.diffs.document(), self.context.theme)
        for number, edit in headings.items():
            self._link(number, edit)

    def _heading(self, edit: FileEdit) -> str:
        inferred = "inferred from the script" if edit.evidence == Evidence.INFERRED else None
        remarks = [" ".join(_line_counts([edit])), _ACTIONS.get(edit.action), inferred]
        return "  ·  ".join([self._place(edit), *filter(None, remarks)])

    def _link(self, line: int, edit: FileEdit) -> None:
        theme = self.context.theme
        cursor = QTextCursor(self.diffs.document().findBlockByNumber(line))
        band = QTextBlockFormat()
        band.setBackground(theme.color("hover"))
        band.setTopMargin(14 if line else 0)
        band.setBottomMargin(3)
        cursor.setBlockFormat(band)
        link = QTextCharFormat()
        link.setAnchor(True)
        link.setAnchorHref(f"#{edit.cell or edit.call}")
        link.setForeground(theme.color("accent"))
        link.setFontUnderline(True)
        link.setToolTip("Show in the timeline")
        cursor.setPosition(cursor.position() + len(self._place(edit)), QTextCursor.MoveMode.KeepAnchor)
        cursor.mergeCharFormat(link)

    def _activate(self, item: QTreeWidgetItem) -> None:
        if isinstance(item, _FileRow) and item.parent():
            self.context.go_to(item.edits[0].cell or item.edits[0].call)

    def _follow_link(self, url: QUrl) -> None:
        self.context.go_to(int(url.fragment()))


def short_paths(paths: list[str], cwd: str | None) -> dict[str, str]:
    """Each from the working directory. One outside it keeps its last three parts, unless another ends so too."""
    inside = f"{with_slashes(cwd).rstrip('/')}/" if cwd else ""
    names = {path: with_slashes(path, inside).removeprefix(inside) for path in paths}
    outside = [path for path, name in names.items() if is_absolute(name) and name.count("/") > 3]
    endings = {path: "/".join(["…", *names[path].split("/")[-3:]]) for path in outside}
    uses = Counter(endings.values())
    return names | {path: ending for path, ending in endings.items() if uses[ending] == 1}


def _line_counts(edits: list[FileEdit]) -> tuple[str, str]:
    added = sum(edit.added for edit in edits)
    removed = sum(edit.removed for edit in edits)
    if all(edit.removed_is_known for edit in edits):
        return f"+{added:,}", f"−{removed:,}"
    return f"+{added:,}", f"−{removed:,} or more" if removed else "−?"
