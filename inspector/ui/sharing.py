"""Exporting a session from the window."""

from inspector.ui.desk import Desk
from inspector.ui.places import Places


class Sharing:
    def __init__(self, desk: Desk, places: Places) -> None:
        pass
