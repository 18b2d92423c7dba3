"""Whatever users pass as rows, as named columns; and numbers as one matrix, for the models that read them so."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain
from numbers import Number
from operator import itemgetter
from typing import Any

import numpy as np

from tallybayes import limits
from tallybayes.errors import InputError, listed
from tallybayes.names import find_column

PLAIN = "text"  # the name of the column in a plain list of texts
MATRIX = "(matrix)"  # the name of a model's column that reads the whole table
Header = list[str] | int | None  # a table's column names; or their number, if they have none; None for plain texts

_NUMERIC = "biuf"
_CACHED_CELLS = 1 << 15
_VECTORS = re.compile(r"\w*list<\w+: (float|double)")  # Arrow's lists of these are no tokens
_ROW_TYPES = (list, tuple, np.ndarray)
RESHAPE = "Reshape your data: .reshape(1, -1) if it is one row, or .reshape(-1, 1) if it is one column."


class _Columns(Mapping[str, Any]):
    """Columns that are fetched when they are asked for, since a model may want few of them, or none singly."""

    def __init__(self, count: int, fetch: Callable[[int], Any], names: Sequence[str] | None = None) -> None:
        self.count, self.fetch = count, cache(fetch)
        self.places = None if names is None else {name: place for place, name in enumerate(names)}

    def _places(self) -> dict[str, int]:
        _check_width(self.count)
        self.places = self.places or {f"x{place}": place for place in range(self.count)}
        return self.places

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[str]:
        return iter(self.places or self._places())

    def __contains__(self, name: object) -> bool:
        return name in self._places()

    def __getitem__(self, name: str) -> Any:
        return self.fetch(self._places()[name])


@dataclass(slots=True)
class Table:
    values: Mapping[str, Any]  # each a list, an Arrow array or a one-dimensional NumPy array
    rows: int
    is_plain: bool = False  # a bare list of texts, which has no column name of its own
    is_numbered: bool = False  # its columns came without names, and are called x0, x1 and so on
    matrix: Any = None  # the rows, if they came as a two-dimensional array of numbers or a sparse matrix
    frame: Any = None  # the rows, if they came as a pandas or Polars frame of numbers

    @property
    def width(self) -> int:
        return len(self.values)

    @property
    def header(self) -> Header:
        return None if self.is_plain else self.width if self.is_numbered else list(self.values)

    def select(self, names: Sequence[str], plain_name: str | None, header: Header = None) -> dict[str, Any]:
        """The values of a model's columns. `header` is that of its training rows, for columns that have no names.

        Plain texts fill `plain_name`, and leave the other columns blank.
        """
        if self.is_plain and (plain_name is None or (isinstance(header, int) and self.holds_lists())):
            return self._plain_as_rows(names, header).select(names, None, header)
        if self.is_plain:
            return {name: self.values[PLAIN] if name == plain_name else [None] * self.rows for name in names}
        if MATRIX in names:
            return {MATRIX: self}
        values = self._named(header or list(names))
        return {name: values[_existing(name, values)] for name in names}

    def _plain_as_rows(self, names: Sequence[str], header: Header) -> "Table":
        width = header if isinstance(header, int) else len(header or names)
        if not self.rows:
            return _from_array(np.empty((0, width)))
        if self.holds_lists():
            return self.spread()
        wanted = f"{width:,} columns" if MATRIX in names or isinstance(header, int) else f"the columns {listed(names)}"
        remedy = RESHAPE if self.holds_numbers() else "Give a table, or dicts."
        raise InputError(f"This model needs rows with {wanted}, not single values. {remedy}")

    def _named(self, header: list[str] | int) -> Mapping[str, Any]:
        """The columns under the training rows' names: by position where either side has none."""
        names = None if isinstance(header, int) else header
        if not self.is_numbered and (names is not None or "x0" in self.values):
            return self.values
        self._check_width(header if isinstance(header, int) else len(header))
        own = list(self.values)
        return (
            self.values
            if self.is_numbered and not names
            else _Columns(len(own), lambda at: self.values[own[at]], names)
        )

    def _check_width(self, width: int) -> None:
        if self.width != width:
            raise InputError(
                f"X has {self.width} features, but NaiveBayes is expecting {width} features as input. "
                "Give the columns that it learnt from, in the same order."
            )

    def holds_numbers(self) -> bool:
        """Whether plain rows are all numbers, which is a matrix of the wrong shape and no list of texts."""
        first = _python_values(self.values[PLAIN][:100])
        return all(isinstance(row, Number) for row in first) and any(row == row for row in first)

    def holds_lists(self) -> bool:
        """Whether plain rows are all lists of one length, which may be a table's rows as well as lists of tokens."""
        rows = self.values[PLAIN]
        if not (isinstance(rows, list) and rows and isinstance(rows[0], _ROW_TYPES)):
            return False
        return all(isinstance(row, _ROW_TYPES) and len(row) == len(rows[0]) for row in rows)

    def spread(self) -> "Table":
        """Plain rows that are lists, as a table with a column for each place in them."""
        return _from_array(np.array(self.values[PLAIN], object), may_be_plain=False)

    def is_numeric(self) -> bool:
        if self.matrix is not None or self.frame is not None:
            return True
        return not self.is_plain and all(_is_numeric(self.values[name]) for name in self.values)

    def as_matrix(self, names: Sequence[str] | None, width: int | None = None) -> Any:
        """These columns, or else all `width` of them in order, as a two-dimensional array or a sparse matrix."""
        if names is None and not self.is_numbered and "x0" in self.values:
            names = [f"x{place}" for place in range(width or self.width)]
        if self.is_numbered or names is None:
            self._check_width(len(names) if names else width or self.width)
            if self.matrix is not None:
                return self.matrix
        own = list(self.values)
        if self.is_numbered or names is None or list(names) == own:
            return _frame_numbers(self.frame) if self.frame is not None else self._stacked(own)
        return self._stacked([_existing(name, self.values) for name in names])

    def _stacked(self, names: list[str]) -> np.ndarray:
        from tallybayes.columns.number.reading import read_numbers

        by_column = np.empty((len(names), self.rows))
        for place, name in enumerate(names):
            by_column[place] = read_numbers(self.values[name], name)
        return by_column.T


