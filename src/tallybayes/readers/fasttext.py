"""fastText's lines: `__label__spam win cash`."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.readers.arrays import from_numpy, one_string
from tallybayes.readers.rows import batched
from tallybayes.readers.stream import Stream, lines_in

_MARK = "__label__"
_LABEL = re.compile(r"__label__(?<!\S__label__)(\S+)\s*")
_TWO_LABELS = r"__label__[^\r\n]*[ \t]__label__"


def read_batches(stream: Stream) -> Iterator[pa.RecordBatch]:
    stream.rewound()
    several = any(pc.match_substring_regex(one_string(block), _TWO_LABELS).true_count for _, block in stream.text())

    def row(line: str) -> tuple[object, str]:
        parts = _LABEL.split(line)
        labels = parts[1::2]
        return (labels if several else labels[0]) if labels else None, "".join(parts[::2]).rstrip()

    schema = pa.schema({"label": pa.list_(pa.string()) if several else pa.string(), "text": pa.string()})
    for first, block in stream.text():
        if not several and (columns := _plainly_labelled(block)):
            yield pa.RecordBatch.from_arrays(columns, schema=schema)
        else:
            yield from batched(((row(line), len(line)) for _, line in lines_in(block, first)), schema)


def _plainly_labelled(block: bytes) -> list[pa.Array] | None:
    """The labels and the texts, if each line is one label and then its text."""
    lines = pc.utf8_trim_whitespace(pc.split_pattern(one_string(block.replace(b"\r", b"\n")), "\n").values)
    lines = lines.filter(pc.binary_length(lines).cast(pa.bool_()))
    words = pc.utf8_split_whitespace(lines, max_splits=1).values
    if not len(words) == 2 * len(lines) == 2 * block.count(_MARK.encode()) > 0:
        return None
    labels, texts = (words.take(from_numpy(np.arange(first, len(words), 2))) for first in (0, 1))
    if pc.match_substring_regex(labels, f"^{_MARK}.").false_count:
        return None
    return [pc.utf8_slice_codeunits(labels, len(_MARK)), texts]
