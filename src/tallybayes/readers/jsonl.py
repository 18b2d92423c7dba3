"""JSON Lines. A first pass finds every key and its type, so that all batches have the same columns."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from tallybayes import limits
from tallybayes.errors import InputError
from tallybayes.readers.layout import check_width
from tallybayes.readers.rows import batched, well_formed
from tallybayes.readers.stream import Stream

_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def read_batches(stream: Stream) -> Iterator[pa.RecordBatch]:
    stream.rewound()
    kinds: dict[str, set[object]] = defaultdict(set)
    for record, _ in _records(stream):
        for key, value in record.items():
            kinds[key].add("long" if type(value) is int and abs(value) > 2**53 else type(value))
        check_width(len(kinds), stream.name)
    if not kinds:
        raise InputError(f"{stream.name} is empty. Give a file with rows in it.")
    columns = {key: _column(seen - {type(None)}) for key, seen in kinds.items()}
    schema = pa.schema((well_formed(key), kind) for key, (kind, _) in columns.items())
    rows = (
        ([None if (value := record.get(key)) is None else cell(value) for key, (_, cell) in columns.items()], size)
        for record, size in _records(stream)
    )
    yield from batched(rows, schema)


def _column(kinds: set[object]) -> tuple[pa.DataType, Callable[[Any], Any]]:
    """The type that holds all these kinds of value without loss, and how a value becomes a cell of it."""
    if list in kinds:
        return pa.list_(pa.string()), _texts
    if kinds == {bool}:
        return pa.bool_(), bool
    if kinds == {int}:
        return pa.int64(), int
    if kinds in ({float}, {int, float}):
        return pa.float64(), float
    return pa.string(), _text


def _text(value: Any) -> str:
    return well_formed(value if isinstance(value, str) else _encode(value))


def _texts(value: Any) -> list[str]:
    return [_text(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(item, levels - 1) for item in items)


def _records(stream: Stream) -> Iterator[tuple[dict[str, Any], int]]:
    for number, line in stream.lines():
        try:
            record = json.loads(line)
            if line.count("[") + line.count("{") > limits.JSON_NESTING and _is_deeper(record, limits.JSON_NESTING):
                raise RecursionError
            if not isinstance(record, dict):
                raise ValueError("it is not an object")
        except RecursionError:
            raise InputError(
                f"{stream.name}, line {number}: nested deeper than the limit of {limits.JSON_NESTING}. Flatten it."
            ) from None
        except ValueError as error:
            raise InputError(
                f"{stream.name}, line {number}: not JSON Lines ({getattr(error, 'msg', error)}). "
                'Write one object on each line, such as {"text": "hello", "label": "ham"}.'
            ) from None
        yield record, len(line)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_batches(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    for batch in batches:
        for start in range(0, batch.num_rows, 4096):
            file.write("".join(_encode(_finite(row)) + "\n" for row in batch.slice(start, 4096).to_pylist()).encode())
