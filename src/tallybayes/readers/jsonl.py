"""JSON Lines. A first pass finds every key and its type, so that all batches have the same columns.

Arrow parses a block that holds just what the lines before it led us to expect, and Python parses any other.
"""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from tallybayes import limits
from tallybayes.errors import InputError
from tallybayes.readers.arrays import one_string, owned_buffer
from tallybayes.readers.layout import check_width
from tallybayes.readers.rows import batched, well_formed
from tallybayes.readers.stream import Stream, count_lines, lines_in

Kinds = dict[str, set[object]]  # for each key, the types of its values
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
_FIRST_LINES = 100
_LARGEST_EXACT = 2**53
_PLAIN = {pa.string(): str, pa.int64(): int, pa.float64(): float, pa.bool_(): bool, pa.list_(pa.string()): list}


def read_batches(stream: Stream) -> Iterator[pa.RecordBatch]:
    stream.rewound()
    kinds: Kinds = defaultdict(set)
    for line, block in stream.text():
        _note_kinds(islice(_records(block, line, stream.name), _FIRST_LINES), kinds, stream.name)
        if (table := _parsed(block, _schema(kinds))) is None:
            _note_kinds(_records(block, line, stream.name), kinds, stream.name)
            continue
        for seen, column in zip(kinds.values(), table.columns, strict=True):
            seen.add(type(None) if column.null_count == len(column) else _PLAIN[column.type])
    if not kinds:
        raise InputError(f"{stream.name} is empty. Give a file with rows in it.")
    schema, cells = _schema(kinds), {key: _column(seen)[1] for key, seen in kinds.items()}
    for line, block in stream.text():
        if (table := _parsed(block, schema)) is not None:
            yield from table.to_batches()
            continue
        rows = (
            ([None if (value := record.get(key)) is None else cell(value) for key, cell in cells.items()], size)
            for record, size in _records(block, line, stream.name)
        )
        yield from filter(len, batched(rows, schema))


def _note_kinds(records: Iterable[tuple[dict[str, Any], int]], kinds: Kinds, name: str) -> None:
    for record, _ in records:
        for key, value in record.items():
            kinds[key].add("long" if type(value) is int and abs(value) > _LARGEST_EXACT else type(value))
        check_width(len(kinds), name)


def _schema(kinds: Kinds) -> pa.Schema:
    return pa.schema((well_formed(key), _column(seen)[0]) for key, seen in kinds.items())


def _parsed(block: bytes, schema: pa.Schema) -> pa.Table | None:
    """The block's rows, unless Python would read them another way, or has a fault to name."""
    lines = count_lines(block.strip()) + 1
    # Rows that each have few of the keys would take far more room as one table than as text.
    if not 0 < lines * len(schema) < len(block) or len(set(schema.names)) < len(schema):
        return None
    if pc.match_substring_regex(one_string(block), r"}[ \t]*{").true_count:  # two objects on a line, perhaps
        return None
    try:
        table = arrow_json.read_json(
            pa.BufferReader(owned_buffer(block)),
            arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            arrow_json.ParseOptions(schema, unexpected_field_behavior="error"),
        )
    except pa.ArrowInvalid:
        return None
    for column in table.columns:
        if pa.types.is_list(column.type) and pc.list_flatten(column).null_count:
            return None
        extremes = pc.min_max(column).values() if _PLAIN[column.type] in (int, float) else ()
        if any(abs(number.as_py() or 0) >= _LARGEST_EXACT for number in extremes):
            return None
    return table if table.num_rows == lines else None


def _column(kinds: set[object]) -> tuple[pa.DataType, Callable[[Any], Any]]:
    """The type that holds all these kinds of value without loss, and how a value becomes a cell of it."""
    kinds = kinds - {type(None)}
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


def _records(block: bytes, first: int, name: str) -> Iterator[tuple[dict[str, Any], int]]:
    for number, line in lines_in(block, first):
        try:
            record = json.loads(line)
            if line.count("[") + line.count("{") > limits.JSON_NESTING and _is_deeper(record, limits.JSON_NESTING):
                raise RecursionError
            if not isinstance(record, dict):
                raise ValueError("it is not an object")
        except RecursionError:
            raise InputError(
                f"{name}, line {number}: nested deeper than the limit of {limits.JSON_NESTING}. Flatten it."
            ) from None
        except ValueError as error:
            cause = "it is an array" if line.startswith("[") else getattr(error, "msg", error)
            raise InputError(
                f"{name}, line {number}: not JSON Lines ({cause}). "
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
