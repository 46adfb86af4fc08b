"""What writing scripts needs of an owner: mocks, and edits to the store."""

from inspector.gate.gate import Seat, Stage
from inspector.workbench.live_sessions import LiveSessions
from inspector.workbench.owner import Handlers, Owner
from inspector.workbench.replaying import Replaying


class Authoring:
    def __init__(self, owner: Owner, live: LiveSessions, replaying: Replaying) -> None:
        self.handlers: Handlers = {}

    def stage(self, seat: Seat) -> Stage:
        return Stage()
