"""Keeps an exception out of Qt. One that leaves an override, such as `paintEvent`, would crash the window."""

import enum
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

from PySide6.QtCore import QTimer
from shiboken6 import Shiboken


def guard_overrides() -> None:
    """Call it once, before any of our classes is used. It also covers those that are defined later."""

    def on_subclass(kind: type[Any], /, **options: Any) -> None:
        super(Shiboken.Object, kind).__init_subclass__(**options)  # `Generic` has one too
        _guard_class(kind)

    for kind in set(_descendants(Shiboken.Object)):
        _guard_class(kind)
    Shiboken.Object.__init_subclass__ = classmethod(on_subclass)  # type: ignore[assignment]


def _guard_class(kind: type[object]) -> None:
    if not kind.__module__.startswith("inspector."):
        return
    of_qt = next(base for base in kind.__mro__ if base.__module__.startswith("PySide6."))
    for name, member in list(vars(kind).items()):
        if inspect.isfunction(member) and not name.startswith("_") and hasattr(of_qt, name):
            setattr(kind, name, _guarded(member))


def _descendants(kind: type[object]) -> Iterator[type[object]]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


def _guarded(method: Callable[..., Any]) -> Callable[..., Any]:
    reported: set[str] = set()  # painting would fail again with every frame

    @functools.wraps(method)
    def guarded(*arguments: Any, **named: Any) -> Any:
        try:
            return method(*arguments, **named)
        except Exception as error:
            if repr(error) not in reported:
                reported.add(repr(error))
                # Later, because nothing may be shown in the middle of painting.
                QTimer.singleShot(0, functools.partial(sys.excepthook, type(error), error, error.__traceback__))
            return _nothing(method.__annotations__["return"])

    return guarded


def _nothing(kind: object) -> object:
    if not isinstance(kind, type) or kind is Any:
        return None
    return kind(0) if issubclass(kind, enum.Flag) else kind()
