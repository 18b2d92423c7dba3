"""A column's distinct values and each row's number among them, so that Python looks at a value once."""

from typing import Any

import numpy as np

from tallybayes.columns.levels.counts import distinct
from tallybayes.jit import Ids

_FEW = 32
MANY = 4_096  # Python objects, past which Arrow is worth calling


def encode(values: Any) -> tuple[list[Any], Ids]:
    """From a list, a NumPy array or an Arrow array. A value may be listed twice, or listed and never used."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        met, places = np.unique(values, return_inverse=True)
        return list(met) if met.dtype.kind in "fMm" else met.tolist(), places.astype(np.int32)
    if not isinstance(values, list | np.ndarray):
        return _encode_arrow(values)
    if len(values) <= _FEW:
        return list(values), np.arange(len(values), dtype=np.int32)
    if isinstance(values, list):
        return _encode_objects(values)
    # Frames mostly hold one object for all the cells that are equal, so its address is as good as a hash.
    addresses = np.frombuffer(values.tobytes(), np.intp).astype(np.int64, copy=False)
    if found := distinct(addresses, MANY - 1) or distinct(addresses, len(values) // 8):
        kinds, codes = _encode_objects(values[found[1]])
        return kinds, found[0] if (codes == np.arange(len(codes))).all() else codes.take(found[0])
    return _encode_objects(values)


def _encode_objects(objects: Any) -> tuple[list[Any], Ids]:
    if len(objects) > MANY:
        import pyarrow as pa

        try:
            if set(map(type, objects[:MANY])) <= {str, float, type(None)}:
                return _encode_arrow(pa.array(objects, pa.large_string(), from_pandas=True))
        except (pa.ArrowException, UnicodeError):
            pass  # not all strings
    values = objects if isinstance(objects, list) else objects.tolist()
    try:
        index = dict.fromkeys(values)
    except TypeError:  # a cell that holds a list, say: the column's reader names it
        return values, np.arange(len(values), dtype=np.int32)
    if (0 in index or 1 in index) and {bool, np.bool_} & set(map(type, values)):  # a dict takes True for 1
        return values, np.arange(len(values), dtype=np.int32)
    numbers = dict(zip(index, range(len(index)), strict=True))
    return list(index), np.fromiter(map(numbers.__getitem__, values), np.int32, len(values))


def _encode_arrow(array: Any) -> tuple[list[Any], Ids]:
    import pyarrow as pa

    is_unusual = pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType)
    if is_unusual or not len(array) or pa.types.is_null(array.type):
        return encode(_python_values(array))
    if not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    kinds = _python_values(array.dictionary)
    return [*kinds, None], as_numpy(array.indices.cast(pa.int32()), np.int32, len(kinds))


def _python_values(array: Any) -> list[Any]:
    if getattr(array.type, "extension_name", "").startswith("pandas."):  # intervals, as from pandas.cut
        return array.to_pandas().tolist()
    # A float32 is spelt 1.1 only while it stays one.
    return list(as_numpy(array, np.float32)) if len(array) and array.type == "float32" else array.to_pylist()


def as_numpy(array: Any, dtype: Any, blank: float = np.nan) -> np.ndarray:
    """A copy of an Arrow array of that type. Arrow's own conversion would import pandas."""
    validity, data = array.buffers()
    values = np.frombuffer(data or b"", dtype, array.offset + len(array))[array.offset :].copy()
    if array.null_count:
        present = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[array.offset :][: len(array)]
        values[present == 0] = blank
    return values


def is_missing(value: Any) -> bool:
    """None, or pandas' marks for it."""
    return value is None or type(value).__name__ in ("NAType", "NaTType")
