"""Whatever users pass as rows, as named columns of lists or Arrow arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes import limits
from tallybayes.errors import InputError, listed
from tallybayes.names import find_column

PLAIN = "text"  # the name of the column in a plain list of texts


@dataclass(slots=True)
class Table:
    values: dict[str, Any]
    rows: int
    is_plain: bool = False  # a bare list of texts, which has no column name of its own

    def select(self, names: Sequence[str], plain_name: str | None) -> dict[str, Any]:
        """The values of a model's columns. Plain texts fill `plain_name`, and leave the other columns blank."""
        if not self.is_plain:
            return {name: self.values[_existing(name, self.values)] for name in names}
        if plain_name is None:
            raise InputError(f"This model needs rows with the columns {listed(names)}. Give a table, or dicts.")
        return {name: self.values[PLAIN] if name == plain_name else [None] * self.rows for name in names}


def _existing(name: str, values: Mapping[str, Any]) -> str:
    found = name if name in values else find_column(name, [str(key) for key in values])
    if found is None:
        raise InputError(f"The rows have no column {name!r}, which the model needs. They have: {listed(values)}.")
    return found


def select_one(row: Any, names: Sequence[str], plain_name: str | None) -> dict[str, Any]:
    """One row's Python value for each of a model's columns."""
    row = row.to_dict() if hasattr(row, "to_dict") and hasattr(row, "index") else row  # a pandas row
    if isinstance(row, Mapping):
        return {name: row[_existing(name, row)] for name in names}
    return {name: values[0] for name, values in Table({PLAIN: [row]}, 1, True).select(names, plain_name).items()}


def as_table(rows: Any) -> Table:
    if isinstance(rows, Table):
        return rows
    if isinstance(rows, str | bytes):
        raise InputError(
            "This takes a list of rows, not one string. Put it in a list, or use predict_one or learn_one."
        )
    if isinstance(rows, Mapping):
        return _from_mapping(rows)
    if hasattr(rows, "columns") and (hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "__arrow_c_array__")):
        return _from_frame(rows)
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.shape[1] == 1:
        rows = rows[:, 0]  # one column of texts, as samplers and column selectors leave it
    values = column_values(rows)
    if isinstance(values, list) and values and isinstance(values[0], Mapping):
        return _from_records(values)
    return Table({PLAIN: values}, len(values), is_plain=True)


def column_values(column: Any) -> Any:
    """A list or an Arrow array, from any one-dimensional container."""
    if isinstance(column, list) or type(column).__module__.startswith("pyarrow"):
        return column
    if isinstance(column, np.ndarray) or str(getattr(column, "dtype", "")) == "object":
        return column.tolist()  # pandas' objects may be of mixed types, which Arrow would refuse
    if hasattr(column, "__arrow_c_stream__"):
        import pyarrow as pa

        return pa.chunked_array(column)
    if not isinstance(column, Iterable) or isinstance(column, str | bytes | set):
        raise InputError(f"A value of type {type(column).__name__} isn't a sequence of rows. Give a list or a table.")
    return list(column)


def _from_frame(frame: Any) -> Table:
    names = list(getattr(frame, "column_names", frame.columns))
    if len(set(map(str, names))) < len(names):
        repeated = sorted({str(name) for name in names if names.count(name) > 1})
        raise InputError(f"More than one column is called {listed(repeated)}. Give each its own name.")
    _check_width(len(names))
    return Table({str(name): column_values(frame[name]) for name in names}, len(frame))


def _from_mapping(columns: Mapping[Any, Any]) -> Table:
    if any(isinstance(column, str) or not isinstance(column, Iterable) for column in columns.values()):
        raise InputError("This takes many rows, not one dict. Put it in a list, or use predict_one or learn_one.")
    _check_width(len(columns))
    values = {str(name): column_values(column) for name, column in columns.items()}
    lengths = {len(column) for column in values.values()}
    if len(lengths) != 1:
        raise InputError(f"The columns have different lengths: {listed(sorted(lengths))}. Give one value a row.")
    return Table(values, lengths.pop())


def _from_records(records: list[Any]) -> Table:
    if not all(isinstance(record, Mapping) for record in records):
        raise InputError("Some rows are dicts and others are not. Give them all in one form.")
    names = dict.fromkeys(name for record in records for name in record)
    _check_width(len(names))
    return Table({str(name): [record.get(name) for record in records] for name in names}, len(records))


def _check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(f"The table has {columns:,} columns, past the limit of {limits.COLUMNS:,}. Leave some out.")
