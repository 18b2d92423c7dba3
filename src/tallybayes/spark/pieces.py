"""Byte strings of any length as rows of a frame. One Arrow value or Spark row holds less than 2 GB."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
import xxhash

SCHEMA = "source int, position int, checksum long, content binary"
ORDER = ("source", "position")
PIECE_BYTES = 2 << 20

Piece = tuple[int, int, int, bytes]


def _checksum(content: bytes) -> int:
    return xxhash.xxh3_64_intdigest(content) >> 1


def split(source: int, content: bytes) -> Iterator[Piece]:
    """Spark sizes shuffled partitions after compressing them, so the pieces must not shrink any further."""
    checksum = _checksum(content)
    for position, start in enumerate(range(0, len(content), PIECE_BYTES)):
        yield source, position, checksum, pa.compress(content[start : start + PIECE_BYTES], "lz4", asbytes=True)


def joined(pieces: Iterable[Any]) -> Iterator[bytes]:
    """Each source's bytes, from pieces that come in ORDER."""
    for _, own in groupby(pieces, itemgetter(0)):
        _, _, checksums, contents = zip(*own, strict=True)
        content = b"".join(pa.input_stream(pa.py_buffer(piece), "lz4").read() for piece in contents)
        del contents
        if _checksum(content) != checksums[0]:
            raise OSError("A model's pieces don't fit together: some are lost, or come from different runs.")
        yield content
