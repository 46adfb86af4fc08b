"""The log of what went wrong in the inspector itself."""

import io
import logging
import os
from logging.handlers import RotatingFileHandler
from pathlib import Path

_NAME = "inspector.log"


class _PrivateLog(RotatingFileHandler):
    """An error may quote a recording, and INSPECTOR_HOME may name a folder that others can read."""

    def _open(self) -> io.TextIOWrapper:
        os.close(os.open(self.baseFilename, os.O_CREAT | os.O_WRONLY, 0o600))
        return super()._open()


def start_log(home: Path) -> None:
    file = _PrivateLog(home / _NAME, maxBytes=5_000_000, backupCount=1, encoding="utf-8", delay=True)
    logging.basicConfig(handlers=[file], format="%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s")


def log_unexpected(error: BaseException) -> str:
    """Returns what to tell the user."""
    logging.getLogger("inspector").error("Unexpected error", exc_info=error)
    return f"Something went wrong in the inspector itself: {error!r}. {_NAME} has the details."
