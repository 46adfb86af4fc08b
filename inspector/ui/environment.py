"""Starts Qt, or says in one line what is missing. Left to itself, Qt aborts."""

import builtins
import ctypes
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.errors import InspectorError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1"
)
_WITHOUT_A_SCREEN = (
    "Run it in a desktop session, or install xvfb and use xvfb-run. Commands such as `inspector show` need none."
)
_FINDER_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"


def missing_library(error: Exception) -> InspectorError:
    library = re.search(r"lib[\w.+-]+\.so[\d.]*", str(error))
    if not library:
        return InspectorError(f"Qt could not be loaded: {error}")
    return InspectorError(
        f"The window needs the system library {library[0]}. On Debian or Ubuntu: sudo apt install {DEBIAN_PACKAGES}"
    )


def _restore_import() -> None:
    """PySide's own `__import__` reads the source of each module, to look for `from __feature__`, which we never use."""
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


def use_shell_path() -> None:
    """What macOS's Finder starts has only the system's PATH, on which there is no codex, npx or uvx."""
    if sys.platform != "darwin" or os.environ.get("PATH") != _FINDER_PATH:
        return
    command = [os.environ.get("SHELL", "/bin/zsh"), "-ilc", "/usr/bin/env"]
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5, start_new_session=True)
        if found := re.search(rb"^PATH=(.+)", done.stdout, re.MULTILINE):
            os.environ["PATH"] = os.fsdecode(found[1])


def start_qt() -> "QApplication":
    use_shell_path()
    try:
        from PySide6.QtCore import QLibraryInfo, QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise missing_library(error) from None
    _restore_import()
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if sys.platform == "linux" and platform in ("", "xcb") and not os.environ.get("WAYLAND_DISPLAY"):
        if not os.environ.get("DISPLAY"):
            raise InspectorError(f"The window needs a display, and DISPLAY is not set. {_WITHOUT_A_SCREEN}")
        try:
            ctypes.CDLL(str(Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")))
        except OSError as error:
            raise missing_library(error) from None

    said: list[str] = []

    def instead_of_aborting(kind: QtMsgType, _context: object, message: str) -> None:
        said.append(" ".join(message.split()))
        if kind == QtMsgType.QtFatalMsg:
            print(
                f"inspector: The window could not open: {said[0].rstrip('. ')}. {_WITHOUT_A_SCREEN}",
                file=sys.stderr,
                flush=True,
            )
            os._exit(2)

    previous = qInstallMessageHandler(instead_of_aborting)
    application = QApplication(["Code Mode Inspector"])
    qInstallMessageHandler(previous)
    application.setDesktopFileName("code-mode-inspector")  # how a desktop finds the icon
    return application
