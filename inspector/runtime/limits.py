"""What one cell may use. Each limit is far above real use; docs/runtime.md lists them."""

MIB = 1024 * 1024

MAX_LIVE_CELLS = 32
MAX_PENDING_CALLS = 4096
MAX_CELL_CALLS = 20_000
MAX_CELL_EVENTS = 200_000
MAX_CELL_CHARACTERS = 256 * MIB  # of output, arguments and stored values together
MAX_RESULT_CHARACTERS = 128 * MIB
MAX_STORE_CHARACTERS = 64 * MIB  # every cell gets a copy, so a larger one could leave none able to start
HEAP_BYTES = 512 * MIB
PROCESS_BYTES = 2048 * MIB  # also counts typed arrays, which the heap limit does not; Linux only
