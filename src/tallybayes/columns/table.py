"""Rows as named columns, matched to those of a model; and numbers as one matrix, for the models that read them so."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Number
from typing import Any, cast

import numpy as np

from tallybayes import limits
from tallybayes.errors import InputError, listed
from tallybayes.names import find_column

PLAIN = "text"  # the name of the column in a plain list of texts
MATRIX = "(matrix)"  # the name of a model's column that reads the whole table
Header = list[str] | int | None  # a table's column names; or their number, if they have none; None for plain texts

NUMERIC = "biuf"
CACHED_CELLS = 1 << 15
ROW_TYPES = (list, tuple, np.ndarray)
RESHAPE = "Reshape your data: .reshape(1, -1) if it is one row, or .reshape(-1, 1) if it is one column."


class LazyColumns(Mapping[str, Any]):
    """Columns that are fetched when they are asked for, since a model may want few of them, or none singly."""

    def __init__(self, count: int, fetch: Callable[[int], Any], names: Sequence[str] | None = None) -> None:
        self.count, self.fetch = count, cache(fetch)
        self.places = None if names is None else {name: place for place, name in enumerate(names)}

    def _places(self) -> dict[str, int]:
        check_width(self.count)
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
        return {name: values[own] for name, own in zip(names, existing(names, values), strict=True)}

    def _plain_as_rows(self, names: Sequence[str], header: Header) -> "Table":
        width = header if isinstance(header, int) else len(header or names)
        if not self.rows:
            return from_array(np.empty((0, width)))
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
            else LazyColumns(len(own), lambda at: self.values[own[at]], names)
        )

    def _check_width(self, width: int) -> None:
        if self.width != width:
            raise InputError(
                f"X has {self.width} features, but NaiveBayes is expecting {width} features as input. "
                "Give the columns that it learnt from, in the same order."
            )

    def holds_numbers(self) -> bool:
        """Whether plain rows are all numbers, which is a matrix of the wrong shape and no list of texts."""
        first = python_values(self.values[PLAIN][:100])
        return all(isinstance(row, Number) for row in first) and any(row == row for row in first)

    def holds_lists(self) -> bool:
        """Whether plain rows are all lists of one length, which may be a table's rows as well as lists of tokens."""
        rows = self.values[PLAIN]
        if not (isinstance(rows, list) and rows and isinstance(rows[0], ROW_TYPES)):
            return False
        return all(isinstance(row, ROW_TYPES) and len(row) == len(rows[0]) for row in rows)

    def spread(self) -> "Table":
        """Plain rows that are lists, as a table with a column for each place in them."""
        return from_array(np.array(self.values[PLAIN], object), may_be_plain=False)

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
        return self._stacked(existing(names, self.values))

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
        return column.dtype.kind in NUMERIC or (column.dtype == object and _is_numeric(column.tolist()))
    return str(column.type).startswith(("int", "uint", "float", "double", "bool")) and "interval" not in str(
        column.type
    )


def _frame_numbers(frame: Any) -> Any:
    if not hasattr(frame, "iloc"):
        return frame.to_numpy()
    if all(getattr(dtype, "fill_value", None) == 0 for dtype in frame.dtypes):
        return frame.sparse.to_coo()
    return frame.to_numpy(float, na_value=np.nan)


def python_values(column: Any) -> list[Any]:
    return (
        column
        if isinstance(column, list)
        else column.tolist()
        if isinstance(column, np.ndarray)
        else column.to_pylist()
    )


def existing(names: Sequence[str], values: Mapping[str, Any]) -> list[str]:
    """What the rows call each of these columns."""
    found = [name if name in values else find_column(name, [str(key) for key in values]) for name in names]
    if missing := [name for name, own in zip(names, found, strict=True) if own is None]:
        raise InputError(
            f"The rows have no column {listed(missing)}, which the model needs; a blank will do as a value. "
            f"They have: {listed(values)}."
        )
    return cast(list[str], found)


def check_shape(rows: Any) -> None:
    if rows.ndim != 2:
        raise InputError(f"The rows have the shape {rows.shape}, where a table has two dimensions. {RESHAPE}")
    if rows.dtype.kind == "c":
        raise InputError("Complex data not supported. Give the real and imaginary parts as columns of their own.")
    if not rows.shape[1]:
        raise InputError(
            f"There are 0 feature(s) (shape={rows.shape}) while a minimum of 1 is required. Give a column."
        )


def from_array(array: np.ndarray, *, may_be_plain: bool = True) -> Table:
    check_shape(array)
    count, width = array.shape
    if array.dtype.kind in NUMERIC:
        by_column = cache(lambda: transposed(array))
        return Table(LazyColumns(width, lambda at: by_column()[at]), count, is_numbered=True, matrix=array)
    if array.dtype.kind in "Mm":
        return Table(LazyColumns(width, lambda at: array[:, at].copy()), count, is_numbered=True)
    if width == 1 and may_be_plain and not _is_numeric(array[:, 0]):  # texts, as samplers and selectors leave them
        return Table({PLAIN: array[:, 0].tolist()}, count, is_plain=True)
    return Table(LazyColumns(width, lambda at: [*map(_cell, array[:, at].tolist())]), count, is_numbered=True)


def transposed(array: np.ndarray) -> np.ndarray:
    """The transpose, as floats. NumPy's own would pass over all of a large array once for each column."""
    step = max(CACHED_CELLS // array.shape[1], 8)
    if len(array) <= step or array.flags.f_contiguous:
        return np.asarray(array.T, float)
    columns = np.empty(array.shape[::-1])
    for start in range(0, len(array), step):
        columns[:, start : start + step] = array[start : start + step].T
    return columns


def _cell(value: Any) -> Any:
    """scikit-learn's arrays of objects may hold anything: a dict is read as it is written."""
    return str(value) if isinstance(value, dict) else value


def check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(f"The table has {columns:,} columns, past the limit of {limits.COLUMNS:,}. Leave some out.")
