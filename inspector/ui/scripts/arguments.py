"""The arguments of a run from the editor: asked for in a form, and put in the session's store."""

import asyncio
from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.database.reader import Reader
from inspector.errors import Cancelled
from inspector.timeline.text import JsonText
from inspector.ui.context import WindowContext
from inspector.ui.widgets.basic import answer_of
from inspector.workbench.control.authoring import EditStore


class RunArguments:
    """The form starts with what the store holds, or else with what was last given for that name."""

    def __init__(self, context: WindowContext, window: QWidget) -> None:
        self._context = context
        self._window = window
        self._last: dict[str, JsonText] = {}

    async def ask(self, name: str, source: str, session: str | None) -> dict[str, JsonText | None]:
        """Raises Cancelled if the user does not want the run."""
        if "/**" not in source:
            return {}
        from inspector.script.parameters.signature import read_signature
        from inspector.ui.scripts.parameter_form import ParameterForm

        signature = read_signature(source, name)
        if not signature.parameters:
            return {}
        keys = [parameter.name for parameter in signature.parameters]
        stored = await asyncio.to_thread(_stored, self._context.reader, session, keys)
        form = ParameterForm(self._window, name, signature, self._last | stored)
        if not await answer_of(form):
            raise Cancelled("The run was cancelled.")
        self._last = {key: value for key, value in (self._last | form.values).items() if value is not None}
        return form.values

    async def put(self, session: str, values: Mapping[str, JsonText | None]) -> None:
        """Only what changes, since each edit is a line of the timeline."""
        if not values:
            return
        stored = await asyncio.to_thread(_stored, self._context.reader, session, list(values))
        for key, value in values.items():
            if stored.get(key) != value:
                await self._context.control.send(EditStore(session, key, value))


def _stored(reader: Reader, session: str | None, keys: list[str]) -> dict[str, JsonText]:
    writes = StoreHistory(reader.entries(session, STORE_KINDS) if session else []).committed()
    return {key: reader.text(writes[key].body) or "" for key in keys if key in writes and writes[key].body}
