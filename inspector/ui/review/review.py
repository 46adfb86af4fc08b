"""Puts data flow and findings in the window."""

from inspector.ui.desk import Desk
from inspector.ui.places import Places


class Review:
    def __init__(self, desk: Desk, places: Places) -> None:
        pass
