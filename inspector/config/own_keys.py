"""The keys under [inspector], and warnings about any others."""

from difflib import get_close_matches

from inspector.config.table import Table

KNOWN_KEYS = (
    "inspector.guard.unseen_flow",
    "inspector.guard.untrusted",
    "inspector.guard.sensitive",
    "inspector.guard.secret_flow",
    "inspector.guard.trusted",
    "inspector.guard.allowed_flows",
    "inspector.guard.allowed_secret_flows",
    "inspector.record.exclude",
    "inspector.record.keep_days",
)
_KNOWN_TABLES = {key.rpartition(".")[0] for key in KNOWN_KEYS}
_MOST_WARNINGS = 20


def unknown_key_warnings(root: Table) -> tuple[str, ...]:
    unknown = _unknown_keys(root.table("inspector"))
    # Codex has no table with a name like ours.
    unknown += [(root, key) for key in root.values if key != "inspector" and _resembles_ours(key)]
    return tuple(_warning(table, key) for table, key in unknown[:_MOST_WARNINGS])


def _resembles_ours(key: str) -> bool:
    return bool(get_close_matches(key.lower(), ["inspector"], cutoff=0.8))


def _unknown_keys(table: Table) -> list[tuple[Table, str]]:
    unknown = []
    for key in table.values:
        dotted = ".".join((*table.path, key))
        if dotted in _KNOWN_TABLES:
            unknown += _unknown_keys(table.table(key))
        elif dotted not in KNOWN_KEYS:
            unknown.append((table, key))
    return unknown


def _warning(table: Table, key: str) -> str:
    # By the last part alone, so that a key in the wrong table is found too.
    known = {name.rpartition(".")[2]: name for name in ("inspector", *_KNOWN_TABLES, *KNOWN_KEYS)}
    [nearest] = get_close_matches(key.lower(), known, n=1, cutoff=0)
    return str(table.error(key, f"is unknown and has no effect. The nearest known key is {known[nearest]}."))
