"""What a replayed cell did to the store, as text. Cells meet only there, so a later rebuild needs no more of it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, replace

from inspector.debugger.replay import Replayed
from inspector.debugger.replayed_store import Commit, ReplayedStore, Stored
from inspector.timeline.events import StoreRead


def effect_of(replayed: Replayed, before: Mapping[str, Stored], store: ReplayedStore) -> str:
    """`before` is what the store held as the cell started. A replay changes that where it finds a restart."""
    commit = replayed.commit
    loaded = {event.name for event, _ in replayed.played.events if isinstance(event, StoreRead)}
    dropped = before.keys() - store.held.keys()
    keys: list[str] | None = sorted(loaded | commit.writes.keys())
    # A cell that loads an earlier turn's value is tried without all of those, and may load others then.
    if commit.any_key or dropped or any(before[name].earlier_turn for name in loaded & before.keys()):
        keys = None
    effect = {
        "keys": keys,
        "found": _fingerprint(keys, before, store.absent),
        "dropped": sorted(dropped),
        "doubts": {name: held.doubt for name, held in store.held.items() if held is not before[name]},
        "commit": asdict(commit),
    }
    return json.dumps(effect)


def repeat_effect(text: str, store: ReplayedStore) -> bool:
    """Does to the store what the cell did. False, and nothing is done, if the cell would find other values now."""
    effect = json.loads(text)
    if _fingerprint(effect["keys"], store.held, store.absent) != effect["found"]:
        return False
    for name in effect["dropped"]:
        del store.held[name]
    for name, doubt in effect["doubts"].items():
        store.held[name] = replace(store.held[name], doubt=doubt)
    commit = effect["commit"]
    commit["writes"] = {name: Stored(**stored) for name, stored in commit["writes"].items()}
    store.expect(Commit(**commit))
    return True


def _fingerprint(keys: Sequence[str] | None, held: Mapping[str, Stored], absent: Stored) -> str:
    """Of the values of these keys, or of the whole store."""
    if keys is None:
        found = [astuple(absent), *((name, astuple(held[name])) for name in sorted(held))]
    else:
        found = [astuple(held.get(name, absent)) for name in keys]
    return hashlib.sha256(json.dumps(found).encode()).hexdigest() if found else ""
