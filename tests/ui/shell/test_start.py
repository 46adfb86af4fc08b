import subprocess
import sys

# Each is slow to load, and no first frame shows it.
LATER = {
    "numpy",
    "pyqtgraph",
    "tomlkit",
    "inspector.analysis.review",
    "inspector.analysis.secrets.detector",
    "inspector.config.settings",
    "inspector.database.writing.changes",
    "inspector.runtime.pool",
    "inspector.timeline.events",
    "inspector.ui.debugger.debug_pane",
    "inspector.ui.editor.editor",
    "inspector.ui.panes.details",
    "inspector.ui.review.data_flow",
    "inspector.workbench.workbench",
}


def test_the_first_frame_loads_nothing_that_can_wait():
    code = "import sys, inspector.ui.application, inspector.ui.overview.page; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert LATER & set(loaded) == set()
