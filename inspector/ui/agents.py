"""Agents that run live in the inspector's runtime: starting one, turning to its session, and saying that it waits."""

from PySide6.QtWidgets import QApplication, QFrame

from inspector.timeline.debugging import Phase
from inspector.timeline.text import one_line
from inspector.timeline.values import Origin
from inspector.ui.actions import FILE, Spec
from inspector.ui.agents_dialog import InspectCodexDialog
from inspector.ui.desk import Desk
from inspector.ui.places import Places
from inspector.ui.welcome import Welcome
from inspector.ui.widgets import ElidedLabel, Label, answer_of, row, stack_in, tool_button
from inspector.workbench.control import LiveState, State

_NAMES: dict[str, str] = {Origin.CODEX_HOST: "Codex", Origin.MCP: "The agent"}


def _held_up(state: State) -> list[LiveState]:
    """The agents' sessions that cannot go on without the user, those with a request open first."""
    paused = (one.session for one in state.debuggers if one.live and one.phase == Phase.PAUSED)
    sessions = {*paused, *(one.session for one in state.held), *(one.session for one in state.approvals)}
    held_up = (live for live in state.live if live.session in sessions and live.origin in _NAMES)
    return sorted(held_up, key=lambda live: not live.awaited)


class WaitingBar(QFrame):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self._desk, self._session = desk, ""
        self.headline, self.detail = Label(role="strong"), ElidedLabel(role="muted")
        self.show_session = tool_button("Show its session", lambda: desk.show(self._session))
        stack_in(self, row(self.headline, self.detail, None, self.show_session, margins=(10, 5, 4, 5)))
        self.hide()
        desk.state_changed.connect(self._update)
        desk.selection.session_changed.connect(self._update)

    def _update(self) -> None:
        held_up, shown = _held_up(self._desk.state), self._desk.selection.session
        if held_up and self.isHidden():
            QApplication.alert(self.window())  # the user is likely to be looking at the agent's terminal
        self.setVisible(bool(held_up))
        if not held_up:
            return
        live = held_up[0]
        self._session, name = live.session, _NAMES[live.origin]
        elsewhere = not shown or shown.id != live.session
        session = self._desk.reader.session(live.session) if elsewhere else None
        details = [f"In “{one_line(session.title, 60)}”."] if session else []
        if live.awaited:
            self.headline.setText(f"{name} is waiting for you.")
            details.append("Its script goes on when you do.")
        else:
            self.headline.setText(f"{name} was told that its script is still running.")
            details.append("It stays as it is until you go on, or the model stops it.")
        details += [f"{len(held_up) - 1} more held up."] * (len(held_up) > 1)
        self.detail.setText(" ".join(details))
        self.show_session.setVisible(elsewhere)


class Agents:
    def __init__(self, desk: Desk, places: Places) -> None:
        self._desk, self._places = desk, places
        self._met: set[str] = set()
        self.bar, self.attached = WaitingBar(desk), Label(role="muted")
        self.attached.setContentsMargins(8, 0, 8, 0)
        places.bars.insertWidget(0, self.bar)
        places.window.statusBar().addPermanentWidget(self.attached)
        tip = "Watch and debug the scripts of a running Codex"
        places.actions.add(FILE, Spec("inspect_codex", "&Inspect Codex…", self._inspect_codex, tip=tip))
        desk.state_changed.connect(self._update)
        desk.database_changed.connect(self._turn_to_new_sessions)
        self._update()

    async def _inspect_codex(self) -> None:
        dialog = InspectCodexDialog(self._places.window, self._desk)
        checking = self._desk.start(dialog.check_codex())
        try:
            await answer_of(dialog)
        finally:
            checking.cancel()

    def greet(self, welcome: Welcome) -> None:
        """A window that an agent's command has opened is empty until the first script."""
        sentence = welcome.cards["inspect_codex"].sentence
        usual = sentence.text()

        def tell() -> None:
            agents = ", ".join(self._desk.state.agents)
            sentence.setText(f"Attached to {agents}. Its first script will open here." if agents else usual)

        self._desk.state_changed.connect(tell)

    def _update(self) -> None:
        agents = self._desk.state.agents
        self.attached.show_text(f"Attached to {', '.join(agents)}" if agents else "")
        self._turn_to_new_sessions()

    def _turn_to_new_sessions(self) -> None:
        selection, lives = self._desk.selection, self._desk.state.live
        for live in lives:
            if live.session in self._met or live.origin == Origin.MANUAL:
                continue
            if not (session := self._desk.reader.session(live.session)):
                continue  # it is about to be written
            self._met.add(live.session)
            shown = selection.session
            # A sub-agent does not take the view from the agent that started it.
            is_aside = shown and session.parent and any(other.session == shown.id for other in lives)
            if not shown or (live.wants_window and not is_aside):
                selection.open(session.id)
                selection.follow_new_cells()
