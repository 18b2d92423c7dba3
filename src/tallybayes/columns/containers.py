"""Whatever users pass as rows, as a `Table`: lists, dicts, arrays, frames and sparse matrices."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from tallybayes import limits
from tallybayes.columns.table import (
    CACHED_CELLS,
    MATRIX,
    NUMERIC,
    PLAIN,
    ROW_TYPES,
    Header,
    LazyColumns,
    Table,
    check_shape,
    check_width,
    existing,
    from_array,
    python_values,
    transposed,
)
from tallybayes.errors import InputError, listed

_VECTORS = re.compile(r"\w*list<\w+: (float|double)")  # Arrow's lists of these are no tokens


def select_one(row: Any, names: Sequence[str], plain_name: str | None, header: Header = None) -> dict[str, Any]:
    """One row's Python value for each of a model's columns; for the column MATRIX, a table of that row."""
    if isinstance(row, str) and plain_name is not None:
        return {name: row if name == plain_name else None for name in names}
    if isinstance(row, Mapping) and MATRIX not in names and not isinstance(header, int):
        return {name: row[own] for name, own in zip(names, existing(names, row), strict=True)}
    table = as_table([row])
    if table.rows != 1:
        raise InputError(f"This takes one row, not {table.rows:,}. Give a single row, or use predict.")
    selected = table.select(names, plain_name, header)
    return selected if MATRIX in names else {name: python_values(values)[0] for name, values in selected.items()}


def as_table(rows: Any) -> Table:
    if isinstance(rows, Table):
        return rows
    if isinstance(rows, str | bytes):
        raise InputError(
            "This takes a list of rows, not one string. Put it in a list, or use predict_one or learn_one."
        )
    if hasattr(rows, "tocsr"):
        return _from_sparse(rows)
    if isinstance(rows, Mapping):
        return _from_mapping(rows)
    if hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "__arrow_c_array__"):
        if hasattr(type(rows), "columns"):
            return _from_frame(rows)
    elif hasattr(rows, "__array__") and not hasattr(rows, "iloc"):
        rows = _unmasked(rows)
        if rows.dtype.names:
            return _from_mapping({name: rows[name] for name in rows.dtype.names})
        if rows.ndim != 1:
            return from_array(rows)
    values = column_values(rows)
    if _VECTORS.match(str(getattr(values, "type", ""))):
        values = list(np.asarray(values))
    if isinstance(values, list) and values and not isinstance(values[0], str):
        return _from_list(values)
    return Table({PLAIN: values}, len(values), is_plain=True)


def column_values(column: Any) -> Any:
    """A list or an Arrow array, from any one-dimensional container."""
    if isinstance(column, list):
        return column
    if type(column).__module__.startswith("pyarrow"):
        return _without_views(column)
    if isinstance(column, np.ndarray) or str(getattr(column, "dtype", "")) == "object":
        return column.tolist()  # pandas' objects may be of mixed types, which Arrow would refuse
    if hasattr(column, "__arrow_c_stream__"):
        import pyarrow as pa

        return _without_views(pa.chunked_array(column))
    if not isinstance(column, Iterable) or isinstance(column, str | bytes | set):
        raise InputError(f"A value of type {type(column).__name__} isn't a sequence of rows. Give a list or a table.")
    return list(column)


def _without_views(array: Any) -> Any:
    """Polars' strings are views, which most of Arrow's functions can't take."""
    if "string_view" not in str(array.type):
        return array
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        return array.cast(pa.dictionary(array.type.index_type, pa.large_string()))
    if pa.types.is_string_view(array.type):
        return array.cast(pa.large_string())
    return array.cast(pa.large_list(pa.large_string())) if pa.types.is_large_list(array.type) else array


def _cells(column: Any) -> Any:
    """As `column_values`, but leaving NumPy's arrays as they are."""
    dtype = getattr(column, "dtype", None)
    if hasattr(dtype, "fill_value") or (
        isinstance(dtype, np.dtype) and dtype.kind in "OMm" + NUMERIC and column.ndim == 1
    ):
        return _unmasked(column)
    if hasattr(column, "iloc") and not str(dtype).startswith(("period", "interval")):
        import pyarrow as pa

        with suppress(pa.ArrowException, UnicodeError):  # categories of mixed types, say, which a list can hold
            return pa.array(column)
    return column_values(column)


def _unmasked(values: Any) -> np.ndarray:
    if hasattr(values, "filled"):  # a masked cell is a blank
        return (
            values.astype(float).filled(np.nan) if values.dtype.kind in NUMERIC else np.array(values.tolist(), object)
        )
    return np.asarray(values)


