"""The features that no other part of the window depends on.

Each is a class that takes the `Desk` and the `Places`, and adds its own actions, bars and panes.
"""

from collections.abc import Callable

from inspector.ui.context import Desk
from inspector.ui.debugger.replays import Replays
from inspector.ui.sessions.export import Sharing
from inspector.ui.shell.help import Help
from inspector.ui.shell.slots import Places

FEATURES: list[Callable[[Desk, Places], object]] = [
    Replays,
    Sharing,
    Help,
]
