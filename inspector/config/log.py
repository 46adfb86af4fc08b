"""The log of what went wrong in the inspector itself."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

_NAME = "inspector.log"


def start_log(home: Path) -> None:
    file = RotatingFileHandler(home / _NAME, maxBytes=5_000_000, backupCount=1, encoding="utf-8", delay=True)
    logging.basicConfig(handlers=[file], format="%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s")


def log_unexpected(error: BaseException) -> str:
    """Returns what to tell the user."""
    logging.getLogger("inspector").error("Unexpected error", exc_info=error)
    return f"Something went wrong in the inspector itself: {error!r}. {_NAME} has the details."
