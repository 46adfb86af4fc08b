"""Exports."""

from inspector.workbench.owner import Handlers, Owner
from inspector.workbench.replaying import Replaying
from inspector.workbench.reviewing import Reviewing


class Sharing:
    def __init__(self, owner: Owner, replaying: Replaying, reviewing: Reviewing) -> None:
        self.handlers: Handlers = {}
