"""Agents that run live in the inspector's runtime: starting one, and turning to its session."""

from inspector.timeline.values import Origin
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import FILE, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.shell.waiting_bar import WaitingBar
from inspector.ui.shell.welcome import Welcome
from inspector.ui.widgets.basic import Label, answer_of


class Agents:
    """Shows which agents are attached, and opens their sessions as they begin."""

    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context = context
        self._slots = slots
        self._known: set[str] = set()
        self.bar = WaitingBar(context)
        self.attached = Label(role="muted")
        self.attached.setContentsMargins(8, 0, 8, 0)
        slots.bars.insertWidget(0, self.bar)
        slots.window.statusBar().addPermanentWidget(self.attached)
        tip = "Watch and debug the scripts of a running Codex"
        slots.actions.add(FILE, ActionSpec("inspect_codex", "&Inspect Codex…", self._inspect_codex, tip=tip))
        context.state_changed.connect(self._update)
        context.database_changed.connect(self._turn_to_new_sessions)
        self._update()

    async def _inspect_codex(self) -> None:
        from inspector.ui.shell.agents_dialog import InspectCodexDialog

        dialog = InspectCodexDialog(self._slots.window, self._context)
        checking = self._context.start(dialog.check_codex())
        try:
            await answer_of(dialog)
        finally:
            checking.cancel()

    def greet(self, welcome: Welcome) -> None:
        """A window that an agent's command has opened is empty until the first script."""
        sentence = welcome.cards["inspect_codex"].sentence
        usual = sentence.text()

        def update() -> None:
            agents = ", ".join(self._context.state.agents)
            sentence.setText(f"Attached to {agents}. Its first script will open here." if agents else usual)

        self._context.state_changed.connect(update)

    def _update(self) -> None:
        agents = self._context.state.agents
        self.attached.show_text(f"Attached to {', '.join(agents)}" if agents else "")
        self._turn_to_new_sessions()

    def _turn_to_new_sessions(self) -> None:
        selection = self._context.selection
        lives = self._context.state.live
        for live in lives:
            if live.session in self._known or live.origin == Origin.MANUAL:
                continue
            session = self._context.reader.session(live.session)
            if not session:
                continue  # it is about to be written
            self._known.add(live.session)
            shown = selection.session
            # A sub-agent does not take the view from the agent that started it.
            is_sub_agent = session.parent and not session.is_branch
            is_aside = shown and is_sub_agent and any(other.session == shown.id for other in lives)
            if not shown or (live.wants_window and not is_aside):
                selection.open(session.id)
                selection.follow_new_cells()
