"""Batches from Python rows, for the formats that Arrow doesn't parse."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from tallybayes.readers.arrays import strings
from tallybayes.readers.stream import BATCH_BYTES

_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    """The text without lone surrogates, which UTF-8 can't hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def batched(rows: Iterable[tuple[Sequence[Any], int]], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Rows, each with its rough size, as one batch or more."""
    held: list[Sequence[Any]] = []
    size = 0
    for row, row_size in rows:
        if size > BATCH_BYTES:
            yield _batch(held, schema)
            held, size = [], 0
        held.append(row)
        size += row_size + 32 * len(row)  # until it is in Arrow, each cell is a Python object
    yield _batch(held, schema)


def _batch(rows: list[Sequence[Any]], schema: pa.Schema) -> pa.RecordBatch:
    columns = [_column([row[at] for row in rows], field.type) for at, field in enumerate(schema)]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _column(cells: list[Any], kind: pa.DataType) -> pa.Array:
    # pa.array is quicker for each cell, but its first call imports pandas.
    is_few = len(cells) < 100_000 and kind == pa.string() and None not in cells
    return strings(cells) if is_few else pa.array(cells, kind)
