"""The features that no other part of the window depends on.

Each is a class that takes the `Desk` and the `Places`, and adds its own actions, bars and panes.
"""

from collections.abc import Callable

from inspector.ui.debugger.replays import Replays
from inspector.ui.desk import Desk
from inspector.ui.help import Help
from inspector.ui.places import Places
from inspector.ui.sharing import Sharing

FEATURES: list[Callable[[Desk, Places], object]] = [
    Replays,
    Sharing,
    Help,
]