def _is_numeric(column: Any) -> bool:
    if isinstance(column, list):
        return all(cell is None or isinstance(cell, Number) for cell in column)
    if isinstance(column, np.ndarray):
        return column.dtype.kind in _NUMERIC or (column.dtype == object and _is_numeric(column.tolist()))
    return str(column.type).startswith(("int", "uint", "float", "double", "bool")) and "interval" not in str(
        column.type
    )


def _frame_numbers(frame: Any) -> Any:
    if not hasattr(frame, "iloc"):
        return frame.to_numpy()
    if all(getattr(dtype, "fill_value", None) == 0 for dtype in frame.dtypes):
        return frame.sparse.to_coo()
    return frame.to_numpy(float, na_value=np.nan)


def _python_values(column: Any) -> list[Any]:
    return (
        column
        if isinstance(column, list)
        else column.tolist()
        if isinstance(column, np.ndarray)
        else column.to_pylist()
    )


def _existing(name: str, values: Mapping[str, Any]) -> str:
    found = name if name in values else find_column(name, [str(key) for key in values])
    if found is None:
        raise InputError(f"The rows have no column {name!r}, which the model needs. They have: {listed(values)}.")
    return found


def select_one(row: Any, names: Sequence[str], plain_name: str | None, header: Header = None) -> dict[str, Any]:
    """One row's Python value for each of a model's columns; for the column MATRIX, a table of that row."""
    if isinstance(row, str) and plain_name is not None:
        return {name: row if name == plain_name else None for name in names}
    if isinstance(row, Mapping) and MATRIX not in names and not isinstance(header, int):
        return {name: row[_existing(name, row)] for name in names}
    table = as_table([row])
    if table.rows != 1:
        raise InputError(f"This takes one row, not {table.rows:,}. Give a single row, or use predict.")
    selected = table.select(names, plain_name, header)
    return selected if MATRIX in names else {name: _python_values(values)[0] for name, values in selected.items()}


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
            return _from_array(rows)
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
        isinstance(dtype, np.dtype) and dtype.kind in "OMm" + _NUMERIC and column.ndim == 1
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
            values.astype(float).filled(np.nan) if values.dtype.kind in _NUMERIC else np.array(values.tolist(), object)
        )
    return np.asarray(values)


def _from_list(rows: list[Any]) -> Table:
    first = rows[0]
    if hasattr(first, "tocsr"):
        from scipy.sparse import vstack

        return _from_sparse(vstack([row.reshape(1, -1) if row.ndim == 1 else row for row in rows]))
    if isinstance(first, Mapping) or hasattr(first, "iloc"):
        return _from_records(rows)
    first = next((row for row in rows if not isinstance(row, _ROW_TYPES) or len(row)), None)
    if not isinstance(first, _ROW_TYPES) or all(isinstance(cell, str) for cell in first):
        return Table({PLAIN: rows}, len(rows), is_plain=True)
    try:
        array = np.array(rows)
    except ValueError:
        raise InputError("The rows have different lengths. Give each the same columns, or tokens as strings.") from None
    return _from_array(array if array.dtype.kind in "Oc" + _NUMERIC else np.array(rows, object))


