"""One value as a tree, text, JSON or image, whichever suits, with copy and save."""

import asyncio
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QPixmap, QResizeEvent, QTextDocument
from PySide6.QtWidgets import (
    QApplication,
    QLabel,
    QMenu,
    QScrollArea,
    QSizePolicy,
    QStackedWidget,
    QToolButton,
    QWidget,
)

from inspector.timeline.records import Payload
from inspector.timeline.text import format_size, to_bytes, well_formed
from inspector.ui.context import WindowContext
from inspector.ui.values.content import AsCommand, AsTerminal, Content, ending_of
from inspector.ui.values.document_view import DocumentView
from inspector.ui.values.json_tree import JsonTree, as_json
from inspector.ui.values.line_styles import style_diff, style_screen
from inspector.ui.values.text_view import PAGE, TextView
from inspector.ui.widgets.basic import ElidedLabel, Label, bind_key, column, restyle, stack_in, strip, tool_button
from inspector.ui.widgets.dialogs import choose_save_path, save_file

_MODES = "Image", "Terminal", "Diff", "Formatted", "Text", "Tree", "JSON"
IMAGE, TERMINAL, DIFF, FORMATTED, TEXT, TREE, JSON = _MODES
_IN_BACKGROUND_FROM = 100_000
_MAX_PICTURES = 20
_LEAST_WIDTH = 36  # characters
_GAP = 8  # pixels beside each part of the strip


