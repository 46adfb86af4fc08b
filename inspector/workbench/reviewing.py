"""Flows, findings and the guard."""

from inspector.gate.gate import Seat, Stage
from inspector.workbench.owner import Handlers, Owner
from inspector.workbench.replaying import Replaying


class Reviewing:
    def __init__(self, owner: Owner, replaying: Replaying) -> None:
        self.handlers: Handlers = {}

    def stage(self, seat: Seat) -> Stage:
        return Stage()

    async def close(self) -> None:
        pass
