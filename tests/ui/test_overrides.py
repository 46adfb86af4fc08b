import sys

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

import inspector.ui.application  # noqa: F401


def test_an_override_is_guarded_in_a_class_that_is_defined_after_the_start(qtbot, monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _trace: reported.append(error))

    class Late(QWidget):
        __module__ = "inspector.ui.late"

        def sizeHint(self) -> QSize:
            raise ValueError("broken")

    widget = Late()
    qtbot.addWidget(widget)
    assert widget.sizeHint() == QSize()
    qtbot.waitUntil(lambda: bool(reported))
    assert str(reported[0]) == "broken"
