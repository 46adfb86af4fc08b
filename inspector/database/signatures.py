"""The search index: for each block of a session's texts, one bit for each hashed run of four bytes in it.

A block that lacks one of a query's bits cannot hold the query. The others are read and checked, so results are exact.
Signatures are stored, so changing the hash needs a migration.
"""

from collections.abc import Iterable

from inspector.timeline.text import to_bytes

BLOCK_BYTES = 64 * 1024
_RUN, _MULTIPLIER, _SHIFT = 4, 0x9E3779B1, 16
_PIECE = 1 << 20


def bits_of(folded_query: str) -> set[int]:
    """None for a query of under four bytes, which every block may hold."""
    data = to_bytes(folded_query)
    runs = (int.from_bytes(data[at : at + _RUN], "little") for at in range(len(data) - _RUN + 1))
    return {(run * _MULTIPLIER & 0xFFFFFFFF) >> _SHIFT for run in runs}


def has_bits(signature: bytes, bits: Iterable[int]) -> bool:
    return all(signature[bit >> 3] >> (bit & 7) & 1 for bit in bits)


def signature_of(texts: list[str]) -> bytes:
    import numpy  # slow to import, and a short session never fills a block

    bits, whole = numpy.zeros(1 << 32 - _SHIFT, bool), "\n".join(texts)
    for start in range(0, len(whole), _PIECE):
        data = to_bytes(whole[start : start + _PIECE + _RUN].casefold())
        runs = numpy.ndarray(max(len(data) - _RUN + 1, 0), "<u4", data, strides=1)
        bits[((runs * numpy.uint32(_MULTIPLIER)) >> _SHIFT).astype(numpy.intp)] = True
    return numpy.packbits(bits, bitorder="little").tobytes()
