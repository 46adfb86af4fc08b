"""Editing a session's store between runs."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.errors import InspectorError
from inspector.timeline.text import JsonText, one_line
from inspector.timeline.typed_json import is_storable
from inspector.ui.context import WindowContext
from inspector.ui.editor.value_field import ValidatingDialog, ValueField
from inspector.ui.shell.actions import SESSION, ActionSpec
from inspector.ui.shell.pane_actions import PaneSlot
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import Label, answer_of
from inspector.workbench.control.authoring import EditStore


class StoreDialog(ValidatingDialog):
    def __init__(self, parent: QWidget, theme: Theme, name: str | None, value: JsonText | None) -> None:
        super().__init__(parent)
        self._name = name
        self.edit = ("", "")
        self.key = QLineEdit(one_line(name or ""), placeholderText="Key")
        self.key.setEnabled(name is None)
        self.key.setAccessibleName("Key")
        self.value = ValueField(theme, "The value", 'JSON, such as {"page": 2} or "some text"')
        self.value.set_json(value)
        note = Label("Cells that start from now on load this value.", "muted")
        self.lay_out("Add to the store" if name is None else "Edit the store", note, self.key, self.value)
        (self.key if name is None else self.value).setFocus()
        self.resize(560, 400)

    def read(self) -> None:
        if self._name is None and not self.key.text():
            raise InspectorError("Give the value a key.")
        if not is_storable(value := self.value.json()):
            raise InspectorError("The store cannot hold half of a surrogate pair.")
        self.edit = self.key.text() if self._name is None else self._name, value


class StoreEdits:
    def __init__(self, context: WindowContext, slots: WindowSlots, own_session: Callable[[], Awaitable[str]]) -> None:
        self._context = context
        self._window = slots.window
        self._own_session = own_session
        selection = self._selection = context.selection

        def may_add() -> bool:
            return not selection.session or selection.session.takes_scripts

        def may_edit() -> object:
            return selection.session and selection.session.takes_scripts and selection.key

        actions = slots.actions.add(
            SESSION,
            ActionSpec("add_to_store", "&Add to the store…", self._add, "", "add", "Add", "Add a value", may_add),
            ActionSpec(
                "edit_store", "Edit stored &value…", self._edit, "", "edit", "Edit", "Edit this value", may_edit
            ),
            ActionSpec("remove_from_store", "Remove stored &key", self._remove, "", "trash", "Remove", when=may_edit),
        )
        context.offers.add(PaneSlot.STORE, *actions)
        selection.key_changed.connect(slots.actions.enable)

    async def _add(self) -> None:
        dialog = StoreDialog(self._window, self._context.theme, None, None)
        if await answer_of(dialog):
            await self._send(await self._own_session(), *dialog.edit)

    async def _edit(self) -> None:
        session = self._selection.need_session().id
        if key := self._selection.key:
            value = self._context.reader.text(key.write.body) if key.write else None
            dialog = StoreDialog(self._window, self._context.theme, key.name, value)
            if await answer_of(dialog):
                await self._send(session, *dialog.edit)

    async def _remove(self) -> None:
        if key := self._selection.key:
            await self._send(self._selection.need_session().id, key.name, None)

    async def _send(self, session: str, name: str, value: JsonText | None) -> None:
        await self._context.control.send(EditStore(session, name, value))
        self._context.show(session)
        if self._selection.outline:  # the Store pane shows the store as of the selection
            self._selection.select(self._selection.outline[-1].id)
