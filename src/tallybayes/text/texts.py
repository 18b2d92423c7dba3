"""A column of texts as kernels read it: one buffer of UTF-8, and each row's range in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes import limits
from tallybayes.errors import InputError
from tallybayes.jit import Bytes, Ints, kernel

TOKEN_SEPARATOR = "\x1f"
_FEW = 64  # below this, Arrow costs more to call (and to import) than it saves
_WORTH_A_THREAD = 1 << 14  # bytes
_ROW_COST = 16  # a row's overhead, as bytes of text


@dataclass(slots=True)
class Texts:
    data: Bytes  # read-only, so that kernels are compiled for one type of array
    spans: Ints  # (rows, 2): start and end; rows may come in any order and leave gaps
    are_tokens: bool | None = False  # rows are ready-made tokens, joined by TOKEN_SEPARATOR; None if all are missing

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, rows: Any) -> "Texts":
        return Texts(self.data, np.ascontiguousarray(self.spans[rows]), self.are_tokens)

    def sizes(self) -> Ints:
        return self.spans[:, 1] - self.spans[:, 0]

    def utf8(self, row: int) -> bytes:
        return self.data[self.spans[row, 0] : self.spans[row, 1]].tobytes()

    def runs(self, size: int, threads: int = 1) -> list[slice]:
        """Consecutive runs of rows, of about equal work and at most about `size` bytes unless one row is longer."""
        if len(self) <= 1:
            return [slice(0, len(self))]
        work = np.cumsum(self.sizes() + _ROW_COST)
        parts = -(-int(work[-1]) // size)
        parts = min(-(-parts // threads) * threads, max(int(work[-1]) // _WORTH_A_THREAD, parts))
        cuts = sorted({0, len(self), *np.searchsorted(work, np.arange(1, parts) * (work[-1] / parts)).tolist()})
        return list(map(slice, cuts[:-1], cuts[1:]))

    def packed(self) -> "Texts":
        """A copy that holds these rows' bytes and nothing else."""
        return join_texts([self])


def join_texts(parts: Sequence[Texts]) -> Texts:
    offsets = np.cumsum(np.concatenate([[0], *(part.sizes() for part in parts)]))
    data, at = np.empty(offsets[-1], np.uint8), 0
    for part in parts:
        at = _copy_rows(part.data, part.spans, data, at)
    data.flags.writeable = False
    return Texts(data, _spans(offsets), parts[0].are_tokens)


@kernel
def _copy_rows(source: Bytes, spans: Ints, target: Bytes, at: int) -> int:
    for row in range(len(spans)):
        start, size = spans[row, 0], spans[row, 1] - spans[row, 0]
        for byte in range(size):
            target[np.uint64(at + byte)] = source[np.uint64(start + byte)]
        at += size
    return at


def as_texts(values: Any) -> Texts:
    """From a list, or an Arrow array, of strings or of lists of tokens. A missing row is an empty text."""
    values = values.tolist() if isinstance(values, np.ndarray) else values
    if isinstance(values, list) and len(values) >= _FEW:
        import pyarrow as pa

        if isinstance(values[0], str):
            # On a lone surrogate, or a row that isn't text, Python's own encoder copes or names it.
            with suppress(pa.ArrowException, UnicodeError):
                values = pa.array(values, pa.large_string(), from_pandas=True)
    texts = _from_python(values) if isinstance(values, list) else _from_arrow(values)
    if len(texts.data) > limits.TEXT_BYTES:
        check_size(int(texts.sizes().max(initial=0)))
    return texts


def check_size(size: int) -> None:
    if size > limits.TEXT_BYTES:
        limit = limits.TEXT_BYTES // limits.MB
        raise InputError(f"A text has {size:,} bytes, past the limit of {limit} MB. Split it into several rows.")


def encode(value: Any) -> tuple[bytes, bool | None]:
    """One row's UTF-8, and whether it is a list of tokens (None if it is missing)."""
    if isinstance(value, str):
        return value.encode("utf-8", "surrogatepass"), False
    if isinstance(value, list | tuple | np.ndarray) and all(isinstance(token, str) for token in value):
        return TOKEN_SEPARATOR.join(value).encode("utf-8", "surrogatepass"), True
    if value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType":
        return b"", None
    if isinstance(value, int | float | np.number):  # a spreadsheet's cell that holds only digits
        return str(value).encode(), False
    remedy = "Decode it first" if isinstance(value, bytes) else "Give a string, a list of tokens or None"
    raise InputError(f"A row of text is of type {type(value).__name__}: {value!r:.60}. {remedy}.")


def _from_python(values: list[Any]) -> Texts:
    encoded = [encode(value) for value in values]
    forms = {are_tokens for _, are_tokens in encoded} - {None}
    if len(forms) > 1:
        raise InputError("Some rows are strings and others are lists of tokens. Give them all in one form.")
    return _from_pieces([utf8 for utf8, _ in encoded], forms.pop() if forms else None)


def _from_pieces(pieces: Sequence[Any], are_tokens: bool | None) -> Texts:
    offsets = np.cumsum([0, *map(len, pieces)])
    return Texts(np.frombuffer(b"".join(pieces), np.uint8), _spans(offsets), are_tokens)


def _spans(offsets: Any) -> Ints:
    spans = np.empty((len(offsets) - 1, 2), np.int64)
    spans[:, 0], spans[:, 1] = offsets[:-1], offsets[1:]
    return spans


def _from_arrow(array: Any) -> Texts:
    import pyarrow as pa

    if isinstance(array, pa.ChunkedArray):
        if array.num_chunks > 1 and pa.types.is_string(array.type):
            array = array.cast(pa.large_string())  # the chunks together may pass 2 GB
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if len(array) == array.null_count:
        return _from_pieces([b""] * len(array), None)
    are_tokens = pa.types.is_nested(array.type)
    try:
        if are_tokens:
            import pyarrow.compute as pc

            lists = array.cast(pa.large_list(pa.large_string()))
            tokens = pa.LargeListArray.from_arrays(lists.offsets, lists.values.fill_null(""))
            array = pc.binary_join(tokens, pa.scalar(TOKEN_SEPARATOR, pa.large_string()))
        elif not (pa.types.is_string(array.type) or pa.types.is_large_string(array.type)):
            array = array.cast(pa.large_string())
    except pa.ArrowException as error:
        raise InputError(f"A column of type {array.type} can't be read as text. Give strings.") from error
    validity, offsets, characters = array.buffers()
    width = np.int32 if pa.types.is_string(array.type) else np.int64
    spans = _spans(np.frombuffer(offsets, width, array.offset + len(array) + 1)[array.offset :])
    if array.null_count:  # Arrow lets a null cover any bytes
        present = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[array.offset :][: len(array)]
        spans[present == 0] = 0
    data = np.frombuffer(characters or b"", np.uint8)
    data.flags.writeable = False
    return Texts(data, spans, are_tokens)
