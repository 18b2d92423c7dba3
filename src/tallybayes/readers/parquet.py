"""Parquet, with its types kept."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from tallybayes.errors import InputError
from tallybayes.readers.stream import BATCH_BYTES, HEAD_BYTES, Stream
from tallybayes.readers.values import ORIGIN


def read_batches(stream: Stream) -> Iterator[pa.RecordBatch]:
    try:
        file = pq.ParquetFile(stream.rewound(), pre_buffer=False, buffer_size=HEAD_BYTES)
        # pandas stores a shuffled frame's old row numbers under this name.
        schema = pa.schema(
            field.with_metadata(ORIGIN) if field.name.startswith("__index_level_") else field
            for field in map(_without_view, file.schema_arrow)
        )
        if not file.metadata.num_rows:
            yield pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)
            return
        for batch in file.iter_batches(_rows_per_batch(file), use_threads=False):
            batch.validate(full=True)
            yield pa.RecordBatch.from_arrays(batch.columns, schema=schema)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{stream.name} can't be read as Parquet ({error}). Write or copy it again.") from None


def _without_view(field: pa.Field) -> pa.Field:
    """Few of Arrow's functions take string views. `from_arrays` casts the cells to suit."""
    return field.with_type(pa.large_string()) if pa.types.is_string_view(field.type) else field


def _rows_per_batch(file: pq.ParquetFile) -> int:
    # The stored size understates repeated values, and the first rows may be unusually short.
    first = next(file.iter_batches(64, use_threads=False))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    stored = max(group.total_byte_size // group.num_rows for group in groups if group.num_rows)
    return max(1, BATCH_BYTES // max(stored, first.nbytes // first.num_rows, 16))


def write_batches(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pq.ParquetWriter(file, schema) as writer:
        for batch in batches:
            if batch.schema.types != schema.types:
                raise InputError(
                    "The inputs store their columns as different types, and a Parquet file can't hold both. "
                    "Write CSV or JSON Lines, or one output for each input."
                )
            writer.write_batch(batch)
