"""The search index: for each block of a session's texts, one bit for each hashed run of four bytes in it.

A block that lacks one of a query's bits cannot hold the query. The others are read and checked, so results are exact.
Signatures are stored, so changing the hash needs a migration.
"""

from collections.abc import Iterable, Iterator

from inspector.timeline.text import from_bytes, to_bytes

BLOCK_BYTES = 64 * 1024
_RUN = 4
_MULTIPLIER = 0x9E3779B1
_SHIFT = 16
_BITS = 64_000  # a little under 8 KiB, so that two signatures share a page
_LOWER = 0x20202020  # with this bit set in each byte, ASCII letters need no folding
_ASCII = bytes(range(128))
_PIECE = 1 << 20
_LONGEST_CHARACTER = 4


def bits_of(folded_query: str) -> set[int]:
    """The bits that a block must have to hold a query. There are none for a query of under four bytes."""
    data = to_bytes(folded_query)
    runs = (int.from_bytes(data[at : at + _RUN], "little") for at in range(len(data) - _RUN + 1))
    return {(((run | _LOWER) * _MULTIPLIER & 0xFFFFFFFF) >> _SHIFT) % _BITS for run in runs}


def has_bits(signature: bytes, bits: Iterable[int]) -> bool:
    return all(signature[bit >> 3] >> (bit & 7) & 1 for bit in bits)


def signature_of(texts: list[bytes]) -> bytes:
    import numpy  # slow to import, and a short session never fills a block

    bits = numpy.zeros(1 << 32 - _SHIFT, bool)
    for data in _pieces(texts):
        runs = numpy.ndarray(max(len(data) - _RUN + 1, 0), "<u4", data, strides=1).copy()
        runs |= _LOWER
        runs *= _MULTIPLIER
        runs >>= _SHIFT
        bits[runs.astype(numpy.intp)] = True
    bits[: len(bits) - _BITS] |= bits[_BITS:]
    return numpy.packbits(bits[:_BITS], bitorder="little").tobytes()


def _pieces(texts: list[bytes]) -> Iterator[bytes]:
    """Folded, and small enough to hash at once. Those of one text overlap, so that no run is lost."""
    yield b"\n".join([folded_beyond_ascii(text) for text in texts if len(text) <= _PIECE])
    for text in texts:
        if len(text) <= _PIECE:
            continue
        for start in range(0, len(text), _PIECE):
            end = start + _PIECE + _RUN * _LONGEST_CHARACTER
            yield folded_beyond_ascii(text[_character_start(text, start) : _character_start(text, end)])


def _character_start(text: bytes, at: int) -> int:
    """Where the character at a byte begins."""
    while at < len(text) and text[at] & 0xC0 == 0x80:
        at -= 1
    return at


def folded_beyond_ascii(data: bytes) -> bytes:
    """Case-folded but for, perhaps, ASCII letters. Folding is slow, and few texts have another capital."""
    if data.isascii():
        return data
    others = from_bytes(data.translate(None, _ASCII))
    if others == others.casefold():
        return data
    return to_bytes(from_bytes(data).casefold())
