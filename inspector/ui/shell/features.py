"""The features that no other part of the window depends on.

Each is a class that takes the `WindowContext` and the `WindowSlots`, and adds its own actions, bars and panes.
"""

from collections.abc import Callable

from inspector.ui.context import WindowContext
from inspector.ui.debugger.replays import ReplayActions
from inspector.ui.record.feature import RecordFeature
from inspector.ui.scripts.saving import SavingFeature
from inspector.ui.sessions.export import ExportFeature
from inspector.ui.shell.help import Help
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.timeline.connections import ConnectionsFeature
from inspector.ui.timeline.feature import TimelineFeature

FEATURES: list[Callable[[WindowContext, WindowSlots], object]] = [
    TimelineFeature,
    ConnectionsFeature,
    ReplayActions,
    ExportFeature,
    SavingFeature,
    RecordFeature,
    Help,
]
