"""fastText's lines: `__label__spam win cash`."""

import re
from collections.abc import Iterator

import pyarrow as pa

from tallybayes.readers.rows import batched
from tallybayes.readers.stream import Stream

_LABEL = re.compile(r"__label__(?<!\S__label__)(\S+)\s*")
_TWO_LABELS = re.compile(rb"__label__[^\r\n]*?[ \t]__label__")


def read_batches(stream: Stream) -> Iterator[pa.RecordBatch]:
    stream.rewound()
    several = any(_TWO_LABELS.search(block) for _, block in stream.text())

    def row(line: str) -> tuple[object, str]:
        parts = _LABEL.split(line)
        labels = parts[1::2]
        return (labels if several else labels[0]) if labels else None, "".join(parts[::2]).rstrip()

    schema = pa.schema({"label": pa.list_(pa.string()) if several else pa.string(), "text": pa.string()})
    yield from batched(((row(line), len(line)) for _, line in stream.lines()), schema)
