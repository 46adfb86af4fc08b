"""What each of a script's tool calls and stored values is computed from. Nothing is run."""

from functools import lru_cache
from typing import NamedTuple

from inspector.script.dataflow.effects import ScriptCall, Use
from inspector.script.dataflow.interpreter import Interpreter
from inspector.script.dataflow.labels import Origin
from inspector.script.dataflow.state import CannotFollow
from inspector.script.dialects.preparing import plain_javascript
from inspector.script.positions import Positions
from inspector.script.syntax import shared_tree
from inspector.timeline.values import Dialect, Site

MOST_CHARACTERS = 300_000
COMPUTED_KEY = "it computes a key of the store"


class ScriptSummary(NamedTuple):
    calls: list[ScriptCall]  # by their numbers
    by_site: dict[Site, list[ScriptCall]]
    writes: dict[str, list[Use]]  # what each key holds when the script has ended
    printed: set[Origin]
    stores_computed_key: bool = False
    doubt: str | None = None  # why there may be other flows; a script that could not be followed has no calls


def _unfollowed(why: str) -> ScriptSummary:
    return ScriptSummary([], {}, {}, set(), doubt=why)


@lru_cache(maxsize=16)
def summarise(source: str, dialect: Dialect = Dialect.CODEX) -> ScriptSummary:
    if dialect == Dialect.PYTHON:
        return _unfollowed("it is Python")
    if len(source) > MOST_CHARACTERS:
        return _unfollowed("it is too long")
    run = Interpreter()
    try:
        root = shared_tree(plain_javascript(source, dialect))
        if root.has_error:
            return _unfollowed("it does not parse")
        run.run(root, calls_result=dialect == Dialect.CLOUDFLARE)
        writes = {key: run.uses(run.store[key].value) for key in sorted(run.stored_keys)}
    except CannotFollow as reason:
        return _unfollowed(str(reason))
    except RecursionError:
        return _unfollowed("it is nested too deeply")
    except ValueError:  # an escape that is out of range
        return _unfollowed("it does not parse")
    positions = Positions(source)
    by_site: dict[Site, list[ScriptCall]] = {}
    for call in run.calls.values():
        by_site.setdefault(positions.site_of_offset(call.offset), []).append(call)
    return ScriptSummary(list(run.calls.values()), by_site, writes, run.printed, run.stores_computed_key, run.doubt)
