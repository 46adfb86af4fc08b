"""Agents that run live in the inspector's runtime."""

from inspector.ui.desk import Desk
from inspector.ui.places import Places


class Agents:
    def __init__(self, desk: Desk, places: Places) -> None:
        pass
