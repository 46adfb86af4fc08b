"""What a session and its cells may use. docs/runtime.md lists the limits. Sizes of text are in bytes of UTF-8."""

from dataclasses import dataclass

from inspector.script.files import MAX_SOURCE_BYTES

MIB = 1024 * 1024
MAX_PENDING_CALLS = 4096


@dataclass(frozen=True, slots=True)
class Limits:
    """One set of limits. Each is far above real use."""

    source_bytes: int = MAX_SOURCE_BYTES
    live_cells: int = 32
    cell_calls: int = 20_000
    cell_events: int = 200_000
    cell_bytes: int = 128 * MIB  # of output, arguments and stored values together
    result_bytes: int = 128 * MIB
    store_bytes: int = 64 * MIB  # every cell gets a copy, so a larger store could leave none able to start
    heap_bytes: int = 512 * MIB
    process_bytes: int = 2048 * MIB  # also counts typed arrays, which the heap limit does not; Linux only


DEFAULT_LIMITS = Limits()

HOSTED_LIMITS = Limits(
    source_bytes=64 * MIB,
    live_cells=128,
    cell_calls=100_000,
    cell_bytes=256 * MIB,
    store_bytes=256 * MIB,
    heap_bytes=2048 * MIB,
    process_bytes=6144 * MIB,
)
"""For Codex's scripts, which must not fail here where they would complete in Codex's own host."""
