"""Lists the public names of the installed inspector, one a line, with their parameters.

Run it with a release's Python to make that release's list: python -P tests/compat/names.py > tests/compat/0.1.0.txt
"""

import importlib
import inspect
import pkgutil
from enum import Enum

import inspector

INTERNAL = ("inspector.ui", "inspector.runtime.v8")


def parameters(function):
    """Each one's name, with * before a keyword-only one and = after an optional one."""
    found = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            found.append("...=")
        else:
            keyword_only = "*" * (parameter.kind == parameter.KEYWORD_ONLY)
            optional = "=" * (parameter.default is not parameter.empty)
            found.append(keyword_only + parameter.name + optional)
    return found


def members(cls):
    """The public methods, properties and fields that our own classes give it."""
    own = [base for base in cls.__mro__ if base.__module__.startswith("inspector")]
    names = {name for base in own for name in (*vars(base), *vars(base).get("__annotations__", ()))}
    return sorted(name for name in names if not name.startswith("_"))


def line(name, value):
    has_own_parameters = inspect.isfunction(value) or inspect.ismethod(value)
    if inspect.isclass(value) and not issubclass(value, Enum):
        constructors = (value.__init__, value.__new__)
        is_protocol = getattr(value, "_is_protocol", False)
        has_own_parameters = any(map(inspect.isfunction, constructors)) and not is_protocol
    return f"{name}({', '.join(parameters(value))})" if has_own_parameters else name


def lines_of(module):
    for name, value in sorted(vars(module).items()):
        if name.startswith("_") or not callable(value) or getattr(value, "__module__", None) != module.__name__:
            continue
        yield line(f"{module.__name__}:{name}", value)
        if inspect.isclass(value):
            for member in members(value):
                yield line(f"{module.__name__}:{name}.{member}", getattr(value, member, None))


if __name__ == "__main__":
    for found in pkgutil.walk_packages(inspector.__path__, "inspector."):
        if found.name.endswith("__main__") or found.name.startswith("inspector.runtime.v8"):
            continue
        print(found.name)
        if not found.name.startswith(INTERNAL):
            for text in lines_of(importlib.import_module(found.name)):
                print(text)
