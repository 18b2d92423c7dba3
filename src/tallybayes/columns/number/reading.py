"""Numbers from cells, as programs store them and as people type them. A blank is NaN."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from tallybayes.columns.levels.encoding import MANY, as_numpy, encode, is_missing
from tallybayes.errors import InputError
from tallybayes.jit import Floats

BLANKS = frozenset({
    "", "-", "--", "—", "–", ".", "?", "/", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "nil",
    "\\n", "missing", "unknown", "#div/0!", "#value!", "#num!", "无", "空", "未知", "缺失", "不详", "暂无",
})  # fmt: skip
_TYPED = re.compile(
    r"(?P<before>[+-]?) ?[$€£¥₹]? ?(?P<after>[+-]?)"
    r"(?P<digits>(?:[1-9]\d{0,2}(?:(?:,\d{3})+|(?:[ ']\d{3})+|(?:,\d\d)+,\d{3})|\d+)(?:\.\d*)?|\.\d+)"
    r"(?P<power>e[+-]?\d+)? ?(?P<unit>[%万亿]?)[$€£元]?"
)
_DECIMAL_COMMA = re.compile(r"[+-]?\d[\d. ]*,\d+")
_UNITS = {"": 1, "%": 1, "万": 10_000, "亿": 100_000_000}
_LONGEST = 400


def parse(text: str) -> float | None:
    """None unless it is a number or a blank. "1,299", "$5", "(20)", "１２" and "3万" are numbers; "12%" is 12."""
    try:
        return None if "_" in text else float(text)
    except ValueError:
        text = text.strip()
    if len(text) > _LONGEST:
        return None
    text = unicodedata.normalize("NFKC", text).lower().replace("−", "-")
    if text in BLANKS:
        return math.nan
    is_owed = text.startswith("(") and text.endswith(")")
    found = _TYPED.fullmatch(text[1:-1] if is_owed else text)
    if not found or len(found["before"] + found["after"]) + is_owed > 1:
        return None
    size = float(re.sub("[, ']", "", found["digits"]) + (found["power"] or ""))
    size = float(Decimal(repr(size)) * _UNITS[found["unit"]])
    return -size if is_owed or "-" in (found["before"], found["after"]) else size


def has_decimal_comma(value: Any) -> bool:
    """Beside "12,5", there is no telling what "1,234" means, so neither is guessed at."""
    return isinstance(value, str) and bool(_DECIMAL_COMMA.fullmatch(value.strip()))


def number_of(value: Any, column: str) -> float:
    if isinstance(value, str):
        number = parse(value)
        if number is None:
            number = {"true": 1.0, "false": 0.0}.get(value.strip().lower())
        if number is not None:
            return number
    elif isinstance(value, timedelta | np.timedelta64):
        return float(value / np.timedelta64(1, "D"))
    elif isinstance(value, Real | Decimal | np.bool_):
        try:
            return float(value)
        except OverflowError:
            return math.inf if str(value)[0] != "-" else -math.inf
    elif is_missing(value):
        return math.nan
    remedy = "Write decimals with a point" if has_decimal_comma(value) else "Correct the cell or leave it blank"
    raise InputError(
        f"The column {column!r} holds numbers, but {value!r:.60} isn't one. "
        f"{remedy}, or train with the column as a category."
    )


def read_numbers(values: Any, column: str) -> Floats:
    """From a list, a NumPy array or an Arrow array. The result is never a view of the caller's own."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iufb":
        return values.astype(np.float64)
    if not isinstance(values, list | np.ndarray):
        if (numbers := cast_numbers(values)) is not None:
            return numbers
    elif (numbers := _from_python(values)) is not None:
        return numbers
    kinds, codes = encode(values)
    return np.array([number_of(value, column) for value in kinds], np.float64)[codes]


def _from_python(values: Any) -> Floats | None:
    """The quick ways for Python's own numbers and None."""
    if len(values) > MANY:
        import pyarrow as pa

        with suppress(pa.ArrowException):
            return as_numpy(pa.array(values, pa.float64()), np.float64)
    if set(map(type, values)) <= {float, int, bool, type(None)}:
        with suppress(OverflowError):
            return np.array(values, np.float64)
    return None


def cast_numbers(array: Any) -> Floats | None:
    """Arrow's own conversion, for numbers and for strings that are all plainly written or empty."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = array.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        array = array.cast(pa.large_string())
        array = pc.if_else(pc.binary_length(array).cast(pa.bool_()), array, pa.nulls(len(array), array.type))
    elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)):
        return None
    try:
        array.slice(0, 100).cast(pa.float64(), safe=False)  # a cast that fails is slow, so fail early if at all
        array = array.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        return None
    chunks = [as_numpy(chunk, np.float64) for chunk in getattr(array, "chunks", [array])]
    return chunks[0] if len(chunks) == 1 else np.concatenate([np.empty(0), *chunks])


def shown(number: float, digits: int = 12) -> str:
    return f"{number + 0.0:.{digits}g}"
