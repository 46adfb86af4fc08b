"""When two calls have the same arguments."""

import json
from collections.abc import Hashable

from inspector.timeline.labels import patched_names
from inspector.timeline.text import JsonText


def canonical(arguments: JsonText) -> str:
    """Codex may reorder keys and respell numbers on their way to a file."""
    return json.dumps(json.loads(arguments, parse_int=float), sort_keys=True)


def gist(arguments: JsonText | None) -> Hashable:
    """What a rollout's record and the script's own arguments have in common."""
    match json.loads(arguments or "null", parse_int=float):
        case {"cmd": str(command)}:
            return (command,)
        case str(patch):
            return patched_names(patch)
        case {"changes": dict(changes)}:
            return patched_names(changes)
    return None
