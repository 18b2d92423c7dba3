"""Arrow arrays made without `pa.array`, which spends a third of a second importing pandas wherever it is installed."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def one_string(utf8: bytes) -> pa.Array:
    return pa.StringArray.from_buffers(1, pa.py_buffer(np.array([0, len(utf8)], np.int32)), pa.py_buffer(utf8))


def owned_buffer(content: bytes | memoryview) -> pa.Buffer:
    """A copy for Arrow's parsers. Their I/O thread may free it late, and Python's memory would need the GIL at exit."""
    buffer = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(buffer).write(content)
    return buffer


def from_numpy(values: np.ndarray) -> pa.Array:
    """Of numbers, booleans, or strings with few distinct values."""
    if values.dtype.kind == "U":
        distinct, codes = np.unique(values, return_inverse=True)
        return strings(distinct.tolist()).take(from_numpy(codes))
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])
