"""Any inputs as one run of batches."""

import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pyarrow as pa

from tallybayes.errors import InputError, listed
from tallybayes.names import find_column
from tallybayes.readers.folder import Folder
from tallybayes.readers.formats import MODULES, module_for
from tallybayes.readers.layout import check_width
from tallybayes.readers.stream import Options, opened
from tallybayes.readers.values import is_origin

PathLike = str | os.PathLike[str]
READ_FORMATS = tuple(MODULES)


def as_paths(inputs: PathLike | Iterable[PathLike]) -> list[str]:
    return [os.fspath(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]


def read(
    inputs: PathLike | Iterable[PathLike],
    *,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    expect: Iterable[str] = (),
    used: Iterable[str] | None = None,
) -> "Source":
    """The rows of files, folders or standard input ("-"), as Arrow batches.

    An option left as None is worked out from each input. `sheet` is a name or a number from 1.
    `expect` names columns that the caller hopes to find, which helps to find the header and the sheet.
    If `used` names all the columns that matter, the inputs may differ in the others.
    """
    if format not in (None, *READ_FORMATS):
        raise InputError(f"There is no format {format!r} to read. Choose one of: {listed(READ_FORMATS)}.")
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8, gb18030, big5, cp1252 or utf-16.") from None
    delimiter = "\t" if delimiter in (r"\t", "tab") else delimiter
    if delimiter and set(delimiter) & set('"\r\n\0'):
        raise InputError(f"{delimiter!r} can't separate cells. Give a delimiter such as ',' or 'tab'.")
    return Source(as_paths(inputs), Options(format, encoding, delimiter, header, sheet, tuple(expect)), used)


class Source:
    """Batches of bounded size with the first input's columns. An input with no rows gives one empty batch."""

    def __init__(self, paths: list[str], options: Options, used: Iterable[str] | None = None) -> None:
        if not paths:
            raise InputError("There is nothing to read. Give a file, a folder, or - for standard input.")
        for path in paths:
            if path != "-" and not Path(path).exists():
                raise InputError(f"There is no file or folder {path}. Check its name and the current folder.")
        self.paths = paths
        self._options, self._used = options, None if used is None else list(used)
        self._folders = {path: Folder(Path(path), options) for path in paths if path != "-" and Path(path).is_dir()}
        sizes = [self._size(path) for path in paths]
        self.total_bytes = None if None in sizes else sum(filter(None, sizes))
        self.bytes_read = 0
        self._started = False

    @property
    def repeatable(self) -> bool:
        """Whether the batches can be read again: false for standard input and other pipes."""
        return self.total_bytes is not None

    def _size(self, path: str) -> int | None:
        if path in self._folders:
            return self._folders[path].size
        return Path(path).stat().st_size if path != "-" and Path(path).is_file() else None

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        if self._started and not self.repeatable:
            raise InputError("Standard input, or a pipe, can be read only once. Save it to a file and give that.")
        self._started, self.bytes_read = True, 0
        with closing(self._batches()) as batches, ThreadPoolExecutor(1, "tallybayes-read") as reader:
            item = next(batches, None)
            while item:
                # A pipe is read on this thread, where Ctrl-C can end the wait for it.
                ahead = reader.submit(next, batches, None) if self.repeatable else None
                batch, self.bytes_read = item
                yield batch
                item = ahead.result() if ahead else next(batches, None)
        self.bytes_read = self.total_bytes or self.bytes_read

    def _batches(self) -> Generator[tuple[pa.RecordBatch, int], None, None]:
        first, done = None, 0
        for path in self.paths:
            for batch, position in self._batches_of(path):
                _check_names(batch.schema.names, path)
                first = first or batch.schema
                yield _lined_up(batch, path, first, self.paths[0], self._used), done + position
            done += self._size(path) or 0

    def _batches_of(self, path: str) -> Iterator[tuple[pa.RecordBatch, int]]:
        if folder := self._folders.get(path):
            yield from ((batch, folder.position) for batch in folder.batches())
            return
        with opened(None if path == "-" else Path(path), self._options) as stream:
            if not stream.head:
                raise InputError(f"{stream.name} is empty. Give a file with rows in it.")
            reader = import_module(f"tallybayes.readers.{module_for(stream)}")
            yield from ((batch, stream.position) for batch in reader.read_batches(stream))


def _check_names(names: list[str], path: str) -> None:
    check_width(len(names), path)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path} has more than one column called {listed(repeated)}. Give each its own name.")


def _is_list(field: pa.Field) -> bool:
    return bool(field.type.num_fields)


def _lined_up(
    batch: pa.RecordBatch, path: str, first: pa.Schema, first_path: str, used: list[str] | None
) -> pa.RecordBatch:
    """The batch with the first input's column names and order. Only a column that doesn't matter may be absent."""

    def matters(field: pa.Field) -> bool:
        return not is_origin(field) and (used is None or find_column(field.name, used) is not None)

    if batch.schema == first:
        return batch
    names = batch.schema.names
    found = {field.name: find_column(field.name, names) for field in first}
    missing = [field.name for field in first if not found[field.name] and matters(field)]
    extra = [field.name for field in batch.schema if field.name not in found.values() and matters(field)]
    if missing or extra:
        faults = [f"{verb} {listed(odd)}" for verb, odd in (("lacks", missing), ("adds", extra)) if odd]
        raise InputError(
            f"{path} has other columns than {first_path}: it {' and '.join(faults)}. "
            "Give the inputs the same columns, or use them one at a time."
        )
    fields, columns = [], []
    for field in first:
        name = found[field.name]
        fields.append(batch.field(name).with_name(field.name) if name else field)
        columns.append(batch.column(name) if name else pa.nulls(batch.num_rows, field.type))
        if _is_list(field) != _is_list(fields[-1]):
            raise InputError(
                f"The column {field.name!r} holds lists in only one of {first_path} and {path}. "
                "Join them into one file, or use them one at a time."
            )
    return pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields))
