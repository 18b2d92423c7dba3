"""Moments from cells, as whole seconds since 1970. A blank is NaN."""

import math
import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np

from tallybayes.columns.levels.encoding import as_numpy, encode, is_missing
from tallybayes.columns.number.reading import BLANKS
from tallybayes.errors import InputError
from tallybayes.jit import Floats

DAY = 86_400
_EPOCH, _SECOND = datetime(1970, 1, 1), timedelta(seconds=1)
_FIRST, _LAST = (datetime.min - _EPOCH) // _SECOND, (datetime.max - _EPOCH) // _SECOND
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[ T]+(\d\d?)(:\d\d.{0,30}))?")


def parse_date(text: str) -> datetime | None:
    """With the year first, which leaves no doubt: "2024-03-15T09:30Z", "2024/3/15 9:30", "2024年3月15日"."""
    if not (found := _YEAR_FIRST.fullmatch(text.strip())):
        return None
    year, month, day, hour, rest = found.groups()
    try:
        return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour or 0:0>2}{rest or ''}".removesuffix(" UTC"))
    except ValueError:
        return None


def seconds_of(value: Any, column: str) -> float:
    if is_missing(value) or (isinstance(value, float) and value != value):
        return math.nan
    if isinstance(value, np.datetime64):
        return float(read_dates(np.array([value]), column)[0])
    if isinstance(value, str) and value.strip().lower() in BLANKS:
        return math.nan
    moment = parse_date(value) if isinstance(value, str) else value
    if not isinstance(moment, date):
        raise InputError(
            f"The column {column!r} holds dates, but {value!r:.60} isn't one. "
            "Write it with the year first, as in 2024-03-15 or 2024-03-15 09:30, or leave it blank."
        )
    if not isinstance(moment, datetime):
        return float((moment - _EPOCH.date()).days * DAY)
    epoch = _EPOCH if moment.utcoffset() is None else _EPOCH.replace(tzinfo=UTC)
    return float(min(max(datetime.__sub__(moment, epoch) // _SECOND, _FIRST), _LAST))


def read_dates(values: Any, column: str) -> Floats:
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return np.where(np.isnat(values), np.nan, np.clip(values.astype("M8[s]").astype(np.int64), _FIRST, _LAST))
    if not isinstance(values, list | np.ndarray) and (moments := _from_arrow(values)) is not None:
        return read_dates(moments, column)
    kinds, codes = encode(values)
    return np.array([seconds_of(value, column) for value in kinds], np.float64)[codes]


def _from_arrow(array: Any) -> np.ndarray | None:
    import pyarrow as pa

    if not pa.types.is_timestamp(array.type):
        if not (pa.types.is_date(array.type) or "string" in str(array.type)):
            return None
        try:
            array.slice(0, 100).cast(pa.timestamp("us"))
            array = array.cast(pa.timestamp("us"))
        except pa.ArrowException:
            return None
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return as_numpy(array, np.int64, np.iinfo(np.int64).min).view(f"M8[{array.type.unit}]")


def moment_at(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=min(max(seconds, _FIRST), _LAST))
