"""Arrow arrays made without `pa.array`, which spends a third of a second importing pandas wherever it is installed."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def from_numpy(values: np.ndarray) -> pa.Array:
    """Of numbers, booleans, or strings with few distinct values."""
    if values.dtype.kind == "U":
        distinct, codes = np.unique(values, return_inverse=True)
        return strings(distinct.tolist()).take(from_numpy(codes))
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])
