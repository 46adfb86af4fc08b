"""Merges the states of several owners. It goes by the values' types, so a new field needs nothing here."""

from dataclasses import fields, replace
from functools import reduce
from typing import Any

from inspector.workbench.control import State

_OWN = ("jobs", "servers", "windows")  # what they name is only ever asked of the window's own process


def merge(own: State, others: list[State]) -> State:
    names = [field.name for field in fields(State) if field.name not in _OWN]
    merged = {name: reduce(_combine, (getattr(other, name) for other in others), getattr(own, name)) for name in names}
    return replace(own, **merged)


def _combine(first: Any, second: Any) -> Any:
    if isinstance(first, list):  # what every owner was told is listed once
        return first + [item for item in second if item not in first]
    if isinstance(first, dict | frozenset):
        return second | first
    if first is None or first is False:
        return second
    return first