def _record(row: Any) -> Any:
    if hasattr(row, "iloc") and row.ndim != 1:
        raise InputError("A frame isn't one row. Give the frame itself, or frame.iloc[0] for its first row.")
    return row.to_dict() if hasattr(row, "iloc") else row


def _check_shape(rows: Any) -> None:
    if rows.ndim != 2:
        raise InputError(f"The rows have the shape {rows.shape}, where a table has two dimensions. {RESHAPE}")
    if rows.dtype.kind == "c":
        raise InputError("Complex data not supported. Give the real and imaginary parts as columns of their own.")
    if not rows.shape[1]:
        raise InputError(
            f"There are 0 feature(s) (shape={rows.shape}) while a minimum of 1 is required. Give a column."
        )


def _from_array(array: np.ndarray, *, may_be_plain: bool = True) -> Table:
    _check_shape(array)
    count, width = array.shape
    if array.dtype.kind in _NUMERIC:
        by_column = cache(lambda: _by_column(array))
        return Table(_Columns(width, lambda at: by_column()[at]), count, is_numbered=True, matrix=array)
    if array.dtype.kind in "Mm":
        return Table(_Columns(width, lambda at: array[:, at].copy()), count, is_numbered=True)
    if width == 1 and may_be_plain and not _is_numeric(array[:, 0]):  # texts, as samplers and selectors leave them
        return Table({PLAIN: array[:, 0].tolist()}, count, is_plain=True)
    return Table(_Columns(width, lambda at: [*map(_cell, array[:, at].tolist())]), count, is_numbered=True)


def _by_column(array: np.ndarray) -> np.ndarray:
    """The transpose, as floats. NumPy's own would pass over all of a large array once for each column."""
    step = max(_CACHED_CELLS // array.shape[1], 8)
    if len(array) <= step or array.flags.f_contiguous:
        return np.asarray(array.T, float)
    columns = np.empty(array.shape[::-1])
    for start in range(0, len(array), step):
        columns[:, start : start + step] = array[start : start + step].T
    return columns


def _cell(value: Any) -> Any:
    """scikit-learn's arrays of objects may hold anything: a dict is read as it is written."""
    return str(value) if isinstance(value, dict) else value


def _from_sparse(matrix: Any) -> Table:
    _check_shape(matrix)
    by_column = cache(matrix.tocsc)
    columns = _Columns(matrix.shape[1], lambda at: by_column()[:, [at]].toarray().astype(float).ravel())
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
    is_numeric = dtypes and all(dtype.kind in _NUMERIC if is_pandas else dtype.is_numeric() for dtype in dtypes)
    columns = _Columns(len(names), lambda at: _cells(frame[keys[at]]), names)
    if is_pandas and dtypes == {np.dtype(float)}:  # pandas takes longer to hand over one column than all of them
        by_column = cache(lambda: _by_column(frame.to_numpy()))
        columns = _Columns(len(names), lambda at: by_column()[at], names)
    return Table(columns, len(frame), frame=frame if is_numeric else None)


def _from_mapping(columns: Mapping[Any, Any]) -> Table:
    if any(isinstance(column, str) or not isinstance(column, Iterable) for column in columns.values()):
        raise InputError("This takes many rows, not one dict. Put it in a list, or use predict_one or learn_one.")
    _check_width(len(columns))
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
        _check_width(len(names))
        with suppress(KeyError):  # rows with the same keys, as is usual, are each visited once
            return Table(dict(zip(map(str, names), _transposed(records, names), strict=True)), len(records))
    names = list(dict.fromkeys(chain.from_iterable(dict.fromkeys(map(tuple, records)))))
    _check_width(len(names))
    return Table({str(name): [record.get(name) for record in records] for name in names}, len(records))


def _transposed(records: list[dict[Any, Any]], names: list[Any]) -> list[list[Any]]:
    """A few rows at a time, so that their cells are dealt out while they are in the cache."""
    columns: list[list[Any]] = [[] for _ in names]
    step = max(_CACHED_CELLS // 8 // len(names), 16)
    for start in range(0, len(records), step):
        cells = list(chain.from_iterable(map(itemgetter(*names), records[start : start + step])))
        for at, column in enumerate(columns):
            column += cells[at :: len(names)]
    return columns


def _check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(f"The table has {columns:,} columns, past the limit of {limits.COLUMNS:,}. Leave some out.")