class ValueView(QWidget):
    def __init__(self, context: WindowContext, *extras: QWidget) -> None:
        """`extras` go in the strip, after the title."""
        super().__init__()
        self._context = context
        self.content: Content | None = None
        self.mode = TEXT
        self._shown: object = None
        self._prose = ""
        self.title = ElidedLabel(role="strong")
        self._size = Label(role="muted")
        self.modes = {mode: tool_button(mode, partial(self.set_mode, mode)) for mode in _MODES}
        for button in self.modes.values():
            button.setCheckable(True)
            button.hide()
        self._offered: list[str] = []
        self.mode_menu = tool_button("View as", lambda: None)  # in place of those buttons, where they do not fit
        self.mode_menu.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.mode_menu.setMenu(QMenu(self.mode_menu))
        self.mode_menu.hide()
        self.copy_button = tool_button("Copy", self._copy)
        self.save_button = tool_button("Save as…", lambda: context.start(self._save()))
        context.theme.keep_icon(self.copy_button.setIcon, "copy", "muted")
        context.theme.keep_icon(self.save_button.setIcon, "save", "muted")
        self.tree = JsonTree(context.theme)
        self.text = TextView()
        self._images = QScrollArea(widgetResizable=True)
        self._images.setAccessibleName("Value as an image")
        self.formatted = DocumentView("Value as formatted text")
        self.placeholder = Label(role="empty", wrap=True)
        self.placeholder.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._pages = QStackedWidget()
        for page in (self.placeholder, self.tree, self.text, self.formatted, self._images):
            self._pages.addWidget(page)
        self.ending = Label(role="ending", wrap=True)
        self._beside_modes = [self.title, self._size, *extras, self.copy_button, self.save_button]
        buttons = (*self.modes.values(), self.mode_menu, self.copy_button, self.save_button)
        top = strip(self.title, self._size, *extras, None, *buttons)
        top.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(_LEAST_WIDTH * self.fontMetrics().averageCharWidth())
        stack_in(self, top, self._pages, self.ending)
        self.ending.hide()
        self.tree.string_opened.connect(self._open_string)
        bind_key(self.tree, QKeySequence.StandardKey.Copy, self._copy_node)
        context.theme.changed.connect(self._forget)

    def show_nothing(self, title: str, why: str) -> None:
        self._set(title, None, 0)
        self.placeholder.setText(why)
        self._turn_to(self.placeholder)

    async def show_payload(self, title: str, payload: Payload | None, read: Callable[[str], Content]) -> None:
        """Equal `read` functions must give equal content. Without a payload, `read` is given an empty text."""
        session = self._context.selection.session
        identity = (session and session.id, payload, read)
        self.title.setText(title)
        if identity == self._shown:
            return  # keep what the user has opened and scrolled to

        def load() -> Content:
            return read(self._context.reader.text(payload) or "")

        size = payload.size if payload else 0
        whole_size = size + (read.size if isinstance(read, AsTerminal | AsCommand) else 0)
        if whole_size < _IN_BACKGROUND_FROM:
            content = load()
        else:
            self.show_nothing(title, f"Loading {format_size(size or whole_size)}…")
            content = await asyncio.to_thread(load)
        self._set(title, content, size if content.size is None else content.size)
        self._shown = identity
        self.set_mode(_best_mode(content))
        if self.mode == TERMINAL and content.command and content.command.has_failed:
            self.text.go_to_end()  # where a failure is told

    def set_mode(self, mode: str) -> None:
        assert self.content
        content = self.content
        self.mode = mode
        for name, button in self.modes.items():
            button.setChecked(name == mode)
        self.mode_menu.setText(f"{mode} ▾")
        if mode == TREE:
            if not self.tree.topLevelItemCount():
                self.tree.show_value(content.value)
        elif mode == IMAGE:
            labels = [QLabel(pixmap=QPixmap(picture.image)) for picture in content.pictures[:_MAX_PICTURES]]
            self._images.setWidget(column(*labels, None, role="surface", margin=10, spacing=10))
        elif mode == FORMATTED:
            self.formatted.show_message(content.html or "", self._context.theme)
        elif mode == DIFF:
            self.text.show_text(self._whole_text(), "diff", lambda page, _: style_diff(page, self._context.theme))
        elif mode == TERMINAL:
            self.text.show_text(self._whole_text(), "terminal", self._style_terminal)
        elif mode == JSON:
            self.text.show_text(as_json(content.value) if len(content.exact) < 4 * PAGE else content.exact)
        else:
            self.text.show_text(self._prose)
        self._show_ending(content)
        self._turn_to({TREE: self.tree, IMAGE: self._images, FORMATTED: self.formatted}.get(mode, self.text))

    def show_as_text(self) -> None:
        """All of the value, for searching."""
        self.set_mode(JSON)

    def _turn_to(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        self.setFocusProxy(page)

    def _show_ending(self, content: Content) -> None:
        run = content.shell
        if not run or self.mode != TERMINAL:
            self.ending.hide()
            return
        role = "ending-well" if run.exit_code == 0 else "ending"
        if run.exit_code or (content.command and content.command.has_failed):
            role = "ending-badly"
        restyle(self.ending, role)
        self.ending.show_text(ending_of(content.command) if content.command else run.ending)

    def _set(self, title: str, content: Content | None, size: int) -> None:
        self.content = content
        self._shown = None
        self._prose = (content and content.text) or ""
        self.tree.clear()
        self.ending.hide()
        self.title.setText(title)
        self._size.setText(format_size(size) if content else "")
        self.copy_button.setVisible(bool(content))
        self.save_button.setVisible(bool(content))
        self._offer(_modes(content) if content else [])

    def _offer(self, modes: list[str]) -> None:
        self._offered = modes if len(modes) > 1 else []
        menu = self.mode_menu.menu()
        menu.clear()
        for mode in self._offered:
            menu.addAction(mode, partial(self.set_mode, mode))
        self._fit_modes()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_modes()

    def _fit_modes(self) -> None:
        """The title matters more than a button for each mode."""
        parts = [one for one in self._beside_modes if not one.isHidden()] + [self.modes[one] for one in self._offered]
        fits = sum(part.sizeHint().width() + _GAP for part in parts) <= self.width()
        for mode, button in self.modes.items():
            button.setVisible(fits and mode in self._offered)
        self.mode_menu.setVisible(not fits and bool(self._offered))

    def _forget(self) -> None:
        self._shown = None

    def _open_string(self, text: str) -> None:
        self._prose = text
        self._offer([mode for mode in _MODES if mode in (TEXT, self.mode, *self._offered)])
        self.set_mode(TEXT)

    def _whole_text(self) -> str:
        assert self.content
        if self.mode == TERMINAL:
            return "".join(run.text for run in self.content.screen)
        return {TEXT: self._prose, DIFF: self.content.diff or ""}.get(self.mode, self.content.exact)

    def _style_terminal(self, document: QTextDocument, page: int) -> None:
        style_screen(document, self._context.theme, self.content.screen if self.content else [], page)

    def _copy(self) -> None:
        if self.content and self.mode == IMAGE:
            QApplication.clipboard().setImage(self.content.pictures[0].image)
        else:
            QApplication.clipboard().setText(well_formed(self._whole_text()))

    def _copy_node(self) -> None:
        QApplication.clipboard().setText(well_formed(self.tree.selected_text() or self._whole_text()))

    async def _save(self) -> None:
        if self.content and self.mode == IMAGE:
            data = self.content.pictures[0].data
            suffix = self.content.pictures[0].suffix
        else:
            data = to_bytes(self._whole_text())
            suffix = "json" if self.mode in (TREE, JSON) else "txt"
        if path := await choose_save_path(self, f"value.{suffix}"):
            save_file(path, data)


def _modes(content: Content) -> list[str]:
    has = {
        IMAGE: content.pictures,
        TERMINAL: content.shell,
        DIFF: content.diff,
        FORMATTED: content.html,
        TEXT: content.text is not None and not (content.shell and content.is_json),
        TREE: isinstance(content.value, dict | list),
        JSON: content.is_json,
    }
    return [mode for mode, offered in has.items() if offered]


def _best_mode(content: Content) -> str:
    modes = _modes(content)
    # A result's text often only repeats its structured part.
    first_page = (content.text or "")[:PAGE].strip()
    is_prose = first_page[:1] not in "{[" and "\n" in first_page
    return TREE if modes[0] == TEXT and TREE in modes and not is_prose else modes[0]
