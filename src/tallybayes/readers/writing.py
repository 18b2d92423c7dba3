"""Batches to a file, whole or not at all."""

import codecs
import gzip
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
        _check_target(target, as_paths(inputs))
    with replacing(target) if target else nullcontext(sys.stdout.buffer) as file:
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


def _check_target(target: Path, inputs: list[str]) -> None:
    if not target.exists():
        return
    if not target.is_file() and not target.is_dir():
        raise InputError(f"Can't write {target}: it is a device or a pipe. Leave the output out to print the rows.")
    for name in inputs:
        source = Path("/dev/stdin" if name == "-" else name)  # standard input may be this very file
        if source.exists() and any(map(source.samefile, [target, *target.resolve().parents])):
            raise InputError(f"Writing {target} would overwrite the input {name}. Give the output another name.")
