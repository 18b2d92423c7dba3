"""Batches to a file, whole or not at all."""

import codecs
import gzip
import re
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

import pyarrow as pa

from tallybayes.atomic import replacing
from tallybayes.errors import InputError, listed
from tallybayes.outputs import check_output
from tallybayes.readers.formats import TABLE_SUFFIXES
from tallybayes.readers.source import PathLike, as_paths
from tallybayes.readers.stream import format_suffix

# Each format's module is imported when it is needed.
_WRITERS = {
    "csv": ("spreadsheets", "write_csv"),
    "tsv": ("spreadsheets", "write_tsv"),
    "excel": ("spreadsheets", "write_excel"),
    "jsonl": ("jsonl", "write_batches"),
    "parquet": ("parquet", "write_batches"),
}
WRITE_FORMATS = tuple(_WRITERS)
_CONTROL = re.compile(rb"[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]")


def write(
    path: PathLike | None,
    batches: Iterable[pa.RecordBatch],
    *,
    format: str | None = None,
    inputs: PathLike | Iterable[PathLike] = (),
) -> None:
    """Write batches in the format that the suffix names; None or "-" is standard output, as CSV.

    `inputs` are the paths that the batches come from, none of which is ever overwritten.
    """
    target = None if path in (None, "-") else Path(path)
    format = format or (TABLE_SUFFIXES.get(format_suffix(target)) if target else "csv")
    if format is None:
        raise InputError(f"The name {path} doesn't say which format to write. End it in {listed(TABLE_SUFFIXES)}.")
    if format not in WRITE_FORMATS:
        raise InputError(f"There is no format {format!r} to write. Choose one of: {listed(WRITE_FORMATS)}.")
    if target:
        check_output(target, as_paths(inputs))
    with replacing(target) if target else nullcontext(_standard_output(format)) as file:
        batches = iter(batches)
        first = next(batches, None)
        schema = pa.schema([]) if first is None else first.schema
        if len(set(schema.names)) < len(schema):
            raise InputError(f"Two columns to write share a name, among {listed(schema.names)}. Rename one.")
        batches = chain([] if first is None else [first], batches)
        if target and target.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
                _write(cast(BinaryIO, zipped), schema, batches, format)
        else:
            if target and format == "csv":
                file.write(codecs.BOM_UTF8)  # without it, Excel reads UTF-8 in the local code page
            _write(file, schema, batches, format)
        file.flush()


def _write(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch], format: str) -> None:
    module, function = _WRITERS[format]
    getattr(import_module(f"tallybayes.readers.{module}"), function)(file, schema, batches)


class _Terminal:
    """Standard output, without the control characters that a terminal would obey."""

    def write(self, text: bytes) -> None:
        sys.stdout.buffer.write(_CONTROL.sub(b" ", text))

    def flush(self) -> None:
        sys.stdout.buffer.flush()


def _standard_output(format: str) -> BinaryIO:
    if not sys.stdout.isatty():
        return sys.stdout.buffer
    if format in ("excel", "parquet"):
        raise InputError(f"A terminal can't show the format {format!r}. Give a file to write.")
    return cast(BinaryIO, _Terminal())