def _from_list(rows: list[Any]) -> Table:
    first = rows[0]
    if hasattr(first, "tocsr"):
        from scipy.sparse import vstack

        return _from_sparse(vstack([row.reshape(1, -1) if row.ndim == 1 else row for row in rows]))
    if isinstance(first, Mapping) or hasattr(first, "iloc"):
        return _from_records(rows)
    first = next((row for row in rows if not isinstance(row, ROW_TYPES) or len(row)), None)
    if not isinstance(first, ROW_TYPES) or all(isinstance(cell, str) for cell in first):
        return Table({PLAIN: rows}, len(rows), is_plain=True)
    try:
        array = np.array(rows)
    except ValueError:
        raise InputError("The rows have different lengths. Give each the same columns, or tokens as strings.") from None
    return from_array(array if array.dtype.kind in "Oc" + NUMERIC else np.array(rows, object))


def _record(row: Any) -> Any:
    if hasattr(row, "iloc") and row.ndim != 1:
        raise InputError("A frame isn't one row. Give the frame itself, or frame.iloc[0] for its first row.")
    return row.to_dict() if hasattr(row, "iloc") else row


def _from_sparse(matrix: Any) -> Table:
    check_shape(matrix)
    by_column = cache(matrix.tocsc)
    columns = LazyColumns(matrix.shape[1], lambda at: by_column()[:, [at]].toarray().astype(float).ravel())
    return Table(columns, matrix.shape[0], is_numbered=True, matrix=matrix)


def _from_frame(frame: Any) -> Table:
    is_pandas = hasattr(frame, "iloc")
    keys = frame.columns.tolist() if is_pandas else list(getattr(frame, "column_names", None) or frame.columns)
    names = [str(key) for key in keys]
    if len(set(names)) < len(names):
        repeated = sorted({name for name in names[: limits.COLUMNS] if names.count(name) > 1})
        raise InputError(f"More than one column is called {listed(repeated)}. Give each its own name.")
    if not names:
        raise InputError("The table has no columns. Give at least one to learn from.")
    dtypes = set(frame.dtypes.tolist() if is_pandas else getattr(frame, "dtypes", ()))
    is_numeric = dtypes and all(dtype.kind in NUMERIC if is_pandas else dtype.is_numeric() for dtype in dtypes)
    if is_pandas and dtypes == {np.dtype(float)}:  # pandas takes longer to hand over one column than all of them
        by_column = cache(lambda: transposed(frame.to_numpy()))
        columns = LazyColumns(len(names), lambda at: by_column()[at], names)
    else:
        columns = LazyColumns(len(names), lambda at: _cells(frame[keys[at]]), names)
    return Table(columns, len(frame), frame=frame if is_numeric else None)


def _from_mapping(columns: Mapping[Any, Any]) -> Table:
    if any(isinstance(column, str) or not isinstance(column, Iterable) for column in columns.values()):
        raise InputError("This takes many rows, not one dict. Put it in a list, or use predict_one or learn_one.")
    check_width(len(columns))
    values = {str(name): _cells(column) for name, column in columns.items()}
    lengths = {len(column) for column in values.values()}
    if len(lengths) != 1:
        raise InputError(f"The columns have different lengths: {listed(sorted(lengths))}. Give one value a row.")
    return Table(values, lengths.pop())


def _from_records(records: list[Any]) -> Table:
    if set(map(type, records)) != {dict}:
        records = [_record(row) for row in records]
        if not all(issubclass(kind, Mapping) for kind in set(map(type, records))):
            raise InputError("Some rows are dicts and others are not. Give them all in one form.")
    elif len(names := list(records[0])) > 1 and set(map(len, records)) == {len(names)}:
        check_width(len(names))
        with suppress(KeyError):  # rows with the same keys, as is usual, are each visited once
            return Table(dict(zip(map(str, names), _dealt_out(records, names), strict=True)), len(records))
    names = list(dict.fromkeys(chain.from_iterable(dict.fromkeys(map(tuple, records)))))
    check_width(len(names))
    return Table({str(name): [record.get(name) for record in records] for name in names}, len(records))


def _dealt_out(records: list[dict[Any, Any]], names: list[Any]) -> list[list[Any]]:
    """A few rows at a time, so that their cells are dealt out while they are in the cache."""
    columns: list[list[Any]] = [[] for _ in names]
    step = max(CACHED_CELLS // 8 // len(names), 16)
    for start in range(0, len(records), step):
        cells = list(chain.from_iterable(map(itemgetter(*names), records[start : start + step])))
        for at, column in enumerate(columns):
            column += cells[at :: len(names)]
    return columns
