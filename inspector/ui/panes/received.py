"""The part of Details that shows each answer exactly as the model got it, and apart from it what was cut."""

import asyncio
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QApplication, QTextEdit

from inspector.timeline.answers import Answer
from inspector.timeline.recording import answer_of
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import format_size, well_formed
from inspector.timeline.truncation import MARKER, tokens
from inspector.timeline.values import Evidence, Item, Status
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.theme import code_font
from inspector.ui.values.content import pictures_in, text_content
from inspector.ui.values.text_view import PAGE, displayable
from inspector.ui.values.value_view import ValueView
from inspector.ui.widgets.basic import VERTICAL, ElidedLabel, Label, column, splitter, strip, tool_button

_MAX_ANSWERS = 100
_MAX_ITEMS = 2000
_MAX_LINES = 3000
_MAX_PICTURES = 20
_PICTURE_WIDTH = 420


class ReceivedPane(Pane):
    """Shows the selected cell's answers to the model, and what was cut from them."""

    follows_entry = True

    def __init__(self, context: WindowContext) -> None:
        self.text = QTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("What the model received")
        self.text.setFont(code_font())
        self.text.document().setDocumentMargin(8)
        self.summary = ElidedLabel(role="muted")
        self.cut = ValueView(context)
        self.cut_unknown = Label("The text that was cut is unknown: the file does not hold it.", "aside", wrap=True)
        self.copy_button = tool_button("Copy", lambda: QApplication.clipboard().setText(well_formed(self._plain)))
        context.theme.keep_icon(self.copy_button.setIcon, "copy", "muted")
        self._plain = ""
        self._shown: object = None
        self._room = self._lines = 0  # how much more may be shown
        self._pictures: dict[str, QImage] = {}
        top = strip(ElidedLabel("Model received", "strong"), self.summary, None, self.copy_button)
        received = column(top, self.text, self.cut_unknown)
        super().__init__(context, splitter("received", VERTICAL, (received, 200), (self.cut, 140)))
        self.setFocusProxy(self.text)

    async def load(self) -> str | None:
        session = self.selection.session
        cell = self.selection.cell
        selected = self.selection.entry
        if not (session and cell and selected):
            return "Select a cell to see what its script passed on to the model."
        entries = await asyncio.to_thread(self.reader.entries, session.id, [Kind.ANSWER, Kind.NOTIFICATION], cell.id)
        told = [entry for entry in entries if entry.evidence != Evidence.REBUILT]
        if not told:
            return (
                "Nothing yet: the cell is running."
                if cell.status == Status.RUNNING
                else "The recording holds no answer from this cell."
            )
        size = cell.received_bytes or 0
        returned = format_size(cell.returned_bytes or 0)
        known = "" if cell.unanswered_calls or size >= (cell.returned_bytes or 0) else f" of {returned}"
        self.summary.setToolTip(f"Tools returned {returned}" if known else "")
        self.summary.setText(format_size(size) + known)
        shown = (session.id, [(entry.id, entry.body) for entry in told], self.context.theme.color("text"))
        if shown != self._shown:
            answers, self._plain, self._pictures = await asyncio.to_thread(self._read, told)
            self._write(told, answers)
            self._shown = shown
        await self._show_cut([entry for entry in told if entry.truncated], selected)
        return None

    async def _show_cut(self, truncated: list[Entry], selected: Entry) -> None:
        first = next(iter(truncated), None)
        answer = next((entry for entry in truncated if entry.id == selected.id), first)
        cut = answer.cut if answer else None
        self.cut.setVisible(bool(cut))
        self.cut_unknown.setVisible(bool(answer and not cut))
        if not (answer and cut):
            return
        which = ""
        if len(truncated) > 1:
            which = f" (answer {truncated.index(answer) + 1} of {len(truncated)} cut)"
        session = self.selection.session
        rebuilt = ", rebuilt" if session and session.imported else ""
        await self.cut.show_payload(
            f"Cut: about {tokens(cut.size):,} tokens never seen{rebuilt}{which}", cut, text_content
        )

    def _read(self, told: list[Entry]) -> tuple[list[Answer], str, dict[str, QImage]]:
        """The answers, their whole text, and their pictures by URL."""
        texts = self.reader.texts(entry.body for entry in told)
        answers = [_as_answer(entry, texts[entry.body.id] if entry.body else "") for entry in told]
        plain = "\n\n".join(
            (answer.header or "") + "\n".join(item.value for item in answer.items) for answer in answers
        )
        urls = (item.value for answer in answers for item in answer.items if item.kind == "image")
        pictures = {url: _fitted(one.image) for url in islice(urls, _MAX_PICTURES) for one in pictures_in([url])}
        return answers, plain, pictures

    def _write(self, told: list[Entry], answers: list[Answer]) -> None:
        self.text.clear()
        cursor = QTextCursor(self.text.document())
        self._room = 2 * PAGE
        self._lines = _MAX_LINES
        cursor.beginEditBlock()
        whole = len(told) <= _MAX_ANSWERS
        for number, (entry, answer) in enumerate(zip(told[:_MAX_ANSWERS], answers, strict=False)):
            if len(told) > 1:
                self._paragraph(cursor, entry.name or "notify", "accent", 12 if number else 0)
            if answer.header:
                self._paragraph(cursor, answer.header.removesuffix("\n"), "muted", 0)
            for item in answer.items[:_MAX_ITEMS]:
                self._item(cursor, item, entry.truncated)
            whole &= len(answer.items) <= _MAX_ITEMS
        if not whole or min(self._room, self._lines) < 0:
            self._paragraph(cursor, "The model received more than is shown here. Copy gives all of it.", "warning", 12)
        cursor.endEditBlock()
        self.text.moveCursor(QTextCursor.MoveOperation.Start)

    def _item(self, cursor: QTextCursor, item: Item, truncated: bool) -> None:
        if item.kind == "text":
            if min(self._room, self._lines) > 0:
                lines = item.value[: self._room].split("\n", self._lines)[: self._lines]
                self._paragraph(cursor, "\n".join(lines), "text", 4, mark=truncated)
            self._room -= len(item.value)
            self._lines -= item.value.count("\n", 0, 2 * PAGE) + 1
            return
        self._paragraph(cursor, f"[{item.kind}, {format_size(len(item.value))}]", "muted", 4)
        if item.value in self._pictures:
            cursor.insertBlock()
            cursor.insertImage(self._pictures[item.value])

    def _paragraph(self, cursor: QTextCursor, text: str, color: str, gap: int, mark: bool = False) -> None:
        spaced = QTextBlockFormat()
        plain = QTextCharFormat()
        marked = QTextCharFormat()
        spaced.setTopMargin(gap)
        plain.setForeground(self.context.theme.color(color))
        marked.setBackground(self.context.theme.color("mark"))
        if cursor.position():
            cursor.insertBlock(spaced)
        for number, part in enumerate(displayable(text).split("\n", 1)):
            if number:  # later lines get no gap
                cursor.insertBlock(QTextBlockFormat())
            at = 0
            for marker in MARKER.finditer(part) if mark else ():
                cursor.insertText(part[at : marker.start()], plain)
                cursor.insertText(marker[0], marked)
                at = marker.end()
            cursor.insertText(part[at:], plain)


def _fitted(image: QImage) -> QImage:
    return image.scaledToWidth(min(image.width(), _PICTURE_WIDTH), Qt.TransformationMode.SmoothTransformation)


def _as_answer(entry: Entry, body: str) -> Answer:
    return answer_of(entry, body) if entry.kind == Kind.ANSWER else Answer(Status.RUNNING, None, [Item("text", body)])
